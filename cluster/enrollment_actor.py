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
    def __init__(self) -> None:
        os.nice(NICENESS)
        self._extractor: Extractor | None = None

    def load(self, model_file: bytes) -> None:
        """Not the constructor's job, since Ray's head keeps a copy of a constructor's arguments."""
        self._extractor = Extractor(model_file)
        self._extractor.warm_up()

    def is_loaded(self) -> bool:
        """False again after Ray has restarted the actor."""
        return self._extractor is not None

    def extract(self, photos: Sequence[bytes]) -> list[Extracted | ImageError]:
        assert self._extractor
        return [_extract(self._extractor, photo) for photo in photos]


def _extract(extractor: Extractor, photo: bytes) -> Extracted | ImageError:
    try:
        found = extractor.find(photo)
    except ImageError as error:
        return error
    return Extracted(extractor.model.template(found.face), found.portrait, found.warnings)
