"""Reading a store, within one transaction on each of its files."""

import itertools
import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

import lmdb

from sketchid.shard import rows
from sketchid.shard.buckets import BUCKETS, WITHDRAWN
from sketchid.shard.entries import Content, Entry, History
from sketchid.shard.errors import StoreLost
from sketchid.shard.keyring import Keyring
from sketchid.shard.keys import AGENCY_BYTES, KEY_BYTES, KeyRange
from sketchid.shard.tables import Tables

VERSION = struct.Struct(">Q")
BUCKET = struct.Struct(">H")
CELL = struct.Struct(">I")
# A `rows.scan_row` up to its template, and the template for each model.
ScanRow = tuple[bytes, dict[str, bytes]]


class Place(NamedTuple):
    """Where a record's values are: `row` is its key in the rows table.

    `stamp` is the version that wrote its pictures. With it in their keys, new ones can be put on
    disk beside the old before the record refers to them.
    """

    row: bytes
    cell: int
    stamp: bytes

    @property
    def photo(self) -> bytes:
        return self.row[BUCKET.size :] + self.stamp + b"photo"

    @property
    def portrait(self) -> bytes:
        return self.row[BUCKET.size :] + self.stamp + b"portrait"

    @property
    def earlier(self) -> bytes:
        return self.row[BUCKET.size :] + self.stamp + b"earlier"


class Reader:
    """The store as it was at one moment."""

    def __init__(
        self, tables: Tables, keyring: Keyring, txn: lmdb.Transaction, pictures: lmdb.Transaction
    ) -> None:
        self._tables, self._keyring = tables, keyring
        self.txn, self.pictures = txn, pictures

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.txn.abort()
        self.pictures.abort()

    @property
    def highest_version(self) -> int:
        return int.from_bytes(self.txn.get(b"highest", b"", db=self._tables.meta))

    def state(self, key: bytes) -> tuple[int, Place | None]:
        """A key's version, 0 if it was never written, and its place unless it was removed."""
        value = bytes(self.txn.get(key, bytes(VERSION.size), db=self._tables.versions))
        version, bucket, cell = int.from_bytes(value[:8]), value[8:10], value[10:14]
        return version, Place(bucket + key, int.from_bytes(cell), value[14:]) if cell else None

    def value(self, row: bytes) -> bytes:
        """What `rows.encode` gave for a key of the rows table."""
        return self._open_row(row, self._row(row))

    def held(self, key: bytes) -> bytes:
        """As `value`, for a record's key. Empty if the key is not held."""
        place = self.state(key)[1]
        return self.value(place.row) if place else b""

    def portrait(self, key: bytes) -> bytes:
        """Empty if the key is not held."""
        place = self.state(key)[1]
        return self._picture(place, place.portrait) if place else b""

    def entry(self, key: bytes) -> Entry:
        version, place = self.state(key)
        if not place:
            return Entry(key, version, None)
        value = self.value(place.row)
        photo, portrait = (self._picture(place, name) for name in (place.photo, place.portrait))
        parts = rows.card_in(value), rows.split(value)[0]
        return Entry(key, version, Content(*parts, photo, portrait, self._earlier(place)))

    def history(self, key: bytes) -> History:
        """As `Content.history`, with no need to read the photo. Empty if the key is not held."""
        if not (place := self.state(key)[1]):
            return ()
        now = rows.card_in(self.value(place.row)), self._picture(place, place.portrait)
        return (*self._earlier(place), now)

    def bookings(
        self, listed: Mapping[bytes, bytes], limit: int | None = None, withdrawn: bool = False
    ) -> dict[bytes, bytes]:
        """Given each person's key and that of a booking to leave out, the others' values by key.

        `limit` is for each person.
        """
        found, cursor = {}, self.txn.cursor(self._tables.people)
        for person, known in listed.items():
            cursor.set_range(person)
            stop = person + BUCKET.pack(WITHDRAWN + withdrawn)
            for _ in itertools.islice(itertools.count(), limit):
                if not person < (link := bytes(cursor.key())) < stop:
                    break
                if (key := link[-KEY_BYTES:]) != known:
                    found[key] = self.value(link[KEY_BYTES:])
                cursor.next()
        return found

    def owned(self, agency: bytes, keys: KeyRange) -> Iterator[bytes]:
        """The keys in the range that are of one agency's records, in order."""
        found = self._between(self._tables.owners, agency + keys.start, agency + keys.stop)
        return (link[AGENCY_BYTES:] for link, _ in found)

    def versions(self, keys: KeyRange) -> Iterator[tuple[bytes, int]]:
        """Every key in the range, removed ones too, in order."""
        found = self._between(self._tables.versions, keys.start, keys.stop)
        return ((key, int.from_bytes(value[:8])) for key, value in found)

    def scan_row(self, row: bytes, stored: bytes | None = None) -> ScanRow:
        stored = stored or self._row(row)
        value = self._open_row(row, stored)
        return row + stored[: CELL.size] + value[: rows.HEADER.size], rows.split(value)[0]

    def scan_rows(self) -> Iterator[ScanRow]:
        """Every record's, bucket by bucket."""
        return itertools.starmap(self.scan_row, self._between(self._tables.rows, b"", b"\xff"))

    def balanced_keys(self) -> Iterator[bytes]:
        """Every record's key, from each bucket in turn. Keys are hashes, so the order is random."""
        buckets = [
            self._between(self._tables.rows, BUCKET.pack(bucket), BUCKET.pack(bucket + 1))
            for bucket in range(BUCKETS)
        ]
        turns = itertools.chain.from_iterable(itertools.zip_longest(*buckets))
        return (row[BUCKET.size :] for row, _ in filter(None, turns))

    def _open_row(self, row: bytes, value: bytes) -> bytes:
        return self._keyring.seal(int.from_bytes(value[: CELL.size])).open(row, value[CELL.size :])

    def _row(self, row: bytes) -> bytes:
        return _present(self.txn.get(row, db=self._tables.rows))

    def _earlier(self, place: Place) -> History:
        return rows.load_history(self._picture(place, place.earlier))

    def _picture(self, place: Place, name: bytes) -> bytes:
        return self._keyring.seal(place.cell).open(name, _present(self.pictures.get(name)))

    def _between(
        self, table: lmdb._Database, start: bytes, stop: bytes
    ) -> Iterator[tuple[bytes, bytes]]:
        cursor = self.txn.cursor(table)
        if cursor.set_range(start):
            items = cast(Iterator[tuple[bytes, bytes]], cursor.iternext())
            yield from itertools.takewhile(lambda item: item[0] < stop, items)


def _present(value: bytes | memoryview | None) -> bytes:
    if value is None:
        raise StoreLost("part of a stored record is missing; run `sketchid check`")
    return bytes(value)
