"""sketchid's scan and its whole search beside Faiss, in one run, on the same templates.

Scans run on one thread on both sides, and take turns probe by probe. Times are medians.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import psutil

from lab import crowd
from lab.commands import Served, titled
from lab.people import train_small_model
from sketchid.client import Filter, Race, Sex
from sketchid.coordinator.deployment import Deployment
from sketchid.face.arrays import Array
from sketchid.face.extract import Extractor
from sketchid.face.synthetic.people import draw_person
from sketchid.face.template import Probe, unpack
from sketchid.shard.kernels import KERNEL
from sketchid.shard.ranking import merge
from sketchid.shard.shard import Query, Shard

TOP = 200
PROBES = 32
CASE = {"case": "1", "offense": "Benchmark"}
NARROW = Filter(Sex.FEMALE, Race.BLACK)


def race(contenders: dict[str, Callable[[Any], Any]], inputs: Sequence[Any]) -> dict[str, float]:
    """Each contender's median milliseconds over the inputs."""
    times = defaultdict(list)
    for each in inputs:
        for name, run in contenders.items():
            start = time.perf_counter()
            run(each)
            times[name].append(time.perf_counter() - start)
    return {name: round(1000 * statistics.median(found), 2) for name, found in times.items()}


def faiss_indexes(templates: Array) -> dict[str, Any]:
    """Both hold the very codes, so both give our scores."""
    dimensions = 2 * templates.shape[1]
    flat = faiss.IndexFlatIP(dimensions)
    sq4 = faiss.IndexScalarQuantizer(
        dimensions, faiss.ScalarQuantizer.QT_4bit_uniform, faiss.METRIC_INNER_PRODUCT
    )
    # It decodes a code to low + (code + 0.5) / 15 * range.
    faiss.copy_array_to_vector(np.array([-0.5, 15], np.float32), sq4.sq.trained)
    sq4.is_trained = True
    for start in range(0, len(templates), crowd.BATCH):
        for index in flat, sq4:
            index.add(unpack(templates[start : start + crowd.BATCH]).astype(np.float32))
    return {"faiss_flat": flat, "faiss_sq4": sq4}


def brute_force(templates: Array, probes: list[Probe]) -> list[list[tuple[str, float]]]:
    """Every sum is a whole number below 2**24, so float32 holds it exactly."""
    weights = np.array([probe.vector for probe in probes], np.float32)
    batches = np.array_split(templates, len(templates) // crowd.BATCH + 1)
    dots = np.hstack([weights @ unpack(batch).T.astype(np.float32) for batch in batches])
    lists = []
    for probe, row in zip(probes, dots.astype(int), strict=True):
        best = np.argsort(-row, kind="stable")[:TOP]
        lists.append(list(zip(map(crowd.record_id, best), probe.fused(row[best]), strict=True)))
    return lists


def time_scans(shards: list[Shard], templates: Array, probes: list[Probe]) -> dict[str, float]:
    def ours(probe: Probe, wanted: Filter) -> Any:
        query = Query(shards[0].store.spec.model_id, probe.vector.tobytes(), TOP, wanted)
        return merge([shard.search(query) for shard in shards], TOP)

    def theirs(index: Any) -> Callable[[Probe], Any]:
        return lambda probe: index.search(probe.vector[None].astype(np.float32), TOP)

    faiss.omp_set_num_threads(1)
    peers = {name: theirs(index) for name, index in faiss_indexes(templates).items()}
    dots = [hit.dot for hit in ours(probes[0], Filter()).hits]
    for name, peer in peers.items():
        if np.rint(peer(probes[0])[0][0][: len(dots)]).tolist() != dots:
            raise AssertionError(f"{name} does not give the same scores")
    scans = {"scan": lambda p: ours(p, Filter()), "scan_filtered": lambda p: ours(p, NARROW)}
    return race(peers | scans, probes)


def measure(folder: Path, size: int, model: Path) -> dict[str, Any]:
    extractor = Extractor(model.read_bytes())
    sketches = [draw_person(300, number).sketch for number in range(PROBES)]
    probes = [extractor.model.probe(extractor.find(sketch).face) for sketch in sketches]
    templates = crowd.draw_templates(extractor.model, size)
    server = Served.init(folder / "state", model)
    stores = crowd.fill(Deployment(server.folder), templates)
    ms = time_scans([Shard(store) for store in stores], templates, probes)
    for store in stores:
        store.close()
    (folder / "sketch.jpg").write_bytes(sketches[0])
    start = time.perf_counter()
    with server:
        ready_seconds = time.perf_counter() - start
        results = [server.client.search(sketch, top=TOP, **CASE) for sketch in sketches]
        kept = server.client.search(sketches[0], filter=NARROW, **CASE).coverage.searched
        ms |= race(
            {"whole_search": lambda s: server.client.search(s, top=TOP, **CASE)}, sketches * 3
        )
        command = "search", folder / "sketch.jpg", "--case", 1, "--offense", "x", "--top", TOP
        ms |= race({"command_line": lambda _: server.run(*command, "--json")}, range(7))
        memory = [each.memory_info() for each in titled(server.family(), "ray::ShardActor")]
    listed = [[(c.record.record_id, c.score) for c in result.candidates] for result in results]
    return {
        "size": size,
        "cores": psutil.cpu_count(),
        "kernel": KERNEL,
        "faiss": faiss.__version__,
        "identical_to_brute_force": listed == brute_force(templates, probes),
        "vs_faiss_flat": round(ms["faiss_flat"] / ms["scan"], 2),
        "vs_faiss_exact": round(min(ms["faiss_flat"], ms["faiss_sq4"]) / ms["scan"], 2),
        "whole_search_vs_faiss_flat": round(ms["faiss_flat"] / ms["whole_search"], 2),
        "milliseconds": ms,
        "share_kept_by_filter": round(kept / size, 3),
        "ready_seconds": round(ready_seconds, 1),
        "shard_private_megabytes": sum(each.rss - each.shared for each in memory) >> 20,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--model", type=Path, help="default: one trained on synthetic people")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or train_small_model(Path(scratch), people=200)
        report = measure(Path(scratch), options.size, model.resolve())
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
