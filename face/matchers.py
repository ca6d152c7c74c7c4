"""What each matcher looks at. Changing one changes the model format."""

from collections.abc import Callable
from dataclasses import dataclass

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.descriptors import mlbp, sift
from sketchid.face.filters import center_surround, tan_triggs

# Gives (patches, bins).
Describe = Callable[[Face, MeanShape], Array]


@dataclass(frozen=True)
class Matcher:
    """`view` gives the filtered grey image that the `descriptor` is taken of."""

    view: Callable[[Face, MeanShape], Array]
    descriptor: Callable[[Array], Array]

    def __call__(self, face: Face, shape: MeanShape) -> Array:
        return self.descriptor(self.view(face, shape))


def _component(part: str, size: tuple[int, int]) -> Matcher:
    return Matcher(lambda face, _: tan_triggs(face.part(part, size)), mlbp)


MATCHERS = {
    "sift": Matcher(lambda face, _: center_surround(face.image), sift),
    "mlbp": Matcher(lambda face, _: tan_triggs(face.image), mlbp),
    "texture": Matcher(lambda face, shape: center_surround(shape.warp(face)), sift),
    "eyes": _component("eyes", (160, 64)),
    "nose": _component("nose", (80, 80)),
    "mouth": _component("mouth", (96, 64)),
}
