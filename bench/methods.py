"""Occluded retrieval, verification and facial regions, on real photos.

FACES is as for bench/accuracy.py. Nobody in its gallery or its probes is trained on.
docs/measurements.md explains each figure.
"""

import argparse
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import accuracy
from lab import occluded, verified
from lab.studio import Studio
from sketchid.face.extract import Extractor
from sketchid.face.regions import trials

PARTS = {
    "occlusion": occluded.measure,
    "verification": verified.measure,
    "regions": lambda studio: {
        name: asdict(trials.measure(studio.extractor, studio.protocol(probes)))
        for name, probes in (("photos", studio.probes), ("sketches", studio.sketches))
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    beside = Path(__file__).parents[2] / "shared/data/faces"
    parser.add_argument("faces", type=Path, metavar="FACES", nargs="?", default=beside)
    parser.add_argument(
        "--model", type=Path, help="default: trained on its pairs, with an embedding"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not (model := options.model):
            model = Path(scratch, "trained.model")
            accuracy.train(options.faces.resolve(), accuracy.SETUPS["embedding"], model)
        studio = Studio(options.faces.resolve(), Extractor(model.read_bytes()))
    report = {name: PARTS[name](studio) for name in options.only}
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
