"""The paper's features: Gabor-LBP histograms and SIFT points of a self-quotient image.

They are taken from portraits, which the gallery holds already aligned.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from sketchid.face.align import PORTRAIT_EYES
from sketchid.face.arrays import Array
from sketchid.face.descriptors import STRIDE, lbp_cells
from sketchid.face.filters import blur
from sketchid.face.geometry import resample, similarity

WIDTH, HEIGHT = 96, 128
EYES = np.array([[27.5, 52], [67.5, 52]])
COLUMNS, CELLS = WIDTH // STRIDE, WIDTH * HEIGHT // STRIDE**2
SCALES, ORIENTATIONS = 5, 8
# A point's nearest in the other image must be this much nearer than its second nearest.
RATIO = 0.8


class Points(NamedTuple):
    """The cell that each lies in, and its descriptor, (points, 128) uint8."""

    cells: Array
    descriptors: Array


def self_quotient(portrait: Array, shift: tuple[int, int]) -> Array:
    grey = cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)
    face = resample(grey, similarity(PORTRAIT_EYES + shift, EYES), (WIDTH, HEIGHT)) + np.float32(8)
    return np.tanh(2 * np.log(face / blur(face, 4)))


def histograms(quotient: Array) -> Array:
    """(CELLS, bins) uint8: the binary patterns of each filter's magnitude."""
    spectrum = cv2.dft(quotient, flags=cv2.DFT_COMPLEX_OUTPUT)
    responses = np.empty((len(_filters()), HEIGHT, WIDTH, 1), np.float32)
    for each, response in zip(_filters(), responses, strict=True):
        np.abs(cv2.idft(spectrum * each).view(np.complex64), out=response)
    counts = lbp_cells(responses.reshape(-1, WIDTH), (1,)).reshape(len(responses), CELLS, -1)
    return counts.transpose(1, 0, 2).reshape(CELLS, -1).clip(max=255).astype(np.uint8)


def points(quotient: Array) -> Points:
    found, descriptors = cv2.SIFT.create().detectAndCompute(
        (127.5 * (quotient + 1)).astype(np.uint8), None
    )
    x, y = (np.array([each.pt for each in found]).reshape(-1, 2) // STRIDE).astype(int).T
    return Points(
        y * COLUMNS + x, np.asarray(descriptors if found else (), np.uint8).reshape(-1, 128)
    )


@njit(cache=True, nogil=True)
def overlap(one: Array, other: Array, cells: Array, other_cells: Array) -> int:
    """The sum of the intersections of the histograms of those pairs of cells."""
    total = 0
    for pair in range(len(cells)):
        mine, theirs, shared = one[cells[pair]], other[other_cells[pair]], np.int32(0)
        for at in range(len(mine)):
            shared = np.int32(shared + min(mine[at], theirs[at]))
        total += int(shared)
    return total


def matched_cells(one: Points, other: Points) -> tuple[Array, Array]:
    """For each of one's points that has a match, its cell and its match's."""
    if len(other.cells) < 2:
        return one.cells[:0], other.cells[:0]
    # The descriptors are small whole numbers, so these sums are exact in any order.
    mine, theirs = (each.descriptors.astype(np.float32) for each in (one, other))
    lengths = [np.einsum("pd,pd->p", each, each) for each in (mine, theirs)]
    distances = np.add.outer(*lengths) - 2 * (mine @ theirs.T)
    nearest, second = np.partition(distances, 1)[:, :2].T.astype(float)
    is_matched = nearest < RATIO**2 * second
    return one.cells[is_matched], other.cells[distances[is_matched].argmin(axis=1)]


@cache
def _filters() -> Array:
    """The usual bank, in the frequency domain: from a wave of 4 pixels, by half octaves."""
    down, across = np.ix_(*(2 * np.pi * np.fft.fftfreq(side) for side in (HEIGHT, WIDTH)))
    waves = [
        np.pi / 2 / np.sqrt(2) ** scale * np.exp(1j * np.pi * turn / ORIENTATIONS)
        for scale in range(SCALES)
        for turn in range(ORIENTATIONS)
    ]
    bank = [np.exp(-2 * (np.pi * np.abs(across + 1j * down - k) / abs(k)) ** 2) for k in waves]
    # Tiny numbers are slow to multiply. The last axis is for the real and the imaginary part.
    return np.round(bank, 12).astype(np.float32)[..., None].repeat(2, axis=3)
