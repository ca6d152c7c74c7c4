"""Look records up by their keys, their person or their agency, whichever shards hold them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sketchid.cluster.catch_up import fetch
from sketchid.cluster.reads import ask_shards
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.shard import rows
from sketchid.shard.entries import Card, Content, History
from sketchid.shard.keys import END, KeyRange, agency_key, person_key

PAGE_KEYS = 1000


class Catalog:
    """Answers are by key, leave out keys that are not held, and count withdrawn records in."""

    def __init__(self, replicas: ReplicaSet, secret: bytes) -> None:
        self._replicas, self._secret = replicas, secret

    def cards(self, keys: Sequence[bytes]) -> dict[bytes, Card]:
        return _cards(self._gather("values", keys))

    def histories(self, keys: Sequence[bytes]) -> dict[bytes, History]:
        return self._gather("histories", keys)

    def bookings(self, person_ids: Iterable[str], limit: int | None = None) -> dict[bytes, Card]:
        """`limit` is for each person in each shard."""
        people = list(map(self.person_key, person_ids))
        return _cards(self._gather("bookings", people, limit))

    def templates(self, person_id: str, model_id: str) -> dict[bytes, tuple[Card, bytes]]:
        """Each of a person's bookings, with its template."""
        values = self._gather("bookings", [self.person_key(person_id)], None)
        return {key: (rows.card_in(v), rows.split(v)[0][model_id]) for key, v in values.items()}

    def person_key(self, person_id: str) -> bytes:
        return person_key(self._secret, person_id)

    def owned(self, agency: str, after: bytes = b"") -> Iterator[dict[bytes, Card]]:
        """An agency's records in pages, in the order of their keys."""
        left, owner = KeyRange(b"", END).after(after), agency_key(self._secret, agency)
        while left:
            source = next(each for each in self._replicas.sources() if each.copy.keys & left)
            page = source.ask("owned", owner, left, PAGE_KEYS)
            left = left.after(max(page)) if page else KeyRange(source.copy.keys.stop, END)
            if page:
                yield _cards(page)

    def contents(self, keys: Sequence[bytes]) -> Iterator[dict[bytes, Content]]:
        """With the photos, and so in pages. Keys that are in order stay in order."""
        for source in self._replicas.sources() if keys else ():
            for entries in fetch(source, [key for key in keys if key in source.copy.keys]):
                yield {entry.key: entry.content for entry in entries if entry.content}

    def _gather(self, method: str, keys: Sequence[bytes], *more: object) -> dict[bytes, Any]:
        found: dict[bytes, Any] = {}
        for start in range(0, len(keys), PAGE_KEYS):
            page = keys[start : start + PAGE_KEYS]
            for answer in ask_shards(self._replicas, method, page, *more).results:
                found |= answer
        return found


def _cards(values: dict[bytes, bytes]) -> dict[bytes, Card]:
    return {key: rows.card_in(value) for key, value in values.items()}
