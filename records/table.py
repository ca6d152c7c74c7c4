"""A table as people save it: any separator or a workbook, maybe a title, their own headings."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sketchid.records.codes import fold
from sketchid.records.dates import Order
from sketchid.records.delimited import Line, read_lines
from sketchid.records.errors import RecordError
from sketchid.records.files import File, path_of
from sketchid.records.locator import Locator
from sketchid.records.workbook import read_sheets

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
WORKBOOKS = {".xlsx", ".xlsm"}
HEADER_WITHIN = 50
# Each field's usual headings, folded. A file with two of them is read by the one listed first.
HEADINGS = {
    "record_id": "recordid bookingno bookingnumber bookingid bookingnum bookingnbr bookno booking"
    " recordno recordnumber arrestno arrestnumber id",
    "image": "image photo imagefile photofile imagepath photopath imagefilename photofilename"
    " imagename photoname mugshot mugshotfile mugshotpath picture filename filepath file sketch",
    "sketch": "sketch composite",
    "person_id": "personid stateid sid stateidno stateidnumber sidno sidnumber",
    "name": "name fullname inmatename subjectname arresteename",
    "last_name": "lastname surname familyname last",
    "first_name": "firstname givenname first",
    "middle_name": "middlename middleinitial middle",
    "dob": "dob dateofbirth birthdate birthday",
    "sex": "sex gender sexcode",
    "race": "race racecode raceethnicity ethnicity",
    "booking_date": "bookingdate datebooked bookdate bookingdatetime booked"
    " arrestdate dateofarrest",
    "treated_as_adult": "treatedasadult treatasadult triedasadult chargedasadult",
    "eye_positions": "eyepositions",  # a jail's "Eyes" is their colour
}


def parse_columns(pairs: Sequence[str]) -> dict[str, str]:
    """For `Hints.columns`."""
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise RecordError(f"{bad[0]!r} is not FIELD=HEADING, as in dob=Born")
    parts = (pair.split("=", 1) for pair in pairs)
    return {field.strip().lower(): heading.strip() for field, heading in parts}


class NoHeader(RecordError):
    """Nothing shows that the file is the table that was wanted."""


@dataclass(frozen=True)
class Hints:
    """What a file cannot tell of itself. `columns` gives a field's heading, or "" for none."""

    encoding: str = "utf-8-sig"
    date_order: Order | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    """`flaw` says why the cells cannot be trusted, if they cannot."""

    line: int
    cells: dict[str, str]
    flaw: str


@dataclass(frozen=True)
class Table:
    """`columns` gives each field's position; rows are read from the file on every pass."""

    file: File
    form: str
    lines: Callable[[], Iterator[Line]]
    header: Line
    columns: dict[str, int]
    other_sheets: list[str]
    locate: Callable[[str], File]

    @property
    def ignored(self) -> list[str]:
        used = self.columns.values()
        unused = [name for at, name in enumerate(self.header.cells) if name and at not in used]
        return self.other_sheets + unused

    def __iter__(self) -> Iterator[Row]:
        headings = self.header.cells
        for number, cells, flaw in self.lines():
            if number <= self.header.number or not any(cells) or cells == headings:
                continue
            # In a workbook, a remark beside the table has pushed nothing out of its column.
            if not flaw and any(cells[len(headings) :]) and self.form in SEPARATORS.values():
                flaw = "more cells than headings; put quotes round any that hold a separator"
            flaw += f". It reads: {' | '.join(cells)[:500]}" if flaw else ""
            cells += [""] * (len(headings) - len(cells))
            yield Row(number, {name: cells[at] for name, at in self.columns.items()}, flaw)


def open_table(
    file: File, required: Sequence[str], optional: Sequence[str] = (), hints: Hints | None = None
) -> Table:
    """Find the header: the first line that, read in some way, has every required field."""
    hints, fields = hints or Hints(), (*required, *optional)
    if unknown := sorted(hints.columns.keys() - set(fields)):
        raise RecordError(f"there is no field {unknown[0]!r} to map; use {', '.join(fields)}")
    forms = _forms(file, hints.encoding)
    nearest: tuple[int, int, list[str]] = (0, 0, [])
    for form, lines in forms.items():
        for line in itertools.islice(lines(), HEADER_WITHIN):
            columns = _columns(line.cells, fields, hints.columns)
            if columns.keys() >= set(required):
                _check_header(file, line.cells, columns, hints.columns)
                others = [each for each in forms if each not in (form, *SEPARATORS.values())]
                locate = Locator(path_of(file).parent).locate
                return Table(file, form, lines, line, columns, others, locate)
            nearest = max(nearest, (len(columns), -line.number, line.cells))
    missing = [name for name in required if name not in _columns(nearest[2], fields, hints.columns)]
    raise NoHeader(
        f"{file} has no header row that names {' and '.join(missing)}"
        + f" (it has {', '.join(nearest[2])[:300]})" * bool(nearest[0])
        + f"; add one, or give --map {missing[0]}=HEADING"
    )


def _forms(file: File, encoding: str) -> dict[str, Callable[[], Iterator[Line]]]:
    suffix = path_of(file).suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise RecordError(f"{file} is a kind of workbook that is not read; save it as xlsx")
    if suffix in WORKBOOKS:
        return {f"sheet {sheet.title}": sheet.lines for sheet in read_sheets(file)}
    return {form: partial(read_lines, file, encoding, each) for each, form in SEPARATORS.items()}


def _columns(
    headings: list[str], fields: Sequence[str], mapped: Mapping[str, str]
) -> dict[str, int]:
    folded = [fold(heading) for heading in headings]
    columns: dict[str, int] = {}
    for name in dict.fromkeys([*mapped, *fields]):
        usual = [fold(mapped[name])] if name in mapped else HEADINGS[name].split()
        found = [folded.index(each) for each in usual if each and each in folded]
        if found and (name in mapped or found[0] not in columns.values()):
            columns[name] = found[0]
    return columns


def _check_header(
    file: File, headings: list[str], columns: dict[str, int], mapped: Mapping[str, str]
) -> None:
    for name, heading in mapped.items():
        if heading and name not in columns:
            raise RecordError(f"{file} has no column {heading!r}; map one of {', '.join(headings)}")
    for at in columns.values():
        if [fold(heading) for heading in headings].count(fold(headings[at])) > 1:
            raise RecordError(f"{file} has two columns named {headings[at]!r}; remove one")
