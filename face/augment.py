"""Other ways that a training face might have been drawn."""

import cv2
import numpy as np

from sketchid.face.align import SIZE, Face, align_grey
from sketchid.face.arrays import Array
from sketchid.face.filters import blur
from sketchid.face.geometry import displace

WARP_PIXELS = (1.5, 4.5)
LANDMARK_PIXELS = 1.0


def warped(face: Face, rng: np.random.Generator) -> Face:
    """The face with its proportions a little wrong, and its landmarks a little off."""
    rows = rng.integers(4, 8)
    flow = rng.normal(0, rng.uniform(*WARP_PIXELS), (rows, rows - 1, 2)).astype(np.float32)
    x, y = np.clip(face.points, 0, np.subtract(SIZE, 1)).astype(int).T
    points = face.points - cv2.resize(flow, SIZE, interpolation=cv2.INTER_CUBIC)[y, x]
    points = points + rng.normal(0, LANDMARK_PIXELS, points.shape)
    return align_grey(displace(face.image, flow), points)


def pseudo_sketch(photo: Face, style: int, rng: np.random.Generator) -> Face:
    """A photo redrawn by a filter, for training where there are no artists' sketches."""
    ink = STYLES[style % len(STYLES)](photo.image / np.float32(255), rng)
    ink = np.clip(ink / (np.percentile(ink[::2, ::2], rng.uniform(93, 99)) + 1e-6), 0, 1)
    paper = 245 - 215 * ink + 3 * rng.standard_normal(ink.shape, dtype=np.float32)
    return Face(np.clip(paper, 0, 255).astype(np.uint8), photo.points)


def _dodge(image: Array, rng: np.random.Generator) -> Array:
    """Pencil shading: ink where the image is darker than its surroundings."""
    return np.maximum(1 - image / (blur(image, rng.uniform(3, 10)) + 0.02), 0)


def _outlines(image: Array, rng: np.random.Generator) -> Array:
    """Pen lines, from a thresholded difference of Gaussians."""
    sigma = rng.uniform(0.8, 1.8)
    ridges = blur(image, 1.6 * sigma) - blur(image, sigma)
    return np.maximum(ridges - rng.uniform(0.1, 0.6) * ridges.std(), 0)


def _edges(image: Array, rng: np.random.Generator) -> Array:
    """A line along every edge."""
    smooth = blur(image, rng.uniform(0.8, 1.6))
    slope = np.hypot(*np.gradient(smooth))
    return np.maximum(slope - rng.uniform(0.4, 1.0) * slope.mean(), 0)


STYLES = (_dodge, _outlines, _edges)
