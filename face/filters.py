"""Filters that take lighting and drawing style out of a grey image. All return float32."""

import cv2
import numpy as np

from sketchid.face.arrays import Array


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image.astype(np.float32, copy=False), (0, 0), sigma)


def center_surround(image: Array) -> Array:
    """Center-surround divisive normalization: each pixel over the mean around it."""
    centre = blur(image, 1.0) + 8
    return centre / cv2.blur(centre, (17, 17))


def tan_triggs(image: Array) -> Array:
    """Tan and Triggs: gamma, then a difference of Gaussians.

    Their third step, contrast equalization, is left out. It keeps the order of the pixels, and
    order is all that the binary patterns which follow can see.
    """
    levels = cv2.LUT(image, (np.arange(256, dtype=np.float32) + 4) ** 0.2)
    return blur(levels, 1.0) - blur(levels, 2.0)
