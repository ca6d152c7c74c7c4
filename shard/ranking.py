"""What a shard is asked, what it answers, and how the answers become one list."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import itemgetter
from typing import NamedTuple

from sketchid.records.filters import Filter
from sketchid.shard import rows
from sketchid.shard.keys import KEY_BYTES

# The order of records that are otherwise equal.
identity = itemgetter("agency", "record_id")


@dataclass(frozen=True)
class Query:
    """`probe` is one int8 weight for each 4-bit code of a template.

    `hidden` has the keys of the agencies whose records must be left out. If `only` has any,
    all other agencies are filtered out.
    """

    model_id: str
    probe: bytes = field(repr=False)
    top: int
    filter: Filter = field(default_factory=Filter)
    hidden: frozenset[bytes] = frozenset()
    only: frozenset[bytes] = frozenset()


class Shortlist(NamedTuple):
    """One shard's contenders, in columns. Their values are decoded only if they make the list.

    `searched` counts the records that passed the filter, of the `held` that could be searched.
    """

    dots: list[int]
    row_keys: list[bytes]
    values: list[bytes]
    searched: int
    held: int


class Hit(NamedTuple):
    """`record` is as `Record.as_text` gives it."""

    dot: int
    key: bytes
    person: bytes
    revision: bytes
    record: dict[str, str]
    template: bytes


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    searched: int
    held: int


def merge(query: Query, shortlists: Sequence[Shortlist]) -> Ranking:
    """The best booking of each of the best people. Ties go by agency, then record id.

    It is exact: anyone in the top overall is in the top of the shard with their best booking.
    """
    found = chain(*(zip(each.dots, each.row_keys, each.values, strict=True) for each in shortlists))
    hits: list[Hit] = []
    people: set[bytes] = set()
    for dot, row, value in sorted(found, key=itemgetter(0), reverse=True):
        if len(people) >= query.top and dot < hits[-1].dot:
            break
        record, templates = rows.decode(value)
        key, person = row[-KEY_BYTES:], value[rows.PERSON]
        hits.append(Hit(dot, key, person, value[rows.REVISION], record, templates[query.model_id]))
        people.add(hits[-1].person)
    best: dict[bytes, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.dot, identity(hit.record))):
        best.setdefault(hit.person, hit)
    return Ranking(
        list(best.values())[: query.top],
        sum(each.searched for each in shortlists),
        sum(each.held for each in shortlists),
    )


def cut_ties(query: Query, shortlist: Shortlist) -> Shortlist:
    """Keep a shard's answer small, even if one photo was enrolled for thousands of records."""
    if len(shortlist.dots) <= 2 * query.top:
        return shortlist
    listed = {hit.key for hit in merge(query, [shortlist]).hits}
    kept = [row[-KEY_BYTES:] in listed for row in shortlist.row_keys]
    return shortlist._replace(
        dots=list(compress(shortlist.dots, kept)),
        row_keys=list(compress(shortlist.row_keys, kept)),
        values=list(compress(shortlist.values, kept)),
    )
