"""The lists of images that a model is trained and evaluated on."""

from collections.abc import Sequence
from pathlib import Path

from sketchid.records.errors import RecordError
from sketchid.records.manifest import Refusal, find_images, read_export
from sketchid.records.record import clean_text
from sketchid.records.table import Row, Table, open_table

# An image, and a label that all images of one person share.
Labelled = tuple[Path, str]


def read_training_set(path: Path) -> list[tuple[Path, Path | None]]:
    """Each photo, with its sketch if the file has a column for one."""
    if path.is_dir():
        return [(image, None) for image in find_images(path)[0]]
    table = open_table(path, ["image"], ["sketch"])
    return [
        (_image(table, row), table.locate(sketch) if (sketch := row.cells.get("sketch")) else None)
        for row in table
    ]


def read_gallery(paths: Sequence[Path]) -> dict[str, Labelled]:
    """By record id, and in that order, as a search breaks ties."""
    gallery: dict[str, Labelled] = {}
    for path in paths:
        for row in read_export(path, "evaluation", optional=["person_id"]).rows:
            if isinstance(row, Refusal):
                raise RecordError(f"{path}, {row.origin}: {row.cause}")
            record = row.record
            person = (
                f"person {record.person_id}" if record.person_id else f"record {record.record_id}"
            )
            if gallery.setdefault(record.record_id, (row.image, person))[0] != row.image:
                raise RecordError(f"{path}, {row.origin}: another gallery has this id; rename one")
    return dict(sorted(gallery.items()))


def read_probes(path: Path, gallery: dict[str, Labelled]) -> list[Labelled]:
    table = open_table(path, ["image", "record_id"])
    probes = []
    for row in table:
        if not (mate := gallery.get(clean_text("record_id", row.cells["record_id"]))):
            raise RecordError(
                f"{path}, line {row.line}: no gallery has the record {row.cells['record_id']!r};"
                " add its manifest to --gallery"
            )
        probes.append((_image(table, row), mate[1]))
    if not probes:
        raise RecordError(f"{path} lists no probes; add a row for each")
    return probes


def _image(table: Table, row: Row) -> Path:
    if row.flaw:
        raise RecordError(f"{table.path}, line {row.line}: {row.flaw}")
    return table.locate(row.cells["image"])
