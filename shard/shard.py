"""A shard: a store, and for each model in use an index that is kept equal to it."""

import itertools
from collections.abc import Container, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sketchid.shard.entries import Content, Entry
from sketchid.shard.errors import StoreError, StoreLost
from sketchid.shard.headcount import Headcount, sample
from sketchid.shard.index import ROW_KEY_BYTES, Index
from sketchid.shard.ranking import Query, Shortlist, cut_ties
from sketchid.shard.reader import CELL, ScanRow
from sketchid.shard.store import Store

LOAD_BATCH = 8192


class Shard:
    """For one thread at a time. `models` gives each one's template size, by its id."""

    def __init__(self, store: Store, models: Mapping[str, int]) -> None:
        self.store = store
        self.indexes = {model: Index(size) for model, size in models.items()}
        store.keyring.keep_only(self._load())

    def write(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if entry.content:
                self._check_templates(entry.content)
        for each in self.store.write(entries):
            for index in self.indexes.values():
                if each.dropped and each.dropped.cell in index:
                    index.remove(each.dropped.cell)
            if each.added:
                self._index([each.added])

    def search(self, queries: Sequence[Query]) -> list[Shortlist]:
        """The queries are of one model, and every record must have a template of it."""
        [model] = {query.model_id for query in queries}
        index = self._whole_index(model)
        if any(len(query.probe) != 2 * index.template_bytes for query in queries):
            raise StoreError("the probe is not of the size that the store's model gives")
        shortlists = []
        with self.store.read() as reader:
            for query, found in zip(queries, index.search(queries), strict=True):
                dots, rows = found.dots.tolist(), found.row_keys.tolist()
                values = list(map(reader.value, rows))
                shortlist = Shortlist(dots, rows, values, found.searched, index.held(query.hidden))
                shortlists.append(cut_ties(query, shortlist))
        return shortlists

    def headcount(self, query: Query) -> Headcount:
        """Of the records that the query would search. Its probe is not used."""
        index = self._whole_index(query.model_id)
        return sample(index.people(query), index.held(query.hidden))

    def adopt(self, model: str, size: int, keys: Sequence[bytes]) -> list[bytes]:
        """Index these records for one more model. Return those that have no template of it."""
        if model not in self.indexes:
            self.indexes[model] = Index(size)
        index, lacking = self.indexes[model], []
        with self.store.read() as reader:
            for key in keys:
                if (place := reader.state(key)[1]) and place.cell not in index:
                    start, templates = reader.scan_row(place.row)
                    if model in templates:
                        index.add(start + templates[model])
                    else:
                        lacking.append(key)
        return lacking

    def keep_models(self, models: Container[str]) -> None:
        """Free the memory of all others."""
        self.indexes = {model: index for model, index in self.indexes.items() if model in models}

    def verify(self, model: str, keys: Sequence[bytes]) -> tuple[list[bytes], list[bytes]]:
        """Which of the keys are damaged on disk, and which are intact but differ in memory."""
        damaged, misindexed = [], []
        with self.store.read() as reader:
            for key in keys:
                try:
                    reader.entry(key)
                    if place := reader.state(key)[1]:
                        start, templates = reader.scan_row(place.row)
                        if model not in templates:
                            damaged.append(key)
                        elif not self.indexes[model].holds(start + templates[model]):
                            misindexed.append(key)
                except StoreLost:
                    damaged.append(key)
        return damaged, misindexed

    def _whole_index(self, model: str) -> Index:
        index = self.indexes.get(model)
        if index is None or index.count != len(self.store):
            raise StoreError(f"the store lacks templates of model {model}; use the gallery's model")
        return index

    def _load(self) -> NDArray[np.uint32]:
        """Fill the indexes from the store, and return the keyring's cells that are in use."""
        cells = bytearray()
        with self.store.read() as reader:
            scan_rows = reader.scan_rows()
            while batch := list(itertools.islice(scan_rows, LOAD_BATCH)):
                self._index(batch)
                cells += b"".join([start[ROW_KEY_BYTES:][: CELL.size] for start, _ in batch])
        return np.frombuffer(cells, CELL.format).astype(np.uint32)

    def _index(self, scan_rows: Sequence[ScanRow]) -> None:
        for model, index in self.indexes.items():
            if rows := [start + each[model] for start, each in scan_rows if model in each]:
                index.add(b"".join(rows))

    def _check_templates(self, content: Content) -> None:
        if not (known := content.templates.keys() & self.indexes.keys()):
            raise StoreError(
                f"the store holds templates of model {' and '.join(self.indexes)}, not"
                f" {' and '.join(content.templates)}; use the gallery's model"
            )
        for model in known:
            if len(content.templates[model]) != (size := self.indexes[model].template_bytes):
                raise StoreError(f"the templates of model {model} have {size} bytes")
