"""A large gallery with no photos: templates drawn from a model's covariance, written offline."""

import numpy as np

from sketchid.cluster.placement import Copy, Placement
from sketchid.coordinator.deployment import Deployment
from sketchid.face.arrays import Array
from sketchid.face.model import Model
from sketchid.face.synthetic.census import draw_demographics
from sketchid.face.template import pack, quantize
from sketchid.records.codes import Race, Sex
from sketchid.records.record import Record
from sketchid.shard.entries import Content, Entry
from sketchid.shard.keys import record_key
from sketchid.shard.store import Store
from sketchid.shard.tables import StoreSpec

BATCH = 50_000
AGENCY = "crowd"


def record_id(row: int) -> str:
    """Ids sort as their rows do."""
    return f"{row:09}"


def draw_templates(model: Model, size: int) -> Array:
    """(size, template bytes)."""
    rng = np.random.default_rng(0)
    roots = []
    for matcher in model.matchers.values():
        variances, axes = np.linalg.eigh(matcher.covariance)
        roots.append((axes * np.sqrt(variances.clip(0)) / matcher.spread).T.astype(np.float32))
    batches = []
    for start in range(0, size, BATCH):
        count = min(BATCH, size - start)
        drawn = [rng.standard_normal((count, len(root)), np.float32) @ root for root in roots]
        batches.append(pack(quantize(np.hstack(drawn))))
    return np.concatenate(batches)


def fill(deployment: Deployment, templates: Array) -> list[Store]:
    """Put the templates into a new embedded deployment, and return its stores, still open."""
    secrets, placement = deployment.secrets, Placement.load(deployment.placement_file)
    shards = placement.shards
    placement.homes = [["local"] for _ in range(shards)]
    placement.copies = [Copy("local", shard, shards, True, 0) for shard in range(shards)]
    placement.save(deployment.placement_file)
    stores = [
        Store(
            deployment.folder / "shards" / copy.name,
            StoreSpec(copy.name, secrets.model_id, templates.shape[1], secrets.records),
            create=True,
        )
        for copy in placement.copies
    ]
    rng = np.random.default_rng(0)
    for start in range(0, len(templates), BATCH):
        entries = []
        for row, person in enumerate(draw_demographics(len(templates[start:][:BATCH]), rng), start):
            record = Record(
                AGENCY,
                record_id(row),
                "",
                f"Synthetic {row}",
                person.dob,
                Sex(person.sex),
                Race(person.race),
            )
            key = record_key(secrets.records, AGENCY, record.record_id)
            entries.append(Entry(key, 1, Content(record, templates[row].tobytes(), b"", b"")))
        for copy, store in zip(placement.copies, stores, strict=True):
            store.write([entry for entry in entries if entry.key in copy.keys])
    return stores
