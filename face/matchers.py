"""What each matcher looks at. Changing one changes the model format."""

from collections.abc import Callable

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.descriptors import mlbp, sift
from sketchid.face.filters import center_surround, tan_triggs

# Gives (patches, bins).
Describe = Callable[[Face, MeanShape], Array]


def _component(part: str, size: tuple[int, int]) -> Describe:
    return lambda face, _: mlbp(tan_triggs(face.part(part, size)))


MATCHERS: dict[str, Describe] = {
    "sift": lambda face, _: sift(center_surround(face.image)),
    "mlbp": lambda face, _: mlbp(tan_triggs(face.image)),
    "texture": lambda face, shape: sift(center_surround(shape.warp(face))),
    "eyes": _component("eyes", (160, 64)),
    "nose": _component("nose", (80, 80)),
    "mouth": _component("mouth", (96, 64)),
}
