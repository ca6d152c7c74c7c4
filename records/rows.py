"""One row of an export, from any source: as it was given, then as a booking or a refusal."""

from collections.abc import Mapping
from dataclasses import dataclass

from sketchid.records.codes import parse_race, parse_sex
from sketchid.records.dates import Order, parse_date
from sketchid.records.errors import RecordError
from sketchid.records.eyes import Eyes, parse_eyes
from sketchid.records.files import File
from sketchid.records.record import Record, parse_record

# The columns of a manifest that sketchid writes.
COLUMNS: tuple[str, ...] = (
    "record_id",
    "image",
    "person_id",
    "name",
    "dob",
    "sex",
    "race",
    "booking_date",
)
COLUMNS += ("treated_as_adult", "eye_positions")
DATES = ("dob", "booking_date")
# What databases and spreadsheets put where they have no date. An age filter would exclude them.
NO_DATES = {"0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "9999-12-31"}


@dataclass(frozen=True)
class Given:
    """`origin` tells a person where to find it: a line of the manifest, or a file."""

    origin: str
    cells: dict[str, str]
    image: File | None = None
    flaw: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Booking:
    """`cells` would say the same in any other manifest: dates year first, and a whole path."""

    origin: str
    cells: dict[str, str]
    record: Record
    image: File
    eyes: Eyes | None
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Refusal:
    """`twin` is the row as a booking, if its only fault is that an earlier row has its id."""

    origin: str
    cells: dict[str, str]
    cause: str
    twin: Booking | None = None


def interpret(given: Given, agency: str, orders: Mapping[str, Order | None]) -> Booking | Refusal:
    cells, warnings, faults = dict(given.cells), list(given.warnings), [given.flaw]
    for field in DATES:
        try:
            cells[field] = str(parse_date(cells.get(field, ""), orders.get(field)) or "")
        except RecordError as error:
            faults.append(f"{field}: {error}")
    text = cells | {"agency": agency}
    for field in DATES:
        if text[field] in NO_DATES:
            warnings.append(f"{field} {text.pop(field)!r} is a placeholder; taken as unknown")
    for field, parse in ("sex", parse_sex), ("race", parse_race):
        try:
            parse(text.get(field, ""))
        except RecordError:
            warnings.append(f"{field} {text.pop(field)[:40]!r} is not recognised; taken as unknown")
    try:
        if any(faults) or not given.image:
            raise RecordError(next(filter(None, faults), "image is empty; give the photo's path"))
        record, eyes = parse_record(text), parse_eyes(cells.get("eye_positions", ""))
    except RecordError as error:
        return Refusal(given.origin, cells, str(error))
    return Booking(given.origin, cells, record, given.image, eyes, tuple(warnings))
