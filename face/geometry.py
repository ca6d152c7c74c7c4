"""Affine maps between frames, as (2, 3) matrices, and resampling along them."""

import cv2
import numpy as np

from sketchid.face.arrays import Array


def similarity(source: Array, target: Array, weights: Array | None = None) -> Array:
    """The turn, scale and shift that best take some points, (count, 2), onto others."""
    start, end = source @ [1, 1j], target @ [1, 1j]
    shares = np.full(len(start), 1 / len(start)) if weights is None else weights / weights.sum()
    offsets = start - shares @ start
    turn = (shares @ (offsets.conj() * end)) / (shares @ np.abs(offsets) ** 2)
    shift = shares @ (end - turn * start)
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def move(points: Array, matrix: Array) -> Array:
    """Map points, (..., 2)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def move_back(points: Array, matrix: Array) -> Array:
    return move(points, cv2.invertAffineTransform(matrix))


def resample(image: Array, matrix: Array, size: tuple[int, int]) -> Array:
    """Map an image into a frame of `size` (width, height), without aliasing when it shrinks."""
    while np.hypot(*matrix[0, :2]) < 0.5:
        image = cv2.pyrDown(image)
        matrix = matrix * [2, 2, 1]
    return cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def cut_square(image: Array, centre: Array, reach: Array, side: int) -> tuple[Array, Array]:
    """Cut the square whose right edge is `reach` from its `centre`; return it and its map."""
    matrix = similarity(
        np.array([centre - reach, centre + reach]), np.array([[0, side / 2], [side, side / 2]])
    )
    return resample(image, matrix, (side, side)), matrix


def displace(image: Array, flow: Array) -> Array:
    """Read each pixel from where a coarse `flow`, (rows, columns, 2) in pixels, points."""
    height, width = image.shape[:2]
    dense = cv2.resize(flow.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, dense, None, flags, borderMode=cv2.BORDER_REPLICATE)
