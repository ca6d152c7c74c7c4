"""Landmarks that keep to the eyes where an examiner has put them."""

from dataclasses import replace

import numpy as np

from sketchid.face.align import KEPT, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.geometry import move, similarity
from sketchid.face.landmarks import LEFT_EYE, POINTS, RIGHT_EYE, Mesh


def with_eyes_at(mesh: Mesh, eyes: Array) -> Mesh:
    """`eyes` is (2, 2), in either order. The other features stay where they were found."""
    shifts = min((eyes - mesh.eyes, eyes[::-1] - mesh.eyes), key=lambda each: np.abs(each).sum())
    points = mesh.points.copy()
    points[LEFT_EYE] += shifts[0]
    points[RIGHT_EYE] += shifts[1]
    return replace(mesh, points=points)


def typical_at(shape: MeanShape, eyes: Array) -> Mesh:
    """For a face that is not found: the kept landmarks of an average one, the right way up."""
    points = np.zeros((POINTS, 2))
    points[KEPT] = shape.points
    mesh = Mesh(points, detection=0, presence=0, yaw=0)
    return replace(mesh, points=move(points, similarity(mesh.eyes, eyes[eyes[:, 0].argsort()])))
