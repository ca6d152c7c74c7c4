"""Dates as people write them. Day and month are never guessed."""

import calendar
import re
from datetime import date
from typing import Literal

from sketchid.records.codes import is_blank
from sketchid.records.errors import RecordError

Order = Literal["dmy", "mdy"]

MONTHS = {
    spelling.lower(): number
    for number in range(1, 13)
    for spelling in (calendar.month_name[number], calendar.month_abbr[number])
} | {"sept": 9}
TIME_OF_DAY = re.compile(r"[T\s,]+\d{1,2}:\d\d.*")
ISO = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
YEAR_FIRST = re.compile(r"(\d{4})(?:(0\d|1[0-2])(\d\d)|\W+(\d\d?|[a-z]+)\W+(\d\d?)\.?)")
YEAR_LAST = re.compile(
    r"(?:[a-z]+day\W+)?(\d\d?|[a-z]+)(?:st|nd|rd|th)?\b\W+(\d\d?|[a-z]+)(?:st|nd|rd|th)?\W+"
    r"(\d{4}|\d\d)|(\d\d)(\d\d)(\d{4})|(\d\d?)([a-z]{3})(\d{4}|\d\d)"
)
# These count days from 1900 or from 1904, and 32580 could as well be 3/25/80.
DAY_NUMBER = re.compile(r"\d{5}([.,]\d+)?")


def parse_date(text: str, order: Order | None = None) -> date | None:
    """Return None for a blank. Without `order`, a date that reads two ways is refused."""
    if ISO.fullmatch(text) and (day := _date(*text.split("-"))):  # as most are, and far quicker
        return day
    if is_blank(text):
        return None
    readings = _readings(text)
    found = {readings[key] for key in readings if order in (None, key)}
    if len(found) > 1:
        raise RecordError(f"the date {text!r} could be day or month first; write it as YYYY-MM-DD")
    if DAY_NUMBER.fullmatch(text):
        raise RecordError(f"{text!r} is a spreadsheet's day number; format the column as dates")
    if not found:
        raise RecordError(f"{text[:40]!r} is not a date; write it as YYYY-MM-DD")
    return found.pop()


def day_number(day: date) -> int:
    """YYYYMMDD as a number: the difference of two, over 10,000, is an age in whole years."""
    return day.year * 10_000 + day.month * 100 + day.day


class DateColumn:
    """Settles the order of day and month once, from all of a column's cells."""

    def __init__(self, name: str) -> None:
        self._name, self._doubtful = name, ""
        self._shown: set[Order] = set()

    def see(self, cell: str) -> None:
        readings = {} if ISO.fullmatch(cell) else _readings(cell)
        if len(readings) == 1:
            self._shown |= readings.keys()
        elif len(set(readings.values())) > 1:
            self._doubtful = self._doubtful or cell

    def order(self) -> Order | None:
        """None if no date's meaning depends on it."""
        if len(self._shown) == 1:
            return next(iter(self._shown))
        if self._doubtful:
            raise RecordError(
                f"{self._doubtful!r} in the column {self._name} could be day or month first, and"
                " the other dates do not settle it; give --date-order dmy or --date-order mdy"
            )
        return None


def _readings(text: str) -> dict[Order, date]:
    """What the text means under each order for which it is a date at all."""
    text = TIME_OF_DAY.sub("", text.strip()[:64]).lower()
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
        day_first = month_first = _date(year, month, day)
    elif match := YEAR_LAST.fullmatch(text):
        first, second, year = filter(None, match.groups())
        day_first, month_first = _date(year, second, first), _date(year, first, second)
        if first.isalpha() or second.isalpha():
            day_first = month_first = day_first or month_first
    else:
        return {}
    readings: dict[Order, date | None] = {"dmy": day_first, "mdy": month_first}
    return {order: reading for order, reading in readings.items() if reading}


def _date(year: str, month: str, day: str) -> date | None:
    try:
        found = date(int(year) + 2000 * (len(year) == 2), MONTHS.get(month) or int(month), int(day))
        # Births, bookings and offenses are in the past, which settles a two-digit year's century.
        return found.replace(found.year - 100) if len(year) == 2 and found > date.today() else found
    except ValueError:
        return None
