"""Photos redrawn by filters, for training where there are no artists' sketches."""

import numpy as np

from sketchid.face.align import Face
from sketchid.face.arrays import Array
from sketchid.face.filters import blur


def pseudo_sketch(photo: Face, style: int, rng: np.random.Generator) -> Face:
    ink = STYLES[style % len(STYLES)](photo.image / np.float32(255), rng)
    ink = ink / (np.percentile(ink[::2, ::2], rng.uniform(93, 99)) + 1e-6)
    # Some artists draw the main lines alone, and some draw outlines and no shading.
    ink = np.clip(ink - max(rng.uniform(-0.5, 0.5), 0), 0, 1)
    if rng.random() < 0.5:
        ink = np.clip(2.5 * (ink - blur(ink, 2)), 0, 1)
    paper = 245 - 215 * ink + 3 * rng.standard_normal(ink.shape, dtype=np.float32)
    return Face(np.clip(paper, 0, 255).astype(np.uint8), photo.points, photo.frame)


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
