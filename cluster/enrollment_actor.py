"""The actor that turns photos into templates."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sketchid.face.align import Face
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
        outcomes: list[Extracted | ImageError] = []
        usable: list[tuple[Extracted, list[Face]]] = []
        for photo in photos:
            try:
                found = [each.find(photo.file, parse_eyes(photo.eyes)) for each in extractors]
            except ImageError as error:
                outcomes.append(error)
            else:
                outcomes.append(extracted := Extracted({}, found[0].portrait(), found[0].warnings))
                usable.append((extracted, [each.face for each in found]))
            if time.monotonic() - start > TURN_SECONDS:
                break
        for number, extractor in enumerate(extractors):
            templates = extractor.model.templates([faces[number] for _, faces in usable])
            for (extracted, _), template in zip(usable, templates, strict=True):
                extracted.templates[extractor.model_id] = template
        return outcomes
