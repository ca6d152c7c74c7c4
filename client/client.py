"""A connection to one deployment."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sketchid.client.errors import ClientError, Refused, explained
from sketchid.client.profile import Profile
from sketchid.client.results import Outcome, SearchResult, to_result
from sketchid.client.uploads import Image, Upload, read_file, read_image
from sketchid.proto import MAX_MODEL_BYTES
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc
from sketchid.records.filters import Filter
from sketchid.records.record import Record

STATUS_SECONDS = 10
CALL_SECONDS = 120
PIECE_BYTES = 4 << 20


class Client:
    """Threads may share one. Every method raises ClientError, or one of its kinds."""

    def __init__(self, profile: Path | str | None = None) -> None:
        """Without a profile, the one that SKETCHID_PROFILE names is used."""
        loaded = Profile.load(profile)
        self.address = loaded.address
        self._channel = loaded.channel()
        self._examination = rpc.ExaminationStub(self._channel)
        self._enrollment = rpc.EnrollmentStub(self._channel)
        self._operations = rpc.OperationsStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def search(
        self,
        image: Image,
        *,
        case: str,
        offense: str,
        top: int = 50,
        filter: Filter | None = None,
        kind: str = "sketch",
        both_ways: bool = False,
        allow_partial: bool = False,
        portraits: int = 0,
    ) -> SearchResult:
        """Rank the gallery's people. `portraits` is how many of them come with a picture.

        `kind` is "sketch" or "photo". With `both_ways`, the mirror image is searched too.
        """
        if top < 1:
            raise Refused("ask for at least one candidate")
        request = pb.SearchRequest(
            image=read_image(image),
            case_id=case,
            offense=offense,
            top=top,
            filter=pb.Filter(**(filter or Filter()).as_text()),
            allow_partial=allow_partial,
            portraits=portraits,
            kind=kind,
            both_ways=both_ways,
        )
        with explained(self.address):
            [response] = self._examination.Search(iter([request]), timeout=CALL_SECONDS)
        if response.error:
            raise Refused(response.error)
        return to_result(response)

    def enroll(self, bookings: Iterable[tuple[Record, Image]]) -> Iterator[Outcome]:
        """Yield each booking's outcome, in order. Nothing is sent until this is iterated."""
        upload = Upload(bookings)
        with self._stream(self._enrollment.Enroll(upload.requests())) as responses:
            yield from upload.outcomes(responses)

    def expunge(self, agency: str, record_id: str, *, order: str) -> pb.ExpungeResponse:
        request = pb.ExpungeRequest(agency=agency, record_id=record_id, order=order)
        with explained(self.address):
            return self._enrollment.Expunge(request, timeout=CALL_SECONDS)

    def status(self) -> pb.StatusResponse:
        with explained(self.address):
            return self._operations.Status(pb.StatusRequest(), timeout=STATUS_SECONDS)

    def resize(self, shards: int | None = None, replicas: int | None = None) -> pb.StatusResponse:
        """Begin the change. It is done when `status().settled`."""
        request = pb.ResizeRequest(shards=shards, replicas=replicas)
        with explained(self.address):
            return self._operations.Resize(request, timeout=CALL_SECONDS)

    def drain(self, node: str, undo: bool = False) -> pb.StatusResponse:
        """Begin to move a node's shards to the others. It is done when `status().settled`."""
        with explained(self.address):
            return self._operations.Drain(
                pb.DrainRequest(node=node, undo=undo), timeout=CALL_SECONDS
            )

    def retrain(
        self, model: Path | str | None = None, advance: Callable[[int], None] = lambda _: None
    ) -> str:
        """Begin the change to a model file, or to one trained on the gallery, and return its id.

        It is done when that is `status().model_id`. `advance` is told how many more photos
        training has read.
        """
        requests = [pb.RetrainRequest(gallery=pb.RetrainRequest.Nothing())]
        if model is not None:
            data = read_file(model, "model", MAX_MODEL_BYTES, "use a smaller embedding")
            pieces = range(0, len(data) + 1, PIECE_BYTES)
            requests = [pb.RetrainRequest(model=data[at : at + PIECE_BYTES]) for at in pieces]
        last = pb.RetrainResponse()
        with self._stream(self._operations.Retrain(iter(requests))) as responses:
            for response in responses:
                advance(max(response.sampled - last.sampled, 0))
                last = response
        return last.model_id

    def cancel_retrain(self) -> str:
        """Stay with the model that searches use, and return its id."""
        request = pb.RetrainRequest(cancel=pb.RetrainRequest.Nothing())
        with explained(self.address):
            [response] = self._operations.Retrain(iter([request]))
        return response.model_id

    def check(self) -> Iterator[pb.CheckResponse]:
        with self._stream(self._operations.Check(pb.CheckRequest())) as responses:
            yield from responses

    def verify_audit(self) -> pb.VerifyAuditResponse:
        with explained(self.address):
            return self._operations.VerifyAudit(pb.VerifyAuditRequest())

    def backup(self, path: Path | str, advance: Callable[[int], None] = lambda _: None) -> int:
        """Write a backup, whole or not at all, and return how many records it holds.

        `advance` is told how many more records have arrived.
        """
        path, digest, last = Path(path), hashlib.sha256(), pb.BackupResponse()
        with tempfile.TemporaryDirectory(".partial", ".", path.parent) as scratch:
            staged = Path(scratch, path.name)
            staged.touch(0o600)
            with (
                staged.open("wb") as file,
                self._stream(self._operations.Backup(pb.BackupRequest())) as pieces,
            ):
                for piece in pieces:
                    digest.update(piece.data)
                    file.write(piece.data)
                    advance(piece.records - last.records)
                    last = piece
                file.flush()
                os.fsync(file.fileno())
            if last.sha256 != digest.hexdigest():
                raise ClientError("the backup arrived damaged; run it again")
            staged.replace(path)
        return last.records

    @contextmanager
    def _stream(self, call: Any) -> Iterator[Any]:
        """Ends the call if its reader stops early."""
        try:
            with explained(self.address):
                yield call
        finally:
            call.cancel()
