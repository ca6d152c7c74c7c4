"""Open a store's LMDB environments: for one process, in a known format."""

import json
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path

import lmdb

from sketchid.shard.disk import claim
from sketchid.shard.errors import StoreError, StoreLost

FORMAT = 2
# Address space only. The map is never resized, since that would invalidate open snapshots.
MAP_BYTES = 1 << 42
# Pictures have a file of their own, or a restart would have to pick the rows out from among them.
RECORDS, PICTURES = "data.mdb", "pictures.mdb"


@dataclass(frozen=True)
class StoreSpec:
    """What a store is made for, and all that it will open for."""

    name: str
    secret: bytes = field(repr=False)


class Tables:
    """docs/formats.md gives each table's keys and values."""

    def __init__(self, folder: Path, spec: StoreSpec, create: bool, wait: float) -> None:
        present = [(folder / name).exists() for name in (PICTURES, RECORDS)]
        # They are made in that order, so records without pictures were never a new store.
        if not all(present) and (not create or present[1]):
            raise StoreLost(f"the store {folder} is missing")
        self.spec = spec
        folder.mkdir(0o700, parents=True, exist_ok=True)
        taken = StoreError(f"another process has the store {folder} open; stop it")
        with ExitStack() as opened:
            opened.enter_context(claim(folder, taken, wait))
            try:
                self.pictures, self.env = (
                    opened.enter_context(_open(folder / name)) for name in (PICTURES, RECORDS)
                )
                self.meta, self.versions, self.rows, self.people, self.owners = map(
                    self.env.open_db, (b"meta", b"versions", b"rows", b"people", b"owners")
                )
            except (lmdb.InvalidError, lmdb.CorruptedError, lmdb.PageNotFoundError) as error:
                raise StoreLost(f"the store {folder} is damaged ({error})") from None
            except lmdb.Error as error:
                raise StoreError(f"cannot open the store ({error}); check its disk") from None
            self._check(folder, spec, create)
            self.close = opened.pop_all().close

    def _check(self, folder: Path, spec: StoreSpec, create: bool) -> None:
        wanted = {"format": FORMAT} | asdict(spec)
        del wanted["secret"]
        with self.env.begin(self.meta, write=create) as txn:
            if create:
                txn.put(b"spec", json.dumps(wanted).encode(), overwrite=False)
            found = json.loads(bytes(txn.get(b"spec") or b"{}"))
        if not found:
            raise StoreLost(f"the store {folder} is empty")
        for key, value in wanted.items():
            if found[key] != value:
                raise StoreError(
                    f"the store {folder} has {key} {found[key]}, not {value};"
                    " use the release that wrote it"
                )


def _open(path: Path) -> lmdb.Environment:
    return lmdb.open(str(path), map_size=MAP_BYTES, subdir=False, max_dbs=8, mode=0o600)
