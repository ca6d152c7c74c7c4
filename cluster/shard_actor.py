"""The actor that holds one copy of one shard."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sketchid.cluster.environment import stores_folder
from sketchid.shard.entries import Entry, History
from sketchid.shard.errors import StoreLost
from sketchid.shard.headcount import Headcount
from sketchid.shard.index import warm_up
from sketchid.shard.keys import KeyRange
from sketchid.shard.ranking import Query, Shortlist
from sketchid.shard.reader import Reader
from sketchid.shard.shard import Shard
from sketchid.shard.store import Store
from sketchid.shard.tables import StoreSpec

# Long enough for the actor that this one replaces to be killed and let go of the store.
LOCK_SECONDS = 10
PAGE_BYTES = 4 << 20


@dataclass(frozen=True)
class Pulse:
    """`indexed` counts the records that memory holds for each model, withdrawn ones too."""

    pid: int
    records: int
    highest_version: int
    indexed: dict[str, int] = field(default_factory=dict)
    withdrawn: int = 0


class ShardActor:
    _store: Store
    _shard: Shard
    _snapshot: Reader

    def open(self, spec: StoreSpec, create: bool) -> Pulse:
        self._store = Store(stores_folder() / spec.name, spec, create, LOCK_SECONDS)
        return self._pulse()

    def load(self, models: Mapping[str, int]) -> None:
        """Apart from `open`, so that its deadline can follow from the number of records."""
        self._shard = Shard(self._store, models)
        warm_up()

    def pulse(self) -> Pulse:
        indexes = self._shard.indexes
        return replace(
            self._pulse(),
            indexed={model: index.count for model, index in indexes.items()},
            withdrawn=max((index.count - index.held() for index in indexes.values()), default=0),
        )

    def _pulse(self) -> Pulse:
        self._store.check_present()
        with self._store.read() as reader:
            return Pulse(os.getpid(), len(self._store), reader.highest_version)

    def search(self, queries: Sequence[Query]) -> list[Shortlist]:
        return self._shard.search(queries)

    def headcount(self, query: Query) -> Headcount:
        return self._shard.headcount(query)

    def details(
        self, listed: Mapping[bytes, bytes], portraits: Sequence[bytes]
    ) -> tuple[dict[bytes, bytes], dict[bytes, bytes]]:
        """By key: as `Reader.bookings`, and those of the portraits that this shard holds."""
        with self._store.read() as reader:
            held = {key: found for key in portraits if (found := reader.portrait(key))}
            return reader.bookings(listed), held

    def bookings(self, people: Sequence[bytes], limit: int | None) -> dict[bytes, bytes]:
        with self._store.read() as reader:
            return reader.bookings(dict.fromkeys(people, b""), limit, withdrawn=True)

    def values(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with self._store.read() as reader:
            return _intact(reader.held, keys)

    def histories(self, keys: Sequence[bytes]) -> dict[bytes, History]:
        with self._store.read() as reader:
            return _intact(reader.history, keys)

    def owned(self, agency: bytes, keys: KeyRange, limit: int) -> dict[bytes, bytes]:
        """The values of an agency's first so many records in the range."""
        with self._store.read() as reader:
            first = itertools.islice(reader.owned(agency, keys), limit)
            return {key: reader.held(key) for key in first}

    def write(self, entries: Sequence[Entry]) -> Pulse:
        self._shard.write(entries)
        return self.pulse()

    def adopt(self, model: str, size: int, keys: Sequence[bytes]) -> list[bytes]:
        return self._shard.adopt(model, size, keys)

    def keep_models(self, models: set[str]) -> None:
        self._shard.keep_models(models)

    def sample(self, count: int) -> list[bytes]:
        """Keys, as evenly from the buckets as their sizes allow."""
        with self._store.read() as reader:
            return list(itertools.islice(reader.balanced_keys(), count))

    def versions(self, keys: KeyRange, limit: int | None) -> dict[bytes, int]:
        with self._store.read() as reader:
            return dict(itertools.islice(reader.versions(keys), limit))

    def entries(self, keys: Sequence[bytes]) -> list[Entry]:
        """The entries of the first so many keys: at least one, and about a page."""
        with self._store.read() as reader:
            return _page(map(reader.entry, keys))

    def held(self, keys: Sequence[bytes]) -> list[bytes]:
        with self._store.read() as reader:
            return [key for key in keys if reader.state(key)[1]]

    def verify(self, model: str, keys: Sequence[bytes]) -> tuple[list[bytes], list[bytes], int]:
        """As `Shard.verify`, and how many more records memory has than the disk."""
        surplus = self._shard.indexes[model].count - len(self._store)
        return *self._shard.verify(model, keys), surplus

    def begin_snapshot(self) -> None:
        self._snapshot = self._store.read()

    def snapshot_page(self, keys: KeyRange) -> list[Entry]:
        """Records as they were, but for those removed since, whose keys are already erased."""
        kept = (key for key, _ in self._snapshot.versions(keys) if self.held([key]))
        return _page(map(self._snapshot.entry, kept))

    def end_snapshot(self) -> None:
        self._snapshot.close()


def _intact[Value](read: Callable[[bytes], Value], keys: Sequence[bytes]) -> dict[bytes, Value]:
    """A damaged record counts as missing, so that enrolling it again can mend it."""
    found = {}
    for key in keys:
        with suppress(StoreLost):
            if value := read(key):
                found[key] = value
    return found


def _page(entries: Iterable[Entry]) -> list[Entry]:
    page, size = [], 0
    for entry in entries:
        page.append(entry)
        size += 4096 + (len(entry.content.photo) if entry.content else 0)
        if size >= PAGE_BYTES:
            break
    return page
