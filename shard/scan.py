"""One pass over the blocks that a filter keeps, for the rows that can be in the top."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sketchid.shard.kernels import BLOCK_ROWS, block_dots

# Birth dates that are not dates.
VACANT = -1
UNKNOWN = 0
LOWEST = np.iinfo(np.int32).min


@njit(cache=True, nogil=True)
def scan(
    codes: NDArray[np.uint32],
    born: NDArray[np.int32],
    people: NDArray[np.uint32],
    blocks: NDArray[np.int64],
    probe: NDArray[np.int8],
    first: int,
    last: int,
    top: int,
) -> tuple[NDArray[np.int64], int]:
    """Return (dot, row) of every row as good as the `top`th person, and how many were compared.

    Rows count if born from `first` to `last`, or on an unknown day. Ties with the last place
    are all returned, for the caller to order by id.
    """
    found = np.empty((2 * top + 4 * BLOCK_ROWS, 2), np.int64)
    dots = np.empty(BLOCK_ROWS, np.int32)
    count, searched, bar = 0, 0, LOWEST
    for index, block in enumerate(blocks):
        block_dots(codes[block], codes[blocks[min(index + 1, len(blocks) - 1)]], probe, dots)
        start = block * BLOCK_ROWS
        births = born[start : start + BLOCK_ROWS]
        contenders = 0
        for lane in range(BLOCK_ROWS):
            kept = _keeps(births[lane], first, last)
            searched += kept
            contenders += kept & (dots[lane] >= bar)
        if not contenders:
            continue
        for lane in range(BLOCK_ROWS):
            if _keeps(births[lane], first, last) and dots[lane] >= bar:
                found[count, 0], found[count, 1] = dots[lane], start + lane
                count += 1
        if count + BLOCK_ROWS > len(found):
            count, bar = _prune(found[:count], people, top)
            if 2 * count > len(found):  # many ties, or many bookings of a few people
                found = np.concatenate((found, found))
    return found[: _prune(found[:count], people, top)[0]], searched


@njit(cache=True, nogil=True, inline="always")
def _keeps(born: Any, first: int, last: int) -> Any:
    return (born == UNKNOWN) | (born != VACANT) & (first <= born) & (born <= last)


@njit(cache=True, nogil=True)
def _prune(found: NDArray[np.int64], people: NDArray[np.uint32], top: int) -> tuple[int, int]:
    """Sort the rows; return how many are as good as the `top`th person, and that person's dot.

    `people` holds short hashes, 0 for a person with no state id. Two people who share one are
    counted once, which can only lower the bar, so nobody is lost by it.
    """
    order = np.argsort(-found[:, 0])
    dots, rows = found[:, 0][order], found[:, 1][order]
    for index in range(len(found)):
        found[index, 0], found[index, 1] = dots[index], rows[index]
    seen = set()
    for index, row in enumerate(rows):
        seen.add(np.int64(people[row]) if people[row] else -1 - row)
        if len(seen) == top:
            return int((dots >= dots[index]).sum()), dots[index]
    return len(found), LOWEST
