"""A shard's templates in memory, in blocks of 64 rows that each belong to one bucket."""

import itertools
import mmap
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

from sketchid.records.filters import Filter
from sketchid.shard.buckets import WITHDRAWN, buckets_kept
from sketchid.shard.kernels import BLOCK_ROWS, GROUP_BYTES, TEMPLATE_MULTIPLE, arrange
from sketchid.shard.keys import KEY_BYTES
from sketchid.shard.ranking import Query
from sketchid.shard.rows import scan_row
from sketchid.shard.scan import VACANT, keeps, scan

ROW_KEY_BYTES = 2 + KEY_BYTES


class Found(NamedTuple):
    """Whatever can be in a query's top, in no order, of the `searched` that were compared."""

    dots: NDArray[np.int64]
    row_keys: NDArray[np.void]
    searched: int


class Index:
    """Adding or removing a record touches one row, and no other row ever moves."""

    def __init__(self, template_bytes: int) -> None:
        if template_bytes % TEMPLATE_MULTIPLE:
            raise ValueError(f"a template's size must be a multiple of {TEMPLATE_MULTIPLE} bytes")
        self.template_bytes = template_bytes
        self._scan_row = scan_row(template_bytes)
        self._blocks = 0
        self._vacant: dict[int, list[int]] = defaultdict(list)
        self.count = 0
        # Each agency's key has a small number, and each number a count of records in use.
        self._numbers: dict[bytes, int] = defaultdict(itertools.count().__next__)
        self._in_use: Counter[int] = Counter()
        # More than the machine could hold.
        blocks = psutil.virtual_memory().total // self._scan_row.itemsize // BLOCK_ROWS
        self._codes = _reserve(np.uint32, blocks, template_bytes // GROUP_BYTES, BLOCK_ROWS)
        self._bucket = _reserve(np.uint16, blocks)
        self._born = _reserve(np.int32, blocks, BLOCK_ROWS)
        self._agency = _reserve(np.uint16, blocks, BLOCK_ROWS)
        self._person = _reserve(np.int64, blocks * BLOCK_ROWS, KEY_BYTES // 8)
        self._row_key = _reserve(f"V{ROW_KEY_BYTES}", blocks * BLOCK_ROWS)
        self._row_of_cell = _reserve(np.uint32, 8 * blocks * BLOCK_ROWS)  # from 1; 0 for none

    def __contains__(self, cell: int) -> bool:
        return bool(self._row_of_cell[cell])

    def add(self, scan_rows: bytes) -> None:
        """Add records from their joined scan rows."""
        added = np.frombuffer(scan_rows, self._scan_row)
        rows = np.array([self._take_row(bucket) for bucket in added["bucket"].tolist()], int)
        blocks, lanes = np.divmod(rows, BLOCK_ROWS)
        self._codes[blocks, :, lanes] = added["template"].view(np.uint32)
        self._born[blocks, lanes], self._person[rows] = added["born"], added["person"]
        self._row_key[rows] = np.ndarray(
            len(added), self._row_key.dtype, scan_rows, 0, added.strides
        )
        self._row_of_cell[added["cell"]] = rows + 1
        self._agency[blocks, lanes] = [self._numbers[key] for key in added["agency"].tolist()]
        self._in_use.update(self._agency[blocks, lanes][added["bucket"] != WITHDRAWN].tolist())
        self.count += len(added)

    def remove(self, cell: int) -> None:
        row, self._row_of_cell[cell] = int(self._row_of_cell[cell]) - 1, 0
        block, lane = divmod(row, BLOCK_ROWS)
        self._born[block, lane] = VACANT
        self._codes[block, :, lane] = self._person[row] = 0
        self._vacant[int(self._bucket[block])].append(row)
        self._in_use[int(self._agency[block, lane])] -= int(self._bucket[block] != WITHDRAWN)
        self.count -= 1

    def held(self, hidden: Collection[bytes] = ()) -> int:
        """How many records are neither withdrawn nor of those agencies."""
        return self._in_use.total() - sum(self._in_use[each] for each in self._numbered(hidden))

    def holds(self, scan_row: bytes) -> bool:
        """Whether memory has exactly this record."""
        [wanted] = np.frombuffer(scan_row, self._scan_row)
        row = int(self._row_of_cell[wanted["cell"]]) - 1
        block, lane = divmod(row, BLOCK_ROWS)
        return (
            self._row_key[row].tobytes() == scan_row[:ROW_KEY_BYTES]
            and self._codes[block, :, lane].tobytes() == wanted["template"].tobytes()
            and self._person[row].tobytes() == wanted["person"].tobytes()
            and self._agency[block, lane] == self._numbers.get(wanted["agency"].tobytes())
            and (self._bucket[block], self._born[block, lane]) == (wanted["bucket"], wanted["born"])
        )

    def search(self, queries: Sequence[Query]) -> list[Found]:
        """Queries share one pass over memory, unless they may see different agencies."""
        found: dict[int, Found] = {}
        for agencies in {(query.hidden, query.only) for query in queries}:
            alike = {at: q for at, q in enumerate(queries) if (q.hidden, q.only) == agencies}
            scanned = self._scan(list(alike.values()), self._born_among(*agencies))
            found.update(zip(alike, scanned, strict=True))
        return [found[at] for at in range(len(queries))]

    def people(self, query: Query) -> NDArray[np.uint64]:
        """For each record that the query would search, the start of its person's key."""
        blocks = np.flatnonzero(buckets_kept(query.filter)[self._bucket[: self._blocks]])
        born = self._born_among(query.hidden, query.only)[blocks]
        starts = self._person[:, 0].reshape(-1, BLOCK_ROWS)[blocks]
        return starts[keeps.py_func(born, *query.filter.births)].view(np.uint64)

    def _born_among(self, hidden: Collection[bytes], only: Collection[bytes]) -> NDArray[np.int32]:
        """The rows of agencies that are left out look vacant in it."""
        is_out = np.full(len(self._numbers), bool(only))
        is_out[self._numbered(only)], is_out[self._numbered(hidden)] = False, True
        if not is_out.any():
            return self._born
        born = self._born[: self._blocks].copy()
        born[is_out.take(self._agency[: self._blocks])] = VACANT
        return born

    def _numbered(self, agencies: Collection[bytes]) -> list[int]:
        return [self._numbers[key] for key in agencies if key in self._numbers]

    def _scan(self, queries: Sequence[Query], born: NDArray[np.int32]) -> list[Found]:
        contenders, searched = scan(
            self._codes,
            self._bucket[: self._blocks],
            born,
            self._person,
            arrange([query.probe for query in queries]),
            np.column_stack([buckets_kept(query.filter) for query in queries]),
            np.array([query.filter.births for query in queries], np.int32),
            np.array([query.top for query in queries]),
        )
        return [
            Found(found >> 32, self._row_key.take(found & 0xFFFFFFFF), count)
            for found, count in zip(contenders, searched.tolist(), strict=True)
        ]

    def _take_row(self, bucket: int) -> int:
        vacant = self._vacant[bucket]
        if not vacant:
            start = self._blocks * BLOCK_ROWS
            self._bucket[self._blocks], self._born[self._blocks] = bucket, VACANT
            self._blocks += 1
            vacant += reversed(range(start, start + BLOCK_ROWS))
        return vacant.pop()


def _reserve(dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """Zeros that take address space alone until they are written, so they never have to grow."""
    pages = mmap.mmap(-1, int(np.prod(shape)) * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # huge pages are Linux's, and optional there
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, pages)


def warm_up() -> None:
    """Compile the scan, or load it from the cache, so that no search has to."""
    Index(TEMPLATE_MULTIPLE).search([Query("", bytes(2 * TEMPLATE_MULTIPLE), 1, Filter())])
