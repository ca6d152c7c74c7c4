"""One booking, as an agency knows it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from sketchid.records.codes import Race, Sex, fold, is_blank, parse_race, parse_sex
from sketchid.records.dates import day_number, parse_date
from sketchid.records.errors import RecordError

MAX_TEXT = 200
ADULT_AGE = 18
EARLIEST = date(1880, 1, 1)
PLACEHOLDER = re.compile(r"9{4,}|x+|tbd|pending|missing|unassigned|nosid|not[a-z]+")
# What a spreadsheet leaves of a long number. Many ids would come out alike.
ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
YES, NO = (
    {"y", "yes", "t", "true", "1"},
    {"", "n", "no", "f", "false", "0", "u", "na", "null", "unknown"},
)
# Control characters, line breaks, lone surrogates and the marks that reorder text on a screen.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Calling an enum is several times slower, and a list has hundreds of records.
SEXES = {sex.value: sex for sex in Sex}
RACES = {race.value: race for race in Race}


@dataclass(frozen=True)
class Record:
    """(agency, record_id) identifies it. `person_id` is a state id, which joins bookings."""

    agency: str
    record_id: str
    person_id: str = ""
    name: str = ""
    dob: date | None = None
    sex: Sex = Sex.UNKNOWN
    race: Race = Race.UNKNOWN
    booking_date: date | None = None
    treated_as_adult: bool = False

    @property
    def is_juvenile(self) -> bool:
        """Under 18 when booked, and not treated as an adult. Nobody was booked after today."""
        if not self.dob or self.treated_as_adult:
            return False
        return (
            day_number(self.booking_date or date.today()) - day_number(self.dob)
            < ADULT_AGE * 10_000
        )

    @property
    def is_of_unknown_age(self) -> bool:
        """Whether nothing shows that this person was an adult when booked."""
        return not (self.treated_as_adult or (self.dob and self.booking_date))

    def as_text(self) -> dict[str, str]:
        """Every field as text, empty where it is missing: the form that is sent and stored."""
        text = {field: str(value or "") for field, value in vars(self).items()}
        return text | {"treated_as_adult": "Y" * self.treated_as_adult}

    @classmethod
    def from_text(
        cls,
        agency: str,
        record_id: str,
        person_id: str,
        name: str,
        dob: str,
        sex: str,
        race: str,
        booking_date: str,
        treated_as_adult: str,
    ) -> Record:
        """The inverse of `as_text`, for a record that was checked when it came in."""
        born = date.fromisoformat(dob) if dob else None
        booked = date.fromisoformat(booking_date) if booking_date else None
        traits = born, SEXES[sex], RACES[race]
        return cls(agency, record_id, person_id, name, *traits, booked, bool(treated_as_adult))


def parse_record(text: Mapping[str, str]) -> Record:
    """Check a record from outside, and put its fields in their one spelling."""
    record_id = required_text("record_id", text.get("record_id", ""))
    person_id = clean_text("person_id", text.get("person_id", ""))
    if rounded := ROUNDED.fullmatch(record_id) or ROUNDED.fullmatch(person_id):
        raise RecordError(f"a spreadsheet rounded the id {rounded[0]}; export the column as text")
    if (adult := fold(text.get("treated_as_adult", ""))) not in YES and adult not in NO:
        raise RecordError(f"treated_as_adult {adult[:40]!r} is not recognised; use yes or no")
    dob, booked = (_past_date(field, text.get(field, "")) for field in ("dob", "booking_date"))
    if dob and booked and booked <= dob:
        raise RecordError(f"dob {dob} is not before booking_date {booked}; correct one of them")
    return Record(
        required_text("agency", text.get("agency", "")),
        record_id,
        # A placeholder would fold strangers into one candidate, and hide all but one of them.
        "" if is_blank(person_id) or PLACEHOLDER.fullmatch(fold(person_id)) else person_id.upper(),
        clean_text("name", text.get("name", "")),
        dob,
        parse_sex(text.get("sex", "")),
        parse_race(text.get("race", "")),
        booked,
        adult in YES,
    )


def same(one: str, other: str) -> bool:
    """The names of agencies, users and cases are typed, so letter case does not count."""
    return one.casefold() == other.casefold()


def clean_text(field: str, text: str) -> str:
    if len(text) > MAX_TEXT:
        raise RecordError(f"{field} has over {MAX_TEXT} characters; shorten it")
    text = " ".join(text.split())
    if UNPRINTABLE.search(text):
        raise RecordError(f"{field} holds a control character; remove it")
    return text


def required_text(field: str, text: str) -> str:
    if not (text := clean_text(field, text)):
        raise RecordError(f"{field} is empty; give one")
    return text


def _past_date(field: str, text: str) -> date | None:
    day = parse_date(text)
    # One day's grace, since the sender's time zone may be ahead.
    if day and (day < EARLIEST or (day - date.today()).days > 1):
        raise RecordError(
            f"{field} {day} is not between 1880 and today; correct it or leave it out"
        )
    return day
