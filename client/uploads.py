"""Images and bookings on their way to the coordinator."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from sketchid.client.errors import Refused
from sketchid.client.results import Outcome, to_outcome
from sketchid.proto import MAX_IMAGE_BYTES
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.record import Record

Image = bytes | str | os.PathLike[str]
BATCH_BOOKINGS = 16
BATCH_BYTES = 4 << 20


def read_image(image: Image) -> bytes:
    return read_file(image, "image", MAX_IMAGE_BYTES, "save it as JPEG")


def read_file(file: Image, noun: str, limit: int, remedy: str) -> bytes:
    """A file's contents, given those or its path. `remedy` is for one that is too large."""
    if not isinstance(file, bytes):
        try:
            with Path(file).open("rb") as opened:
                # A size is needed: `read` would set aside the whole limit for every photo.
                size = os.fstat(opened.fileno()).st_size or limit
                file = opened.read(min(size, limit) + 1)
        except OSError as error:
            raise Refused(f"cannot read the {noun} ({error.strerror}); check its path") from None
        except ValueError:
            raise Refused(f"the {noun}'s path holds a null character; correct it") from None
    if len(file) > limit:
        raise Refused(f"the {noun} is over {limit >> 20} MiB; {remedy}")
    return file


class Upload:
    """Batches bookings, and keeps those that cannot be read in their place among the outcomes."""

    def __init__(self, bookings: Iterable[tuple[Record, Image]]) -> None:
        self._bookings = bookings
        self._places: deque[Outcome | None] = deque()  # None awaits the coordinator's outcome
        self._failure: Exception | None = None

    def requests(self) -> Iterator[pb.EnrollRequest]:
        """gRPC runs this on a thread of its own, and would swallow what it raised."""
        request, size = pb.EnrollRequest(), 0
        try:
            for record, image in self._bookings:
                try:
                    photo = read_image(image)
                except Refused as error:
                    self._places.append(Outcome(record.record_id, "refused", str(error)))
                    continue
                self._places.append(None)
                request.bookings.add(record=pb.Record(**record.as_text()), photo=photo)
                size += len(photo)
                if len(request.bookings) == BATCH_BOOKINGS or size >= BATCH_BYTES:
                    yield request
                    request, size = pb.EnrollRequest(), 0
        except Exception as error:
            self._failure = error
        if request.bookings:
            yield request

    def outcomes(self, responses: Iterable[pb.EnrollResponse]) -> Iterator[Outcome]:
        for response in responses:
            for outcome in response.outcomes:
                while refused := self._places.popleft():
                    yield refused
                yield to_outcome(outcome)
        yield from filter(None, self._places)
        if self._failure:
            raise self._failure
