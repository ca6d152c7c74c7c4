"""What searches and enrollments give back."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Literal, cast

from sketchid.proto import CONSISTENT, NEEDS_REVIEW
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.record import Record

Kind = Literal["enrolled", "updated", "unchanged", "refused"]
_record_fields = attrgetter(*(each.name for each in fields(Record)))


@dataclass(frozen=True)
class Outcome:
    """Unless it was refused, the record is durable.

    A `standing` refusal is by rule, and not for a fault: expunged, withdrawn, or a juvenile's.
    `verified` is a verification's outcome, or why it failed, if one was made.
    """

    record_id: str
    kind: Kind
    cause: str = ""
    warnings: tuple[str, ...] = ()
    standing: bool = False
    verified: str = ""

    @property
    def doubt(self) -> str:
        """What a person must follow up, if anything."""
        if self.verified == NEEDS_REVIEW:
            return "needs review: the photo is unlike the others under its state id; check the id"
        return self.verified * (self.verified != CONSISTENT)


@dataclass(frozen=True)
class Feed:
    """When an agency last sent a booking that was accepted, and one that was new or corrected."""

    agency: str
    last_import: str
    last_change: str


@dataclass(frozen=True)
class Coverage:
    """`searched` records were compared, of the `held` in the shards that answered.

    `feeds` has the agencies that were searched, and `withheld` those that do not allow it.
    """

    searched: int
    complete: bool
    held: int
    shards_answered: int
    shards: int
    feeds: tuple[Feed, ...]
    withheld: tuple[str, ...]


@dataclass(frozen=True)
class Candidate:
    """A lead for a trained examiner, never an identification. `portrait` is a JPEG, or empty.

    `mirrored` says that the scores are those of the probe's mirror image. `chance` is how many of
    the people searched would reach the score by chance. The last two are for a covered face:
    the rank by `score`, and the score in the second stage if that had an answer.
    """

    rank: int
    record: Record
    score: float
    matchers: dict[str, float]
    other_bookings: list[Record]
    portrait: bytes = field(repr=False)
    mirrored: bool
    chance: float
    first_rank: int
    second_score: float | None


@dataclass(frozen=True)
class SearchResult:
    search_id: str
    model_id: str
    coverage: Coverage
    candidates: list[Candidate]
    warnings: list[str]
    probe_portrait: bytes = field(repr=False)
    notice: str
    more_portraits: list[bytes] = field(repr=False)
    covered: list[str]


def to_outcome(message: pb.Outcome) -> Outcome:
    kind = cast(Kind, pb.Outcome.Kind.Name(message.kind).lower())
    return Outcome(
        message.record_id, kind, message.cause, tuple(message.warnings), message.standing
    )


def to_result(message: pb.SearchResponse) -> SearchResult:
    names = sorted(message.candidates[0].matchers) if message.candidates else []
    candidates = [
        Candidate(
            each.rank,
            to_record(each.record),
            each.score,
            dict(zip(names, map(each.matchers.__getitem__, names), strict=True)),
            list(map(to_record, each.other_bookings[:])),
            each.portrait,
            each.mirrored,
            each.chance,
            each.first_rank,
            each.second_score if each.HasField("second_score") else None,
        )
        for each in message.candidates
    ]
    return SearchResult(
        message.search_id,
        message.model_id,
        to_coverage(message.coverage),
        candidates,
        list(message.warnings),
        message.probe_portrait,
        message.notice,
        list(message.more_portraits),
        list(message.covered),
    )


def to_coverage(message: pb.Coverage) -> Coverage:
    feeds = tuple(Feed(**fields_of(feed)) for feed in message.feeds)
    counts = message.held, message.shards_answered, message.shards
    return Coverage(message.searched, message.complete, *counts, feeds, tuple(message.withheld))


def to_record(message: pb.Record) -> Record:
    return Record.from_text(*_record_fields(message))
