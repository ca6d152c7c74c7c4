"""Faiss on our templates, with each index tuned on the very probes that it is timed with."""

from collections.abc import Callable
from dataclasses import dataclass

import faiss
import numpy as np
import psutil

from lab.crowd import BATCH
from sketchid.face.arrays import Array
from sketchid.face.template import MIDDLE, unpack

FAST_SCANS = "SQ4fs", "PQ256x4fs", "PQ128x4fs", "RaBitQfs"
RECALLS = 0.999, 1.0
# How many are re-scored for each that is listed.
FACTORS = 1, 1.2, 1.5, 2, 3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 110, 150, 220, 300
TRAINING = 50_000


@dataclass(frozen=True)
class Peer:
    """`exact` if it can never miss; `recall` is what was seen with these probes."""

    search: Callable[[Array], tuple[Array, Array]]
    exact: bool
    recall: float


def build(templates: Array, probes: Array, lowest: Array, top: int) -> dict[str, Peer]:
    """`lowest` is each probe's `top`th dot product. An index that reaches no recall is left out.

    Flat takes 2 KB a record, so it is left out too where that would be a third of the memory.
    """
    dimensions, metric = probes.shape[1], faiss.METRIC_INNER_PRODUCT
    sq4 = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_4bit_uniform, metric)
    # It decodes a code to low + (code + 0.5) / 15 * range, so this holds the very codes.
    faiss.copy_array_to_vector(np.array([-0.5 - MIDDLE, 15], np.float32), sq4.sq.trained)
    sq4.is_trained = True
    exact = {"SQ4": sq4}
    if 8 * templates.nbytes < psutil.virtual_memory().total / 3:
        exact["Flat"] = faiss.IndexFlatIP(dimensions)
    fast = {name: faiss.index_factory(dimensions, name, metric) for name in FAST_SCANS}
    for index in fast.values():
        index.train(_vectors(templates[:TRAINING]))
    for start in range(0, len(templates), BATCH):
        vectors = _vectors(templates[start : start + BATCH])
        for index in (exact | fast).values():
            index.add(vectors)

    def peer(index: faiss.Index, is_exact: bool) -> Peer:
        rows = index.search(probes, top)[1]
        dots = np.einsum("pd,pkd->pk", probes, unpack(templates[rows]))
        recall = float(np.mean((dots >= lowest[:, None]) & (rows >= 0)))
        return Peer(lambda some: index.search(some, top), is_exact, recall)

    peers = {name: peer(index, True) for name, index in exact.items()}
    for name, index in fast.items():
        wanted = list(RECALLS)
        for factor in FACTORS:
            refined = faiss.IndexRefine(index, exact.get("Flat", sq4))
            refined.k_factor = factor
            tuned = peer(refined, False)
            if tuned.recall >= wanted[0]:
                peers[f"{name}, {round(factor * top)} re-scored"] = tuned
                if not (wanted := [recall for recall in wanted if recall > tuned.recall]):
                    break
    faiss.omp_set_num_threads(1)
    return peers


def _vectors(templates: Array) -> Array:
    return unpack(templates).astype(np.float32) - np.float32(MIDDLE)
