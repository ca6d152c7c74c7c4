"""Shards and entries for tests that need no Ray."""

from sketchid.shard.entries import Content, Entry
from sketchid.shard.keys import record_key
from sketchid.shard.shard import Shard
from sketchid.shard.store import Store
from sketchid.shard.tables import StoreSpec

SPEC = StoreSpec("test", "model-1", 8, b"s" * 32)


def open_shard(folder, create=True, spec=SPEC):
    return Shard(Store(folder, spec, create))


def entry(record, version, template=bytes(8), photo=b"photo"):
    """With no template, the record's removal."""
    key = record_key(SPEC.secret, record.agency, record.record_id)
    return Entry(key, version, template and Content(record, template, photo, b"portrait"))
