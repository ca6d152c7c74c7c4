"""Expungement. The ledger comes first, so an order outlives any crash, outage or restore."""

from contextlib import suppress

from sketchid.cluster.errors import Unavailable
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.record import parse_record, required_text

BATCH = 1000


class Expunger:
    def __init__(self, core: Core) -> None:
        self._core = core
        # Any earlier order may have been cut short, and removing a record twice does no harm.
        self._unfinished = set(core.expunged)

    def expunge(self, user: str, request: pb.ExpungeRequest) -> pb.ExpungeResponse:
        core = self._core
        record = parse_record({"agency": request.agency, "record_id": request.record_id})
        order = required_text("the order", request.order)
        key = core.gallery.key(record)
        if key not in core.expunged and not core.gallery.holds(key):
            raise NotFound("that agency has no such record; check the id and the agency's name")
        details = {"user": user, "agency": record.agency, "record_id": record.record_id}
        core.audit.append("expunge", order=order, **details)
        if key not in core.expunged:
            core.ledger.append("expunge", key=key.hex(), order=order)
            core.expunged.add(key)
        self._unfinished.add(key)
        self._remove([key])
        return pb.ExpungeResponse(
            pending_nodes=core.gallery.lagging(key), earlier_backups=core.backups
        )

    def finish(self) -> None:
        """Carry out the orders that were cut short, as far as the shards allow."""
        keys = sorted(self._unfinished.copy())
        for start in range(0, len(keys), BATCH):
            with suppress(Unavailable):
                self._remove(keys[start : start + BATCH])

    def _remove(self, keys: list[bytes]) -> None:
        self._core.gallery.remove(keys)
        self._unfinished.difference_update(keys)
