"""A county's export as bookings: a CSV manifest, or a folder of images named by record id."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sketchid.records.codes import parse_race, parse_sex
from sketchid.records.dates import Order, parse_date, settle_order
from sketchid.records.errors import RecordError
from sketchid.records.record import Record, parse_record
from sketchid.records.table import Row, Table, open_table

OPTIONAL = ("person_id", "name", "dob", "sex", "race", "booking_date")
DATES = ("dob", "booking_date")
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"}
IMAGE_SUFFIXES |= {".jp2", ".j2k", ".mpo"}


@dataclass(frozen=True)
class Booking:
    """`origin` tells a person where to find it: a line of the manifest, or a file."""

    origin: str
    record: Record
    image: Path
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Refusal:
    origin: str
    record_id: str
    cause: str


@dataclass(frozen=True)
class Export:
    """`rows` can be read once. `ignored` names the columns or files that were not used."""

    count: int
    rows: Iterator[Booking | Refusal]
    ignored: list[str]


def read_export(
    path: Path,
    agency: str,
    date_order: Order | None = None,
    encoding: str = "utf-8-sig",
) -> Export:
    """Whatever makes the whole export unusable is raised here, before any row is given."""
    if path.is_dir():
        images, ignored = find_images(path)
        count = len(images)
        rows = (_from_file(image, agency) for image in images)
    else:
        table = open_table(path, ("record_id", "image"), OPTIONAL, encoding)
        orders = {
            field: date_order or settle_order(field, (row.cells[field] for row in table))
            for field in DATES
            if field in table.columns
        }
        count, ignored = sum(1 for _ in table), table.ignored
        rows = (_from_row(table, row, agency, orders) for row in table)
    if not count:
        raise RecordError(f"{path} holds no bookings; give a CSV with rows, or a folder of images")
    return Export(count, _refuse_conflicts(rows), ignored)


def find_images(folder: Path) -> tuple[list[Path], list[str]]:
    """The images below the folder, and the names of its other files. Hidden ones are neither."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    return images, sorted({file.name for file in set(files) - set(images)})


def _from_file(image: Path, agency: str) -> Booking | Refusal:
    try:
        return Booking(str(image), parse_record({"agency": agency, "record_id": image.stem}), image)
    except RecordError as error:
        return Refusal(str(image), image.stem, str(error))


def _from_row(
    table: Table, row: Row, agency: str, orders: dict[str, Order | None]
) -> Booking | Refusal:
    origin, text = f"line {row.line}", row.cells | {"agency": agency}
    warnings = []
    for field, parse in ("sex", parse_sex), ("race", parse_race):
        try:
            parse(text.get(field, ""))
        except RecordError:
            warnings.append(f"{field} {text.pop(field)[:40]!r} is not recognised; taken as unknown")
    try:
        if row.flaw or not text["image"]:
            raise RecordError(row.flaw or "image is empty; give the photo's path")
        text |= {field: str(parse_date(text[field], orders[field]) or "") for field in orders}
        origin += f", {text['image']}"
        return Booking(origin, parse_record(text), table.locate(text["image"]), tuple(warnings))
    except RecordError as error:
        return Refusal(origin, text["record_id"], str(error))


def _refuse_conflicts(rows: Iterable[Booking | Refusal]) -> Iterator[Booking | Refusal]:
    """A later row must not silently replace an earlier one that has the same id."""
    seen: dict[str, int] = {}
    for row in rows:
        if isinstance(row, Booking):
            contents = hash((row.record, row.image))
            if seen.setdefault(row.record.record_id, contents) != contents:
                cause = "an earlier row has this id and other contents; keep one of them"
                row = Refusal(row.origin, row.record.record_id, cause)
        yield row
