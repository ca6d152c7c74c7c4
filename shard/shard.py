"""A shard: a store, and the index that is kept equal to it."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sketchid.shard.entries import Change, Entry
from sketchid.shard.errors import StoreError, StoreLost
from sketchid.shard.index import Index
from sketchid.shard.ranking import Query, Shortlist, cut_ties
from sketchid.shard.store import Store

LOAD_BATCH = 8192


class Shard:
    """For one thread at a time."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.index = Index(store.spec.template_bytes)
        store.keyring.keep_only(self._load())

    def write(self, model_id: str, entries: Sequence[Entry]) -> list[Change]:
        self._check_model(model_id)
        applied = self.store.write(entries)
        for each in applied:
            if each.dropped:
                self.index.remove(each.dropped.cell)
            if each.added:
                self.index.add(each.added)
        return [each.change for each in applied]

    def search(self, queries: Sequence[Query]) -> list[Shortlist]:
        size = self.store.spec.template_bytes
        for query in queries:
            self._check_model(query.model_id)
            if len(query.probe) != 2 * size:
                raise StoreError("the probe is not of the size that the store's model gives")
        shortlists = []
        with self.store.read() as reader:
            for query, found in zip(queries, self.index.search(queries), strict=True):
                dots, rows = found.dots.tolist(), found.row_keys.tolist()
                values = list(map(reader.value, rows))
                shortlist = Shortlist(dots, rows, values, found.searched, self.index.count)
                shortlists.append(cut_ties(query, shortlist))
        return shortlists

    def verify(self, keys: Sequence[bytes]) -> tuple[list[bytes], list[bytes]]:
        """Which of the keys are damaged on disk, and which are intact but differ in memory."""
        damaged, misindexed = [], []
        with self.store.read() as reader:
            for key in keys:
                try:
                    reader.entry(key)
                    place = reader.state(key)[1]
                    if place and not self.index.holds(reader.scan_row(place.row)):
                        misindexed.append(key)
                except StoreLost:
                    damaged.append(key)
        return damaged, misindexed

    def _load(self) -> NDArray[np.uint32]:
        """Fill the index from the store, and return the keyring's cells that are in use."""
        cells = [np.empty(0, np.uint32)]
        with self.store.read() as reader:
            scan_rows = reader.scan_rows()
            while batch := b"".join(itertools.islice(scan_rows, LOAD_BATCH)):
                cells.append(self.index.add(batch))
        return np.concatenate(cells)

    def _check_model(self, model_id: str) -> None:
        if model_id != self.store.spec.model_id:
            raise StoreError(
                f"the store holds templates of model {self.store.spec.model_id}, not {model_id};"
                " use the model that the gallery was enrolled with"
            )
