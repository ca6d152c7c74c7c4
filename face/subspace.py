"""The learned projection from one matcher's descriptors to its unit vector."""

from dataclasses import dataclass

import numpy as np

from sketchid.face.arrays import Array


@dataclass(frozen=True)
class Subspace:
    """Projects each patch by `local`, (patches, bins, 24), then all of them by `joint`."""

    centre: Array
    local: Array
    joint: Array

    def project(self, descriptors: Array) -> Array:
        """(patches, bins) to a unit vector. Not by BLAS, whose sums vary with its thread count."""
        patches = np.einsum("pb,pbd->pd", descriptors - self.centre, self.local)
        vector = np.einsum("i,id->d", patches.ravel(), self.joint)
        return vector / np.sqrt(np.square(vector).sum())
