"""sample."""

import csv
from pathlib import Path

import click

from sketchid.client import Refused
from sketchid.console import options
from sketchid.console.output import say, track

MARKER = "SYNTHETIC.txt"
# Each table's headings, and the field under each.
TABLES = {
    "gallery.csv": {"record_id": "record_id", "image": "photo"}
    | {field: field for field in ("person_id", "name", "dob", "sex", "race")},
    "probes.csv": {"image": "sketch", "record_id": "record_id"},
    "pairs.csv": {"photo": "photo", "sketch": "sketch"},
}


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--people", type=click.IntRange(1), default=200, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other people.")
def sample(folder: Path, people: int, seed: int) -> None:
    """Draw synthetic people into DIR: gallery.csv, probes.csv, pairs.csv and their images."""
    for name in *TABLES, "photos", "sketches":
        if (folder / name).exists() and not (folder / MARKER).exists():
            raise Refused(f"{folder / name} would be overwritten; name a new folder")
    write_sample(folder, people, seed)
    say(f"Drew {people:,} synthetic people, each with a photo and a sketch, in {folder}.")


def write_sample(folder: Path, people: int, seed: int) -> None:
    from sketchid.face.parallel import map_parallel
    from sketchid.face.synthetic.people import draw_person

    def draw(number: int) -> dict[str, object]:
        person, record_id = draw_person(seed, number), f"S{seed}-{number + 1:05}"
        photo, sketch = f"photos/{record_id}.jpg", f"sketches/{record_id}.jpg"
        (folder / photo).write_bytes(person.photo)
        (folder / sketch).write_bytes(person.sketch)
        identity = {"record_id": record_id, "name": f"Synthetic {seed}-{number + 1}"}
        identity["person_id"] = f"P{record_id[1:]}"
        return identity | {"photo": photo, "sketch": sketch} | vars(person.demographics)

    for name in "photos", "sketches":
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("Everyone here was drawn by `sketchid sample`. Nobody is real.\n")
    rows = map_parallel(draw, range(people), "Drawing people", track)
    for name, columns in TABLES.items():
        with (folder / name).open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows([row[field] for field in columns.values()] for row in rows)
