"""The people of the studio sets, who have several photos each, within the whole gallery."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchid.face.embedding import EMBEDDING
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor, Found
from sketchid.face.files import File
from sketchid.face.kinds import Kind
from sketchid.face.model import Model
from sketchid.face.parallel import map_parallel
from sketchid.face.trials import Photo, Protocol, Question
from sketchid.records.faces import read_gallery, read_probes
from sketchid.records.table import Hints

SETS = ("london", "orl")


class Enrolled(NamedTuple):
    template: bytes
    portrait: bytes


class Studio:
    """People are named by their record ids."""

    def __init__(self, faces: Path, extractor: Extractor) -> None:
        self.extractor = extractor
        gallery = read_gallery([faces / "mates.csv", faces / "distractors.csv"], Hints())
        self.photos = {each.record.record_id: each.image for each in gallery}
        probes = read_probes(faces / "photos.csv", gallery, "utf-8")
        asked = ((gallery[mate].record.record_id, path) for path, mate in probes)
        self.probes = [(person, path) for person, path in asked if person.startswith(SETS)]
        drawn = read_probes(faces / "sketches.csv", gallery, "utf-8")
        self.sketches = [(gallery[mate].record.record_id, path) for path, mate in drawn]
        self.people = sorted({person for person, _ in self.probes})

    def protocol(self, probes: list[tuple[str, File]]) -> Protocol:
        """With only the probes' own people as the gallery."""
        people = sorted({person for person, _ in probes})
        gallery = [Photo(self.photos[person], person) for person in people]
        return Protocol(gallery, [Question(path, people.index(person)) for person, path in probes])

    @cached_property
    def enrolled(self) -> dict[str, Enrolled]:
        def enroll(path: File) -> Enrolled | None:
            found = self.find(path.read_bytes())
            return found and Enrolled(self.extractor.model.template(found.face), found.portrait())

        done = map_parallel(enroll, list(self.photos.values()))
        return {person: each for person, each in zip(self.photos, done, strict=True) if each}

    @property
    def models(self) -> dict[str, Model]:
        """The same training, with its embedding and as it would be with none."""
        model = self.extractor.model
        matchers = {
            name: replace(each, weights=dict.fromkeys(Kind, each.weights[Kind.SKETCH]))
            for name, each in model.matchers.items()
        }
        plain = {"no_embedding": replace(model, matchers=matchers)}
        return plain | ({"embedding": model} if EMBEDDING in matchers else {})

    def find(self, image: bytes, is_covered: bool = False) -> Found | None:
        try:
            return self.extractor.find(image, is_covered=is_covered)
        except ImageError:
            return None


def percent(events: object) -> float:
    return round(100 * float(np.mean(events)), 2)
