"""Seeded synthetic people, each with a photo and a sketch."""

from dataclasses import dataclass, field

import numpy as np

from sketchid.face.images import encode_jpeg
from sketchid.face.synthetic.anatomy import Looks, draw_looks
from sketchid.face.synthetic.census import Demographics, draw_demographics
from sketchid.face.synthetic.photo import draw_photo
from sketchid.face.synthetic.sketch import draw_sketch


@dataclass(frozen=True)
class SyntheticPerson:
    """`photo` and `sketch` are JPEG files."""

    demographics: Demographics
    looks: Looks = field(compare=False)
    photo: bytes
    sketch: bytes


def draw_person(seed: int, number: int) -> SyntheticPerson:
    """The same seed and number always give the same person, however many others are drawn."""
    rng = np.random.default_rng([seed, number])
    [demographics] = draw_demographics(1, rng)
    looks = draw_looks(demographics, rng)
    photo, sketch = draw_photo(looks, rng), draw_sketch(looks, rng)
    return SyntheticPerson(demographics, looks, encode_jpeg(photo), encode_jpeg(sketch))
