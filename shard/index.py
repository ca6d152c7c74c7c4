"""A shard's templates in memory, in blocks of 64 rows that each belong to one bucket."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sketchid.records.filters import Filter
from sketchid.shard.buckets import buckets_kept
from sketchid.shard.kernels import BLOCK_ROWS, GROUP_BYTES, LINE_BYTES, arrange
from sketchid.shard.keys import KEY_BYTES
from sketchid.shard.rows import scan_row
from sketchid.shard.scan import VACANT, scan

ROW_KEY_BYTES = 2 + KEY_BYTES


class Index:
    """Adding or removing a record touches one row. Room that is not used yet costs no memory."""

    def __init__(self, template_bytes: int, expected: int = 0) -> None:
        self._scan_row = scan_row(template_bytes)
        self._blocks = 0
        self._vacant: dict[int, list[int]] = defaultdict(list)
        self.count = 0
        self._codes = np.empty((0, template_bytes // GROUP_BYTES, BLOCK_ROWS), np.uint32)
        self._bucket = np.empty(0, np.uint16)
        self._born = np.empty(0, np.int32)
        self._person = np.empty(0, np.uint32)
        self._row_key = np.empty((0, ROW_KEY_BYTES), np.uint8)
        self._row_of_cell = np.empty(0, np.uint32)
        self._reserve(expected // BLOCK_ROWS + 256)

    def add(self, scan_rows: bytes) -> list[int]:
        """Add records from their joined scan rows, and return their cells."""
        added = np.frombuffer(scan_rows, self._scan_row)
        rows = np.array([self._take_row(bucket) for bucket in added["bucket"].tolist()], int)
        self._codes[rows // BLOCK_ROWS, :, rows % BLOCK_ROWS] = added["template"].view(np.uint32)
        self._born[rows], self._person[rows] = added["born"], added["person"]
        self._row_key[rows] = added.view(np.uint8).reshape(-1, added.itemsize)[:, :ROW_KEY_BYTES]
        self._row_of_cell = _with_room(self._row_of_cell, int(added["cell"].max(initial=0)) + 1)
        self._row_of_cell[added["cell"]] = rows
        self.count += len(added)
        return added["cell"].tolist()

    def remove(self, cell: int) -> None:
        row = int(self._row_of_cell[cell])
        self._born[row] = VACANT
        self._codes[row // BLOCK_ROWS, :, row % BLOCK_ROWS] = 0
        self._vacant[int(self._bucket[row // BLOCK_ROWS])].append(row)
        self.count -= 1

    def holds(self, scan_row: bytes) -> bool:
        """Whether memory has exactly this record."""
        [wanted] = np.frombuffer(scan_row, self._scan_row)
        row = self._row_of_cell[wanted["cell"]]
        block, lane = divmod(row, BLOCK_ROWS)
        return (
            self._row_key[row].tobytes() == scan_row[:ROW_KEY_BYTES]
            and self._codes[block, :, lane].tobytes() == wanted["template"].tobytes()
            and (self._bucket[block], self._born[row], self._person[row])
            == (wanted["bucket"], wanted["born"], wanted["person"])
        )

    def search(self, probe: bytes, wanted: Filter, top: int) -> tuple[list[tuple[int, bytes]], int]:
        """(dot, row key) of whatever can be in the top, and the number of records compared."""
        blocks = np.flatnonzero(buckets_kept(wanted)[self._bucket[: self._blocks]])
        found, searched = scan(
            self._codes, self._born, self._person, blocks, arrange(probe), *wanted.births, top
        )
        keys = self._row_key[found[:, 1]].view(f"V{ROW_KEY_BYTES}").ravel().tolist()
        return list(zip(found[:, 0].tolist(), keys, strict=True)), searched

    def _take_row(self, bucket: int) -> int:
        vacant = self._vacant[bucket]
        if not vacant:
            start = self._blocks * BLOCK_ROWS
            self._reserve(self._blocks + 1)
            self._bucket[self._blocks] = bucket
            self._born[start : start + BLOCK_ROWS] = VACANT
            self._blocks += 1
            vacant += reversed(range(start, start + BLOCK_ROWS))
        return vacant.pop()

    def _reserve(self, blocks: int) -> None:
        self._codes = _with_room(self._codes, blocks)
        self._bucket = _with_room(self._bucket, blocks)
        self._born = _with_room(self._born, blocks * BLOCK_ROWS)
        self._person = _with_room(self._person, blocks * BLOCK_ROWS)
        self._row_key = _with_room(self._row_key, blocks * BLOCK_ROWS)


def _with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array if it is that long; otherwise a copy with room to spare, on a cache line."""
    if length <= len(array):
        return array
    shape = (length * 3 // 2, *array.shape[1:])
    size = int(np.prod(shape)) * array.itemsize
    raw = np.zeros(size + LINE_BYTES, np.uint8)
    grown = raw[-raw.ctypes.data % LINE_BYTES :][:size].view(array.dtype).reshape(shape)
    grown[: len(array)] = array
    return grown


def warm_up() -> None:
    """Compile the scan, or load it from the cache, so that no search has to."""
    Index(GROUP_BYTES).search(bytes(2 * GROUP_BYTES), Filter(), 1)
