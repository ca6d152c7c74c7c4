"""What searches and enrollments give back."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Literal, cast

from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.record import Record

Kind = Literal["enrolled", "updated", "unchanged", "refused"]
_record_fields = attrgetter(*(each.name for each in fields(Record)))


@dataclass(frozen=True)
class Outcome:
    """Unless it was refused, the record is durable."""

    record_id: str
    kind: Kind
    cause: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """`searched` records were compared, of the `held` in the shards that answered."""

    searched: int
    complete: bool
    held: int
    shards_answered: int
    shards: int


@dataclass(frozen=True)
class Candidate:
    """A lead for a trained examiner, never an identification. `portrait` is a JPEG, or empty.

    `mirrored` says that the scores are those of the probe's mirror image.
    """

    rank: int
    record: Record
    score: float
    matchers: dict[str, float]
    other_bookings: list[Record]
    portrait: bytes = field(repr=False)
    mirrored: bool


@dataclass(frozen=True)
class SearchResult:
    search_id: str
    model_id: str
    coverage: Coverage
    candidates: list[Candidate]
    warnings: list[str]
    probe_portrait: bytes = field(repr=False)


def to_outcome(message: pb.Outcome) -> Outcome:
    kind = cast(Kind, pb.Outcome.Kind.Name(message.kind).lower())
    return Outcome(message.record_id, kind, message.cause, tuple(message.warnings))


def to_result(message: pb.SearchResponse) -> SearchResult:
    names = sorted(message.candidates[0].matchers) if message.candidates else []
    candidates = [
        Candidate(
            each.rank,
            _record(each.record),
            each.score,
            dict(zip(names, map(each.matchers.__getitem__, names), strict=True)),
            list(map(_record, each.other_bookings[:])),
            each.portrait,
            each.mirrored,
        )
        for each in message.candidates
    ]
    return SearchResult(
        message.search_id,
        message.model_id,
        Coverage(**fields_of(message.coverage)),
        candidates,
        list(message.warnings),
        message.probe_portrait,
    )


def _record(message: pb.Record) -> Record:
    return Record.from_text(*_record_fields(message))
