"""The list that comes with an expungement order."""

from contextlib import suppress
from pathlib import Path

from sketchid.records.delimited import read_lines
from sketchid.records.errors import RecordError
from sketchid.records.table import Hints, NoHeader, open_table


def read_order(path: Path, encoding: str) -> dict[str, list[str]]:
    """The record ids, or else the state ids, of a table; or a record id from each line."""
    for field in "record_id", "person_id":
        with suppress(NoHeader):
            rows = list(open_table(path, [field], hints=Hints(encoding)))
            for row in rows:
                if row.flaw or not row.cells[field]:
                    raise RecordError(f"{path}, line {row.line}: {row.flaw or f'give its {field}'}")
            return {field: [row.cells[field] for row in rows]}
    lines = [line for line in read_lines(path, encoding, ",") if any(line.cells)]
    if any(line.flaw or any(line.cells[1:]) for line in lines):
        raise RecordError(f"{path} has several columns; head one of them record_id or person_id")
    return {"record_id": [line.cells[0] for line in lines]}
