"""What a witness or an artist gets wrong, done to a training drawing."""

import cv2
import numpy as np

from sketchid.face.align import ANCHORS, PARTS, SIZE, Face, align_grey
from sketchid.face.arrays import Array
from sketchid.face.geometry import displace

# In pixels: the whole face's warp; and one feature's shift, and the radius within which it moves.
WARP = (1.5, 4.5)
SHIFT = 2.8
RADII = (20, 20, 24, 30)
RESCALE = 0.1
LANDMARK_ERROR = 1.0
# (30, 24, 2): where each cell of a flow is.
CELLS = np.dstack(np.meshgrid(*(np.arange(3.5, side, 8) for side in SIZE)))
BROWS_AND_OUTLINE = slice(16, None)


def warped(face: Face, rng: np.random.Generator) -> Face:
    """The face with its proportions wrong, features misplaced or resized, and landmarks off."""
    rows = rng.integers(4, 8)
    coarse = rng.normal(0, rng.uniform(*WARP), (rows, rows - 1, 2))
    flow = cv2.resize(coarse, CELLS.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    for feature, radius in zip(ANCHORS, RADII, strict=False):
        if rng.random() < 0.5:
            offsets = CELLS - face.points[feature].mean(axis=0)
            nearness = np.exp(-np.square(offsets / radius).sum(axis=2, keepdims=True) / 2)
            flow += nearness * (rng.normal(0, SHIFT, 2) + offsets * rng.normal(0, RESCALE, 2))
    x, y = np.clip(face.points, 0, np.subtract(SIZE, 1)).astype(int).T // 8
    points = face.points - flow[y, x] + rng.normal(0, LANDMARK_ERROR, face.points.shape)
    return align_grey(displace(face.image, flow), points, face.frame)


def with_feature_of(face: Face, stranger: Face, rng: np.random.Generator) -> Face:
    """The face with the stranger's eyes, nose or mouth."""
    part = list(PARTS.values())[rng.integers(len(PARTS))]
    centre, reach = face.points[part].mean(axis=0), np.ptp(face.points[part], axis=0) / 2 + 10
    mask = np.zeros(SIZE[::-1], np.float32)
    cv2.ellipse(mask, (centre.tolist(), (2 * reach).tolist(), 0), 1.0, cv2.FILLED)
    shift = stranger.points[part].mean(axis=0) - centre
    return _blend(face, displace(stranger.image, shift.reshape(1, 1, 2)), mask)


def with_hair_of(face: Face, stranger: Face, rng: np.random.Generator) -> Face:
    """The face with all that is around it taken from the stranger."""
    outline = face.points[BROWS_AND_OUTLINE]
    outline = outline + (outline - outline.mean(axis=0)) * rng.uniform(-0.05, 0.15)
    mask = np.ones(SIZE[::-1], np.float32)
    cv2.fillConvexPoly(mask, cv2.convexHull(outline.astype(np.int32)), 0.0)
    return _blend(face, stranger.image, mask)


def _blend(face: Face, other: Array, mask: Array) -> Face:
    soft = cv2.blur(mask, (7, 7))
    return Face(cv2.blendLinear(other, face.image, soft, 1 - soft), face.points, face.frame)
