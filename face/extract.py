"""The way from an image file to a template or a probe. Every caller takes this one."""

from dataclasses import dataclass

from sketchid.face import images, modelfile
from sketchid.face.align import Face, align, portrait
from sketchid.face.arrays import Array
from sketchid.face.landmarks import Landmarker, Mesh


@dataclass(frozen=True)
class Found:
    """An image and the face in it."""

    image: Array
    mesh: Mesh

    @property
    def face(self) -> Face:
        return align(self.image, self.mesh.points)

    @property
    def portrait(self) -> bytes:
        """A small JPEG of the head."""
        return images.encode_jpeg(portrait(self.image, self.mesh.points))

    @property
    def warnings(self) -> list[str]:
        if not self.mesh.rivals:
            return []
        return ["several faces: the largest, most central one was used; crop the image if wrong"]


class Extractor:
    """A loaded model file. Threads may share it."""

    def __init__(self, model_file: bytes) -> None:
        self.model = modelfile.loads(model_file)
        self.model_id = modelfile.identify(model_file)
        self._landmarker = Landmarker(self.model.weights)

    def find(self, image_file: bytes) -> Found:
        image = images.decode(image_file)
        return Found(image, self._landmarker.find(image))

    def warm_up(self) -> None:
        """Load the compiled kernels now, so that the first image does not wait for them."""
        self.model.template(Face.blank(self.model.shape.points))
