"""A shard: a store, and the index that is kept equal to it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from sketchid.records.filters import Filter
from sketchid.shard.entries import Change, Entry
from sketchid.shard.errors import StoreError, StoreLost
from sketchid.shard.index import Index
from sketchid.shard.ranking import Hit, Ranking, best_people
from sketchid.shard.store import Store

LOAD_BATCH = 8192


@dataclass(frozen=True)
class Query:
    """`probe` is one int8 weight for each 4-bit code of a template."""

    model_id: str
    probe: bytes = field(repr=False)
    top: int
    filter: Filter = field(default_factory=Filter)


class Shard:
    """For one thread at a time."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.index = Index(store.spec.template_bytes, len(store))
        store.keyring.keep_only(self._load())

    def write(self, model_id: str, entries: Sequence[Entry]) -> list[Change]:
        self._check_model(model_id)
        applied = self.store.write(entries)
        for each in applied:
            if each.dropped is not None:
                self.index.remove(each.dropped)
            if each.added:
                self.index.add(each.added)
        return [each.change for each in applied]

    def search(self, query: Query) -> Ranking:
        self._check_model(query.model_id)
        if len(query.probe) != 2 * self.store.spec.template_bytes:
            raise StoreError("the probe is not of the size that the store's model gives")
        found, searched = self.index.search(query.probe, query.filter, query.top)
        with self.store.read() as reader:
            hits = [Hit(dot, *reader.record(row)) for dot, row in found]
        return Ranking(best_people(hits, query.top), searched, self.index.count)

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

    def _load(self) -> list[int]:
        """Fill the index from the store, and return the keyring's cells that are in use."""
        cells = []
        with self.store.read() as reader:
            scan_rows = reader.scan_rows()
            while batch := b"".join(itertools.islice(scan_rows, LOAD_BATCH)):
                cells += self.index.add(batch)
        return cells

    def _check_model(self, model_id: str) -> None:
        if model_id != self.store.spec.model_id:
            raise StoreError(
                f"the store holds templates of model {self.store.spec.model_id}, not {model_id};"
                " use the model that the gallery was enrolled with"
            )
