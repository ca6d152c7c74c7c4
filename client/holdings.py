"""An agency's own records. Without `agency`, it is the profile's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from sketchid.client.connection import Connection
from sketchid.client.errors import Refused, Unavailable
from sketchid.client.patience import Patience
from sketchid.client.saving import image_suffix, staging
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc
from sketchid.proto.fields import fields_of
from sketchid.records.delimited import Writer
from sketchid.records.rows import COLUMNS

Advance = Callable[[int], None]


class Holdings:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, rpc.EnrollmentStub(connection.channel)

    def read(
        self, *record_ids: str, agency: str = "", batch: str = "", photos: bool = False
    ) -> Iterator[pb.HeldRecord]:
        """All of them, or the named ones, in no order. It goes on where a dropped link left off."""
        selection = pb.Selection(agency=agency, record_ids=record_ids, batch=batch)
        request, patience = pb.ListRecordsRequest(selection=selection, photos=photos), Patience()
        while True:
            try:
                for page in self._connection.stream(self._stub.ListRecords(request)):
                    patience.progress()
                    request.after = page.cursor
                    yield from page.records
                return
            except Unavailable as error:
                patience.endure(error)

    def export(
        self,
        folder: Path | str,
        agency: str = "",
        batch: str = "",
        advance: Advance = lambda _: None,
    ) -> int:
        """Write those not withdrawn as a folder that can be enrolled again. Return their count."""
        if Path(folder).exists():
            raise Refused(f"{folder} exists; name a new folder")
        count = 0
        with staging(folder) as staged:
            staged.mkdir(0o700)
            (staged / "photos").mkdir()
            with closing(Writer(staged / "manifest.csv", COLUMNS)) as manifest:
                for held in self.read(agency=agency, batch=batch, photos=True):
                    if not held.withdrawn:
                        count += 1
                        image = f"photos/{count:08}{image_suffix(held.photo)}"
                        (staged / image).write_bytes(held.photo)
                        cells = fields_of(held.record) | fields_of(held) | {"image": image}
                        manifest.write(cells[column] for column in COLUMNS)
                        advance(1)
        return count

    def withdraw(
        self, *record_ids: str, reason: str, agency: str = "", batch: str = "", undo: bool = False
    ) -> int:
        """Take records out of searches, or with `undo` put them back. Return how many."""
        selection = pb.Selection(agency=agency, record_ids=record_ids, batch=batch)
        request = pb.WithdrawRequest(selection=selection, reason=reason, undo=undo)
        return max(each.records for each in self._connection.stream(self._stub.Withdraw(request)))

    def sharing(self, agency: str = "") -> pb.ShareResponse:
        return self._connection.call(self._stub.Share, pb.ShareRequest(agency=agency))

    def share(self, searchers: Sequence[str] | None, agency: str = "") -> pb.ShareResponse:
        """Let only these other agencies search the records; or with None, all."""
        change = pb.Searchers(everyone=searchers is None, agencies=searchers)
        return self._connection.call(
            self._stub.Share, pb.ShareRequest(agency=agency, change=change)
        )

    def expunge(
        self,
        *record_ids: str,
        order: str,
        agency: str = "",
        person_ids: Sequence[str] = (),
        preview: bool = False,
    ) -> pb.ExpungeResponse:
        request = pb.ExpungeRequest(
            agency=agency,
            record_ids=record_ids,
            person_ids=person_ids,
            order=order,
            preview=preview,
        )
        return self._connection.call(self._stub.Expunge, request)

    def receipt(self, receipt_id: str) -> pb.ExpungeResponse:
        request = pb.GetReceiptRequest(receipt_id=receipt_id)
        return self._connection.call(self._stub.GetReceipt, request)
