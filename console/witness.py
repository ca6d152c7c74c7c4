"""What an evaluation takes from the gallery's demographics: its groups, and a witness's filters."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.trials import Keep
from sketchid.records.codes import Race, Sex
from sketchid.records.dates import day_number
from sketchid.records.filters import MAX_AGE, Filter
from sketchid.records.record import Record

YEARS = 5


def groupings(records: Sequence[Record]) -> dict[str, list[str]]:
    """Each record's group, in each way of grouping that the manifests allow."""
    sexes = [record.sex.name.lower() for record in records]
    races = [record.race.name.lower() for record in records]
    decades = [f"{each.dob.year // 10}0s" if each.dob else "unknown" for each in records]
    ways = {"sex": sexes, "race": races, "birth decade": decades}
    ways = {name: labels for name, labels in ways.items() if set(labels) != {"unknown"}}
    if {"sex", "race"} <= ways.keys():
        ways["race and sex"] = [f"{race}, {sex}" for race, sex in zip(races, sexes, strict=True)]
    return ways


def filters(records: Sequence[Record]) -> dict[str, Keep]:
    """For a mate's place, which records are kept by a witness who agrees with its booking."""
    sexes = np.array([list(Sex).index(record.sex) for record in records])
    races = np.array([list(Race).index(record.race) for record in records])
    born = np.array([day_number(record.dob) if record.dob else 0 for record in records])

    def by_sex(mate: int) -> Array:
        return np.array(list(map(Filter(sex=records[mate].sex).keeps_sex, Sex)))[sexes]

    def by_race(mate: int) -> Array:
        return np.array(list(map(Filter(race=records[mate].race).keeps_race, Race)))[races]

    def by_age(mate: int) -> Array:
        age = min((day_number(date.today()) - int(born[mate])) // 10_000, MAX_AGE - YEARS)
        ages = (max(age - YEARS, 0), age + YEARS) if born[mate] else None
        first, last = Filter(age=ages, offense_date=date.today()).births
        return (born == 0) | (first <= born) & (born <= last)

    known = {"sex": (sexes, by_sex), "race": (races, by_race), f"age ±{YEARS}": (born, by_age)}
    usable: dict[str, Keep] = {name: keep for name, (values, keep) in known.items() if values.any()}
    if len(singly := list(usable.values())) > 1:
        usable["all of these"] = lambda mate: np.all([keep(mate) for keep in singly], axis=0)
    return usable
