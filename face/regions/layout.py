"""Where each region of a face lies, in the plan that `align.PLAN_EYES` sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sketchid.face.align import KEPT, PLAN_EYES, Face
from sketchid.face.arrays import Array
from sketchid.face.geometry import move, resample, similarity
from sketchid.face.regions.names import LANDMARKS, Cutting

type Pair = tuple[float, float]


class Region(NamedTuple):
    """Sizes are the paper's, as (width, height). The paper gives no centres, so they are chosen.

    By proportions it is `size` around `centre`. By landmarks it is `own_size` around the mean of
    those whose names begin with one of `around`, moved by `shift`.
    """

    size: Pair
    centre: Pair
    own_size: Pair
    around: tuple[str, ...]
    shift: Pair = (0, 0)


REGIONS = {
    "face": Region((168, 192), (0, 38), (168, 192), ("left_eye_o", "right_eye_o", "mouth")),
    "forehead": Region((132, 71), (0, -62), (151, 101), ("forehead",), (0, -10)),
    "both_eyebrows": Region((132, 48), (0, -24), (151, 51), ("left_brow", "right_brow")),
    "left_eyebrow": Region((57, 48), (-37.5, -24), (75, 51), ("left_brow",)),
    "right_eyebrow": Region((57, 48), (37.5, -24), (75, 51), ("right_brow",)),
    "both_eyes": Region((132, 48), (0, 0), (151, 51), ("left_eye", "right_eye")),
    "left_eye": Region((57, 48), (-37.5, 0), (51, 51), ("left_eye",)),
    "right_eye": Region((57, 48), (37.5, 0), (51, 51), ("right_eye",)),
    "left_middle_face": Region(
        (132, 180), (-50, 38), (106, 173), ("left_eye_o", "mouth_l"), (-8, 0)
    ),
    "right_middle_face": Region(
        (132, 180), (50, 38), (106, 173), ("right_eye_o", "mouth_r"), (8, 0)
    ),
    "left_ear": Region((76, 145), (-92, 20), (51, 75), ("left_ear",), (-10, 0)),
    "right_ear": Region((76, 145), (92, 20), (51, 75), ("right_ear",), (10, 0)),
    "nose": Region((76, 112), (0, 15), (75, 101), ("nose",), (0, -28)),
    "mouth": Region((113, 57), (0, 80), (101, 51), ("mouth",)),
    "chin": Region((188, 55), (0, 122), (181, 75), ("chin",), (0, -15)),
}


class Box(NamedTuple):
    """Its top left corner and its size."""

    corner: Array
    size: Array


@dataclass(frozen=True)
class Layout:
    face: Face
    landmarks: dict[str, Array]
    cutting: Cutting

    @classmethod
    def of(cls, face: Face, cutting: Cutting, placed: Mapping[str, Array] | None = None) -> Layout:
        """`placed` has the landmarks that an examiner has set, in the plan."""
        points = move(face.points, similarity(face.eyes, PLAN_EYES))
        found = {
            name: points[[KEPT.index(each) for each in mesh]].mean(axis=0)
            for name, mesh in LANDMARKS.items()
        }
        return cls(face, found | dict(placed or {}), cutting)

    def box(self, name: str) -> Box:
        region = REGIONS[name]
        centre, size = np.array(region.centre), np.array(region.size)
        if self.cutting is Cutting.LANDMARKS:
            own = [at for mark, at in self.landmarks.items() if mark.startswith(region.around)]
            centre, size = np.mean(own, axis=0) + region.shift, np.array(region.own_size)
        return Box(centre - size / 2, size)

    def cut(self, image: Array, zoom: float = 1, multiple: int = 1) -> dict[str, Array]:
        """Each region of an image that lies as the face's does. Sides are rounded to `multiple`."""
        to_plan, cuts = similarity(self.face.eyes, PLAN_EYES), {}
        for name in REGIONS:
            corner, size = self.box(name)
            pixels = np.maximum(np.rint(size * zoom / multiple), 2) * multiple
            matrix = (to_plan - np.outer(corner, [0, 0, 1])) * (pixels / size)[:, None]
            cuts[name] = resample(image, matrix, (int(pixels[0]), int(pixels[1])))
        return cuts
