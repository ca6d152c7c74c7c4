"""Principal components of pixels, as two of the source papers use them."""

from typing import NamedTuple

import numpy as np

from sketchid.face.arrays import Array


class Eigen(NamedTuple):
    """`axes` is (dimensions, count), and `variances` is along each."""

    mean: Array
    axes: Array
    variances: Array

    @classmethod
    def fit(cls, samples: Array, most: int) -> Eigen:
        """Through the samples' own products, since they are far fewer than their dimensions."""
        centred = (samples - (mean := samples.mean(axis=0))).astype(np.float32)
        squares, mixes = np.linalg.eigh((centred @ centred.T).astype(np.float64))
        kept = np.flatnonzero(squares > 1e-6 * squares[-1])[-most:]
        axes = centred.T @ (mixes[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
        return cls(mean.astype(np.float32), axes, squares[kept] / len(samples))

    def project(self, samples: Array) -> Array:
        return (samples - self.mean) @ self.axes
