"""The people whom a model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchid.face import images
from sketchid.face.align import Face
from sketchid.face.errors import ImageError, Skipped
from sketchid.face.extract import Finder, Found
from sketchid.face.files import File
from sketchid.face.parallel import Track, map_parallel, untracked

MAX_PEOPLE = 5000


@dataclass(frozen=True)
class Person:
    photo: Face
    sketch: Face | None
    fingerprints: tuple[int, ...]

    @classmethod
    def of(cls, photo: Found, sketch: Found | None = None) -> Person:
        prints = tuple(images.fingerprint(each.image) for each in (photo, sketch) if each)
        return cls(photo.face, sketch.face if sketch else None, prints)


def find_people(
    pairs: Sequence[tuple[File, File | None]], finder: Finder, track: Track = untracked
) -> tuple[list[Person], list[Skipped]]:
    """Align each photo and its sketch, if any. Beyond MAX_PEOPLE, a seeded sample is taken."""

    def find(pair: tuple[File, File | None]) -> Person | Skipped:
        found = []
        for path in filter(None, pair):
            try:
                found.append(finder.find(images.read(path)))
            except ImageError as error:
                return Skipped(path, str(error))
        return Person.of(*found)

    chosen = np.sort(np.random.default_rng(0).permutation(len(pairs))[:MAX_PEOPLE])
    found = map_parallel(find, [pairs[index] for index in chosen], "Finding faces", track)
    return (
        [person for person in found if isinstance(person, Person)],
        [skipped for skipped in found if isinstance(skipped, Skipped)],
    )
