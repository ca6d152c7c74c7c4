"""Find where the faces are, with MediaPipe's detector. It sees none under a sixth of its view."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit

from sketchid.face.arrays import Array
from sketchid.face.geometry import cut_square, move_back
from sketchid.face.network import Network

SIDE = 128
MAX_TILT = np.radians(50)
BLANK_SPREAD = 2  # grey levels

# It predicts offsets from 2 anchors in each of 16x16 cells, then 6 in each of 8x8.
ANCHORS = np.array(
    [
        ((column + 0.5) * SIDE / cells, (row + 0.5) * SIDE / cells)
        for cells, repeats in ((16, 2), (8, 6))
        for row in range(cells)
        for column in range(cells)
        for _ in range(repeats)
    ]
)


@dataclass(frozen=True)
class Detection:
    centre: Array
    side: float
    eyes: Array
    logit: float


class Detector:
    """For one thread at a time. A `view` zooms by its length, and turns by its angle."""

    def __init__(self, weights: bytes) -> None:
        self._network = Network(weights, low=-1)

    def in_middle(self, image: Array, view: complex) -> list[Detection]:
        """The faces that are about upright in that view."""
        size = np.array(image.shape[1::-1])
        return self.around(image, size / 2, size.max() / 2 / view)

    def around(self, image: Array, centre: Array, reach: complex) -> list[Detection]:
        """Those in the square whose right edge is `reach` from `centre`."""
        return list(self._detect(image, centre, reach))

    def in_tiles(self, image: Array, view: complex) -> list[Detection]:
        """As `in_middle`, but all over the image, in views that overlap by half."""
        scale = SIDE * abs(view) / max(image.shape[:2])
        if scale > 1 or scale * min(image.shape[:2]) < SIDE / 4:
            return []
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        steps = (np.arange(SIDE / 2, max(n - 1, SIDE), SIDE / 2) for n in small.shape[1::-1])
        found = (
            replace(
                face, centre=face.centre / scale, side=face.side / scale, eyes=face.eyes / scale
            )
            for centre in itertools.product(*steps)
            for face in self._detect(small, np.array(centre), SIDE / 2 * abs(view) / view)
        )
        return distinct(found)

    def _detect(self, image: Array, centre: Array, reach: complex) -> Iterator[Detection]:
        square, matrix = cut_square(image, centre, np.array([reach.real, reach.imag]), SIDE)
        if cv2.meanStdDev(square)[1].max() < BLANK_SPREAD:
            return
        outputs = self._network.run(square)
        boxes, logits = outputs[0].reshape(-1, 8, 2), outputs[1].ravel()
        sides = boxes[:, 1].max(axis=1)
        points = boxes[:, [0, 2, 3]] + ANCHORS[:, None]  # the centre, then the eyes
        left = np.flatnonzero((logits >= 0) & (sides > 0))
        while len(left):
            best = left[logits[left].argmax()]
            near = np.hypot(*(points[left, 0] - points[best, 0]).T) <= sides[best] / 2
            votes, left = left[near], left[~near]
            mean = np.average(points[votes], axis=0, weights=expit(logits[votes]))
            side = np.average(sides[votes], weights=expit(logits[votes]))
            if abs(np.angle((mean[2] - mean[1]) @ [1, 1j])) <= MAX_TILT:
                mean = move_back(mean, matrix)
                scale = 2 * abs(reach) / SIDE
                yield Detection(mean[0], float(side * scale), mean[1:], float(logits[best]))


def distinct(faces: Iterable[Detection]) -> list[Detection]:
    """Of several views of one face, the surest."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.logit):
        if all(np.hypot(*(face.centre - each.centre)) > 0.7 * each.side for each in kept):
            kept.append(face)
    return kept
