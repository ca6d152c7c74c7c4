"""A large gallery: templates drawn from a model's covariance, written offline."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from lab.commands import Served
from sketchid.cluster.placement import Copy, Placement
from sketchid.coordinator.deployment import Deployment
from sketchid.face.arrays import Array
from sketchid.face.extract import Extractor
from sketchid.face.model import Model
from sketchid.face.synthetic.census import draw_demographics
from sketchid.face.synthetic.people import draw_person
from sketchid.face.template import pack, quantize
from sketchid.records.codes import Race, Sex
from sketchid.records.record import Record
from sketchid.shard.entries import Card, Content, Entry
from sketchid.shard.keys import KeyRange, record_key
from sketchid.shard.store import Store
from sketchid.shard.tables import StoreSpec

BATCH = 50_000
WRITE_BATCH = 200_000
AGENCY = "crowd"
FILING = "0" * 64, "", "20270101T000000Z-0000"  # as long as an enrolled record's

# Pairs of photo and portrait, which the records take in turn. With none, they have no pictures.
Pictures = Sequence[tuple[bytes, bytes]]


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
    templates = np.empty((size, model.template_bytes), np.uint8)
    for start in range(0, size, BATCH):
        count = min(BATCH, size - start)
        drawn = [rng.standard_normal((count, len(root)), np.float32) @ root for root in roots]
        templates[start : start + count] = pack(quantize(np.hstack(drawn)))
    return templates


def served(folder: Path, model: Path, size: int) -> Served:
    """A deployment whose records have a few synthetic people's photos. It is not yet started."""
    extractor, server = Extractor(model.read_bytes()), Served.init(folder, model)
    photos = [draw_person(300, number).photo for number in range(15)]
    pictures = [(photo, extractor.find(photo).portrait()) for photo in photos]
    fill(Deployment(folder), draw_templates(extractor.model, size), pictures)
    return server


def fill(
    deployment: Deployment, templates: Array, pictures: Pictures = ()
) -> list[Callable[[], Store]]:
    """Put the templates into a new embedded deployment. Return what opens each of its stores."""
    secret, placement = deployment.secrets.records, Placement.load(deployment.placement_file)
    shards = placement.shards
    placement.homes = [["local"] for _ in range(shards)]
    placement.copies = [Copy("local", shard, shards, True, 0) for shard in range(shards)]
    placement.save(deployment.placement_file)
    openers = [
        partial(
            Store,
            deployment.folder / "shards" / copy.name,
            StoreSpec(copy.name, secret),
            create=True,
        )
        for copy in placement.copies
    ]
    Parallel(-1, "multiprocessing", temp_folder=deployment.folder.parent)(
        delayed(_fill_store)(opener, copy.keys, placement.model, templates, pictures)
        for opener, copy in zip(openers, placement.copies, strict=True)
    )
    return openers


def _fill_store(
    open_store: Callable[[], Store],
    keys: KeyRange,
    model: str,
    templates: Array,
    pictures: Pictures,
) -> None:
    """In the order of the keys: otherwise each batch would rewrite most of a large store."""
    store, rng = open_store(), np.random.default_rng(list(keys.start))
    keyed = (record_key(store.spec.secret, AGENCY, record_id(row)) for row in range(len(templates)))
    rows = sorted((key, row) for row, key in enumerate(keyed) if key in keys)
    for start in range(0, len(rows), WRITE_BATCH):
        batch, entries = rows[start : start + WRITE_BATCH], []
        for (key, row), person in zip(batch, draw_demographics(len(batch), rng), strict=True):
            traits = person.dob, Sex(person.sex), Race(person.race)
            record = Record(AGENCY, record_id(row), f"SID{row}", f"Synthetic {row}", *traits)
            # Bytes after a JPEG's end make each its own, so that no browser can reuse one.
            own = [each + key for each in pictures[row % len(pictures)]] if pictures else [b"", b""]
            content = Content(Card(record, *FILING), {model: templates[row].tobytes()}, *own)
            entries.append(Entry(key, 1, content))
        store.write(entries)
    store.close()
