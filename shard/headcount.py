"""How many people some records are of, though one person's bookings lie in several shards.

People's keys are evenly spread hashes, so those below some bar are a fair sample of them all,
and every shard samples the same people.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SAMPLE = 20_000
NO_BAR = 1 << 64


class Headcount(NamedTuple):
    """One shard's: `people` has all the keys below `bar`. The counts are as in a Shortlist."""

    people: NDArray[np.uint64]
    bar: int
    searched: int
    held: int


def sample(people: NDArray[np.uint64], held: int) -> Headcount:
    """`people` has one key for each record."""
    bar = int(np.partition(people, SAMPLE)[SAMPLE]) if len(people) > SAMPLE else NO_BAR
    return Headcount(people[people < bar], bar, len(people), held)


def count_people(shards: Sequence[Headcount]) -> tuple[int, bool]:
    """The number, and whether it is an estimate."""
    bar, records = min(each.bar for each in shards), sum(each.searched for each in shards)
    keys = np.concatenate([each.people[each.people < bar] for each in shards])
    # As a share of the records, which is exact if everyone has one booking.
    return round(records * len(np.unique(keys)) / max(len(keys), 1)), bar < NO_BAR
