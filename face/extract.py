"""The way from an image file to a template or a probe. Every caller takes this one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sketchid.face import images, modelfile, quality
from sketchid.face.align import CHIP_SIZE, SIZE, Face, align, portrait
from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError, NoFace
from sketchid.face.landmarks import Landmarker, Mesh
from sketchid.face.weights import Weights


@dataclass(frozen=True)
class Found:
    """An image and the face in it."""

    image: Array
    mesh: Mesh
    face: Face
    notes: tuple[str, ...] = ()

    @property
    def portrait(self) -> bytes:
        """A small JPEG of the head."""
        return images.encode_jpeg(portrait(self.image, self.mesh.points))

    @property
    def warnings(self) -> list[str]:
        return [*self.notes, *quality.faults(self.mesh, self.face)]


class Finder:
    """Finds a face and aligns it as some model wants it. Threads may share it."""

    def __init__(self, weights: Weights, frame: str, with_chip: bool) -> None:
        self._landmarker, self._frame, self._with_chip = Landmarker(weights), frame, with_chip

    def find(self, image_file: bytes, eyes: Sequence[float] | None = None) -> Found:
        """`eyes` says which face is meant: x and y of each, on the first page as it is shown."""
        page, notes = images.decode_page(image_file, 0), []
        if eyes:
            mesh = self._landmarker.at(page.pixels, np.reshape(eyes, (2, 2)) * page.scale)
        else:
            number, page, mesh = self._first_face(image_file, page)
            notes += [f"it has several pages; the face on page {number} was used"] * (page.of > 1)
        if mesh.bystanders:
            # The numbers serve as an example of the form, too.
            where = ",".join(f"{each:.0f}" for each in (mesh.eyes / page.scale).ravel())
            if mesh.rivals:
                raise ImageError(
                    "it shows several faces of similar size; crop it, or give the eye positions of"
                    f" the one that is meant (one has {where})"
                )
            notes.append(
                f"it shows several faces; the one with its eyes at {where} was used, so give other"
                " eye positions if that is wrong"
            )
        face = align(page.pixels, mesh.points, self._frame, self._with_chip)
        return Found(page.pixels, mesh, face, tuple(notes))

    def _first_face(self, image_file: bytes, page: images.Page) -> tuple[int, images.Page, Mesh]:
        last = min(page.of, images.MAX_PAGES)
        for number in range(1, last):
            with suppress(NoFace):
                if (mesh := self._landmarker.find(page.pixels)).is_sure:
                    return number, page, mesh
            page = images.decode_page(image_file, number)
        return last, page, self._landmarker.find(page.pixels)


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
