"""One booking, as an agency knows it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from sketchid.records.codes import Race, Sex, fold, is_blank, parse_race, parse_sex
from sketchid.records.dates import parse_date
from sketchid.records.errors import RecordError

MAX_TEXT = 200
EARLIEST = date(1880, 1, 1)
PLACEHOLDER = re.compile(r"9{4,}|x+|tbd|pending|missing|unassigned|nosid|not[a-z]+")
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

    def as_text(self) -> dict[str, str]:
        """Every field as text, empty where it is missing: the form that is sent and stored."""
        return {field: str(value or "") for field, value in vars(self).items()}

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
    ) -> Record:
        """The inverse of `as_text`, for a record that was checked when it came in."""
        born = date.fromisoformat(dob) if dob else None
        booked = date.fromisoformat(booking_date) if booking_date else None
        return cls(agency, record_id, person_id, name, born, SEXES[sex], RACES[race], booked)


def parse_record(text: Mapping[str, str]) -> Record:
    """Check a record from outside, and put its fields in their one spelling."""
    person_id = clean_text("person_id", text.get("person_id", ""))
    return Record(
        required_text("agency", text.get("agency", "")),
        required_text("record_id", text.get("record_id", "")),
        # A placeholder would fold strangers into one candidate, and hide all but one of them.
        "" if is_blank(person_id) or PLACEHOLDER.fullmatch(fold(person_id)) else person_id.upper(),
        clean_text("name", text.get("name", "")),
        _past_date("dob", text.get("dob", "")),
        parse_sex(text.get("sex", "")),
        parse_race(text.get("race", "")),
        _past_date("booking_date", text.get("booking_date", "")),
    )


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
