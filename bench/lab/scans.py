"""The shards' scan beside Faiss and beside a bare read of memory, each on one thread."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lab import peers, timing
from sketchid.face.arrays import Array
from sketchid.records.codes import Race, Sex
from sketchid.records.filters import Filter
from sketchid.shard.index import Found, Index
from sketchid.shard.ranking import Query

NARROW = Filter(Sex.FEMALE, Race.BLACK)
BATCH_ROUNDS = 5
SMALLEST = 1000


def measure(
    indexes: Sequence[Index], templates: Array, probes: Array, best: Array, with_faiss: bool
) -> dict[str, Any]:
    """`best` is (probes, top): the right dot products. Both sides end at sorted ids and scores."""
    top = best.shape[1]

    def scan(some: Array, wanted: Filter | None = None) -> list[tuple[Array, Array]]:
        queries = [Query("", probe.tobytes(), top, wanted or Filter()) for probe in some]
        return list(map(merged, *(index.search(queries) for index in indexes), strict=True))

    def merged(*found: Found) -> tuple[Array, Array]:
        dots = np.concatenate([each.dots for each in found])
        order = np.argsort(-dots)[:top]
        return dots[order], np.concatenate([each.row_keys for each in found]).take(order)

    if [dots.tolist() for dots, _ in scan(probes)] != best.tolist():
        raise AssertionError("the scan does not give the brute-force scores")
    faiss = (
        peers.build(templates, probes.astype(np.float32), best[:, -1], top) if with_faiss else {}
    )
    both = {name: peer.search for name, peer in faiss.items()} | {"scan": scan}
    readers = timing.readers(templates)
    one = timing.race(
        both | {"scan_filtered": partial(scan, wanted=NARROW)} | readers, probes[:, None]
    )
    batch = timing.race(both, [probes] * BATCH_ROUNDS)
    read = min(one[name] for name in readers)
    narrow = [Query("", probes[0].tobytes(), top, NARROW)]
    kept = sum(index.search(narrow)[0].searched for index in indexes)

    def versus(times: dict[str, float], recall: float, exact: bool = False) -> float | None:
        rivals = [n for n, peer in faiss.items() if peer.recall >= recall and peer.exact >= exact]
        return round(min(times[name] for name in rivals) / times["scan"], 2) if rivals else None

    return {
        "vs_faiss_flat": round(one["Flat"] / one["scan"], 2) if "Flat" in one else None,
        "vs_faiss_exact": versus(one, 1, exact=True),
        "vs_faiss_no_miss_seen": versus(one, 1),
        "vs_faiss_best": versus(one, 0.999),
        "batch_vs_faiss_best": versus(batch, 0.999),
        "share_of_bandwidth": round(read / one["scan"], 2),
        "read_gigabytes_per_second": round(templates.nbytes / read / 1e6, 1),
        "filter": {
            "share_kept": round(kept / len(templates), 3),
            "share_of_time": round(one["scan_filtered"] / one["scan"], 3),
        },
        "scans": {
            name: {
                "recall": round(faiss[name].recall, 4) if name in faiss else 1.0,
                "one_ms": one[name],
                "batch_ms": batch[name],
            }
            for name in both
        },
    }
