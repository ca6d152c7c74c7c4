"""How alike two faces are in each region, by the dense SIFT that the search uses too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.descriptors import STRIDE, sift
from sketchid.face.filters import center_surround
from sketchid.face.regions.layout import Layout

ZOOM = 0.75  # at which the aligned face has its own resolution


def describe(layout: Layout) -> dict[str, Array]:
    cuts = layout.cut(center_surround(layout.face.image), ZOOM, STRIDE)
    return {name: sift(cut).ravel() for name, cut in cuts.items()}


@dataclass(frozen=True)
class RegionScale:
    """One region's mean descriptor, and its `mean` and `spread` of likeness between strangers.

    `error` is its equal error rate between the training photos and their drawings.
    """

    centre: Array
    mean: float
    spread: float
    error: float

    @classmethod
    def fit(cls, photos: Sequence[Array], drawings: Sequence[Array]) -> RegionScale:
        """From descriptors of the same people, in the same order."""
        raw = cls(np.mean([*photos, *drawings], axis=0, dtype=np.float32), 0, 1, 0)
        others = ~np.eye(len(photos), dtype=bool)
        strangers, mixed = raw.scores(photos, photos)[others], raw.scores(photos, drawings)
        error = equal_error_rate(mixed.diagonal(), mixed[others])
        return cls(raw.centre, float(strangers.mean()), float(strangers.std()) + 1e-6, error)

    def scores(self, enrolled: Sequence[Array], probes: Sequence[Array]) -> Array:
        """(enrolled, probes) z-scores."""
        one, other = (np.array(each) - self.centre for each in (enrolled, probes))
        lengths = np.outer(np.linalg.norm(one, axis=1), np.linalg.norm(other, axis=1))
        return (one @ other.T / lengths.clip(1e-6) - self.mean) / self.spread


def equal_error_rate(mates: Array, impostors: Array) -> float:
    """The least that the greater of the two rates of error can be."""
    thresholds = np.sort(mates)
    accepted = 1 - np.searchsorted(np.sort(impostors), thresholds) / len(impostors)
    rejected = np.searchsorted(thresholds, thresholds) / len(mates)
    return float(np.maximum(accepted, rejected).min())
