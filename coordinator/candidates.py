"""From the merged rankings of a search's probes to the candidates of its response."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from sketchid.cluster.reads import Answers
from sketchid.face.chance import by_chance
from sketchid.face.template import Probe, codes_of
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard import rows
from sketchid.shard.ranking import Hit, Ranking, identity


class Scored(NamedTuple):
    """`way` is the number of the probe that gave the score: 1 for the mirror image.

    The last two are for one who has been through a second stage.
    """

    score: float
    way: int
    hit: Hit
    chance: float = 0
    first_rank: int = 0
    second: float | None = None


class Shown(NamedTuple):
    """A candidate in the audit. Names stay in the gallery, where they can be erased.

    `others` has the agency, id and revision of each other booking.
    """

    agency: str
    record_id: str
    revision: str
    score: float
    chance: float
    mirrored: bool
    z_scores: list[float]
    others: list[tuple[str, str, str]]

    @property
    def identities(self) -> list[tuple[str, str]]:
        """The agency and the id of each of its bookings."""
        return [(self.agency, self.record_id), *((each[0], each[1]) for each in self.others)]


def best_people(
    probes: Sequence[Probe], rankings: Sequence[Ranking], top: int, searched: int
) -> list[Scored]:
    """Each person under their best score. Whoever is in that top is in one probe's top."""
    scored = [
        Scored(score, way, hit)
        for way, (probe, ranking) in enumerate(zip(probes, rankings, strict=True))
        for score, hit in zip(
            probe.fused(np.array([hit.dot for hit in ranking.hits])).tolist(),
            ranking.hits,
            strict=True,
        )
    ]
    best: dict[bytes, Scored] = {}
    for each in sorted(scored, key=lambda each: (-each.score, identity(each.hit.record))):
        best.setdefault(each.hit.person, each)
    people = list(best.values())[:top]
    chances = by_chance([each.score for each in people], searched)
    return [
        Scored(score, way, hit, float(f"{chance:.2g}" if chance < 10 else round(chance)))
        for (score, way, hit, *_), chance in zip(people, chances, strict=True)
    ]


class Listing:
    """Puts people into a response, and into `shown`."""

    def __init__(
        self, probes: Sequence[Probe], best: list[Scored], response: pb.SearchResponse
    ) -> None:
        self._probes, self._best, self._response = probes, best, response
        self.hits = [each.hit for each in best]
        self.shown: list[Shown] = []

    def add_candidates(self) -> None:
        probes, add = self._probes, self._response.candidates.add
        codes = codes_of([hit.template for hit in self.hits], len(probes[0].vector) // 2)
        z_scores = [np.array([*probe.z_scores(codes).values()]).T for probe in probes]
        exact, rounded = ([way.tolist() for way in z] for z in (z_scores, np.round(z_scores, 3)))
        for place, (score, way, hit, chance, first_rank, second) in enumerate(self._best):
            matchers = dict(zip(probes[way].matchers, exact[way][place], strict=True))
            add(
                rank=place + 1,
                record=hit.record,
                score=score,
                matchers=matchers,
                mirrored=bool(way),
                chance=chance,
                first_rank=first_rank,
                second_score=second,
            )
            named = _named(hit.record, hit.revision)
            self.shown.append(Shown(*named, score, chance, bool(way), rounded[way][place], []))

    def add_details(
        self, details: Answers, expunged: Container[bytes], hidden: Container[bytes]
    ) -> None:
        response = self._response
        response.coverage.complete &= details.complete
        others: dict[bytes, list[tuple[dict[str, str], bytes]]] = defaultdict(list)
        portraits: dict[bytes, bytes] = {}
        for values, found in details.results:
            portraits |= found
            for key, value in values.items():
                if key not in expunged and value[rows.AGENCY] not in hidden:
                    others[value[rows.PERSON]].append((rows.decode(value)[0], value[rows.REVISION]))
        for place, hit in enumerate(self.hits):
            if hit.key in portraits:
                response.candidates[place].portrait = portraits[hit.key]
            if bookings := others.get(hit.person):
                add = response.candidates[place].other_bookings.add
                for record, revision in sorted(bookings, key=lambda each: identity(each[0])):
                    add(**record)
                    self.shown[place].others.append(_named(record, revision))
                if len({hit.record["dob"], *(record["dob"] for record, _ in bookings)} - {""}) > 1:
                    response.warnings.append(
                        f"the bookings at rank {place + 1} share a state id but not a birth date,"
                        " and may be of different people"
                    )


def _named(record: dict[str, str], revision: bytes) -> tuple[str, str, str]:
    return record["agency"], record["record_id"], revision.hex()
