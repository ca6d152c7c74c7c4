"""The matchers: what each looks at, its share of the template and its weight in the fusion."""

from collections.abc import Callable
from dataclasses import dataclass

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.descriptors import mlbp, sift
from sketchid.face.filters import center_surround, tan_triggs

Describe = Callable[[Face, MeanShape], Array]


@dataclass(frozen=True)
class Matcher:
    """`describe` gives (patches, bins). Changing one changes the model format."""

    describe: Describe
    dimensions: int
    weight: float


def _component(part: str, size: tuple[int, int]) -> Describe:
    return lambda face, _: mlbp(tan_triggs(face.part(part, size)))


MATCHERS = {
    "sift": Matcher(lambda face, _: sift(center_surround(face.image)), 128, 0.25),
    "mlbp": Matcher(lambda face, _: mlbp(tan_triggs(face.image)), 96, 0.20),
    "texture": Matcher(lambda face, shape: sift(center_surround(shape.warp(face))), 128, 0.30),
    "eyes": Matcher(_component("eyes", (160, 64)), 64, 0.11),
    "nose": Matcher(_component("nose", (80, 80)), 48, 0.07),
    "mouth": Matcher(_component("mouth", (96, 64)), 48, 0.07),
}
