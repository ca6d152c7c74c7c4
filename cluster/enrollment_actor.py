"""The actor that turns photos into templates."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.records.eyes import parse_eyes

NICENESS = 10  # searches go first
# A call takes on no more photos after this long, so that slow ones cannot pass for a hung actor.
TURN_SECONDS = 3


class Photo(NamedTuple):
    file: bytes
    eyes: str = ""


@dataclass(frozen=True)
class Extracted:
    templates: dict[str, bytes]
    portrait: bytes
    warnings: list[str]


class EnrollmentActor:
    def __init__(self) -> None:
        os.nice(NICENESS)
        self._extractors: dict[str, Extractor] = {}

    def load(self, model_file: bytes) -> None:
        """Not the constructor's job, since Ray's head keeps a copy of a constructor's arguments."""
        extractor = Extractor(model_file)
        extractor.warm_up()
        self._extractors[extractor.model_id] = extractor

    def keep_models(self, models: set[str]) -> set[str]:
        """Unload all others, and return those that are left: none, after Ray has restarted it."""
        self._extractors = {
            model: self._extractors[model] for model in models & {*self._extractors}
        }
        return set(self._extractors)

    def extract(self, photos: Sequence[Photo], models: list[str]) -> list[Extracted | ImageError]:
        """The outcomes of the first so many photos: at least one."""
        extractors, start = [self._extractors[model] for model in models], time.monotonic()
        outcomes = []
        for photo in photos:
            outcomes.append(_extract(extractors, photo))
            if time.monotonic() - start > TURN_SECONDS:
                break
        return outcomes


def _extract(extractors: list[Extractor], photo: Photo) -> Extracted | ImageError:
    try:
        found = [extractor.find(photo.file, parse_eyes(photo.eyes)) for extractor in extractors]
        templates = {
            extractor.model_id: extractor.model.template(each.face)
            for extractor, each in zip(extractors, found, strict=True)
        }
    except ImageError as error:
        return error
    return Extracted(templates, found[0].portrait, found[0].warnings)
