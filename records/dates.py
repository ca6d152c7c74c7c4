"""Dates as people write them. Day and month are never guessed."""

import calendar
import re
from collections.abc import Iterable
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
YEAR_FIRST = re.compile(r"(\d{4})(?:(\d\d)(\d\d)|\W+(\d\d?|[a-z]+)\W+(\d\d?)\.?)")
YEAR_LAST = re.compile(
    r"(\d\d?|[a-z]+)(?:st|nd|rd|th)?\b\W+(\d\d?|[a-z]+)(?:st|nd|rd|th)?\W+(\d{4}|\d\d)"
)


def parse_date(text: str, order: Order | None = None) -> date | None:
    """Return None for a blank. Without `order`, a date that reads two ways is refused."""
    if is_blank(text):
        return None
    readings = _readings(text)
    found = {readings[key] for key in readings if order in (None, key)}
    if len(found) > 1:
        raise RecordError(f"the date {text!r} could be day or month first; write it as YYYY-MM-DD")
    if not found:
        raise RecordError(f"{text[:40]!r} is not a date; write it as YYYY-MM-DD")
    return found.pop()


def settle_order(column: str, cells: Iterable[str]) -> Order | None:
    """The one order that a column's dates show, or None if no date's meaning depends on it."""
    shown: dict[Order, str] = {}
    doubtful = None
    for cell in cells:
        readings = _readings(cell)
        if len(readings) == 1:
            shown.setdefault(next(iter(readings)), cell)
        elif len(set(readings.values())) > 1:
            doubtful = doubtful or cell
    if len(shown) == 1:
        return next(iter(shown))
    if doubtful:
        raise RecordError(
            f"{doubtful!r} in the column {column} could be day or month first, and the other dates"
            " do not settle it; give --date-order dmy or --date-order mdy"
        )
    return None


def _readings(text: str) -> dict[Order, date]:
    """What the text means under each order for which it is a date at all."""
    text = TIME_OF_DAY.sub("", text.strip()[:64]).lower()
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
        day_first = month_first = _date(year, month, day)
    elif match := YEAR_LAST.fullmatch(text):
        first, second, year = match.groups()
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
    except ValueError:
        return None
    # Births, bookings and offenses are in the past, which settles a two-digit year's century.
    return found.replace(found.year - 100) if len(year) == 2 and found > date.today() else found
