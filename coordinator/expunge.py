"""Expungement. The ledger comes first, so an order outlives any crash, outage or restore."""

from contextlib import suppress

from sketchid.cluster.errors import Unavailable
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.record import parse_record, required_text

BATCH = 10_000


class Expunger:
    def __init__(self, core: Core) -> None:
        self._core = core
        # Any earlier order may have been cut short.
        self._unfinished = set(core.expunged)

    def expunge(self, user: str, request: pb.ExpungeRequest) -> pb.ExpungeResponse:
        core = self._core
        record = parse_record({"agency": request.agency, "record_id": request.record_id})
        order = required_text("the order", request.order)
        key = core.gallery.key(record)
        if key not in core.expunged and not core.gallery.held([key]):
            raise NotFound("that agency has no such record; check the id and the agency's name")
        details = {"user": user, "agency": record.agency, "record_id": record.record_id}
        core.audit.append("expunge", order=order, **details)
        if key not in core.expunged:
            core.ledger.append("expunge", key=key.hex(), order=order)
            core.expunged.add(key)
        self._unfinished.add(key)
        core.gallery.remove([key])
        self._unfinished.discard(key)
        return pb.ExpungeResponse(
            pending_nodes=core.gallery.lagging(key), earlier_backups=core.backups
        )

    def finish(self) -> None:
        """Carry out the orders that were cut short, once the shards can be reached."""
        with suppress(Unavailable):
            while keys := list(self._unfinished.copy())[:BATCH]:
                self._core.gallery.remove(self._core.gallery.held(keys))
                self._unfinished.difference_update(keys)
