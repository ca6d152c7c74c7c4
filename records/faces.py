"""The lists of images that a model is trained and evaluated on."""

from collections.abc import Sequence
from pathlib import Path

from sketchid.records.errors import RecordError
from sketchid.records.export import is_manifest, read_export, read_images
from sketchid.records.files import File
from sketchid.records.record import clean_text
from sketchid.records.rows import Booking, Refusal
from sketchid.records.table import Hints, Row, Table, open_table


def read_training_set(path: Path) -> list[tuple[File, File | None]]:
    """Each photo, with its sketch if the file has a column for one."""
    if not is_manifest(path):
        return [(image, None) for image in read_images(path)]
    table = open_table(path, ["image"], ["sketch"])
    return [
        (_image(table, row), table.locate(sketch) if (sketch := row.cells.get("sketch")) else None)
        for row in table
    ]


def read_gallery(paths: Sequence[Path], hints: Hints) -> list[Booking]:
    """In the order of their ids, as a search breaks ties."""
    gallery: dict[str, Booking] = {}
    for path in paths:
        for row in read_export(path, "evaluation", hints).rows:
            if isinstance(row, Refusal):
                raise RecordError(f"{path}, {row.origin}: {row.cause}")
            if gallery.setdefault(row.record.record_id, row).image != row.image:
                raise RecordError(f"{path}, {row.origin}: another gallery has this id; rename one")
    return [gallery[record_id] for record_id in sorted(gallery)]


def read_probes(path: Path, gallery: list[Booking], encoding: str) -> list[tuple[File, int]]:
    """Each probe, and the place of its record in the gallery."""
    places = {booking.record.record_id: place for place, booking in enumerate(gallery)}
    table = open_table(path, ["image", "record_id"], hints=Hints(encoding))
    probes = []
    for row in table:
        if (mate := places.get(clean_text("record_id", row.cells["record_id"]))) is None:
            raise RecordError(
                f"{path}, line {row.line}: no gallery has the record {row.cells['record_id']!r};"
                " add its manifest to --gallery"
            )
        probes.append((_image(table, row), mate))
    if not probes:
        raise RecordError(f"{path} lists no probes; add a row for each")
    return probes


def _image(table: Table, row: Row) -> File:
    if row.flaw:
        raise RecordError(f"{table.file}, line {row.line}: {row.flaw}")
    return table.locate(row.cells["image"])
