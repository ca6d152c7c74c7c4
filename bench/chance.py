"""Whether the figure "by chance" is true: how many strangers get each value or a smaller one."""

import argparse
import json
from pathlib import Path

import numpy as np

from sketchid.face.chance import TAIL, by_chance
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.parallel import map_parallel
from sketchid.face.template import codes_of
from sketchid.records.faces import read_training_set

CLAIMS = (0.001, 0.01, 0.1, 1, 10)
GALLERIES = (100, 1000, None)


def measure(extractor: Extractor, photos: list[Path], probes: list[Path]) -> dict[str, object]:
    """No probe may show anyone in `photos`. Smaller galleries are disjoint parts of the whole."""

    def faces(paths: list[Path]) -> list:
        def find(path: Path) -> object:
            try:
                return extractor.find(path.read_bytes()).face
            except ImageError:
                return None

        return list(filter(None, map_parallel(find, paths)))

    templates = map_parallel(extractor.model.template, faces(photos))
    codes = codes_of(templates)
    scores = [each.fused(each.dots(codes)) for each in map(extractor.model.probe, faces(probes))]
    report = {}
    for size in (each or len(codes) for each in GALLERIES):
        lists = [
            -np.sort(-each[start : start + size])[: TAIL + 1]
            for each in scores
            for start in range(0, len(codes) - size + 1, size)
        ]
        chances = np.array([by_chance(each, size) for each in lists])
        seen = {claim: round(float((chances <= claim).sum() / len(lists)), 4) for claim in CLAIMS}
        report[str(size)] = {"searches": len(lists), "strangers_per_search": seen}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--gallery", type=Path, required=True, help="a manifest or a folder")
    parser.add_argument("--probes", type=Path, required=True, help="of people who are not in it")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    photos, probes = (
        [image for image, _ in read_training_set(path)]
        for path in (options.gallery, options.probes)
    )
    report = measure(Extractor(options.model.read_bytes()), photos, probes)
    print(json.dumps(report, indent=None if options.json else 1))


if __name__ == "__main__":
    main()
