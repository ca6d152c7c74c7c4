"""An xlsx workbook's sheets, with each cell as the text that the spreadsheet shows."""

import marshal
import re
import tempfile
import warnings
import weakref
from collections.abc import Iterator
from datetime import date
from typing import Any

from sketchid.records.delimited import Line, unguarded
from sketchid.records.errors import RecordError
from sketchid.records.files import File, open_zip, opened

# A spreadsheet keeps 15 digits of a number, and makes the rest zero.
EXACT_BELOW = 10**15
# A number format that pads with zeros, perhaps with fixed text: 000000, 00-0000, "B"00000.
PADDED = re.compile(r'(?:[0\- ]|\\.|"[^"]*")+')

# What it cannot keep of a workbook's styles does not matter to a reader.
warnings.filterwarnings("ignore", module="openpyxl")


class Sheet:
    """Parsing is slow, so a whole pass is kept in a temporary file for the next."""

    def __init__(self, file: File, cells: Any) -> None:
        self.title: str = cells.title
        self._file, self._cells = file, cells
        self._kept = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = 0
        weakref.finalize(self, self._kept.close)

    def lines(self) -> Iterator[Line]:
        """One pass at a time."""
        self._kept.seek(0)
        if self._count:
            yield from (Line(*marshal.load(self._kept)) for _ in range(self._count))
            return
        count = 0
        for line in self._parse():
            marshal.dump(tuple(line), self._kept)
            count += 1
            yield line
        self._count = count

    def _parse(self) -> Iterator[Line]:
        self._cells.reset_dimensions()  # some programs state a size that leaves rows out
        try:
            for number, row in enumerate(self._cells.iter_rows(), 1):
                if any(cells := list(map(_shown, row))):
                    yield Line(number, cells)
        except Exception:
            raise _damaged(self._file) from None


def read_sheets(file: File) -> list[Sheet]:
    """Those that are shown come first."""
    import openpyxl  # which is slow to import

    open_zip(file).close()
    try:
        book = openpyxl.load_workbook(opened(file), read_only=True, data_only=True)
    except Exception:
        raise _damaged(file) from None
    sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    return [Sheet(file, sheet) for sheet in sheets]


def _damaged(file: File) -> RecordError:
    return RecordError(f"{file} is not a readable workbook; save it again as xlsx or CSV UTF-8")


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case date():
            return value.isoformat()[:10]
        case bool() | str():
            return unguarded(str(value))
        case int() | float() if abs(value) >= EXACT_BELOW:
            return f"{value:E}"
        case int() | float() if value == int(value):
            return _padded(int(value), cell.number_format)
    return str(value)


def _padded(number: int, pattern: str) -> str:
    if not PADDED.fullmatch(pattern):
        return str(number)
    parts = re.findall(r'\\.|"[^"]*"|.', pattern)
    digits = list(str(number).zfill(places := parts.count("0")))
    digits[: len(digits) - places + 1] = ["".join(digits[: len(digits) - places + 1])]
    return "".join(digits.pop(0) if part == "0" else part.strip('\\"') for part in parts)
