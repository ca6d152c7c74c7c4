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
    cut: Callable[[Face, MeanShape], Array]
    filter: Callable[[Array], Array]
    descriptor: Callable[[Array], Array]

    def view(self, face: Face, shape: MeanShape) -> Array:
        return self.filter(self.cut(face, shape))

    def __call__(self, face: Face, shape: MeanShape) -> Array:
        return self.descriptor(self.view(face, shape))


def _component(part: str, size: tuple[int, int]) -> Matcher:
    return Matcher(lambda face, _: face.part(part, size), tan_triggs, mlbp)


MATCHERS = {
    "sift": Matcher(lambda face, _: face.image, center_surround, sift),
    "mlbp": Matcher(lambda face, _: face.image, tan_triggs, mlbp),
    "texture": Matcher(lambda face, shape: shape.warp(face), center_surround, sift),
    "eyes": _component("eyes", (160, 64)),
    "nose": _component("nose", (80, 80)),
    "mouth": _component("mouth", (96, 64)),
}
