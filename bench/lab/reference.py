"""The guarantees, written out plainly, with none of the product's filtering or ranking."""

from collections.abc import Iterable
from datetime import date

import numpy as np

from sketchid.records.filters import Filter
from sketchid.records.record import Record


def dot(probe: bytes, template: bytes) -> int:
    weights = np.frombuffer(probe, np.int8).astype(int)
    codes = np.frombuffer(template, np.uint8).astype(int)
    return int(weights[0::2] @ (codes % 16) + weights[1::2] @ (codes // 16))


def age_on(day: date, born: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def passes(record: Record, wanted: Filter) -> bool:
    if "U" not in (wanted.sex, record.sex) and wanted.sex != record.sex:
        return False
    races = {"W": "WH", "H": "WH", "U": "ABIWH"}.get(wanted.race, wanted.race)
    if record.race not in races + "OU":
        return False
    if wanted.age and wanted.offense_date and record.dob:
        return wanted.age[0] <= age_on(wanted.offense_date, record.dob) <= wanted.age[1]
    return True


def ranked(
    scored: Iterable[tuple[Record, float]], wanted: Filter, top: int
) -> list[tuple[Record, float]]:
    kept = [(record, score) for record, score in scored if passes(record, wanted)]
    kept.sort(key=lambda pair: (-pair[1], pair[0].agency, pair[0].record_id))
    listed, people = [], set()
    for record, score in kept:
        if not record.person_id or record.person_id not in people:
            listed.append((record, score))
            people.add(record.person_id)
    return listed[:top]
