"""Dense SIFT and multi-scale LBP, on patches of 32 pixels that are 16 apart.

Both return square-rooted histograms as (patches, bins) uint8.
"""

import cv2
import numpy as np
from numba import njit

from sketchid.face.arrays import Array

STRIDE = 16
RADII = (1, 3, 5, 7)
ORIENTATIONS = 8
SIFT_CELL = 8


def _uniform_bins() -> Array:
    """A bin for each 8-bit pattern with at most two changes round the circle; one for the rest."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes << 1 | codes >> 7)) <= 2
    return np.where(uniform, np.cumsum(uniform), 0).astype(np.uint8)


LBP_BIN = _uniform_bins()
LBP_BINS = 59


def sift(image: Array) -> Array:
    """128 bins a patch: 8 gradient orientations in each of 4x4 cells."""
    magnitude, angle = cv2.cartToPolar(
        cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1)
    )
    return _patches(_orientation_cells(magnitude, angle), 4, 2, 255.0 * 3)


def mlbp(image: Array) -> Array:
    """236 bins a patch: the uniform local binary patterns at each of four radii."""
    edge = max(RADII)
    cells = _pattern_cells(cv2.copyMakeBorder(image, edge, edge, edge, edge, cv2.BORDER_REFLECT))
    summed = cells[:-1, :-1] + cells[1:, :-1] + cells[:-1, 1:] + cells[1:, 1:]
    return _patches(summed, 1, 1, 255.0 * 2)


@njit(cache=True, nogil=True)
def _orientation_cells(magnitude: Array, angle: Array) -> Array:
    """Each gradient is shared between its two nearest orientations and four nearest cells."""
    height, width = magnitude.shape
    cells = np.zeros((height // SIFT_CELL + 2, width // SIFT_CELL + 2, ORIENTATIONS), np.float32)
    line = np.zeros(cells.shape[1:], np.float32)
    for y in range(height):
        line[:] = 0
        for x in range(width):
            turn = angle[y, x] * (ORIENTATIONS / (2 * np.pi))
            first = int(turn)
            column, across = divmod(x + SIFT_CELL // 2, SIFT_CELL)
            right = (across + 0.5) / SIFT_CELL
            upper = magnitude[y, x] * (turn - first)
            for bin_, share in ((first, magnitude[y, x] - upper), (first + 1, upper)):
                line[column, bin_ % ORIENTATIONS] += share * (1 - right)
                line[column + 1, bin_ % ORIENTATIONS] += share * right
        row, down = divmod(y + SIFT_CELL // 2, SIFT_CELL)
        below = np.float32((down + 0.5) / SIFT_CELL)
        cells[row] += line * (np.float32(1) - below)
        cells[row + 1] += line * below
    return cells[1:-1, 1:-1].copy()


@njit(cache=True, nogil=True)
def _pattern_cells(padded: Array) -> Array:
    edge = max(RADII)
    height, width = padded.shape[0] - 2 * edge, padded.shape[1] - 2 * edge
    cells = np.zeros((height // STRIDE, width // STRIDE, len(RADII) * LBP_BINS), np.float32)
    codes = np.empty(width, np.uint8)
    for scale, radius in enumerate(RADII):
        for y in range(height):
            centre = padded[edge + y, edge:]
            codes[:] = 0
            for bit in range(8):
                down = round(radius * np.sin(bit * np.pi / 4))
                across = round(radius * np.cos(bit * np.pi / 4))
                neighbour = padded[edge + y + down, edge + across :]
                for x in range(width):
                    codes[x] |= np.uint8(neighbour[x] > centre[x]) << bit
            for x in range(width):
                cells[y // STRIDE, x // STRIDE, scale * LBP_BINS + LBP_BIN[codes[x]]] += 1
    return cells


@njit(cache=True, nogil=True)
def _patches(cells: Array, span: int, step: int, gain: float) -> Array:
    """Join each `span` x `span` cells into a patch, and take the root of each bin's share."""
    rows, columns = (cells.shape[0] - span) // step + 1, (cells.shape[1] - span) // step + 1
    patches = np.empty((rows * columns, span * span * cells.shape[2]), np.uint8)
    for index in range(len(patches)):
        top, left = index // columns * step, index % columns * step
        bins = cells[top : top + span, left : left + span].ravel()
        scale = np.float32(gain**2 / (bins.sum() + 1e-3))
        for bin_ in range(len(bins)):
            patches[index, bin_] = min(np.sqrt(bins[bin_] * scale) + np.float32(0.5), 255)
    return patches
