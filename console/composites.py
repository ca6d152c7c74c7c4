"""train-composites and composite."""

import io
import sys
from pathlib import Path

import click

from sketchid.client import Client, Refused
from sketchid.client.notices import describe_step
from sketchid.client.saving import saving, staging
from sketchid.console import options
from sketchid.console.output import check_destination, complain, plural, say, track
from sketchid.proto import sketchid_pb2 as pb

COLUMNS = 4


@click.command("train-composites")
@click.argument("folder", type=options.PATH)
@click.option("--out", type=options.PATH, default="composites.model", show_default=True)
def train_composites(folder: Path, out: Path) -> None:
    """Learn photographic faces for the composite builder.

    FOLDER has one front view each of at least 50 people who are not enrolled, and whose portraits
    you may use. Those that cannot be used are reported and skipped.
    """
    from sketchid.face import weights
    from sketchid.face.composite.learn import learn
    from sketchid.face.composite.photographed import read_references
    from sketchid.face.extract import Finder
    from sketchid.records.faces import read_training_set

    files = [photo for photo, _ in read_training_set(folder)]
    check_destination(out, [folder])
    finder = Finder(weights.fetch(weights.default_folder()), "head", with_chip=False)
    references, skipped = read_references(files, finder, track)
    for each in skipped:
        complain(f"skipped {each.path}: {each.cause}")
    with saving(out) as file:
        file.write(learn(references).dumps())
    say(f"Learned from {len(references.shapes):,} of {len(files):,} portraits. Next, as the admin:")
    say(f"  sketchid composite install {out}")


@click.group()
def composite() -> None:
    """Replay a witness's composite; install faces to build from."""


@composite.command()
@click.argument("model", type=options.PATH, required=False)
@click.option("--drawn", is_flag=True, help="Go back to the faces that are drawn by code.")
@options.profile
def install(model: Path | None, drawn: bool, profile: Path | None) -> None:
    """Build new composites from MODEL, unless it learned from an enrolled photo."""
    if drawn == bool(model):
        raise click.UsageError("give MODEL or --drawn, and only one of those")
    with Client(profile) as client:
        installed = client.composites.install(model)
    faces = f"model {installed.model_id}" if model else "drawn faces"
    say(f"New composites are built from {faces}. Saved ones still replay.")


@composite.command()
@click.argument("composite_id", metavar="ID")
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="A new folder.")
@options.profile
def replay(composite_id: str, out: Path, profile: Path | None) -> None:
    """Build a saved composite again from its seed and steps, and write all that the witness saw.

    It exits with 0 if that gives the saved picture, pixel for pixel.
    """
    if out.exists():
        raise Refused(f"{out} exists; name a new folder")
    with Client(profile) as client, staging(out) as staged:
        if not (built := client.composites.open(composite_id)).file:
            raise Refused("that composite has been erased, as the policy's probe_days requires")
        staged.mkdir()
        (staged / "composite.png").write_bytes(built.file)
        names = ["start", *(describe_step(step).replace(":", "") for step in built.sitting.steps)]
        rounds = track(client.composites.rounds(built.sitting), "Replaying", len(names))
        for number, (name, round_) in enumerate(zip(names, rounds, strict=True)):
            _save_round(staged / f"{number:04} {name}.jpg", round_)
    verdict = "give the saved picture exactly" if built.replays else "DO NOT give the saved picture"
    say(f"The seed and {plural(len(names) - 1, 'step')} {verdict}. The pictures are in {out}.")
    sys.exit(not built.replays)


def _save_round(path: Path, round_: pb.Round) -> None:
    """The composite so far, and beside it the faces in the order of their numbers."""
    from PIL import Image

    first, *faces = (Image.open(io.BytesIO(each)) for each in (round_.composite, *round_.faces))
    width, height = first.size
    sheet = Image.new("RGB", ((COLUMNS + 1) * width + 20, len(faces) // COLUMNS * height), "white")
    sheet.paste(first)
    for place, face in enumerate(faces):
        sheet.paste(face, (20 + (1 + place % COLUMNS) * width, place // COLUMNS * height))
    sheet.save(path, quality=88)
