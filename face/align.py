"""Bring a face into the common frame, and cut from it what the matchers look at."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from sketchid.face.arrays import Array
from sketchid.face.geometry import displace, move, resample, similarity
from sketchid.face.landmarks import BROWS, LEFT_EYE, MOUTH, NOSE, OUTLINE, RIGHT_EYE

SIZE = (192, 240)
PORTRAIT_EYES = np.array([[71.0, 108.0], [120.0, 108.0]])
# Regions and covers are laid out from the point between the eyes, with the eyes 75 apart.
PLAN_EYES = np.array([[-37.5, 0], [37.5, 0]])

# The landmarks that are kept, in the order of `Face.points`, and the place of each group there.
KEPT = LEFT_EYE + RIGHT_EYE + NOSE + MOUTH + BROWS + OUTLINE
PARTS = {"eyes": slice(0, 8), "nose": slice(8, 12), "mouth": slice(12, 16)}
# Where each kept landmark lands when the face is mirrored.
MIRRORED = [4, 5, 6, 7, 0, 1, 2, 3, 8, 10, 9, 11, 13, 12, 14, 15, 19, 20, 21, 16, 17, 18, 22]
MIRRORED += range(33, 22, -1)

# A frame holds a face by the centres of these groups: each eye, the nose, the mouth, each cheek.
ANCHORS = slice(0, 4), slice(4, 8), PARTS["nose"], PARTS["mouth"], slice(23, 28), slice(29, 34)
# For each anchor, where it belongs and how much it counts. "eyes" is the thesis's crop of the face.
# "head" takes in the hair and the ears, and one misplaced feature does not move all the others.
FRAMES = {
    "eyes": np.array([[58, 100, 1], [133, 100, 1]]),
    "head": np.array(
        [
            [67, 113, 12],
            [124, 113, 12],
            [95.5, 146, 8],
            [95.5, 174, 10],
            [45, 145, 3],
            [146, 145, 3],
        ]
    ),
}
# Face embeddings all take ArcFace's crop. These are its eyes, and the centre of its mouth.
CHIP_SIZE = (112, 112)
CHIP_ANCHORS = np.array([[38.3, 51.7], [73.5, 51.5], [56.1, 92.3]])


@dataclass(frozen=True)
class Face:
    """`image` is (240, 192) uint8 and `points` is (34, 2), in the named frame.

    `chip` is for an embedding, if the model has one: (112, 112, 3) RGB.
    """

    image: Array
    points: Array
    frame: str
    chip: Array | None = None

    @property
    def eyes(self) -> Array:
        return _anchors(self.points)[:2]

    def mirrored(self) -> Face:
        points = self.points[MIRRORED] * [-1, 1] + [SIZE[0] - 1, 0]
        chip = None if self.chip is None else cv2.flip(self.chip, 1)
        return Face(cv2.flip(self.image, 1), points, self.frame, chip)

    def part(self, name: str, size: tuple[int, int]) -> Array:
        """A crop of `size` (width, height), centred on the named part's landmarks."""
        x, y = self.points[PARTS[name]].mean(axis=0)
        return cv2.getRectSubPix(self.image, size, (float(x), float(y)))


def align(image: Array, landmarks: Array, frame: str, with_chip: bool) -> Face:
    """Align an RGB image by its mesh."""
    points = landmarks[KEPT]
    face = align_grey(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), points, frame)
    if not with_chip:
        return face
    matrix = similarity(_anchors(points)[[0, 1, 3]], CHIP_ANCHORS)
    return replace(face, chip=resample(image, matrix, CHIP_SIZE))


def align_grey(grey: Array, points: Array, frame: str) -> Face:
    """Align a grey image by its kept landmarks."""
    places = FRAMES[frame]
    matrix = similarity(_anchors(points)[: len(places)], places[:, :2], places[:, 2])
    return Face(resample(grey, matrix, SIZE), move(points, matrix), frame)


def portrait(image: Array, landmarks: Array, zoom: int = 1) -> Array:
    """The whole head in colour, framed alike for everyone, for people to look at."""
    matrix = similarity(_anchors(landmarks[KEPT])[:2], (PORTRAIT_EYES + 0.5) * zoom - 0.5)
    return resample(image, matrix, (SIZE[0] * zoom, SIZE[1] * zoom))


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


def _anchors(points: Array) -> Array:
    return np.array([points[group].mean(axis=0) for group in ANCHORS])
