"""The one order of candidates. Each shard and the merge cut their lists by the same function."""

from collections.abc import Iterable
from dataclasses import dataclass

from sketchid.records.record import Record


@dataclass(frozen=True)
class Hit:
    dot: int
    record: Record
    template: bytes


@dataclass(frozen=True)
class Ranking:
    """`searched` counts the records that passed the filter, of the `held` that were there."""

    hits: list[Hit]
    searched: int
    held: int


def best_people(hits: Iterable[Hit], top: int) -> list[Hit]:
    """The best booking of each of the `top` best people. Ties go by agency, then record id."""
    people: dict[object, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.dot, hit.record.agency, hit.record.record_id)):
        people.setdefault(hit.record.person_id or (hit.record.agency, hit.record.record_id), hit)
    return list(people.values())[:top]


def merge(rankings: list[Ranking], top: int) -> Ranking:
    """Exact: anyone in the top overall is in the top of the shard with their best booking."""
    return Ranking(
        best_people((hit for ranking in rankings for hit in ranking.hits), top),
        sum(ranking.searched for ranking in rankings),
        sum(ranking.held for ranking in rankings),
    )
