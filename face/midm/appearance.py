"""The paper's own features: landmark shape and shape-free texture, each through PCA."""

from collections.abc import Sequence

import cv2
import numpy as np

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.eigen import Eigen
from sketchid.face.midm.fisher import direction

SHAPE_COMPONENTS, TEXTURE_COMPONENTS = 20, 100
REFERENCES = 300


class Appearance:
    """Half of the other people's faces give the components, and half are the `impostors`."""

    def __init__(self, shape: MeanShape, others: Sequence[Face]) -> None:
        self._shape, self._inside = shape, np.zeros(others[0].image.shape, np.uint8)
        cv2.fillConvexPoly(self._inside, cv2.convexHull(shape.points.astype(np.int32)), 1)
        shapes, textures = self._raw(others[0::2])
        self._eigens = Eigen.fit(shapes, SHAPE_COMPONENTS), Eigen.fit(textures, TEXTURE_COMPONENTS)
        shares = [each.variances / each.variances.sum() for each in self._eigens]
        self._covariance = np.diag(np.concatenate(shares))
        self.impostors = self.features(others[1::2])

    def features(self, faces: Sequence[Face]) -> Array:
        """Shape and texture get the same variance in all."""
        pairs = zip(self._eigens, self._raw(faces), strict=True)
        return np.hstack([each.project(raw) / np.sqrt(each.variances.sum()) for each, raw in pairs])

    def projection(self, person: Array) -> Array:
        """From the features of their photos."""
        return direction(person.mean(axis=0), self._covariance)

    def _raw(self, faces: Sequence[Face]) -> tuple[Array, Array]:
        grey = np.array([self._shape.warp(face)[self._inside > 0] for face in faces], np.float32)
        grey -= grey.mean(axis=1, keepdims=True)
        shapes = np.array([face.points.ravel() for face in faces])
        return shapes, grey / grey.std(axis=1, keepdims=True).clip(1)
