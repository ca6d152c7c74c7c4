"""Enrollment: offer each photo's digest, send the photos that are needed, and resume when cut off.

The coordinator keeps all the state, so a client that is killed loses nothing.
"""

import hashlib
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from sketchid.client.connection import Connection
from sketchid.client.errors import Refused, Unavailable
from sketchid.client.patience import Patience
from sketchid.client.reading import Image, read_image
from sketchid.client.results import Outcome, to_outcome
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc
from sketchid.records.eyes import Eyes, eyes_text
from sketchid.records.record import Record

# A window is what is in memory at once. The next is read while one is sent.
WINDOW_BOOKINGS = 2000
WINDOW_BYTES = 64 << 20
WINDOW_SECONDS = 1
BATCH_BOOKINGS = 16
BATCH_BYTES = 2 << 20


@dataclass
class Item[Tag]:
    """A booking, or with an outcome already, the place of one. `tag` is the caller's."""

    tag: Tag
    record: Record
    image: Image = b""
    eyes: Eyes | None = None
    outcome: Outcome | None = None
    digest: bytes = b""
    # What it amounts to if it is found unchanged after the answer to sending it was lost.
    change: Outcome | None = None
    was_sent: bool = False

    def read(self) -> bytes | None:
        try:
            return read_image(self.image)
        except Refused as error:
            self.outcome = Outcome(self.record.record_id, "refused", str(error))
            return None

    def add_to(self, request: pb.EnrollRequest, **photo: bytes) -> None:
        eyes = eyes_text(self.eyes)
        request.bookings.add(record=self.record.as_text(), eye_positions=eyes, **photo)


class Upload[Tag]:
    def __init__(
        self, connection: Connection, batch: str, patience: Patience, resend: bool
    ) -> None:
        self._connection, self._stub = connection, rpc.EnrollmentStub(connection.channel)
        self._batch, self._patience, self._resend = batch, patience, resend
        self._failure: Exception | None = None
        # Halved by each cut, so that even a link which never stays up long carries something.
        self._share = 1.0

    def run(self, items: Iterable[Item[Tag]]) -> Iterator[tuple[Tag, Outcome]]:
        """In order. If `items` raises, those before it are finished first."""
        source = iter(items)
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self._window, source)
            while window := coming.result():
                coming = reader.submit(self._window, source)
                left = deque(window)
                for _ in self._settle(window):
                    while left and (outcome := left[0].outcome):
                        yield left.popleft().tag, outcome
        if self._failure:
            raise self._failure

    def _window(self, source: Iterator[Item[Tag]]) -> list[Item[Tag]]:
        window: list[Item[Tag]] = []
        size, end = 0, time.monotonic() + WINDOW_SECONDS
        try:
            for item in () if self._failure else source:
                window.append(item)
                if not item.outcome and (photo := item.read()) is not None:
                    item.digest = hashlib.sha256(photo).digest()
                    size += len(photo) * isinstance(item.image, bytes)
                if len(window) == WINDOW_BOOKINGS or size > WINDOW_BYTES or time.monotonic() > end:
                    break
        except Exception as error:
            self._failure = error
        return window

    def _settle(self, window: list[Item[Tag]]) -> Iterator[None]:
        """Yields whenever more have outcomes."""
        left = [item for item in window if not item.outcome]
        while left:
            part = left[: int(self._share * WINDOW_BOOKINGS) + 1]
            if not self._resend:
                try:
                    self._offer(part)
                except Unavailable as error:
                    self._endure(error)
                    continue
            yield
            yield from self._send_all(part)
            del left[: len(part)]
            self._share = min(self._share * 1.25, 1)
        yield

    def _offer(self, items: list[Item[Tag]]) -> None:
        request = pb.EnrollRequest(batch=self._batch)
        for item in items:
            item.add_to(request, photo_sha256=item.digest)
        outcomes = self._connection.call(self._stub.Offer, request, seconds=None).outcomes
        self._patience.progress()
        for item, outcome in zip(items, outcomes, strict=True):
            if outcome.kind == pb.Outcome.PHOTO_NEEDED:
                item.change = Outcome(outcome.record_id, "updated" if outcome.held else "enrolled")
            else:
                item.outcome = to_outcome(outcome)

    def _send_all(self, items: list[Item[Tag]]) -> Iterator[None]:
        while items := [item for item in items if not item.outcome]:
            try:
                yield from self._send(items)
            except Unavailable as error:
                self._endure(error)

    def _send(self, items: list[Item[Tag]]) -> Iterator[None]:
        sent: deque[Item[Tag]] = deque()
        try:
            for response in self._connection.stream(self._stub.Enroll(self._requests(items, sent))):
                self._patience.progress()
                for outcome in map(to_outcome, response.outcomes):
                    item = sent.popleft()
                    if item.was_sent and item.change and outcome.kind == "unchanged":
                        outcome = replace(item.change, warnings=outcome.warnings)
                    item.outcome = outcome
                yield
        finally:
            for item in sent.copy():
                item.was_sent = True

    def _requests(
        self, items: list[Item[Tag]], sent: deque[Item[Tag]]
    ) -> Iterator[pb.EnrollRequest]:
        """gRPC runs this on a thread of its own."""
        request, size = pb.EnrollRequest(batch=self._batch), 0
        for item in items:
            if (photo := item.read()) is not None:
                sent.append(item)
                item.add_to(request, photo=photo)
                size += len(photo)
                if max(len(request.bookings) / BATCH_BOOKINGS, size / BATCH_BYTES) >= self._share:
                    yield request
                    request, size = pb.EnrollRequest(batch=self._batch), 0
        if request.bookings:
            yield request

    def _endure(self, error: Unavailable) -> None:
        self._patience.endure(error)
        self._share = max(self._share / 2, 1 / 128)
