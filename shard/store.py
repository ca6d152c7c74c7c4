"""One shard's records in LMDB, split by bucket. This is the truth that the index mirrors."""

import errno
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import lmdb

from sketchid.records.record import Record
from sketchid.shard import rows
from sketchid.shard.buckets import bucket_of
from sketchid.shard.disk import sync_folder
from sketchid.shard.entries import Content, Entry
from sketchid.shard.errors import DiskFull, StoreLost
from sketchid.shard.keyring import Keyring
from sketchid.shard.keys import KEY_BYTES, agency_key, person_key
from sketchid.shard.reader import BUCKET, CELL, VERSION, Place, Reader, ScanRow
from sketchid.shard.tables import PICTURES, RECORDS, StoreSpec, Tables

# Room left for removals, for the audit and for reopening, which must work on a full disk.
RESERVE_BYTES = 64 << 20


@dataclass(frozen=True)
class Applied:
    """What the index must do to follow a write: drop a place, then add a scan row."""

    dropped: Place | None = None
    added: ScanRow | None = None


class Store:
    def __init__(self, folder: Path, spec: StoreSpec, create: bool, wait: float = 0) -> None:
        """Only `create` makes a missing store: a wiped disk must never pass for an empty shard."""
        self.folder, self.spec = folder, spec
        self.tables = Tables(folder, spec, create, wait)
        self.keyring = Keyring(folder / "keyring", spec.secret)
        sync_folder(folder)
        sync_folder(folder.parent)

    def close(self) -> None:
        self.keyring.close()
        self.tables.close()

    def check_present(self) -> None:
        """An open store goes on working after its files are deleted, but keeps nothing."""
        if not all((self.folder / name).exists() for name in (RECORDS, PICTURES, "keyring")):
            raise StoreLost(f"the store {self.folder} was deleted while it was open")

    def read(self) -> Reader:
        return Reader(
            self.tables, self.keyring, self.tables.env.begin(), self.tables.pictures.begin()
        )

    def __len__(self) -> int:
        with self.read() as reader:
            return reader.txn.stat(self.tables.rows)["entries"]

    def write(self, entries: Sequence[Entry]) -> list[Applied]:
        """Apply all the entries or none. They are on disk when this returns."""
        contents = [entry.content for entry in entries if entry.content]
        full = DiskFull(f"the disk that holds {self.folder} is full; free some space or add a node")
        needed = RESERVE_BYTES + sum(len(content.photo) for content in contents)
        if contents and shutil.disk_usage(self.folder).free < needed:
            raise full
        try:
            # The pictures and the new keys are on disk before the records that refer to them.
            with (
                self.tables.env.begin(write=True) as txn,
                self.tables.pictures.begin(write=True) as pictures,
            ):
                reader = Reader(self.tables, self.keyring, txn, pictures)
                applied = [self._apply(reader, entry) for entry in entries]
                highest = max([reader.highest_version, *(entry.version for entry in entries)])
                txn.put(b"highest", VERSION.pack(highest), db=self.tables.meta)
                self.keyring.sync()
        except lmdb.DiskError, lmdb.MapFullError:
            raise full from None
        except OSError as error:
            raise (full if error.errno == errno.ENOSPC else error) from None
        self.keyring.erase(
            [each.dropped.cell for each in applied if each.dropped and not each.added]
        )
        self._discard([each.dropped for each in applied if each.dropped])
        return applied

    def _discard(self, places: list[Place]) -> None:
        """Free the room of old pictures. Any that a crash leaves are erased with their cell."""
        with suppress(lmdb.DiskError), self.tables.pictures.begin(write=True) as pictures:
            for place in places:
                for name in place.photo, place.portrait, place.earlier:
                    pictures.delete(name)

    def _apply(self, reader: Reader, entry: Entry) -> Applied:
        version, old = reader.state(entry.key)
        if entry.version <= version:
            return Applied()
        # Even an unchanged record takes the new version. Otherwise a write that was never
        # acknowledged, left on a copy that is away, could later outrank this one.
        try:
            held = reader.entry(entry.key).content
            if held == entry.content:
                self._set_state(reader.txn, entry, old)
                return Applied()
        except StoreLost:
            held = None  # writing a damaged record again mends it
        if old:
            self._delete(reader.txn, old, held)
        if not entry.content:
            self._set_state(reader.txn, entry, None)
            return Applied(old)
        # A record keeps its cell for life, so that erasing it erases its earlier versions too.
        cell = old.cell if old else self.keyring.allocate()
        row = BUCKET.pack(bucket_of(entry.content.card)) + entry.key
        place = Place(row, cell, VERSION.pack(entry.version))
        self._insert(reader, entry.key, place, entry.content)
        self._set_state(reader.txn, entry, place)
        return Applied(old, reader.scan_row(place.row))

    def _set_state(self, txn: lmdb.Transaction, entry: Entry, place: Place | None) -> None:
        where = place.row[: BUCKET.size] + CELL.pack(place.cell) + place.stamp if place else b""
        txn.put(entry.key, VERSION.pack(entry.version) + where, db=self.tables.versions)

    def _insert(self, reader: Reader, key: bytes, place: Place, content: Content) -> None:
        seal, person = self.keyring.seal(place.cell), self._person(content.record)
        agency = agency_key(self.spec.secret, content.record.agency)
        value = rows.encode(content.card, person or key, agency, content.templates)
        sealed = CELL.pack(place.cell) + seal.close(place.row, value)
        reader.txn.put(place.row, sealed, db=self.tables.rows)
        for table, link in self._links(content.record, place):
            reader.txn.put(link, b"", db=table)
        for name, picture in (
            (place.photo, content.photo),
            (place.portrait, content.portrait),
            (place.earlier, rows.dump_history(content.earlier)),
        ):
            reader.pictures.put(name, seal.close(name, picture))

    def _delete(self, txn: lmdb.Transaction, place: Place, held: Content | None) -> None:
        if held:
            links = self._links(held.record, place)
        else:  # too damaged to say whose it was
            links = [
                (table, bytes(link))
                for table in (self.tables.people, self.tables.owners)
                for link, _ in txn.cursor(table)
                if link[-KEY_BYTES:] == place.row[BUCKET.size :]
            ]
        for table, link in links:
            txn.delete(link, db=table)
        txn.delete(place.row, db=self.tables.rows)

    def _links(self, record: Record, place: Place) -> list[tuple[lmdb._Database, bytes]]:
        """The keys by which a record is found from its agency and from its person."""
        agency, person = agency_key(self.spec.secret, record.agency), self._person(record)
        links = [(self.tables.owners, agency + place.row[BUCKET.size :])]
        return links + [(self.tables.people, person + place.row)] * bool(person)

    def _person(self, record: Record) -> bytes:
        return person_key(self.spec.secret, record.person_id) if record.person_id else b""


def destroy(folder: Path) -> None:
    """Remove a store for good. Its keys are overwritten first, which erases all the rest."""
    if (folder / "keyring").exists():
        keyring = Keyring(folder / "keyring", b"")
        keyring.keep_only([])
        keyring.close()
    if folder.exists():
        shutil.rmtree(folder)
