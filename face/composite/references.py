"""The faces that a model learns from, each moved to the mean shape."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.composite.warp import EYES, SIZE, both_sides, mesh, mirrored, triangulate, warp
from sketchid.face.filters import blur
from sketchid.face.parallel import map_parallel
from sketchid.face.synthetic.anatomy import Looks


@dataclass(frozen=True)
class Portrait:
    """A picture in a composite's frame, and the landmarks of its left and its right side."""

    image: Array
    left: Array
    right: Array

    @property
    def shape(self) -> Array:
        return (self.left + mirrored(self.right)) / 2


@dataclass(frozen=True)
class References:
    """`shapes` is (people, landmarks, 2), and `parts` names each landmark's part.

    `textures` is (people, rows, columns, 3), of the left half. `looks` fits the mean shape.
    """

    shapes: Array
    parts: Array
    textures: Array
    looks: Looks
    digests: tuple[str, ...] = ()


def flatten(portraits: list[Portrait]) -> tuple[Array, Array]:
    """Their shapes and textures. Each is the mean of its two sides, which evens out the light."""
    shapes = np.array([each.shape for each in portraits])
    triangles = triangulate(mean := mesh(shapes.mean(axis=0)))

    def texture(portrait: Portrait) -> Array:
        whole = warp(portrait.image, mesh(portrait.left, portrait.right), mean, triangles)
        return left_half(whole) / np.float32(2) + left_half(whole[:, ::-1]) / np.float32(2)

    return shapes, np.array(map_parallel(texture, portraits))


def left_half(image: Array) -> Array:
    return image[:, : SIZE[0] // 2]


def cheeks(textures: Array) -> Array:
    """(people, 3): the colour of the skin below the eye."""
    return textures[:, 162:182, 84:102].mean(axis=(1, 2))


def inside(mean: Array, parts: Array) -> Array:
    """How much of each pixel of a texture is the face's own. It fades out before the hair."""
    edge = mean[parts == "shape"]
    edge = edge + np.sign(EYES.mean(axis=0) - edge) * np.where(edge[:, 1:] < EYES[0, 1] + 20, 7, 5)
    edge[:, 1] = np.maximum(edge[:, 1], mean[parts == "brows", 1].min() - 20)
    return left_half(blur(hull(both_sides(edge)), 3))


def hull(points: Array) -> Array:
    """A picture that is 1 within the points, and 0 elsewhere."""
    corners = cv2.convexHull(np.rint(points).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(SIZE[::-1], np.float32), corners, 1.0)
