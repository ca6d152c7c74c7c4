"""The claim that a photo shows some person, weighed against their bookings and everyone else's."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sketchid.cluster.errors import Unavailable
from sketchid.coordinator.core import Core
from sketchid.coordinator.extracting import bulk
from sketchid.coordinator.rankings import rank
from sketchid.coordinator.reach import Reach
from sketchid.face.align import Face
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.kinds import Kind
from sketchid.face.midm import appearance, fisher
from sketchid.face.template import Probe
from sketchid.records.errors import RecordError
from sketchid.records.eyes import parse_eyes
from sketchid.shard.entries import Card, Content
from sketchid.shard.headcount import count_people

# Of a person's photos, the paper's features take no more, since each is read anew.
MOST_PHOTOS = 20


class Weighed(NamedTuple):
    """The threshold was set on so many other `people`."""

    score: float
    threshold: float
    people: int


class Claim:
    """`bookings` has the person's cards and templates, but for any with the photo itself."""

    def __init__(
        self, core: Core, extractor: Extractor, reach: Reach, person_id: str, photo: bytes
    ) -> None:
        self._core, self._extractor, self._reach = core, extractor, reach
        self._person = core.gallery.catalog.person_key(person_id)
        held = core.gallery.catalog.templates(person_id, extractor.model_id)
        usable = {key: held[key] for key in sorted(held) if self._is_searched(held[key][0])}
        digest = hashlib.sha256(photo).hexdigest()
        self.bookings = {key: each for key, each in usable.items() if each[0].digest != digest}
        self.is_enrolled = len(self.bookings) < len(usable)

    def by_templates(self, face: Face, rate: float) -> Weighed:
        model = self._extractor.model
        projection = fisher.projection(model, [template for _, template in self.bookings.values()])
        # Photos from one camera resemble each other, and a wrong state id is likeliest to come
        # from the same agency, so the rate must hold among its people too.
        owners = (card.record.agency for card, _ in self.bookings.values())
        local = replace(self._reach, only=frozenset(map(self._core.gallery.agency_key, owners)))
        bars = []
        for reach in self._reach, local:
            counts = self._core.gallery.headcounts(reach.query(self._extractor.model_id))
            if not counts.complete:
                raise Unavailable("part of the gallery cannot be reached; see `sketchid status`")
            if (people := count_people(counts.results)[0] - 1) >= fisher.FEWEST_IMPOSTORS:
                impostors = self._others(reach, projection, fisher.impostors_needed(people, rate))
                bars.append((fisher.threshold(impostors, people, rate), people))
        if not bars:
            raise _too_few(fisher.FEWEST_IMPOSTORS)
        return Weighed(projection.scores([model.template(face)]).item(), *max(bars))

    def by_appearance(self, face: Face, rate: float) -> Weighed:
        gallery = self._core.gallery
        own = (
            each
            for page in gallery.catalog.contents([*self.bookings][:MOST_PHOTOS])
            for each in page.values()
        )
        others = self._faces(
            each
            for page in gallery.sample(appearance.REFERENCES)
            for each in page
            if self._is_searched(each.card)
            and gallery.catalog.person_key(each.record.person_id) != self._person
        )
        if len(others) < (fewest := 2 * fisher.FEWEST_IMPOSTORS):
            raise _too_few(fewest)
        if not (theirs := self._faces(own)):
            raise RecordError("no face is found in that person's photos; use the default features")
        space = appearance.Appearance(self._extractor.model.shape, others)
        axis = space.projection(space.features(theirs))
        impostors = np.sort(space.impostors @ axis)[::-1].tolist()
        bar = fisher.threshold(impostors, len(impostors), rate)
        return Weighed((space.features([face]) @ axis).item(), bar, len(impostors))

    def is_outscored(self, face: Face) -> bool:
        """Whether an ordinary search with the photo puts someone else above the person."""
        probe = self._extractor.model.probe(face, kind=Kind.PHOTO)
        own = probe.scores([template for _, template in self.bookings.values()]).max()
        return any(other > own for other in self._others(self._reach, probe, 1))

    def _others(self, reach: Reach, probe: Probe, count: int) -> list[float]:
        query = reach.query(self._extractor.model_id, probe.vector.tobytes(), count + 1)
        [ranking], _ = rank(self._core, [query], allow_partial=False)
        dots = [hit.dot for hit in ranking.hits if hit.person != self._person][:count]
        return probe.fused(np.array(dots)).tolist()

    def _is_searched(self, card: Card) -> bool:
        gallery = self._core.gallery
        is_hidden = gallery.agency_key(card.record.agency) in self._reach.hidden
        return not (card.withdrawn or is_hidden or gallery.key(card.record) in self._core.expunged)

    def _faces(self, contents: Iterable[Content]) -> list[Face]:
        def find(content: Content) -> Face | None:
            with suppress(ImageError):
                return self._extractor.find(content.photo, parse_eyes(content.card.eyes)).face
            return None

        return [face for face in bulk.map(find, contents, buffersize=16) if face]


def _too_few(fewest: int) -> RecordError:
    return RecordError(f"the threshold needs at least {fewest} other people; enroll more first")
