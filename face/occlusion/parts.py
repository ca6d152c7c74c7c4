"""Which parts of a face are covered, and which of an image's pixels that leaves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sketchid.face.align import PLAN_EYES, Face
from sketchid.face.arrays import Array
from sketchid.face.descriptors import sift
from sketchid.face.filters import center_surround
from sketchid.face.geometry import move, similarity
from sketchid.face.occlusion.names import ZONES

RIDGE = 1.0  # as a share of the mean squared length of a centred descriptor


@dataclass(frozen=True)
class CoverFinder:
    """For each of ZONES, a linear rule on the face's dense SIFT. `weights` is (bins, zones)."""

    weights: Array
    offsets: Array

    @classmethod
    def fit(cls, faces: Sequence[Face], covered: Sequence[Collection[str]]) -> CoverFinder:
        """Ridge regression, through the samples' own products."""
        samples = np.array(list(map(_describe, faces)), np.float32)
        samples -= (centre := samples.mean(axis=0))
        wanted = np.array([[zone in each for zone in ZONES] for each in covered]) - 0.5
        products = (samples @ samples.T).astype(np.float64)
        products += RIDGE * products.diagonal().mean() * np.eye(len(products))
        mixes = np.linalg.solve(products, wanted - wanted.mean(axis=0))
        weights = samples.T @ mixes.astype(np.float32)
        return cls(weights, wanted.mean(axis=0) - centre @ weights)

    def find(self, face: Face) -> list[str]:
        beliefs = np.einsum("b,bz->z", _describe(face), self.weights) + self.offsets
        return [zone for zone, belief in zip(ZONES, beliefs, strict=True) if belief > 0]


def visible(shape: tuple[int, ...], eyes: Array, covered: Collection[str]) -> Array:
    """For an image with these eyes: 1 where it can be seen, and 0 in the covered zones."""
    x, y = move(np.indices(shape[::-1]).T, similarity(eyes, PLAN_EYES)).transpose(2, 0, 1)
    seen = np.ones(shape, np.float32)
    for left, top, right, bottom in map(ZONES.__getitem__, covered):
        seen[(left < x) & (x < right) & (top < y) & (y < bottom)] = 0
    return seen


def _describe(face: Face) -> Array:
    return sift(center_surround(face.image)).ravel()
