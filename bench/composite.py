"""Simulated witnesses build composites, with the default preset and with the paper's.

docs/measurements.md explains each figure.
"""

import argparse
import json
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lab import witness
from lab.people import train_small_model
from sketchid.face import images
from sketchid.face.arrays import Array
from sketchid.face.composite.drawn import draw_references
from sketchid.face.composite.learn import learn
from sketchid.face.composite.model import FaceModel
from sketchid.face.composite.photographed import read_references
from sketchid.face.composite.sitting import Sitting, Step
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.landmarks import Landmarker
from sketchid.face.parallel import map_parallel
from sketchid.face.synthetic.people import draw_person
from sketchid.face.template import codes_of

ROUNDS = 10
# Neither the model of faces, the search's model nor any tuning has seen this seed's people.
TARGET_SEED = 4100
NOTE = "No human witness was tested. A real memory is far worse than these simulated ones."


@dataclass(frozen=True)
class Stage:
    """The first photos of the gallery are the targets, and `hair` has the choices for each."""

    faces: FaceModel
    gallery: list[bytes]
    hair: list[list[Step]]


def drawn_stage(witnesses: int, size: int) -> Stage:
    people = map_parallel(lambda n: draw_person(TARGET_SEED, n), range(max(size, witnesses)))
    hair = [witness.hair_of(each.looks) for each in people[:witnesses]]
    return Stage(learn(draw_references()), [each.photo for each in people], hair)


def photographed_stage(witnesses: int, folders: list[Path], extractor: Extractor) -> Stage:
    """Half of the portraits give the model, and the others are the gallery."""
    files = sorted(file for folder in folders for file in folder.iterdir())
    random.Random(0).shuffle(files)
    faces = learn(read_references(files[::2], extractor)[0])
    gallery = [file.read_bytes() for file in files[1::2]]
    return Stage(faces, gallery, [[]] * min(witnesses, len(gallery)))


def measure(stage: Stage, extractor: Extractor, judge: str, noise: float) -> dict[str, Any]:
    model, count = extractor.model, len(stage.hair)
    targets = [witness.portrait(extractor.find(photo)) for photo in stage.gallery[:count]]
    codes = codes_of(map_parallel(lambda p: model.template(extractor.find(p).face), stage.gallery))
    by_mesh = witness.by_proportions(Landmarker(model.weights), targets[0])
    eye = witness.Eye(witness.by_pixels if judge == "pixels" else by_mesh, targets)

    def rank(picture: Array, target: int) -> int:
        try:
            probe = model.probe(extractor.find(images.encode_png(picture)).face)
        except ImageError:
            return len(codes)
        dots = probe.dots(codes)
        return int((dots >= dots[target]).sum())

    def sit(preset: str, number: int) -> tuple[list[float], int, float]:
        """Only the default's witness has sliders, and uses them once, at the end."""
        them = witness.Witness(targets[number], eye, noise, number)
        stages = [Sitting.replay(stage.faces, preset, number + 1, stage.hair[number])]
        for _ in range(ROUNDS):
            stages.append(them.pick(stages[-1]))
        stages.append(them.adjust(stages[-1]) if preset == "default" else stages[-1])
        distances = [them.distance(each.picture()) for each in stages]
        return distances, rank(stages[-1].picture(), number), float(np.mean(them.mistakes))

    report, errors = {}, {}
    for preset in "default", "paper":
        sittings = map_parallel(lambda number, preset=preset: sit(preset, number), range(count))
        distances, ranks, mistakes = map(np.array, zip(*sittings, strict=True))
        errors[preset] = distances
        report[preset] = {
            "error": round(distances[:, -1].mean(), 3),
            "error_by_round": distances[:, :-1].mean(axis=0).round(3).tolist(),
            "wrong_picks": round(mistakes.mean(), 2),
            "median_rank": float(np.median(ranks)),
            "within_rank": {top: round((ranks <= top).mean(), 2) for top in (1, 10, 50, 200)},
        }
    draws = np.random.default_rng(0).integers(count, size=(2000, count))
    ours, theirs = errors["default"][:, -1], errors["paper"][:, -1]
    ratios = ours[draws].mean(axis=1) / theirs[draws].mean(axis=1)
    return {
        "error_vs_paper": round(ours.mean() / theirs.mean(), 3),
        "error_vs_paper_interval": np.percentile(ratios, [2.5, 97.5]).round(3).tolist(),
        "error_vs_paper_without_sliders": round(errors["default"][:, -2].mean() / theirs.mean(), 3),
        "witnesses": count,
        "rounds": ROUNDS,
        "judge": judge,
        "noise": noise,
        "gallery": len(codes),
        **report,
        "note": NOTE,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--witnesses", type=int, default=200)
    parser.add_argument("--gallery", type=int, default=1000, help="drawn people, targets included")
    parser.add_argument("--judge", choices=["proportions", "pixels"], default="proportions")
    parser.add_argument("--noise", type=float, default=0.05)
    parser.add_argument("--portraits", type=Path, nargs="+", help="folders, in place of drawings")
    parser.add_argument("--model", type=Path, help="default: one trained on synthetic people")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or train_small_model(Path(scratch), people=200)
        extractor = Extractor(model.read_bytes())
    if options.portraits:
        stage = photographed_stage(options.witnesses, options.portraits, extractor)
    else:
        stage = drawn_stage(options.witnesses, options.gallery)
    report = measure(stage, extractor, options.judge, options.noise)
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
