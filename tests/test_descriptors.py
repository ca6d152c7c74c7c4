"""The compiled histograms, against their definitions."""

import numpy as np

from sketchid.face import descriptors


def test_orientation_cells_share_each_gradient_linearly():
    rng = np.random.default_rng(0)
    magnitude = rng.random((32, 48), np.float32)
    angle = rng.random((32, 48), np.float32) * np.float32(2 * np.pi)
    angle[0, :2] = 0, 2 * np.pi
    apart = abs((angle[..., None] * 8 / (2 * np.pi) - np.arange(8) + 4) % 8 - 4)
    down, across = (
        (1 - abs((np.arange(size)[:, None] - 3.5) / 8 - np.arange(size // 8))).clip(0)
        for size in magnitude.shape
    )
    plain = np.einsum("yx,yxo,yr,xc->rco", magnitude, (1 - apart).clip(0), down, across)
    assert np.allclose(descriptors._orientation_cells(magnitude, angle), plain, atol=1e-4)


def test_pattern_cells_count_each_pixels_pattern():
    padded = np.random.default_rng(0).integers(0, 4, (32 + 14, 48 + 14)).astype(np.float32)
    plain = np.zeros((2, 3, 4, descriptors.LBP_BINS))
    circle = np.exp(1j * np.pi / 4 * np.arange(8))
    for y, x, scale in np.ndindex(32, 48, 4):
        around = np.round(descriptors.RADII[scale] * circle) + complex(x + 7, y + 7)
        brighter = padded[around.imag.astype(int), around.real.astype(int)] > padded[y + 7, x + 7]
        plain[y // 16, x // 16, scale, descriptors.LBP_BIN[brighter @ 2 ** np.arange(8)]] += 1
    assert (descriptors._pattern_cells(padded, descriptors.RADII) == plain.reshape(2, 3, -1)).all()
