"""Order a shortlist again, by comparing each candidate's portrait with the probe's."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from sketchid.face import images
from sketchid.face.descriptors import STRIDE
from sketchid.face.embedding import EMBEDDING
from sketchid.face.kinds import Kind
from sketchid.face.model import Model
from sketchid.face.occlusion import gabor
from sketchid.face.occlusion.names import Rerank
from sketchid.face.occlusion.parts import visible

SHORTLIST = 200
LEAST_VISIBLE = 0.6  # of a cell that counts
# A cover misleads the landmarks, so the probe is also tried so many pixels across and down.
SHIFTS = (0, 0), (4, 0), (-4, 0), (0, 4), (0, -4)
# The visible cells' weight against the first stage, where that has no embedding.
WEIGHT = 2.0


class Portrait:
    def __init__(self, jpeg: bytes, shift: tuple[int, int] = (0, 0)) -> None:
        self._quotient = gabor.self_quotient(images.decode(jpeg), shift)
        self.histograms = gabor.histograms(self._quotient)

    @cached_property
    def points(self) -> gabor.Points:
        return gabor.points(self._quotient)


class Reranker:
    """`probe` is a portrait. Threads may share it."""

    def __init__(self, method: Rerank, probe: bytes, covered: Collection[str]) -> None:
        self._method = method
        self._probes = [
            Portrait(probe, each) for each in SHIFTS[: 1 if method is Rerank.PAPER else None]
        ]
        seen = visible((gabor.HEIGHT, gabor.WIDTH), gabor.EYES, covered)
        shares = seen.reshape(-1, STRIDE, gabor.COLUMNS, STRIDE).mean(axis=(1, 3))
        self._visible_cells = np.flatnonzero(shares >= LEAST_VISIBLE)

    def score(self, candidate: Portrait) -> float | None:
        """In whole cells' worth of agreement. None where the method has no answer."""
        own = theirs = self._visible_cells
        if self._method is Rerank.PAPER:
            own, theirs = gabor.matched_cells(self._probes[0].points, candidate.points)
        shared = max(
            gabor.overlap(p.histograms, candidate.histograms, own, theirs) for p in self._probes
        )
        return shared / (gabor.SCALES * gabor.ORIENTATIONS * STRIDE**2) if len(own) else None


def reorder(
    model: Model, method: Rerank, first: Sequence[float], second: Sequence[float | None]
) -> list[int]:
    """The shortlist's places in their new order. One with no second score stays where it is."""
    places, order = (
        [at for at, each in enumerate(second) if each is not None],
        list(range(len(first))),
    )
    if not places:
        return order
    merits, earlier = (np.array([each[at] for at in places], float) for each in (second, first))
    if method is Rerank.VISIBLE:
        weight = WEIGHT * (1 - model.components(Kind.PHOTO).get(EMBEDDING, 0))
        merits = weight * merits / max(merits.std(), 1e-9) + earlier / max(earlier.std(), 1e-9)
    for place, best in zip(places, np.argsort(-merits, kind="stable"), strict=True):
        order[place] = places[best]
    return order
