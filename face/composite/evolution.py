"""What both ways of breeding faces have in common.

Sittings must replay in every later release. So NumPy's frozen generator is used, and any change
to what is bred needs a new `sitting.FORMAT`.
"""

from typing import Protocol, Self

import numpy as np
from numpy.random import RandomState

from sketchid.face.arrays import Array
from sketchid.face.composite.model import UNIT, FaceModel


class Generation(Protocol):
    """Faces are rows of whole genes."""

    @property
    def faces(self) -> Array: ...

    @classmethod
    def first(cls, model: FaceModel, rng: RandomState) -> Self: ...

    def after(self, shown: Array, pick: int, free: Array, rng: RandomState) -> Self:
        """`shown` is `faces` as the witness saw them, and `free` marks the unlocked genes."""


def strangers(count: int, genes: int, rng: RandomState) -> Array:
    return whole(rng.standard_normal((count, genes)))


def whole(deviations: Array) -> Array:
    return np.rint(UNIT * deviations).astype(np.int64)
