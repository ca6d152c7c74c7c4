"""The rows of a manifest, and what must be settled for a whole column before any is read."""

from collections.abc import Iterator

from sketchid.records.dates import DateColumn, Order
from sketchid.records.errors import RecordError
from sketchid.records.files import File, path_of
from sketchid.records.nist import is_nist, read_nist
from sketchid.records.rows import COLUMNS, DATES, Given
from sketchid.records.table import Hints, Row, Table, open_table

NAME_PARTS = ("last_name", "first_name", "middle_name")


def open_manifest(file: File, hints: Hints) -> Table:
    return open_table(file, COLUMNS[:2], COLUMNS[2:] + NAME_PARTS, hints)


def survey(table: Table, hints: Hints) -> tuple[int, dict[str, Order | None]]:
    """How many rows there are, and whether each column of dates has the day or the month first."""
    columns = {field: DateColumn(field) for field in DATES if field in table.columns}
    count = 0
    for row in table:
        count += 1
        for field, column in columns.items():
            column.see("" if row.flaw else row.cells[field])
    return count, {field: hints.date_order or each.order() for field, each in columns.items()}


def given_rows(table: Table) -> Iterator[Given]:
    return (_given(table, row) for row in table)


def _given(table: Table, row: Row) -> Given:
    origin, cells = f"line {row.line}", row.cells
    if row.flaw:  # its cells may be in the wrong columns, so they must not get into the rejects
        return Given(origin, {"record_id": cells["record_id"]}, flaw=row.flaw)
    last, first, middle = (cells.pop(part, "") for part in NAME_PARTS)
    if not cells.get("name"):
        cells["name"] = ", ".join(filter(None, [last, f"{first} {middle}".strip()]))
    if not cells["image"]:
        return Given(origin, cells)
    origin += f", {cells['image'][:200]}"
    try:
        image = table.locate(cells["image"])
    except RecordError as error:  # it is in a zip that cannot be used
        return Given(origin, cells, flaw=str(error))
    cells["image"] = str(path_of(image).absolute())
    if is_nist(image):
        packed = read_nist(image)
        return Given(origin, cells, packed.image, packed.flaw)
    return Given(origin, cells, image)
