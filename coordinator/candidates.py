"""From the merged rankings of a search's probes to the candidates of its response."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from sketchid.cluster.reads import Answers
from sketchid.face.template import Probe, unpack
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard.ranking import Hit, Ranking, identity


class Lead(NamedTuple):
    """`way` is the number of the probe that gave the score: 1 for the mirror image."""

    score: float
    way: int
    hit: Hit


def best_leads(probes: Sequence[Probe], rankings: Sequence[Ranking], top: int) -> list[Lead]:
    """Each person under their best score. Whoever is in that top is in one probe's top."""
    leads = [
        Lead(score, way, hit)
        for way, (probe, ranking) in enumerate(zip(probes, rankings, strict=True))
        for score, hit in zip(
            probe.fused(np.array([hit.dot for hit in ranking.hits])).tolist(),
            ranking.hits,
            strict=True,
        )
    ]
    best: dict[bytes, Lead] = {}
    for lead in sorted(leads, key=lambda lead: (-lead.score, identity(lead.hit.record))):
        best.setdefault(lead.hit.person, lead)
    return list(best.values())[:top]


def add_candidates(probes: Sequence[Probe], leads: list[Lead], response: pb.SearchResponse) -> None:
    templates = np.frombuffer(b"".join(lead.hit.template for lead in leads), np.uint8)
    codes = unpack(templates).reshape(-1, len(probes[0].vector))
    z_scores = [np.array([*probe.z_scores(codes).values()]).T.tolist() for probe in probes]
    for place, (score, way, hit) in enumerate(leads):
        response.candidates.add(
            rank=place + 1,
            record=hit.record,
            score=score,
            matchers=dict(zip(probes[way].matchers, z_scores[way][place], strict=True)),
            mirrored=bool(way),
        )


def add_details(
    details: Answers, expunged: Container[bytes], leads: list[Lead], response: pb.SearchResponse
) -> None:
    response.coverage.complete &= details.complete
    others: dict[str, list[dict[str, str]]] = defaultdict(list)
    portraits: dict[bytes, bytes] = {}
    for records, found in details.results:
        portraits |= found
        for key, record in records.items():
            if key not in expunged:
                others[record["person_id"]].append(record)
    for place, (_, _, hit) in enumerate(leads):
        if hit.key in portraits:
            response.candidates[place].portrait = portraits[hit.key]
        if bookings := others.get(hit.record["person_id"]):
            add = response.candidates[place].other_bookings.add
            for record in sorted(bookings, key=identity):
                add(**record)
