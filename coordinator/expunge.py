"""Expungement. The ledger comes first, so an order outlives any crash, outage or restore."""

import secrets
from contextlib import suppress

from sketchid.cluster.errors import Unavailable
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.coordinator.journal import Entry, now
from sketchid.coordinator.users import Role, User
from sketchid.proto import MAX_IDS, RECEIPT
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import Record, required_text, same


class Expunger:
    def __init__(self, core: Core) -> None:
        self._core = core
        # Any earlier order may have been cut short.
        self._unfinished = set(core.expunged)

    def expunge(self, user: User, request: pb.ExpungeRequest) -> pb.ExpungeResponse:
        core, response = self._core, pb.ExpungeResponse()
        order = required_text("the order", request.order)
        covered = self._covered(user, request, response)
        if not covered:
            raise NotFound("that agency has no such record; check the id and the agency's name")
        records = sorted((record.agency, record.record_id) for record in covered.values())
        if request.preview:
            core.audit.append("expunge_preview", **user.as_actor, order=order, records=records)
            for record in sorted(covered.values(), key=lambda each: (each.agency, each.record_id)):
                response.records.add(**record.as_text())
            response.earlier_backups.extend(core.backups)
            response.earlier_exports.extend(self._exports(set(covered)))
            return response
        entry = core.audit.append(
            "expunge",
            **user.as_actor,
            receipt_id=secrets.token_hex(6),
            order=order,
            records=records,
        )
        self._carry_out(order, list(covered))
        response.MergeFrom(self._receipt(entry, is_confirmed=False))
        return response

    def receipt(self, user: User, request: pb.GetReceiptRequest) -> pb.ExpungeResponse:
        entries = list(self._core.audit.find(receipt_id=[request.receipt_id]))
        owners = {agency for entry in entries[:1] for agency, _ in entry["records"]}
        if not owners or not (user.role is Role.AUDITOR or all(map(user.is_of, owners))):
            raise NotFound("there is no such receipt; check its id")
        return self._receipt(entries[0], is_confirmed=len(entries) > 1)

    def finish(self) -> None:
        """Carry out the orders that were cut short, once the shards can be reached."""
        with suppress(Unavailable):
            while keys := list(self._unfinished.copy())[:MAX_IDS]:
                self._core.gallery.remove(self._core.gallery.held(keys))
                self._unfinished.difference_update(keys)

    def _covered(
        self, user: User, request: pb.ExpungeRequest, response: pb.ExpungeResponse
    ) -> dict[bytes, Record]:
        """By key. The response is told what was asked for and is not covered."""
        core, gallery = self._core, self._core.gallery
        if not 0 < len(request.record_ids) + len(request.person_ids) <= MAX_IDS:
            raise RecordError(f"name 1 to {MAX_IDS:,} records or state ids")
        everywhere = not (user.agency or request.agency or request.record_ids)
        agency = "" if everywhere else core.agency_for(user, request.agency)
        named = [Record(agency, required_text("record_id", each)) for each in request.record_ids]
        keys = list(map(gallery.key, named))
        # `held` counts a damaged record too, which has no card.
        cards, held, covered = gallery.catalog.cards(keys), set(gallery.held(keys)), {}
        for key, record in zip(keys, named, strict=True):
            if key in core.expunged or key in held:
                is_shown = key in cards and key not in core.expunged
                covered[key] = cards[key].record if is_shown else record
            else:
                response.not_found.append(record.record_id)
        people = {required_text("person_id", each).upper() for each in request.person_ids}
        for key, card in gallery.catalog.bookings(people).items():
            if everywhere or same(card.record.agency, agency):
                covered[key] = card.record
            else:
                response.elsewhere += 1
        response.not_found.extend(sorted(people - {each.person_id for each in covered.values()}))
        return covered

    def _carry_out(self, order: str, keys: list[bytes]) -> None:
        core = self._core
        if new := [key for key in keys if key not in core.expunged]:
            core.ledger.append("expunge", order=order, keys=[key.hex() for key in new])
        self._unfinished.update(keys)
        core.expunged.update(new)
        core.gallery.remove(keys)
        self._unfinished.difference_update(keys)

    def _receipt(self, entry: Entry, is_confirmed: bool) -> pb.ExpungeResponse:
        core, pending = self._core, []
        keys = [core.gallery.key_of(*identity) for identity in entry["records"]]
        if not is_confirmed:
            if not core.expunged.issuperset(keys) or self._unfinished.intersection(keys):
                self._carry_out(entry["order"], keys)
            if not (pending := core.gallery.lagging(keys)):
                # A node that is away later on has not got the records back.
                core.audit.append("expunge_confirmed", receipt_id=entry["receipt_id"])
        beyond_reach: Entry = {
            "earlier_backups": [time for time in core.backups if time <= entry["time"]],
            "earlier_exports": self._exports(set(keys)),
        }
        facts = {name: entry[name] for name in ("receipt_id", "order", "time", "user", "records")}
        state = {"state": "pending" if pending else "confirmed", "pending_nodes": pending}
        signer = core.deployment.secrets.signer
        return pb.ExpungeResponse(
            records=[pb.Record(agency=agency, record_id=each) for agency, each in entry["records"]],
            pending_nodes=pending,
            receipt_id=entry["receipt_id"],
            receipt=signer.state(RECEIPT, **facts, **state, **beyond_reach, issued=now()),
            **beyond_reach,
        )

    def _exports(self, keys: set[bytes]) -> list[str]:
        key_of = self._core.gallery.key_of
        found = (
            f"{entry['time'][:16]} UTC, by {entry['user']}: {entry['what']}"
            for entry in self._core.audit.entries("export", "photo_view")
            if any(key_of(*identity) in keys for identity in entry["records"])
        )
        return list(dict.fromkeys(found))
