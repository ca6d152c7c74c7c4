"""The gallery as one thing, whatever its shards and replicas: search it, write to it, copy it."""

import threading
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from sketchid.cluster.catalog import Catalog
from sketchid.cluster.catch_up import fetch
from sketchid.cluster.errors import Outdated, Unavailable
from sketchid.cluster.passes import Passes
from sketchid.cluster.reads import Answers, ask_shards
from sketchid.cluster.remote import Remote
from sketchid.cluster.replica import HUNG_SECONDS, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.writes import await_writable, replicate
from sketchid.records.record import Record
from sketchid.shard.entries import Content, Entry
from sketchid.shard.keys import KeyRange, agency_key, record_key
from sketchid.shard.ranking import Query


class Gallery:
    """`barred` holds the keys that may never be written again.

    Whoever reads a record in order to write it holds `editing`, taken before any other lock.
    """

    def __init__(self, replicas: ReplicaSet, secret: bytes, barred: Container[bytes]) -> None:
        self._replicas, self._secret, self._barred = replicas, secret, barred
        self.catalog = Catalog(replicas, secret)
        self.editing = threading.RLock()
        # A pass is of one model, and only those who accept a partial result may give up on a shard.
        self._passes: dict[tuple[str, bool], Passes] = {}

    @property
    def passes(self) -> int:
        """How many times the shards have been scanned."""
        return sum(each.count for each in list(self._passes.values()))

    def key(self, record: Record) -> bytes:
        return self.key_of(record.agency, record.record_id)

    def key_of(self, agency: str, record_id: str) -> bytes:
        return record_key(self._secret, agency, record_id)

    def agency_key(self, agency: str) -> bytes:
        return agency_key(self._secret, agency)

    def is_uniform(self) -> bool:
        """Whether every copy is serving, so that what one holds, all hold, and none holds more.

        Otherwise a write that was never acknowledged may lie on some of them, and a record is only
        safe once it has been written again.
        """
        with self._replicas.writing:
            return all(replica.state is State.SERVING for replica in self._replicas.all)

    def search(self, queries: list[Query], allow_partial: bool) -> Answers:
        """Each shard's Shortlist for each of the queries, which are of one model."""
        ask = partial(ask_shards, self._replicas, "search", allow_partial=allow_partial)
        kind = queries[0].model_id, allow_partial
        return self._passes.setdefault(kind, Passes(ask)).search(queries)

    def headcounts(self, query: Query) -> Answers:
        """Each Headcount of the shards that can be reached."""
        return ask_shards(self._replicas, "headcount", query, allow_partial=True)

    def details(self, listed: dict[bytes, bytes], portraits: list[bytes], **how: Any) -> Answers:
        """Each shard's answer to `ShardActor.details`. `how` is as for `ask_shards`."""
        return ask_shards(self._replicas, "details", listed, portraits, **how)

    def held(self, keys: list[bytes]) -> list[bytes]:
        """Those of the keys that have a record."""
        return [key for held in ask_shards(self._replicas, "held", keys).results for key in held]

    def put(self, contents: Sequence[Content]) -> list[bool]:
        """Add or replace records, durably. A barred one gives False."""
        return self._write([(self.key(content.record), content) for content in contents])

    def amend(self, keys: Sequence[bytes], change: Callable[[bytes, Content], Content]) -> None:
        """Write again those of the records that are held, as `change` makes them."""
        while True:
            with self.editing, suppress(Outdated):
                for page in self.catalog.contents(keys):
                    self._write([(key, change(key, content)) for key, content in page.items()])
                return

    def remove(self, keys: Sequence[bytes]) -> None:
        self._write([(key, None) for key in keys])

    def lagging(self, keys: Sequence[bytes]) -> list[str]:
        """The nodes with a store that may not have had the last write of one of the keys."""
        with self._replicas.changing:
            copies = [each.copy for each in self._replicas.all if each.state is not State.SERVING]
            copies += self._replicas.placement.retired
        return sorted({copy.node for copy in copies if any(key in copy.keys for key in keys)})

    def sample(self, count: int) -> Iterator[list[Content]]:
        """Pages of up to `count` records in all, as evenly from the buckets as they allow."""
        sources = self._replicas.sources()
        for number, source in enumerate(sources):
            keys = source.ask("sample", (count + number) // len(sources))
            for entries in fetch(source, keys):
                yield [
                    each.content
                    for each in entries
                    if each.content and each.key not in self._barred
                ]

    @contextmanager
    def snapshot(self) -> Iterator[Iterator[list[Content]]]:
        """Every record as it is at one moment, in pages, while writes go on."""
        with ExitStack() as stack:
            sources = []
            with self._replicas.writing:
                for replica in self._replicas.sources():
                    remote = replica.actor
                    remote.send("begin_snapshot").result(HUNG_SECONDS)
                    stack.callback(remote.send, "end_snapshot")
                    sources.append((remote, replica.copy.keys))
            yield (page for source in sources for page in _pages(*source))

    def _write(self, writes: list[tuple[bytes, Content | None]]) -> list[bool]:
        try:
            return self._attempt(writes)
        except Unavailable:
            # A shard's only copy may be starting, or have died and be back in a moment.
            await_writable(self._replicas, [key for key, _ in writes])
            return self._attempt(writes)

    def _attempt(self, writes: list[tuple[bytes, Content | None]]) -> list[bool]:
        # Under one lock with the check, so that no write can slip in behind its key's removal.
        with self._replicas.writing:
            model = self._replicas.placement.model
            if any(content and model not in content.templates for _, content in writes):
                raise Outdated("the gallery's model has just been changed; send the photos again")
            entries = {
                index: Entry(key, self._replicas.next_version(), content)
                for index, (key, content) in enumerate(writes)
                if not (content and key in self._barred)
            }
            replicate(self._replicas, list(entries.values()))
        return [index in entries for index in range(len(writes))]


def _pages(remote: Remote, keys: KeyRange) -> Iterator[list[Content]]:
    """The shard reads the next while this one is used."""
    coming = remote.send("snapshot_page", keys)
    while entries := coming.result(HUNG_SECONDS):
        coming = remote.send("snapshot_page", keys := keys.after(entries[-1].key))
        yield [entry.content for entry in entries if entry.content]
