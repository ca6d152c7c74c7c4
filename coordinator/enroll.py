"""The calls that enroll. A stream extracts several batches at once, and answers them in order."""

import hashlib
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

from sketchid.cluster.enrollment_actor import Extracted, Photo
from sketchid.cluster.errors import Outdated
from sketchid.cluster.extraction import Undecided
from sketchid.coordinator.core import Core
from sketchid.coordinator.intake import Filing, UnusablePhotos, file_offers, file_photos, screen
from sketchid.coordinator.users import User
from sketchid.face.errors import ImageError
from sketchid.proto import MAX_OFFER
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.batches import new_batch
from sketchid.records.errors import RecordError
from sketchid.records.record import clean_text

BATCH = 16
MAX_BATCHES_AHEAD = 256
# Batches that are already on their way share one commit, up to so many or so large.
COMMIT_BATCHES = 4
COMMIT_BYTES = 4 << 20


@dataclass(frozen=True)
class Batch:
    """`photos` has those of the filings that were open when it was submitted, by their places."""

    filings: list[Filing]
    photos: dict[int, bytes]
    extracted: Callable[[], list[Extracted | ImageError]]
    model_id: str
    arrived: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return sum(map(len, self.photos.values()))


class Enroller:
    def __init__(self, core: Core) -> None:
        self._core, self._unusable = core, UnusablePhotos()

    def offer(self, user: User, request: pb.EnrollRequest) -> pb.EnrollResponse:
        digests = [booking.photo_sha256 for booking in request.bookings]
        if len(digests) > MAX_OFFER or any(len(digest) != 32 for digest in digests):
            raise RecordError(f"offer up to {MAX_OFFER:,} bookings, each with its photo_sha256")
        batch = clean_text("the batch", request.batch) or new_batch()
        filings = screen(self._core, user, request.bookings, digests, batch)
        file_offers(self._core, user, filings, self._unusable)
        return pb.EnrollResponse(outcomes=[filing.outcome for filing in filings])

    def enroll(
        self, user: User, requests: Iterable[pb.EnrollRequest]
    ) -> Iterator[tuple[pb.EnrollResponse, float]]:
        """The outcomes of each commit, and the seconds since its first batch arrived."""
        actors = self._core.supervisor.extraction.ready.total()
        ahead = min(max(actors, 1) + 1, MAX_BATCHES_AHEAD)
        with closing(_read_ahead(self._batches(user, requests), ahead)) as ready:
            for group in ready:
                arrived = group[0].arrived
                while True:
                    with suppress(Outdated):
                        self._write(user, group)
                        break
                    group = [self._submit(batch.filings, batch.photos) for batch in group]
                outcomes = [filing.outcome for batch in group for filing in batch.filings]
                yield pb.EnrollResponse(outcomes=outcomes), time.monotonic() - arrived

    def _batches(self, user: User, requests: Iterable[pb.EnrollRequest]) -> Iterator[Batch]:
        unnamed = new_batch()
        for request in requests:
            name = clean_text("the batch", request.batch) or unnamed
            for start in range(0, len(request.bookings), BATCH):
                bookings = request.bookings[start : start + BATCH]
                photos = [booking.photo for booking in bookings]
                digests = [hashlib.sha256(photo).digest() for photo in photos]
                filings = screen(self._core, user, bookings, digests, name)
                yield self._submit(filings, dict(enumerate(photos)))

    def _submit(self, filings: list[Filing], photos: dict[int, bytes]) -> Batch:
        photos = {place: photo for place, photo in photos.items() if filings[place].is_open}
        models = self._core.models.active()
        jobs = [Photo(photo, filings[place].card.eyes) for place, photo in photos.items()]
        extracted = self._core.supervisor.extraction.submit(jobs, models)
        return Batch(filings, photos, extracted, "".join(each.model_id for each in models))

    def _write(self, user: User, group: list[Batch]) -> None:
        usable = []
        for batch in group:
            for (place, photo), found in zip(batch.photos.items(), batch.extracted(), strict=True):
                filing = batch.filings[place]
                if isinstance(found, Extracted):
                    usable.append((filing, photo, found))
                    continue
                filing.refuse(str(found))
                if not isinstance(found, Undecided):
                    self._unusable.add(batch.model_id, filing.card, str(found))
        file_photos(self._core, user, [each for batch in group for each in batch.filings], usable)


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
