"""Each region's equal error rate, in the paper's three scenarios. The distances are simulated."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from PIL import Image

from sketchid.face import images
from sketchid.face.align import Face
from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError, ModelError
from sketchid.face.extract import Extractor, Found
from sketchid.face.files import File
from sketchid.face.parallel import Track, map_parallel, untracked
from sketchid.face.regions import paper
from sketchid.face.regions.layout import REGIONS, Layout
from sketchid.face.regions.names import Cutting
from sketchid.face.regions.scores import describe, equal_error_rate
from sketchid.face.trials import Protocol

GOOD = "good"
# The pixels between the eyes at each distance. They are chosen, in the ratio of SCface's images.
DISTANCES = {"close": 28, "medium": 18, "far": 12.5}
# The state of the enrolled photo, and of the probe.
SCENARIOS = [(GOOD, GOOD), *((first, each) for first in (GOOD, "close") for each in DISTANCES)]
MOST_PEOPLE, MOST_PROBES_EACH = 300, 5

type Views = dict[str, Face]


@dataclass(frozen=True)
class RegionErrors:
    """`rates` is by method (paper or sift), cutting, scenario and region.

    `unfound` counts the probes with no face found, by their state. They are left out.
    """

    people: int
    probes: int
    references: int
    unfound: dict[str, int]
    rates: dict[str, dict[str, dict[str, dict[str, float]]]]


def at_distance(found: Found, span: float, rng: np.random.Generator) -> bytes:
    """As a poor camera would give the picture: small, soft, noisy and compressed."""
    scale = min(span / float(np.hypot(*np.subtract(*found.mesh.eyes))), 1)
    small = cv2.resize(found.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    seen = cv2.GaussianBlur(small, (0, 0), 0.7) * rng.uniform(0.7, 1) + rng.normal(
        0, 4, small.shape
    )
    Image.fromarray(seen.clip(0, 255).astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=50
    )
    return file.getvalue()


def measure(extractor: Extractor, protocol: Protocol, track: Track = untracked) -> RegionErrors:
    subjects, others = _split(protocol)
    if len(others) < paper.FEWEST_REFERENCES:
        raise ModelError("the regions' errors need a gallery of at least 24 people; add more")

    def views(states: Sequence[str], title: str, paths: list[File]) -> list[Views]:
        return map_parallel(partial(_views, extractor, states), paths, title, track)

    enrolled = views(["close"], "Mates", [photo for photo, _ in subjects])
    probes = views(list(DISTANCES), "Probes", [path for _, paths in subjects for path in paths])
    references = views([], "Other people", others)
    whose = np.repeat(range(len(subjects)), [len(paths) for _, paths in subjects])

    def rates_by(method: str, cutting: Cutting) -> dict[str, dict[str, float]]:
        is_paper = method == "paper"
        cut = partial(_cut, paper.pixels if is_paper else describe, cutting)
        mates, asked, known = (
            map_parallel(cut, e) for e in (enrolled, probes, references * is_paper)
        )

        def region(name: str) -> dict[str, float]:
            if is_paper:
                scores = paper.EigenRegion([each[GOOD][name] for each in known if each]).scores
            else:
                scores = extractor.model.regions[cutting][name].scores
            return _errors(scores, name, mates, asked, whose)

        found = dict(
            zip(REGIONS, map_parallel(region, list(REGIONS), "Regions", track), strict=True)
        )
        return {case: {name: found[name][case] for name in REGIONS} for case in found["face"]}

    rates = {m: {str(each): rates_by(m, each) for each in Cutting} for m in ("paper", "sift")}
    unfound = {state: sum(state not in each for each in probes) for state in (GOOD, *DISTANCES)}
    return RegionErrors(len(subjects), len(probes), sum(map(bool, references)), unfound, rates)


def _split(protocol: Protocol) -> tuple[list[tuple[File, list[File]]], list[File]]:
    """The people to test, each as a photo and probes; and photos of people who are kept apart."""
    gallery, asked = protocol.gallery, defaultdict(list)
    photos = {photo.person: photo.path for photo in gallery}
    for probe in protocol.probes:
        photos[person := gallery[probe.mate].person] = gallery[probe.mate].path
        asked[person].append(probe.path)
    people = sorted(photos, key=lambda person: hashlib.sha256(person.encode()).digest())
    # As in the paper, two thirds are kept apart, unless there are enough others.
    tested = [each for each in people if each in asked][: min(len(people) // 3, MOST_PEOPLE)]
    others = [photos[each] for each in people if each not in tested][: paper.MOST_REFERENCES]
    return [(photos[each], asked[each][:MOST_PROBES_EACH]) for each in tested], others


def _views(extractor: Extractor, distances: Sequence[str], path: File) -> Views:
    try:
        found = extractor.find(images.read(path))
    except ImageError:
        return {}
    views, rng = {GOOD: found.face}, np.random.default_rng(images.fingerprint(found.image))
    for name in distances:
        with suppress(ImageError):
            views[name] = extractor.find(at_distance(found, DISTANCES[name], rng)).face
    return views


type Cut = dict[str, dict[str, Array]]


def _cut(features: Callable[[Layout], dict[str, Array]], cutting: Cutting, views: Views) -> Cut:
    return {state: features(Layout.of(face, cutting)) for state, face in views.items()}


def _errors(
    scores: Callable[[list[Array], list[Array]], Array],
    region: str,
    enrolled: list[Cut],
    probes: list[Cut],
    whose: Array,
) -> dict[str, float]:
    asked = [(state, row) for row, views in enumerate(probes) for state in views]
    states, rows = (np.array([each[column] for each in asked]) for column in (0, 1))
    errors = {}
    for first in dict.fromkeys(each for each, _ in SCENARIOS):
        people = [person for person, views in enumerate(enrolled) if first in views]
        if len(people) < 2 or not asked:
            raise ModelError("too few of the people have usable pictures; give more probes")
        table = scores(
            [enrolled[person][first][region] for person in people],
            [probes[row][state][region] for state, row in asked],
        )
        is_mate = np.equal.outer(people, whose[rows])
        for second in (each for one, each in SCENARIOS if one == first):
            if (is_mate & (among := states == second)).any():
                rate = equal_error_rate(table[is_mate & among], table[~is_mate & among])
                errors[f"{first}/{second}"] = rate
    return errors
