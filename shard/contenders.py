"""Narrow the rows that a scan has found to those that can still be in the top.

A found row is one int64: its dot product in the high half and its row number in the low.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

LOWEST = np.iinfo(np.int32).min


@njit(cache=True, nogil=True)
def narrow(found: NDArray[np.int64], people: NDArray[np.int64], top: int) -> tuple[int, int]:
    """Move the contenders to the front. Return their number, and the `top`th person's dot.

    A contender is a person's best row, if it is as good as the `top`th person's. Ties of either
    kind are all kept, for the caller to order by id. `people` is (rows, 2): each one's key.
    """
    dots = (found >> 32).astype(np.int32)
    firsts = _first_of_each(people, found)
    best = np.full(len(found), LOWEST, np.int32)  # a person's is at their first row
    for index, first in enumerate(firsts):
        best[first] = max(best[first], dots[index])
    bar, count = _nth_highest(best, top), 0
    for index, first in enumerate(firsts):
        found[count] = found[index]
        count += (dots[index] == best[first]) & (dots[index] >= bar)
    return count, bar


@njit(cache=True, nogil=True)
def _first_of_each(people: NDArray[np.int64], found: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each found row, the index of the same person's first. Numba's dict is far slower."""
    keys = np.empty((len(found), 2), np.int64)
    for index in range(len(found)):  # on its own, so that the cache misses overlap
        row = np.uint32(found[index])
        keys[index, 0], keys[index, 1] = people[row, 0], people[row, 1]
    mask = (4 << int(np.log2(len(found) + 1) + 1)) - 1
    table, firsts = np.full(mask + 1, -1, np.int32), np.empty_like(found)
    for index in range(len(found)):
        front, back = keys[index, 0], keys[index, 1]
        slot = back & mask  # keys are hashes already
        while table[slot] >= 0 and (keys[table[slot], 0], keys[table[slot], 1]) != (front, back):
            slot = (slot + 1) & mask
        if table[slot] < 0:
            table[slot] = index
        firsts[index] = table[slot]
    return firsts


@njit(cache=True, nogil=True)
def _nth_highest(values: NDArray[np.int32], n: int) -> int:
    """LOWEST if there are fewer. Counting is vectorised, which makes it quicker than sorting."""
    level, step = np.int64(LOWEST), 1 << 31
    while step:
        trial, reaching = np.int32(level + step), np.int32(0)
        for index in range(len(values)):
            reaching = np.int32(reaching + (values[index] >= trial))
        level += step * (reaching >= n)
        step >>= 1
    return int(level)
