"""Delimited text, as spreadsheets save it and as they can safely open it."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sketchid.records.errors import RecordError
from sketchid.records.files import File, opened, unreadable

MAX_LINE = 1 << 20
# A spreadsheet would run the first as a formula, and would change the second into another number
# or a date. An apostrophe keeps both as text, and is taken off again on reading.
RISKY = re.compile(r"[\s=+\-@']|(?!0$|[1-9]\d{0,10}$|\d{4}-\d\d-\d\d$)\d[\d\-/.:Ee+]*$")
GUARDED = re.compile(r"'([\s=+\-@'\d].*)|=\"([^\"]*)\"", re.DOTALL)


class Line(NamedTuple):
    """`flaw` says why the cells cannot be trusted, if they cannot."""

    number: int
    cells: list[str]
    flaw: str = ""


def read_lines(file: File, encoding: str, separator: str) -> Iterator[Line]:
    """A quotation mark that is left open spoils its own line, and swallows no other."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> str:
        taken.append(again.popleft() if again else text.readline(MAX_LINE))
        if len(taken[-1]) == MAX_LINE:
            raise RecordError(f"{file} has a line of over a million characters; give a manifest")
        return taken[-1]

    try:
        with io.TextIOWrapper(opened(file), encoding, newline="") as text:
            number = 1
            while True:
                reader = csv.reader(
                    iter(feed, ""), delimiter=separator, skipinitialspace=True, strict=True
                )
                try:
                    for cells in reader:
                        if taken[1:] and all(t.count(separator) >= len(cells) - 1 for t in taken):
                            raise csv.Error("several whole rows are within quotes")
                        yield Line(number, list(map(unguarded, cells)))
                        number += len(taken)
                        taken.clear()
                    return
                except csv.Error:
                    flaw = "a quotation mark is unpaired or a cell is too long; correct it"
                    yield Line(number, taken[0].strip().split(separator), flaw)
                    again.extendleft(filter(None, reversed(taken[1:])))
                    number += 1
                    taken.clear()
    except OSError as error:
        raise unreadable(file, error) from None
    except UnicodeError:
        raise RecordError(
            f"{file} is not {encoding.removesuffix('-sig')} text; save it as CSV UTF-8, or give"
            " its --encoding, such as cp1252 or utf-16"
        ) from None
    except LookupError:
        raise RecordError(f"{encoding!r} is not an encoding; give one such as cp1252") from None


def unguarded(cell: str) -> str:
    cell = cell.strip()
    if cell.startswith(("'", '="')) and (match := GUARDED.fullmatch(cell)):
        return (match[1] or match[2]).strip()
    return cell


class Writer:
    """A CSV file whose cells stay text in a spreadsheet. An existing file is replaced."""

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        self._file = path.open("w", encoding="utf-8-sig", errors="replace", newline="")
        self._writer = csv.writer(self._file)
        self.write(headings)

    def write(self, cells: Iterable[str]) -> None:
        self._writer.writerow(["'" * bool(RISKY.match(cell)) + cell for cell in cells])

    def close(self) -> None:
        self._file.close()
