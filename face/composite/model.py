"""A model of faces' shape and texture, which draws a face from its genes.

Its numbers are whole, so that sums are exact in any order and a face is drawn alike everywhere.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numba import njit

from sketchid.face import arrayfile
from sketchid.face.arrays import Array
from sketchid.face.composite.warp import SIZE, mesh, warp

FORMAT = 1
REMEDY = "make one with `sketchid train-composites`"
HALF = (SIZE[1], SIZE[0] // 2, 3)
# A gene counts sixteenths of a standard deviation.
UNIT = 16
# Points and textures count these shares of a pixel and of a level.
POINT_STEPS, LEVEL_STEPS = 4096, 128


@dataclass(frozen=True)
class FaceModel:
    """It holds a face's left half. A face is the sum of the rows of `points` and of `textures`,
    weighted by 1 for the mean, then by each gene, then by each slider.

    `parts` and `bounds` give each gene's part, and its least and greatest value. `metric` is the
    quadratic form that says how unlike two faces look. `layers` has the opacity of each thing in
    `layer_names`, and `strands` the shading of all hair. `references` has the SHA-256 of each file
    that it learned from.
    """

    points: Array
    textures: Array
    triangles: Array
    parts: Array
    bounds: Array
    metric: Array
    layer_names: Array
    layers: Array
    colours: Array
    strands: Array
    references: Array

    def dumps(self) -> bytes:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        return arrayfile.dumps(FORMAT, arrays)

    @classmethod
    def loads(cls, data: bytes) -> FaceModel:
        with arrayfile.opened(data, FORMAT, REMEDY) as arrays:
            model = cls(*(arrays[each.name] for each in fields(cls)))
            # The kernels do not check their indices.
            sizes = model.layers.shape[1:], model.strands.shape, model.colours.shape[1:]
            corners = np.arange(len(mesh(model.points[0])))
            if (
                sizes != (SIZE[::-1], SIZE[::-1], (3,))
                or not np.isin(model.triangles, corners).all()
            ):
                raise ValueError
            return model

    def draw(self, genes: Array, sliders: Array, worn: Mapping[str, int]) -> list[Array]:
        """An RGB picture for each row of `genes`. `worn` has a place in each list of WORN."""
        weights = np.column_stack([np.ones(len(genes)), genes, np.tile(sliders, (len(genes), 1))])
        shapes = np.tensordot(weights, self.points, 1) / POINT_STEPS
        weights[:, -len(sliders) :] = sliders.clip(0)  # youth has no wrinkles, and not pale ones
        halves = (weights.astype(np.float32) @ self._textures).reshape(len(genes), *HALF)
        names = [f"{kind} {place}" for kind, place in worn.items()]
        opacity = self.layers[np.isin(self.layer_names, names)].max(axis=0)
        colour, mean = self.colours[worn["colour"]], mesh(self.points[0] / POINT_STEPS)
        return [
            warp(_dressed(half, opacity, self.strands, colour), mean, mesh(shape), self.triangles)
            for half, shape in zip(halves, shapes, strict=True)
        ]

    @cached_property
    def _textures(self) -> Array:
        return self.textures.reshape(len(self.textures), -1).astype(np.float32)


@njit(cache=True, nogil=True)
def _dressed(half: Array, opacity: Array, strands: Array, colour: Array) -> Array:
    height, width = opacity.shape
    whole = np.empty((height, width, 3), np.uint8)
    for y in range(height):
        for x in range(width):
            for channel in range(3):
                skin = np.int64(half[y, min(x, width - 1 - x), channel]) // LEVEL_STEPS
                hair = colour[channel] * strands[y, x] >> 8
                mixed = min(max(skin, 0), 255) * (256 - opacity[y, x]) + hair * opacity[y, x]
                whole[y, x, channel] = mixed >> 8
    return whole
