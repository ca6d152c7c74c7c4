"""A connection to one deployment."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from sketchid.client.cases import Cases
from sketchid.client.composites import Composites
from sketchid.client.connection import CALL_SECONDS, Connection
from sketchid.client.errors import ClientError, NoBookings, Refused
from sketchid.client.governance import Audit, Users
from sketchid.client.holdings import Holdings
from sketchid.client.patience import Patience
from sketchid.client.profile import Profile
from sketchid.client.reading import Image, read_file, read_image
from sketchid.client.results import Outcome, SearchResult, to_result
from sketchid.client.saving import saving
from sketchid.client.uploads import Item, Upload
from sketchid.proto import MAX_IMAGE_BYTES, MAX_MODEL_BYTES
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc
from sketchid.records.batches import new_batch
from sketchid.records.eyes import Eyes, eyes_text
from sketchid.records.filters import Filter
from sketchid.records.record import Record
from sketchid.records.rows import Booking, Refusal

STATUS_SECONDS = 10
PIECE_BYTES = 4 << 20

Row = Booking | Refusal


class Client:
    """Threads may share one. Every method raises ClientError, or one of its kinds."""

    def __init__(self, profile: Profile | Path | str | None = None) -> None:
        """Without a profile, the one that SKETCHID_PROFILE names is used."""
        self.profile = profile if isinstance(profile, Profile) else Profile.load(profile)
        self.connection = connection = Connection(self.profile)
        self._call, self._stream = connection.call, connection.stream
        self._examination = rpc.ExaminationStub(connection.channel)
        self._operations = rpc.OperationsStub(connection.channel)
        self.records, self.cases = Holdings(connection), Cases(connection)
        self.composites = Composites(connection)
        self.users, self.audit = Users(connection), Audit(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.channel.close()

    def search(
        self,
        image: Image,
        *more: Image | tuple[Image, Eyes | None],
        case: str,
        offense: str,
        top: int | None = None,
        filter: Filter | None = None,
        agencies: Sequence[str] = (),
        components: Sequence[str] = (),
        kind: str = "sketch",
        both_ways: bool = False,
        eyes: Eyes | None = None,
        occluded: bool = False,
        covered: Sequence[str] = (),
        rerank: str = "",
        allow_partial: bool = False,
        portraits: int = 0,
    ) -> SearchResult:
        """Rank the gallery's people. `portraits` is how many of them come with a picture.

        `kind` is "sketch" or "photo". With `both_ways`, the mirror image is searched too. `top`
        is 50 by default, or the policy's limit if that is less. `more` are other composites of the
        same suspect, each perhaps with its eyes; the scores are then means over all of them.
        `occluded`, `covered` and `rerank` are for a photo of a partly covered face.
        """
        if top is not None and top < 1:
            raise Refused("ask for at least one candidate")
        request = pb.SearchRequest(
            image=read_image(image),
            case_id=case,
            offense=offense,
            top=top or 0,
            filter=pb.Filter(**(filter or Filter()).as_text()),
            allow_partial=allow_partial,
            portraits=portraits,
            kind=kind,
            both_ways=both_ways,
            eye_positions=eyes_text(eyes),
            agencies=agencies,
            components=components,
            occluded=occluded,
            covered=covered,
            rerank=rerank,
        )
        for other, its_eyes in (each if isinstance(each, tuple) else (each, None) for each in more):
            request.more.add(image=read_image(other), eye_positions=eyes_text(its_eyes))
        if more and len(request.image) + sum(len(e.image) for e in request.more) > MAX_IMAGE_BYTES:
            raise Refused(f"the images are over {MAX_IMAGE_BYTES >> 20} MiB; save them as JPEG")
        [response] = self._stream(self._examination.Search(iter([request]), timeout=CALL_SECONDS))
        if response.error:
            raise Refused(response.error)
        return to_result(response)

    def verify(
        self,
        image: Image,
        person_id: str,
        *,
        false_accept_rate: float | None = None,
        midm: int = 1,
        features: str = "",
        eyes: Eyes | None = None,
        case: str = "",
        offense: str = "",
    ) -> pb.Verification:
        """Whether a photo is "consistent" with a state id's other bookings, or "needs review"."""
        if false_accept_rate == 0:
            raise Refused("no threshold gives a false accept rate of 0; give one such as 0.001")
        request = pb.VerifyRequest(
            image=read_image(image),
            eye_positions=eyes_text(eyes),
            person_id=person_id,
            false_accept_rate=false_accept_rate or 0,
            midm=midm,
            features=features,
            case_id=case,
            offense=offense,
        )
        answer = self._call(self._examination.Verify, request)
        if answer.error:
            raise (Refused if answer.bookings else NoBookings)(answer.error)
        return answer

    def preview(
        self,
        image: Image,
        *,
        kind: str = "sketch",
        eyes: Eyes | None = None,
        occluded: bool = False,
    ) -> pb.PreviewResponse:
        """The eyes that are found, and what each matcher sees. Nothing is searched or kept."""
        request = pb.PreviewRequest(
            image=read_image(image), kind=kind, eye_positions=eyes_text(eyes), occluded=occluded
        )
        return self._call(self._examination.Preview, request)

    def count(self, filter: Filter | None = None, agencies: Sequence[str] = ()) -> pb.CountResponse:
        """How many records and people a search would cover."""
        wanted = pb.Filter(**(filter or Filter()).as_text())
        return self._call(
            self._examination.Count, pb.CountRequest(filter=wanted, agencies=agencies)
        )

    def enroll(
        self,
        bookings: Iterable[tuple[Record, Image] | tuple[Record, Image, Eyes | None]],
        *,
        batch: str = "",
        patience: Patience | None = None,
        resend: bool = False,
    ) -> Iterator[Outcome]:
        """Yield each booking's outcome, in order. Nothing is sent until this is iterated.

        Photos that the gallery has are not sent again, unless `resend`. By default it keeps trying
        for ten minutes when the link or the coordinator fails.
        """
        upload = Upload[None](self.connection, batch or new_batch(), patience or Patience(), resend)
        return (outcome for _, outcome in upload.run(Item(None, *each) for each in bookings))

    def enroll_rows(
        self,
        rows: Iterable[Row],
        *,
        batch: str = "",
        patience: Patience | None = None,
        resend: bool = False,
        verify: bool = False,
    ) -> Iterator[tuple[Row, Outcome]]:
        """As `enroll`, for the rows that `read_export` gives, refused ones included.

        Of rows that share an id, the first that can be used is enrolled. With `verify`, each new
        or changed row that has a state id is then checked against that person's other bookings.
        """
        terms = self.connection, batch or new_batch(), patience or Patience(), resend
        unfilled: set[str] = set()
        for row, outcome in Upload[Row](*terms).run(map(_item, rows)):
            if isinstance(row, Refusal) and row.twin and row.twin.record.record_id in unfilled:
                [(row, outcome)] = Upload[Row](*terms).run([_item(row.twin)])
            if isinstance(row, Booking):
                is_faulty = outcome.kind == "refused" and not outcome.standing
                (unfilled.add if is_faulty else unfilled.discard)(row.record.record_id)
            if isinstance(row, Booking) and row.warnings:
                outcome = replace(outcome, warnings=row.warnings + outcome.warnings)
            if verify and isinstance(row, Booking) and outcome.kind in ("enrolled", "updated"):
                outcome = self._verified(row, outcome)
            yield row, outcome

    def _verified(self, row: Booking, outcome: Outcome) -> Outcome:
        if not row.record.person_id:
            return outcome
        try:
            return replace(
                outcome,
                verified=self.verify(row.image, row.record.person_id, eyes=row.eyes).outcome,
            )
        except NoBookings:
            return outcome
        except ClientError as error:
            return replace(outcome, verified=f"not verified: {error}")

    def status(self) -> pb.StatusResponse:
        return self._call(self._operations.Status, pb.StatusRequest(), STATUS_SECONDS)

    def resize(self, shards: int | None = None, replicas: int | None = None) -> pb.StatusResponse:
        """Begin the change. It is done when `status().settled`."""
        return self._call(
            self._operations.Resize, pb.ResizeRequest(shards=shards, replicas=replicas)
        )

    def drain(self, node: str, undo: bool = False) -> pb.StatusResponse:
        """Begin to move a node's shards to the others. It is done when `status().settled`."""
        return self._call(self._operations.Drain, pb.DrainRequest(node=node, undo=undo))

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
        for response in self._stream(self._operations.Retrain(iter(requests))):
            advance(max(response.sampled - last.sampled, 0))
            last = response
        return last.model_id

    def cancel_retrain(self) -> str:
        """Stay with the model that searches use, and return its id."""
        request = pb.RetrainRequest(cancel=pb.RetrainRequest.Nothing())
        [response] = self._stream(self._operations.Retrain(iter([request])))
        return response.model_id

    def check(self) -> Iterator[pb.CheckResponse]:
        yield from self._stream(self._operations.Check(pb.CheckRequest()))

    def backup(self, path: Path | str, advance: Callable[[int], None] = lambda _: None) -> int:
        """Write a backup, whole or not at all, and return how many records it holds.

        `advance` is told how many more records have arrived.
        """
        digest, last = hashlib.sha256(), pb.BackupResponse()
        with saving(path) as file:
            for piece in self._stream(self._operations.Backup(pb.BackupRequest())):
                digest.update(piece.data)
                file.write(piece.data)
                advance(piece.records - last.records)
                last = piece
            if last.sha256 != digest.hexdigest():
                raise ClientError("the backup arrived damaged; run it again")
        return last.records


def _item(row: Row) -> Item[Row]:
    if isinstance(row, Booking):
        return Item(row, row.record, row.image, row.eyes)
    record_id = row.cells.get("record_id", "")
    return Item(row, Record("", record_id), outcome=Outcome(record_id, "refused", row.cause))
