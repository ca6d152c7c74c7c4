"""What each part of the default recipe is worth, on pairs held out of FACES/train.csv.

A third of the pairs are searched for, among their own photos and some distractors, with a model
trained on the rest. No test probe is read.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from sketchid.face import augment, weights
from sketchid.face.align import Face
from sketchid.face.extract import Finder
from sketchid.face.model import Model
from sketchid.face.parallel import map_parallel
from sketchid.face.person import Person, find_people
from sketchid.face.recipes import DEFAULT, THESIS
from sketchid.face.template import unpack
from sketchid.face.train import train
from sketchid.records.faces import read_training_set

DISTRACTORS = 2500
VARIANTS = {
    "default": DEFAULT,
    "face alone, aligned by the eyes": replace(DEFAULT, frame="eyes"),
    "no wrong features or hair": replace(DEFAULT, mistakes=False),
    "no warps or mirroring either": replace(DEFAULT, mistakes=False, warps=False),
    "no damping": replace(DEFAULT, projection=replace(DEFAULT.projection, damping=0.0)),
    "no second LDA": replace(DEFAULT, projection=replace(DEFAULT.projection, joint_ridge=None)),
    "thesis": THESIS,
}


def first_ranks(model: Model, sketches: Sequence[Face], photos: Sequence[Face]) -> dict[str, float]:
    """The share found at rank 1, for each kind of mistake. Sketch n is of photo n."""
    templates = np.frombuffer(b"".join(map_parallel(model.template, photos)), np.uint8)
    codes = unpack(templates.reshape(len(photos), -1))

    def hits(number: int) -> dict[str, bool]:
        face, stranger = sketches[number], sketches[number - 1]
        rng = np.random.default_rng([1, number])
        probes = {
            "as drawn": face,
            "warped": augment.warped(face, rng),
            "wrong feature": augment.with_feature_of(face, stranger, rng),
            "wrong hair": augment.with_hair_of(face, stranger, rng),
            "mirrored": face.mirrored(),
        }
        scores = {
            name: (probe := model.probe(each)).fused(probe.dots(codes))
            for name, each in probes.items()
        }
        scores["both ways"] = np.maximum(scores["as drawn"], scores["mirrored"])
        return {name: each.argmax() == number for name, each in scores.items()}

    found = map_parallel(hits, range(len(sketches)))
    return {name: round(float(np.mean([each[name] for each in found])), 3) for name in found[0]}


def measure(faces: Path) -> dict[str, dict[str, float]]:
    networks = weights.fetch(weights.default_folder())
    pairs = read_training_set(faces / "train.csv")
    order = np.random.default_rng(0).permutation(len(pairs))
    sets = [[pairs[n] for n in part] for part in np.split(order, [len(pairs) // 3])]
    sets.append(read_training_set(faces / "distractors.csv")[:DISTRACTORS])

    @cache
    def people(frame: str) -> list[list[Person]]:
        return [find_people(each, Finder(networks, frame, with_chip=False))[0] for each in sets]

    report = {}
    for name, recipe in VARIANTS.items():
        held, training, distractors = people(recipe.frame)
        sketches, photos = [p.sketch for p in held], [p.photo for p in held + distractors]
        report[name] = first_ranks(train(training, networks, recipe), sketches, photos)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, metavar="FACES")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    print(json.dumps(measure(options.faces), indent=None if options.json else 2))


if __name__ == "__main__":
    main()
