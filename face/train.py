"""Train a model on photo and sketch pairs, or on photos alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sketchid.face import discriminants, images
from sketchid.face.align import Face, MeanShape, align
from sketchid.face.arrays import Array
from sketchid.face.augment import pseudo_sketch, warped
from sketchid.face.errors import ImageError, ModelError, Skipped
from sketchid.face.landmarks import Landmarker
from sketchid.face.matchers import MATCHERS, Matcher
from sketchid.face.model import Model, TrainedMatcher
from sketchid.face.parallel import Track, map_parallel, untracked
from sketchid.face.weights import Weights

MIN_PEOPLE = 16
MAX_PEOPLE = 5000
DRAWINGS = 3


@dataclass(frozen=True)
class Person:
    photo: Face
    sketch: Face | None


def find_people(
    pairs: Sequence[tuple[Path, Path | None]], weights: Weights, track: Track = untracked
) -> tuple[list[Person], list[Skipped]]:
    """Align each photo and its sketch, if any. Beyond MAX_PEOPLE, a seeded sample is taken."""
    landmarker = Landmarker(weights)

    def find(pair: tuple[Path, Path | None]) -> Person | Skipped:
        faces = []
        for path in filter(None, pair):
            try:
                image = images.decode(images.read(path))
                faces.append(align(image, landmarker.find(image).points))
            except ImageError as error:
                return Skipped(path, str(error))
        return Person(faces[0], faces[1] if pair[1] else None)

    chosen = np.sort(np.random.default_rng(0).permutation(len(pairs))[:MAX_PEOPLE])
    found = map_parallel(find, [pairs[index] for index in chosen], "Finding faces", track)
    return (
        [person for person in found if isinstance(person, Person)],
        [skipped for skipped in found if isinstance(skipped, Skipped)],
    )


def train(people: Sequence[Person], weights: Weights, track: Track = untracked) -> Model:
    different = len({person.photo.image.tobytes() for person in people})
    if different < MIN_PEOPLE:
        raise ModelError(
            f"training needs at least {MIN_PEOPLE} different usable photos and got {different};"
            " add more (a thousand or so give a good model)"
        )
    # A mirrored person counts as one more person.
    views = map_parallel(
        lambda index: _views(people[index // 2], index), range(2 * len(people)), "Drawing", track
    )
    shape = MeanShape(np.mean([photo.points for photo, *_ in views], axis=0))
    matchers = {
        name: _fit(matcher, _describe(matcher, views, shape, f"Matcher {name}", track))
        for name, matcher in MATCHERS.items()
    }
    return Model(weights, shape, matchers)


def _views(person: Person, index: int) -> list[Face]:
    """The photo, then drawings of it; all mirrored if `index` is odd."""
    rng = np.random.default_rng(index)
    if person.sketch:
        drawings = [person.sketch, *(warped(person.sketch, rng) for _ in range(DRAWINGS - 1))]
    else:
        drawings = [warped(pseudo_sketch(person.photo, n, rng), rng) for n in range(DRAWINGS)]
    return [face.mirrored() if index % 2 else face for face in (person.photo, *drawings)]


def _describe(
    matcher: Matcher, views: list[list[Face]], shape: MeanShape, title: str, track: Track
) -> Array:
    """(people, views, patches, bins)."""
    patches = matcher.describe(views[0][0], shape).shape
    descriptors = np.empty((len(views), len(views[0]), *patches), np.uint8)

    def fill(index: int) -> None:
        descriptors[index] = [matcher.describe(face, shape) for face in views[index]]

    map_parallel(fill, range(len(views)), title, track)
    return descriptors


def _fit(matcher: Matcher, descriptors: Array) -> TrainedMatcher:
    space = discriminants.fit(descriptors, matcher.dimensions)
    photos = np.array([space.project(photo) for photo in descriptors[:, 0]])
    return TrainedMatcher(matcher.weight, space, photos.mean(axis=0), np.cov(photos.T))
