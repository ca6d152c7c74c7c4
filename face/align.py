"""Bring a face into the common frame, and cut from it what the matchers look at."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from sketchid.face.arrays import Array
from sketchid.face.geometry import displace, move, resample, similarity
from sketchid.face.landmarks import BROWS, LEFT_EYE, MOUTH, NOSE, OUTLINE, RIGHT_EYE

SIZE = (192, 240)
EYES = np.array([[58.0, 100.0], [133.0, 100.0]])
PORTRAIT_EYES = np.array([[71.0, 108.0], [120.0, 108.0]])

# The landmarks that are kept, in the order of `Face.points`, and the place of each group there.
KEPT = LEFT_EYE + RIGHT_EYE + NOSE + MOUTH + BROWS + OUTLINE
PARTS = {"eyes": slice(0, 8), "nose": slice(8, 12), "mouth": slice(12, 16)}
# Where each kept landmark lands when the face is mirrored.
MIRRORED = [4, 5, 6, 7, 0, 1, 2, 3, 8, 10, 9, 11, 13, 12, 14, 15, 19, 20, 21, 16, 17, 18, 22]
MIRRORED += range(33, 22, -1)


@dataclass(frozen=True)
class Face:
    """A face with its eyes at EYES: `image` is (240, 192) uint8, `points` is (34, 2)."""

    image: Array
    points: Array

    @classmethod
    def blank(cls, points: Array) -> "Face":
        return cls(np.zeros(SIZE[::-1], np.uint8), points)

    def mirrored(self) -> "Face":
        return Face(cv2.flip(self.image, 1), self.points[MIRRORED] * [-1, 1] + [SIZE[0] - 1, 0])

    def part(self, name: str, size: tuple[int, int]) -> Array:
        """A crop of `size` (width, height), centred on the named part's landmarks."""
        x, y = self.points[PARTS[name]].mean(axis=0)
        return cv2.getRectSubPix(self.image, size, (float(x), float(y)))


def align(image: Array, landmarks: Array) -> Face:
    """Align an RGB image by the eyes of its mesh."""
    return align_grey(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), landmarks[KEPT])


def align_grey(grey: Array, points: Array) -> Face:
    """Align a grey image by the eyes of its kept landmarks."""
    matrix = similarity(_eye_centres(points), EYES)
    return Face(resample(grey, matrix, SIZE), move(points, matrix))


def portrait(image: Array, landmarks: Array) -> Array:
    """The whole head in colour, framed alike for everyone, for people to look at."""
    return resample(image, similarity(_eye_centres(landmarks[KEPT]), PORTRAIT_EYES), SIZE)


class MeanShape:
    """Warps faces to one shape, so that what is left to compare is their texture."""

    GRID = (15, 12)

    def __init__(self, points: Array) -> None:
        self.points = points
        rows, columns = (np.mgrid[: self.GRID[0], : self.GRID[1]] + 0.5) * SIZE[0] / self.GRID[1]
        nodes = np.column_stack([columns.ravel(), rows.ravel()]) - 0.5
        # A thin-plate spline is linear in the landmarks' offsets, so it is solved once.
        self._spline = RBFInterpolator(points, np.eye(len(points)), smoothing=100)(nodes)

    def warp(self, face: Face) -> Array:
        flow = np.einsum("np,pc->nc", self._spline, face.points - self.points)
        return displace(face.image, flow.reshape(*self.GRID, 2))


def _eye_centres(points: Array) -> Array:
    return points[PARTS["eyes"]].reshape(2, -1, 2).mean(axis=1)
