"""What a witness says of sex, race and age. A record is never excluded for what is unknown."""

import re
from dataclasses import dataclass
from datetime import date

from sketchid.records.codes import Race, Sex, parse_race, parse_sex
from sketchid.records.dates import day_number, parse_date
from sketchid.records.errors import RecordError

MAX_AGE = 130
# Counties code Latino people as either.
WHITE_OR_HISPANIC = {Race.WHITE, Race.HISPANIC}


@dataclass(frozen=True)
class Filter:
    """`age` is the least and the greatest age, in whole years, on `offense_date`."""

    sex: Sex = Sex.UNKNOWN
    race: Race = Race.UNKNOWN
    age: tuple[int, int] | None = None
    offense_date: date | None = None

    def __post_init__(self) -> None:
        if self.age and not 0 <= self.age[0] <= self.age[1] <= MAX_AGE:
            raise RecordError(f"ages run from 0 to {MAX_AGE}, the lesser first, as in 25-35")
        if self.age and not self.offense_date:
            raise RecordError("an age needs the date of the offense; give --offense-date too")

    def keeps_sex(self, sex: Sex) -> bool:
        return self.sex == Sex.UNKNOWN or sex in (self.sex, Sex.UNKNOWN)

    def keeps_race(self, race: Race) -> bool:
        return (
            self.race == Race.UNKNOWN
            or race in (self.race, Race.UNKNOWN, Race.OTHER)
            or {race, self.race} == WHITE_OR_HISPANIC
        )

    @property
    def births(self) -> tuple[int, int]:
        """The first and the last birth date kept, as `day_number` gives them."""
        if not (self.age and self.offense_date):
            return day_number(date.min), day_number(date.max)
        day = day_number(self.offense_date)
        return day - (self.age[1] + 1) * 10_000 + 1, day - self.age[0] * 10_000

    def as_text(self) -> dict[str, str]:
        return {
            "sex": str(self.sex),
            "race": str(self.race),
            "age": "-".join(map(str, self.age or ())),
            "offense_date": str(self.offense_date or ""),
        }


def parse_filter(sex: str = "", race: str = "", age: str = "", offense_date: str = "") -> Filter:
    ages = re.fullmatch(r"\s*(\d{1,3})\s*(?:(?:-|\u2013|to)\s*(\d{1,3})\s*)?", age)
    if age and not ages:
        raise RecordError(f"the age {age[:40]!r} is not understood; give a range such as 25-35")
    return Filter(
        parse_sex(sex),
        parse_race(race),
        (int(ages[1]), int(ages[2] or ages[1])) if ages else None,
        parse_date(offense_date),
    )
