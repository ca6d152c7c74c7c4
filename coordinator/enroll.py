"""One enrollment stream: extract several batches at once, then write and answer them in order."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

from sketchid.cluster.enrollment_actor import Extracted
from sketchid.cluster.errors import Outdated
from sketchid.coordinator.core import Core
from sketchid.face.errors import ImageError
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.errors import RecordError
from sketchid.records.record import MAX_TEXT, parse_record
from sketchid.shard.entries import Change, Content

BATCH = 16
MAX_BATCHES_AHEAD = 256
# Batches that are already on their way share one commit, up to so many or so large.
COMMIT_BATCHES = 4
COMMIT_BYTES = 4 << 20
EXPUNGED = "this record was expunged by order; remove it from the export"
KINDS = {
    Change.ADDED: pb.Outcome.ENROLLED,
    Change.UPDATED: pb.Outcome.UPDATED,
    Change.UNCHANGED: pb.Outcome.UNCHANGED,
    None: pb.Outcome.REFUSED,
}


@dataclass(frozen=True)
class Batch:
    bookings: Sequence[pb.Booking]
    extracted: Callable[[], list[Extracted | ImageError]]
    arrived: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return sum(len(booking.photo) for booking in self.bookings)


def enroll(
    core: Core, user: str, requests: Iterable[pb.EnrollRequest]
) -> Iterator[tuple[pb.EnrollResponse, float]]:
    """The outcomes of each commit, and the seconds since its first batch arrived."""
    pool = core.supervisor.extraction
    parts = (
        request.bookings[start : start + BATCH]
        for request in requests
        for start in range(0, len(request.bookings), BATCH)
    )
    batches = (_submit(core, part) for part in parts)
    ahead = min(max(pool.ready.total(), 1) + 1, MAX_BATCHES_AHEAD)
    with closing(_read_ahead(batches, ahead)) as ready:
        for group in ready:
            outcomes = _write_current(core, user, group)
            yield pb.EnrollResponse(outcomes=outcomes), time.monotonic() - group[0].arrived


def _write_current(core: Core, user: str, group: list[Batch]) -> list[pb.Outcome]:
    while True:
        try:
            return _write(core, user, group)
        except Outdated:
            group = [_submit(core, batch.bookings) for batch in group]


def _submit(core: Core, bookings: Sequence[pb.Booking]) -> Batch:
    return Batch(bookings, core.supervisor.extraction.submit([each.photo for each in bookings]))


def _write(core: Core, user: str, group: list[Batch]) -> list[pb.Outcome]:
    outcomes, accepted = [], []
    pairs = (pair for each in group for pair in zip(each.bookings, each.extracted(), strict=True))
    for booking, extracted in pairs:
        outcome = pb.Outcome(record_id=booking.record.record_id[:MAX_TEXT], kind=pb.Outcome.REFUSED)
        outcomes.append(outcome)
        try:
            record = parse_record(fields_of(booking.record))
            if isinstance(extracted, ImageError):
                raise extracted
        except (RecordError, ImageError) as error:
            outcome.cause = str(error)
            continue
        outcome.warnings.extend(extracted.warnings)
        content = Content(record, extracted.templates, booking.photo, extracted.portrait)
        accepted.append((outcome, content))
    if accepted:
        contents = [content for _, content in accepted]
        # Before the write, so that nobody is in the gallery with no trace of who put them there.
        identities = [(content.record.agency, content.record.record_id) for content in contents]
        core.audit.append("enroll", user=user, records=identities)
        for (outcome, _), change in zip(accepted, core.gallery.put(contents), strict=True):
            outcome.kind, outcome.cause = KINDS[change], "" if change else EXPUNGED
    return outcomes


def _read_ahead(batches: Iterator[Batch], ahead: int) -> Generator[list[Batch]]:
    """Take batches on another thread, so that a client that awaits each answer is not stalled."""
    waiting: queue.Queue[Batch | Exception | None] = queue.Queue(ahead)
    closed = threading.Event()

    def read() -> None:
        try:
            for batch in batches:
                waiting.put(batch)
                if closed.is_set():
                    return
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        group: list[Batch] = []
        while isinstance(item := waiting.get(), Batch):
            group.append(item)
            size = sum(batch.size for batch in group)
            if waiting.empty() or len(group) == COMMIT_BATCHES or size >= COMMIT_BYTES:
                yield group
                group = []
        if group:
            yield group
        if item:
            raise item
    finally:
        closed.set()
        with suppress(queue.Empty):  # make room, so that the reader wakes and ends
            while True:
                waiting.get_nowait()
