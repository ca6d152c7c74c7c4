"""One pass over a shard's blocks, for several probes, each with its own filter."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sketchid.shard.contenders import LOWEST, narrow
from sketchid.shard.kernels import BLOCK_ROWS, WIDTH, single_dots, tile_dots

# Birth dates that are not dates.
VACANT = -1
UNKNOWN = 0


@njit(cache=True, nogil=True)
def scan(
    codes: NDArray[np.uint32],
    buckets: NDArray[np.uint16],
    born: NDArray[np.int32],
    people: NDArray[np.int64],
    probes: NDArray[np.int8],
    kept: NDArray[np.bool_],
    births: NDArray[np.int32],
    tops: NDArray[np.int64],
) -> tuple[list[NDArray[np.int64]], NDArray[np.int64]]:
    """For each probe, its contenders as `narrow` gives them, and how many rows were compared.

    `buckets` has one item for each block in use. `kept` is (buckets, probes), and `births` is
    (probes, 2): a row counts if born from the first day to the last, or on an unknown one.
    """
    found = np.empty((len(probes), 2 * tops.max() + 4 * BLOCK_ROWS), np.int64)
    counts, searched = np.zeros_like(tops), np.zeros_like(tops)
    bars = np.full(len(probes), LOWEST, np.int32)
    chosen = np.empty(len(probes), np.uint64)
    dots = np.empty((len(probes), BLOCK_ROWS), np.int32)
    blocks = np.flatnonzero((kept.sum(axis=1) > 0)[buckets])
    for index, block in enumerate(blocks):
        following = blocks[min(index + 1, len(blocks) - 1)]
        wanting = 0
        for probe in range(len(probes)):
            chosen[wanting] = probe
            wanting += kept[buckets[block], probe]
        for at in range(0, wanting - WIDTH + 1, WIDTH):
            tile_dots(codes, block, following, probes, chosen, at, wanting, dots)
        for at in range(wanting - wanting % WIDTH, wanting):
            single_dots(codes, block, following, probes, chosen, at, wanting, dots)
        for at in range(wanting):
            probe = chosen[at]
            first, last, bar = births[probe, 0], births[probe, 1], bars[probe]
            compared, highest = np.int32(0), np.int32(LOWEST)
            for lane in range(BLOCK_ROWS):
                compared = np.int32(compared + keeps(born[block, lane], first, last))
                highest = max(highest, dots[probe, lane])
            searched[probe] += compared
            if highest < bar:
                continue
            count = counts[probe]
            for lane in range(BLOCK_ROWS):
                if dots[probe, lane] >= bar and keeps(born[block, lane], first, last):
                    found[probe, count] = dots[probe, lane] << 32 | block * BLOCK_ROWS + lane
                    count += 1
            if count + BLOCK_ROWS > found.shape[1]:
                count, bars[probe] = narrow(found[probe, :count], people, tops[probe])
                if 2 * count > found.shape[1]:  # many ties
                    found = np.hstack((found, found))
            counts[probe] = count
    return [
        found[probe, : narrow(found[probe, : counts[probe]], people, tops[probe])[0]]
        for probe in range(len(probes))
    ], searched


@njit(cache=True, nogil=True, inline="always")
def keeps(born: Any, first: Any, last: Any) -> Any:
    return (born == UNKNOWN) | (born != VACANT) & (first <= born) & (born <= last)
