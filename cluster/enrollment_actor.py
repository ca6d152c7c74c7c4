"""The actor that turns photos into templates."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor

NICENESS = 10  # searches go first


@dataclass(frozen=True)
class Extracted:
    template: bytes
    portrait: bytes
    warnings: list[str]


class EnrollmentActor:
    def __init__(self, model_file: bytes) -> None:
        os.nice(NICENESS)
        self._extractor = Extractor(model_file)

    def warm_up(self) -> None:
        self._extractor.warm_up()

    def extract(self, photos: Sequence[bytes]) -> list[Extracted | ImageError]:
        return [self._extract(photo) for photo in photos]

    def _extract(self, photo: bytes) -> Extracted | ImageError:
        try:
            found = self._extractor.find(photo)
        except ImageError as error:
            return error
        return Extracted(self._extractor.model.template(found.face), found.portrait, found.warnings)
