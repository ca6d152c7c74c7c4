"""Shards and entries for tests that need no Ray."""

from sketchid.records.filters import Filter
from sketchid.records.record import Record
from sketchid.shard.entries import Card, Content, Entry
from sketchid.shard.keys import record_key
from sketchid.shard.ranking import Query, merge
from sketchid.shard.shard import Shard
from sketchid.shard.store import Store
from sketchid.shard.tables import StoreSpec

SPEC = StoreSpec("test", b"s" * 32)
MODEL = "model-1"


def open_shard(folder, create=True, models=(MODEL,)):
    return Shard(Store(folder, SPEC, create), dict.fromkeys(models, 16))


def entry(record, version, template=bytes(16), photo=b"photo"):
    """With no template, the record's removal."""
    key = record_key(SPEC.secret, record.agency, record.record_id)
    return Entry(
        key, version, template and Content(Card(record), {MODEL: template}, photo, b"portrait")
    )


def found(shard, wanted=None, probe=bytes(32), top=100, model=MODEL):
    query = Query(model, probe, top, wanted or Filter())
    return [Record.from_text(**hit.record) for hit in merge(query, shard.search([query])).hits]
