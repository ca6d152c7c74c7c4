"""The way from an image file to a template or a probe. Every caller takes this one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sketchid.face import arrayfile, images, modelfile, quality
from sketchid.face.align import CHIP_SIZE, SIZE, Face, align, portrait
from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError, NoFace
from sketchid.face.landmarks import Landmarker, Mesh
from sketchid.face.placed import typical_at, with_eyes_at
from sketchid.face.weights import Weights

UNSEEN = (
    "no face was found at those eye positions, so the nose, the mouth and the outline are taken to"
    " lie as on an average face"
)


@dataclass(frozen=True)
class Found:
    """A page of an image, and the face in it."""

    page: images.Page
    mesh: Mesh
    face: Face
    notes: tuple[str, ...] = ()

    @property
    def image(self) -> Array:
        return self.page.pixels

    @property
    def eyes(self) -> list[float]:
        """x and y of each, as `Finder.find` takes them."""
        return (self.mesh.eyes / self.page.scale).ravel().tolist()

    def portrait(self, zoom: int = 1, mirrored: bool = False) -> bytes:
        """A JPEG of the head, which at first is small."""
        pixels = portrait(self.image, self.mesh.points, zoom)
        return images.encode_jpeg(pixels[:, ::-1] if mirrored else pixels)

    @property
    def warnings(self) -> list[str]:
        return [*self.notes, *quality.faults(self.mesh, self.face)]


class Finder:
    """Finds a face and aligns it as some model wants it. Threads may share it."""

    def __init__(self, weights: Weights, frame: str, with_chip: bool) -> None:
        self._landmarker, self._frame, self._with_chip = Landmarker(weights), frame, with_chip

    def find(
        self, image_file: bytes, eyes: Sequence[float] | None = None, is_covered: bool = False
    ) -> Found:
        """`eyes` says which face is meant: x and y of each, on the first page as it is shown."""
        page = images.decode_page(image_file, 0)
        if eyes:
            return self._aligned(page, self._landmarker.at(page.pixels, page.points(eyes)))
        page, mesh = self._first_face(image_file, page, is_covered)
        notes = [f"it has several pages; the face on page {page.number} was used"] * (page.of > 1)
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
        return self._aligned(page, mesh, *notes)

    def _aligned(self, page: images.Page, mesh: Mesh, *notes: str) -> Found:
        face = align(page.pixels, mesh.points, self._frame, self._with_chip)
        return Found(page, mesh, face, notes)

    def _first_face(
        self, image_file: bytes, page: images.Page, is_covered: bool
    ) -> tuple[images.Page, Mesh]:
        last = min(page.of, images.MAX_PAGES)
        for number in range(1, last):
            with suppress(NoFace):
                if (mesh := self._landmarker.find(page.pixels)).is_sure:
                    return page, mesh
            page = images.decode_page(image_file, number)
        return page, self._landmarker.find(page.pixels, is_covered)


class Extractor(Finder):
    """A loaded model file."""

    def __init__(self, model_file: bytes) -> None:
        self.file = model_file
        self.model = modelfile.loads(model_file)
        self.model_id = arrayfile.identify(model_file)
        super().__init__(self.model.weights, self.model.frame, bool(self.model.embedding))

    def find_probe(
        self, image_file: bytes, eyes: Sequence[float] | None = None, is_covered: bool = False
    ) -> Found:
        """As `find`, but the eyes are taken to be exact, and need no face to be found there."""
        if not eyes:
            return self.find(image_file, is_covered=is_covered)
        page = images.decode_page(image_file, 0)
        placed = page.points(eyes)
        try:
            return self._aligned(
                page, with_eyes_at(self._landmarker.at(page.pixels, placed), placed)
            )
        except NoFace:
            return self._aligned(page, typical_at(self.model.shape, placed), UNSEEN)

    def warm_up(self) -> None:
        """Load the compiled kernels now, so that the first image does not wait for them."""
        image, chip = (np.full(shape, 128, np.uint8) for shape in (SIZE[::-1], (*CHIP_SIZE, 3)))
        self.model.template(Face(image, self.model.shape.points, self.model.frame, chip))
