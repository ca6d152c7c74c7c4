"""The way from an image file to a template or a probe. Every caller takes this one."""

from dataclasses import dataclass

import numpy as np

from sketchid.face import images, modelfile
from sketchid.face.align import CHIP_SIZE, SIZE, Face, align, portrait
from sketchid.face.arrays import Array
from sketchid.face.landmarks import Landmarker, Mesh
from sketchid.face.weights import Weights


@dataclass(frozen=True)
class Found:
    """An image and the face in it."""

    image: Array
    mesh: Mesh
    face: Face

    @property
    def portrait(self) -> bytes:
        """A small JPEG of the head."""
        return images.encode_jpeg(portrait(self.image, self.mesh.points))

    @property
    def warnings(self) -> list[str]:
        if not self.mesh.rivals:
            return []
        return ["several faces: the largest, most central one was used; crop the image if wrong"]


class Finder:
    """Finds a face and aligns it as some model wants it. Threads may share it."""

    def __init__(self, weights: Weights, frame: str, with_chip: bool) -> None:
        self._landmarker, self._frame, self._with_chip = Landmarker(weights), frame, with_chip

    def find(self, image_file: bytes) -> Found:
        image = images.decode(image_file)
        mesh = self._landmarker.find(image)
        return Found(image, mesh, align(image, mesh.points, self._frame, self._with_chip))


class Extractor(Finder):
    """A loaded model file."""

    def __init__(self, model_file: bytes) -> None:
        self.file = model_file
        self.model = modelfile.loads(model_file)
        self.model_id = modelfile.identify(model_file)
        super().__init__(self.model.weights, self.model.frame, bool(self.model.embedding))

    def warm_up(self) -> None:
        """Load the compiled kernels now, so that the first image does not wait for them."""
        image, chip = (np.full(shape, 128, np.uint8) for shape in (SIZE[::-1], (*CHIP_SIZE, 3)))
        self.model.template(Face(image, self.model.shape.points, self.model.frame, chip))
