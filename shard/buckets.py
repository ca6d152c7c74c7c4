"""Buckets: (sex, race, birth decade), each of which may be unknown."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sketchid.records.codes import Race, Sex
from sketchid.records.filters import Filter
from sketchid.shard.entries import Card

# Bucket numbers are stored, so these orders are part of the store's format.
SEXES = tuple(map(Sex, "UFM"))
RACES = tuple(map(Race, "UABIWHO"))
DECADES = 64  # 0 is unknown, 1 is the 1880s
DECADE_ZERO = 187
BUCKETS = len(SEXES) * len(RACES) * DECADES
WITHDRAWN = BUCKETS  # one more, which no filter keeps


def bucket_of(card: Card) -> int:
    if card.withdrawn:
        return WITHDRAWN
    record = card.record
    decade = record.dob.year // 10 - DECADE_ZERO if record.dob else 0
    return (SEXES.index(record.sex) * len(RACES) + RACES.index(record.race)) * DECADES + decade


@lru_cache(64)
def buckets_kept(wanted: Filter) -> NDArray[np.bool_]:
    """For each bucket, whether any record in it could pass the filter."""
    first, last = (day // 100_000 - DECADE_ZERO for day in wanted.births)
    decades = np.arange(DECADES)
    groups = [wanted.keeps_sex(sex) and wanted.keeps_race(race) for sex in SEXES for race in RACES]
    kept = np.outer(groups, (decades == 0) | (first <= decades) & (decades <= last))
    return np.append(kept, False)
