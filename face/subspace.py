"""The learned projection from one matcher's descriptors to its unit vector."""

from dataclasses import dataclass

import numpy as np

from sketchid.face.arrays import Array


@dataclass(frozen=True)
class Subspace:
    """Projects each patch by `local`, (patches, bins, dimensions), then all of them by `joint`.

    In between, `damping` shortens the long patches, so that one wrong part cannot outvote the rest.
    """

    centre: Array
    local: Array
    damping: float
    joint: Array

    def project(self, descriptors: Array, seen: Array | None = None) -> Array:
        """(patches, bins) to a unit vector. Not by BLAS, whose sums vary with its thread count.

        A patch that is not `seen` counts as an average one.
        """
        patches = np.einsum("pb,pbd->pd", descriptors - self.centre, self.local)
        if seen is not None:
            patches[~seen] = 0
        vector = np.einsum("i,id->d", damp(patches, self.damping).ravel(), self.joint)
        return vector / np.sqrt(np.square(vector).sum())


def damp(patches: Array, damping: float) -> Array:
    return patches / np.sqrt(1 + damping * np.square(patches).mean(axis=-1, keepdims=True))
