"""sketchid beside Faiss, in one run and on the same templates: the scan, then the real `serve`.

docs/measurements.md explains each figure.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import psutil

from lab import crowd, load, scans, timing
from lab.commands import Served, titled
from lab.people import train_small_model
from sketchid.coordinator.deployment import Deployment
from sketchid.face.arrays import Array
from sketchid.face.extract import Extractor
from sketchid.face.synthetic.people import draw_person
from sketchid.face.template import unpack
from sketchid.shard.index import Index
from sketchid.shard.kernels import KERNEL
from sketchid.shard.shard import Shard
from sketchid.shard.store import Store

TOP = 200
PROBES = 32


def brute_force(templates: Array, probes: Array) -> tuple[Array, Array]:
    """Each probe's best rows and their dots. Every sum is below 2**24, so float32 holds it."""
    batches = np.array_split(templates, len(templates) // crowd.BATCH + 1)
    weights = probes.astype(np.float32)
    dots = np.hstack([weights @ unpack(batch).T.astype(np.float32) for batch in batches])
    rows = np.array([np.argsort(-each, kind="stable")[:TOP].copy() for each in dots])
    return rows, np.take_along_axis(dots, rows, axis=1).astype(int)


def forget_stores(server: Served) -> None:
    """Take its stores out of the page cache."""
    for path in server.folder.glob("shards/*/*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def load_index(open_store: Callable[[], Store], extractor: Extractor) -> Index:
    with closing(open_store()) as store:
        models = {extractor.model_id: extractor.model.template_bytes}
        return Shard(store, models).indexes[extractor.model_id]


def start(server: Served) -> float:
    server.stop()
    return round(timing.seconds(lambda: (server.start(), server.await_settled(1800))), 1)


def private_bytes(processes: list[psutil.Process]) -> int:
    return sum(each.rss - each.shared for each in map(psutil.Process.memory_info, processes))


def measure(folder: Path, size: int, model: Path, with_faiss: bool = True) -> dict[str, Any]:
    extractor = Extractor(model.read_bytes())
    people = [draw_person(300, number) for number in range(PROBES)]
    sketches, photos = [each.sketch for each in people], [each.photo for each in people]
    probes = [extractor.model.probe(extractor.find(sketch).face) for sketch in sketches]
    vectors = np.array([probe.vector for probe in probes])
    templates = crowd.draw_templates(extractor.model, size)
    rows, dots = brute_force(templates, vectors)
    right = [
        list(zip(map(crowd.record_id, best), probe.fused(scores), strict=True))
        for probe, best, scores in zip(probes, rows, dots, strict=True)
    ]
    server = Served.init(folder / "state", model)
    indexes = [
        load_index(each, extractor) for each in crowd.fill(Deployment(server.folder), templates)
    ]
    forget_stores(server)  # which also leaves the memory to Faiss
    report = {"size": size, "cores": psutil.cpu_count(), "kernel": KERNEL}
    report |= {"faiss": faiss.__version__}
    report |= scans.measure(indexes, templates, vectors, dots, with_faiss)
    del indexes, templates
    search = partial(server.client.search, case="1", offense="Benchmark", top=TOP)
    wrong = []

    def checked(sketch: bytes) -> None:
        listed = [(each.record.record_id, each.score) for each in search(sketch).candidates]
        if listed != right[sketches.index(sketch)]:
            wrong.append(sketch)

    (sketch := folder / "sketch.jpg").write_bytes(sketches[0])
    command = "search", sketch, "--case", 1, "--offense", "x", "--top", TOP, "--json"
    try:
        report["ready_seconds"] = {"from_disk": start(server), "cached": start(server)}
        report |= timing.race({"whole_search_ms": checked}, sketches * 5)
        report |= timing.race({"command_line_ms": lambda _: server.run(*command)}, range(7))
        report["clients"] = load.concurrent(checked, sketches)
        shards = private_bytes(titled(server.family(), "ray::ShardActor"))
        report["private_megabytes"] = {
            "shards": shards >> 20,
            "all": private_bytes(server.family()) >> 20,
        }
        report["search_ms_by_bookings"] = load.many_bookings(
            server.client, search, photos[0], photos[0]
        )
        report["enrollment"] = load.enrollment(
            server.client, extractor, search, photos[1:], sketches[:1]
        )
    finally:
        server.stop()
    flat = report["scans"].get("Flat")
    return report | {
        "identical_to_brute_force": not wrong,
        "whole_search_vs_faiss_flat": flat and round(flat["one_ms"] / report["whole_search_ms"], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--model", type=Path, help="default: one trained on synthetic people")
    parser.add_argument("--without-faiss", action="store_true", help="much quicker at 10 million")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.size < scans.SMALLEST:
        parser.error(f"give a --size of {scans.SMALLEST} or more")
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or train_small_model(Path(scratch), people=200)
        report = measure(Path(scratch), options.size, model.resolve(), not options.without_faiss)
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
