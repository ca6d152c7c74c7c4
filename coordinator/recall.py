"""A past search's candidates as they were shown, from the audit and the records' histories."""

from collections.abc import Sequence
from dataclasses import dataclass

from sketchid.coordinator.candidates import Shown
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.coordinator.journal import Entry
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard.entries import Card, History


@dataclass(frozen=True)
class Recalled:
    """`card` is the one that was shown, unless it can no longer be had.

    `bookings` has that card and those of the other bookings, each with its portrait.
    """

    candidate: pb.Candidate
    card: Card | None
    bookings: History

    def present(self) -> Card:
        if not self.card:
            raise NotFound(f"that candidate's record is {self.candidate.since}; it cannot be used")
        return self.card


def recall_one(core: Core, search: Entry, rank: int) -> Recalled:
    if not 0 < rank <= len(search.get("candidates", ())):
        raise NotFound(f"that search has no candidate at rank {rank}; check the list")
    return recall(core, search, [rank])[0]


def recall(core: Core, search: Entry, ranks: Sequence[int]) -> list[Recalled]:
    listed = [Shown(*search["candidates"][rank - 1]) for rank in ranks]
    key_of = core.gallery.key_of
    keys = [key_of(*identity) for shown in listed for identity in shown.identities]
    histories = core.gallery.catalog.histories(keys)

    def look_up(agency: str, record_id: str, revision: str) -> tuple[Card | None, bytes, str]:
        if (key := key_of(agency, record_id)) in core.expunged:
            return None, b"", "expunged"
        return _revision(histories.get(key, ()), revision)

    recalled = []
    for rank, shown in zip(ranks, listed, strict=True):
        card, portrait, since = look_up(shown.agency, shown.record_id, shown.revision)
        # An expunged record's other bookings would tell whose it was.
        found = [(card, portrait), *(look_up(*each)[:2] for each in shown.others)] * bool(card)
        bookings = tuple((each, picture) for each, picture in found if each)
        candidate = pb.Candidate(
            rank=rank,
            record=pb.Record(**card.record.as_text()) if card else None,
            score=shown.score,
            chance=shown.chance,
            mirrored=shown.mirrored,
            matchers=dict(zip(search["matchers"], shown.z_scores, strict=True)),
            other_bookings=[pb.Record(**other.record.as_text()) for other, _ in bookings[1:]],
            portrait=portrait,
            since=since,
        )
        if "stages" in search:
            first_rank, second = search["stages"][rank - 1]
            candidate.MergeFrom(pb.Candidate(first_rank=first_rank, second_score=second))
        recalled.append(Recalled(candidate, card, bookings))
    return recalled


def _revision(history: History, revision: str) -> tuple[Card | None, bytes, str]:
    for card, portrait in history:
        if card.revision.hex() == revision:
            now = history[-1][0]
            return card, portrait, "withdrawn" if now.withdrawn else "corrected" * (card is not now)
    return None, b"", "missing"
