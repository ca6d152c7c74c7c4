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
    cells = lbp_cells(image, RADII)
    summed = cells[:-1, :-1] + cells[1:, :-1] + cells[:-1, 1:] + cells[1:, 1:]
    return _patches(summed, 1, 1, 255.0 * 2)


def lbp_cells(image: Array, radii: tuple[int, ...]) -> Array:
    """(rows, columns, bins): how often each pattern is in each cell of STRIDE pixels a side."""
    edge = max(radii)
    padded = cv2.copyMakeBorder(image, edge, edge, edge, edge, cv2.BORDER_REFLECT)
    return _pattern_cells(padded, radii)


def patch_means(image: Array) -> Array:
    """(patches,), in the descriptors' order."""
    windows = np.lib.stride_tricks.sliding_window_view(image, (2 * STRIDE, 2 * STRIDE))
    return windows[::STRIDE, ::STRIDE].mean(axis=(2, 3)).ravel()


@njit(cache=True, nogil=True)
def _orientation_cells(magnitude: Array, angle: Array) -> Array:
    """Each gradient is shared between its two nearest orientations and four nearest cells."""
    height, width = magnitude.shape
    cells = np.zeros((height // SIFT_CELL + 2, width // SIFT_CELL + 2, ORIENTATIONS), np.float32)
    # The pixels of one column are summed first, since neighbours then never wait on each other.
    upper, lower = np.zeros((2, width, ORIENTATIONS), np.float32)
    bins, shares = np.empty(width, np.uint8), np.empty(width, np.float32)
    for y in range(height):
        row, down = divmod(y + SIFT_CELL // 2, SIFT_CELL)
        below = np.float32((down + 0.5) / SIFT_CELL)
        above = np.float32(1) - below
        for x in range(width):
            turn = angle[y, x] * np.float32(ORIENTATIONS / (2 * np.pi))
            bins[x], shares[x] = np.int32(turn), magnitude[y, x] * (turn - np.floor(turn))
        for x in range(width):
            first, second = np.uint8(bins[x] % ORIENTATIONS), np.uint8((bins[x] + 1) % ORIENTATIONS)
            share, rest = shares[x], magnitude[y, x] - shares[x]
            upper[x, first] += rest * above
            upper[x, second] += share * above
            lower[x, first] += rest * below
            lower[x, second] += share * below
        if down == SIFT_CELL - 1 or y == height - 1:
            _add_columns(upper, cells[row])
            upper, lower = lower, upper
            lower[:] = 0
    return cells[1:-1, 1:-1].copy()


@njit(cache=True, nogil=True)
def _add_columns(columns: Array, cells: Array) -> None:
    for x in range(len(columns)):
        cell, across = divmod(x + SIFT_CELL // 2, SIFT_CELL)
        right = np.float32((across + 0.5) / SIFT_CELL)
        for bin_ in range(ORIENTATIONS):
            cells[cell, bin_] += columns[x, bin_] * (np.float32(1) - right)
            cells[cell + 1, bin_] += columns[x, bin_] * right


@njit(cache=True, nogil=True)
def _pattern_cells(padded: Array, radii: tuple[int, ...]) -> Array:
    edge = max(radii)
    height, width = padded.shape[0] - 2 * edge, padded.shape[1] - 2 * edge
    cells = np.zeros((height // STRIDE, width // STRIDE, len(radii), LBP_BINS), np.uint16)
    # As one long row, margins and all, so that each comparison is one vectorised loop.
    pixels, pitch = padded.ravel(), padded.shape[1]
    start, length = edge * pitch + edge, (height - 1) * pitch + width
    codes = np.empty(length, np.uint8)
    for scale, radius in enumerate(radii):
        codes[:] = 0
        for bit in range(8):
            down = round(radius * np.sin(bit * np.pi / 4))
            across = round(radius * np.cos(bit * np.pi / 4))
            centre, neighbour = pixels[start:], pixels[start + down * pitch + across :]
            mark = np.uint8(1 << bit)
            for at in range(length):
                codes[at] |= mark if neighbour[at] > centre[at] else np.uint8(0)
        for y in range(height):
            line, row = codes[y * pitch :], np.uint64(y // STRIDE)
            for x in range(STRIDE):  # across the cells first, so that no count waits on the last
                for cell in range(width // STRIDE):
                    code = line[np.uint64(cell * STRIDE + x)]
                    cells[row, cell, np.uint64(scale), LBP_BIN[code]] += 1
    return cells.reshape(*cells.shape[:2], -1).astype(np.float32)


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
