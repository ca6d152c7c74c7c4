"""A delimited text file as spreadsheets save it: any separator, maybe a title, empty rows."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sketchid.records.codes import fold
from sketchid.records.errors import RecordError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
# Each field's usual headings, folded. A file with two of them is read by the one listed first.
HEADINGS = {
    "record_id": "recordid bookingno bookingnumber bookingid bookingnum booking recordno id",
    "image": "image photo imagefile photofile imagepath photopath mugshot filename file sketch",
    "sketch": "sketch composite",
    "person_id": "personid stateid sid",
    "name": "name fullname",
    "dob": "dob dateofbirth birthdate",
    "sex": "sex gender",
    "race": "race",
    "booking_date": "bookingdate datebooked arrestdate",
}


@dataclass(frozen=True)
class Row:
    """`flaw` says why the cells cannot be trusted, if they cannot."""

    line: int
    cells: dict[str, str]
    flaw: str


@dataclass(frozen=True)
class Table:
    """`columns` gives each field's position; rows are read from the file on every pass."""

    path: Path
    encoding: str
    separator: str
    header_line: int
    headings: list[str]
    columns: dict[str, int]

    @property
    def ignored(self) -> list[str]:
        used = self.columns.values()
        return [name for at, name in enumerate(self.headings) if name and at not in used]

    def __iter__(self) -> Iterator[Row]:
        for line, cells in _read(self.path, self.encoding, self.separator):
            if line <= self.header_line or not any(cells) or cells == self.headings:
                continue
            spilt = any(cells[len(self.headings) :])
            flaw = f"more cells than headings; put quotes round any that hold {self.separator!r}"
            cells += [""] * len(self.headings)
            yield Row(line, {field: cells[at] for field, at in self.columns.items()}, flaw * spilt)

    def locate(self, cell: str) -> Path:
        """The file that a cell names, relative to the table."""
        return self.path.parent / cell.replace("\\", "/")


def open_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), encoding: str = "utf-8-sig"
) -> Table:
    """Find the header: the first line that, under some separator, has every required field."""
    for separator in SEPARATORS:
        top = itertools.islice(_read(path, encoding, separator, strict=False), HEADER_WITHIN)
        for line, cells in top:
            columns = _columns(cells, (*required, *optional))
            if columns.keys() >= set(required):
                _refuse_repeats(path, cells, columns)
                return Table(path, encoding, separator, line, cells, columns)
    raise RecordError(f"{path} has no header row that names {' and '.join(required)}; add one")


def _columns(headings: list[str], fields: Sequence[str]) -> dict[str, int]:
    folded = [fold(heading) for heading in headings]
    columns: dict[str, int] = {}
    for field in fields:
        found = [folded.index(name) for name in HEADINGS[field].split() if name in folded]
        if found and found[0] not in columns.values():
            columns[field] = found[0]
    return columns


def _refuse_repeats(path: Path, headings: list[str], columns: dict[str, int]) -> None:
    for at in columns.values():
        if [fold(heading) for heading in headings].count(fold(headings[at])) > 1:
            raise RecordError(f"{path} has two columns named {headings[at]!r}; remove one")


def _read(
    path: Path, encoding: str, separator: str, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line's number. Strictly, a quote left open cannot swallow rows."""
    line = 1
    try:
        with path.open(encoding=encoding, newline="") as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
            for cells in reader:
                yield line, [cell.strip() for cell in cells]
                line = reader.line_num + 1
    except OSError as error:
        raise RecordError(f"cannot read {path} ({error.strerror}); check the path") from None
    except UnicodeError, LookupError:
        raise RecordError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as CSV UTF-8"
        ) from None
    except csv.Error as error:
        raise RecordError(f"{path}, line {line}: {error}; check its quotation marks") from None
