"""A symmetric mesh of triangles over a portrait, and a picture's way from one shape to another."""

import numpy as np
from numba import njit
from scipy.spatial import Delaunay

from sketchid.face.arrays import Array

SIZE = (256, 320)
EYES = np.array([[95.0, 144.0], [160.0, 144.0]])
# Just outside the picture. They never move.
_BORDER = np.array([(-1, -1), (-1, 80), (-1, 160), (-1, 240), (-1, 320), (96, -1), (96, 320)])


def mirrored(points: Array) -> Array:
    return points * [-1, 1] + [SIZE[0] - 1, 0]


def both_sides(points: Array) -> Array:
    return np.vstack([points, mirrored(points)])


def mesh(left: Array, right: Array | None = None) -> Array:
    """All the corners, from the landmarks of each side of a face, or of one side alone."""
    return np.vstack([left, _BORDER, mirrored(left) if right is None else right, mirrored(_BORDER)])


def triangulate(corners: Array) -> Array:
    return Delaunay(corners).simplices.astype(np.int32)


@njit(cache=True, nogil=True)
def warp(image: Array, source: Array, target: Array, triangles: Array) -> Array:
    """Move each corner of an RGB image. Unlike OpenCV's, this is alike on any processor."""
    (height, width, _), moved = image.shape, image.copy()
    for a, b, c in triangles:
        (x0, y0), (x1, y1), (x2, y2) = target[a], target[b] - target[a], target[c] - target[a]
        area = x1 * y2 - x2 * y1
        if area == 0:
            continue
        (u0, v0), (u1, v1), (u2, v2) = source[a], source[b] - source[a], source[c] - source[a]
        left, right = max(int(x0 + min(0, x1, x2)), 0), min(int(x0 + max(0, x1, x2)) + 1, width)
        for y in range(max(int(y0 + min(0, y1, y2)), 0), min(int(y0 + max(0, y1, y2)) + 1, height)):
            for x in range(left, right):
                one = ((x - x0) * y2 - (y - y0) * x2) * (1 / area)
                other = ((y - y0) * x1 - (x - x0) * y1) * (1 / area)
                if min(one, other, 1 - one - other) < -1e-9:
                    continue
                u = min(max(u0 + one * u1 + other * u2, 0), width - 1.001)
                v = min(max(v0 + one * v1 + other * v2, 0), height - 1.001)
                column, row = np.uint64(u), np.uint64(v)
                beside, below = column + np.uint64(1), row + np.uint64(1)
                across, down = np.int32(256 * (u - column)), np.int32(256 * (v - row))
                for channel in range(3):
                    upper = image[row, column, channel] * (256 - across)
                    upper += image[row, beside, channel] * across
                    lower = image[below, column, channel] * (256 - across)
                    lower += image[below, beside, channel] * across
                    moved[y, x, channel] = (upper * (256 - down) + lower * down + 32768) >> 16
    return moved
