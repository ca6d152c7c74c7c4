"""How often a sketch still finds its photo, for each way in which an office might send it."""

import argparse
import json
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lab import scanner
from lab.commands import sketchid
from sketchid.face import images
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.parallel import map_parallel
from sketchid.face.template import unpack
from sketchid.records.faces import read_gallery, read_probes
from sketchid.records.table import Hints

FACES = Path(__file__).parents[2] / "shared/data/faces"


def measure(extractor: Extractor, pairs: list[tuple[Path, Path]], probes: int) -> dict[str, Any]:
    """The gallery is every pair's photo, and `probes` of the sketches are taken evenly."""
    model = extractor.model
    templates = map_parallel(
        lambda p: model.template(extractor.find(p[0].read_bytes()).face), pairs
    )
    codes = unpack(np.frombuffer(b"".join(templates), np.uint8).reshape(len(pairs), -1))

    def picture(path: Path) -> Image.Image:
        return Image.fromarray(images.decode(path.read_bytes()))

    def search(way: str, mate: int) -> dict[str, float]:
        file = scanner.WAYS[way](picture(pairs[mate][1]))
        start, seen = time.perf_counter(), {}
        try:
            found = extractor.find(file)
            first = model.probe(found.face).dots(codes).argmax() == mate
            seen = {"found": 100, "rank_1": 100 * first, "warned": 100 * bool(found.warnings)}
        except ImageError:
            pass
        return seen | {"ms": 1000 * (time.perf_counter() - start)}

    def is_refused(join: Any, mate: int) -> bool:
        try:
            extractor.find(scanner.saved(join(*(picture(pairs[n][0]) for n in (mate, mate - 1)))))
        except ImageError as error:
            return "several faces" in str(error)
        return False

    mates = np.linspace(0, len(pairs) - 1, probes, dtype=int).tolist()
    report: dict[str, Any] = {}
    for way in scanner.WAYS:
        total: Counter[str] = Counter()
        for seen in map_parallel(partial(search, way), mates):
            total.update(seen)
        report[way] = {
            key: round(total[key] / probes) for key in ("found", "rank_1", "warned", "ms")
        }
    for name, join in ("side by side", scanner.side_by_side), ("on a page", scanner.form):
        refused = map_parallel(partial(is_refused, join), mates)
        report[f"two photos {name}"] = {"refused": round(100 * np.mean(refused))}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="default: one trained on train.csv")
    parser.add_argument("--probes", type=int, default=100)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    gallery = read_gallery([FACES / "mates.csv"], Hints())
    sketches = read_probes(FACES / "sketches.csv", gallery, "utf-8")
    pairs = [(gallery[mate].image, sketch) for sketch, mate in sketches]
    with tempfile.TemporaryDirectory() as scratch:
        if not (model := arguments.model):
            sketchid("train", FACES / "train.csv", "--out", model := Path(scratch, "m"))
        report = measure(Extractor(model.read_bytes()), pairs, arguments.probes)
    print(json.dumps(report, indent=None if arguments.json else 1))


if __name__ == "__main__":
    main()
