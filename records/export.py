"""A county's export as bookings, whatever its form: a manifest, images, NIST files or a zip."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sketchid.records import manifest
from sketchid.records.dates import Order
from sketchid.records.errors import RecordError
from sketchid.records.files import File, files_below, files_in_zip, is_image, path_of
from sketchid.records.nist import is_nist, read_nist
from sketchid.records.record import required_text
from sketchid.records.roll import Roll
from sketchid.records.rows import Booking, Given, Refusal, interpret
from sketchid.records.table import WORKBOOKS, Hints, NoHeader, Table

MANIFEST_SUFFIXES = {".csv", ".tsv", *WORKBOOKS}
MAX_IGNORED = 100
ORDER_WORDS = {"dmy": ", day first", "mdy": ", month first", None: ""}


@dataclass(frozen=True)
class Export:
    """`rows` can be read once, and `ids` holds those of the rows read so far.

    `understood` says how the source was read, and `ignored` names what in it was not used.
    """

    agency: str
    count: int
    rows: Iterator[Booking | Refusal]
    ids: Roll
    understood: list[str]
    ignored: list[str]


@dataclass(frozen=True)
class _Source:
    count: int
    rows: Iterable[Given]
    understood: list[str]
    ignored: list[str]
    orders: dict[str, Order | None] = field(default_factory=dict)


def read_export(path: Path | str, agency: str, hints: Hints | None = None) -> Export:
    """Whatever makes the whole export unusable is raised here, before any row is given."""
    agency, source = required_text("the agency", agency), _open(Path(path), hints or Hints())
    if not source.count:
        raise RecordError(
            f"{path} holds no bookings; give a manifest with rows, or images or NIST files"
        )
    ids = Roll()
    rows = (_once(interpret(given, agency, source.orders), ids) for given in source.rows)
    return Export(agency, source.count, rows, ids, source.understood, source.ignored)


def read_images(path: Path) -> list[File]:
    """An export's photos alone, whatever their ids."""
    return [given.image for given in _open(path, Hints()).rows if given.image]


def is_manifest(path: Path) -> bool:
    return not (path.is_dir() or path.suffix.lower() == ".zip" or is_image(path) or is_nist(path))


def _open(path: Path, hints: Hints) -> _Source:
    if is_manifest(path):
        return _from_table(manifest.open_manifest(path, hints), hints)
    if path.is_dir():
        return _from_files(partial(files_below, path))
    if path.suffix.lower() != ".zip":
        return _from_files(lambda: [path])
    # A manifest in a zip cannot be named on the command line, so it is looked for.
    files, tables = files_in_zip(path), []
    for file in files:
        if file.path.suffix.lower() in MANIFEST_SUFFIXES:
            with suppress(NoHeader):
                tables.append(manifest.open_manifest(file, hints))
    if len(tables) > 1:
        raise RecordError(f"{path} holds several manifests; unpack it, and enroll each")
    return _from_table(tables[0], hints) if tables else _from_files(lambda: files)


def _from_table(table: Table, hints: Hints) -> _Source:
    count, orders = manifest.survey(table, hints)
    understood = [f"{table.file}: {table.form}, with the header on line {table.header.number}"]
    for name, at in table.columns.items():
        understood.append(f"{name} is {table.header.cells[at]!r}{ORDER_WORDS[orders.get(name)]}")
    return _Source(count, manifest.given_rows(table), understood, table.ignored, orders)


def _from_files(files: Callable[[], Iterable[File]]) -> _Source:
    images = transactions = 0
    ignored: list[str] = []
    for file in files():
        if is_image(file):
            images += 1
        elif is_nist(file):
            transactions += 1
        elif len(ignored) < MAX_IGNORED:
            ignored.append(path_of(file).name)
    understood = [f"images, each named by its record id: {images:,}"] * bool(images)
    understood += [f"NIST files, each with its id in 1.009: {transactions:,}"] * bool(transactions)
    return _Source(
        images + transactions, filter(None, map(_from_file, files())), understood, ignored
    )


def _from_file(file: File) -> Given | None:
    if is_image(file):
        path = path_of(file)
        return Given(str(file), {"record_id": path.stem, "image": str(path.absolute())}, file)
    return read_nist(file) if is_nist(file) else None


def _once(row: Booking | Refusal, ids: Roll) -> Booking | Refusal:
    """A later row must not silently replace an earlier one that has the same id."""
    if isinstance(row, Refusal):
        ids.add(" ".join(row.cells.get("record_id", "").split()), None, row.origin)
    elif other := ids.add(
        row.record.record_id, hash((row.record, row.image, row.eyes)), row.origin
    ):
        cause = f"an earlier row has this id and other contents ({other}); keep one of them"
        return Refusal(row.origin, row.cells, cause, twin=row)
    return row
