"""An agency's own records: list them, and withdraw them from searches or put them back."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import batched

from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.coordinator.users import User
from sketchid.proto import MAX_IDS
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import clean_text, required_text
from sketchid.shard.entries import Card

# Enrollment waits while so many are written.
WITHDRAW_AT_ONCE = 200


def list_records(
    core: Core, user: User, request: pb.ListRecordsRequest
) -> Iterator[pb.ListRecordsResponse]:
    agency = core.agency_for(user, request.selection.agency)
    pages = _select(core, agency, request.selection, request.after)
    core.audit.append("records_listed", **user.as_actor, agency=agency)
    for cards in pages:
        if not request.photos:
            yield pb.ListRecordsResponse(records=map(_held, cards.values()), cursor=max(cards))
            continue
        event = "photo_view" if request.selection.record_ids else "export"
        core.audit.append(event, **user.as_actor, what=f"records of {agency}", records=_ids(cards))
        for page in core.gallery.catalog.contents(sorted(cards)):
            # One at a time, so that on a poor link each that arrives is progress.
            for key, content in page.items():
                if key not in core.expunged:
                    held = _held(content.card, content.photo)
                    yield pb.ListRecordsResponse(records=[held], cursor=key)


def withdraw(core: Core, user: User, request: pb.WithdrawRequest) -> Iterator[pb.WithdrawResponse]:
    agency = core.agency_for(user, request.selection.agency)
    reason, done = required_text("the reason", request.reason), 0
    if not (request.selection.record_ids or request.selection.batch.strip()):
        raise RecordError("name the records, or a batch")
    for cards in _select(core, agency, request.selection):
        event = "reinstate" if request.undo else "withdraw"
        core.audit.append(event, **user.as_actor, reason=reason, records=_ids(cards))
        for keys in batched(cards, WITHDRAW_AT_ONCE, strict=False):
            core.gallery.amend(
                keys,
                lambda _, old: replace(old, card=replace(old.card, withdrawn=not request.undo)),
            )
            done += len(keys)
            yield pb.WithdrawResponse(records=done)
    if not done:
        raise NotFound(f"{agency} has no record of that batch; see `sketchid records batches`")


def _select(
    core: Core, agency: str, selection: pb.Selection, after: bytes = b""
) -> Iterator[dict[bytes, Card]]:
    """In pages, none of them empty. An id that names nothing is refused before the first."""
    batch = clean_text("the batch", selection.batch)
    pages = core.gallery.catalog.owned(agency, after)
    if selection.record_ids:
        if len(selection.record_ids) > MAX_IDS:
            raise RecordError(f"name at most {MAX_IDS:,} records at once")
        ids = [required_text("record_id", each) for each in selection.record_ids]
        keys = {core.gallery.key_of(agency, each): each for each in ids}
        cards = core.gallery.catalog.cards(list(keys))
        for key, record_id in keys.items():
            if key in core.expunged:
                raise NotFound(f"the record {record_id!r} of {agency} was expunged")
            if key not in cards:
                raise NotFound(f"{agency} has no record {record_id!r}; check the id")
        pages = iter([cards])
    kept = (
        {
            key: card
            for key, card in page.items()
            if key > after and batch in ("", card.batch) and key not in core.expunged
        }
        for page in pages
    )
    return filter(None, kept)


def _ids(cards: dict[bytes, Card]) -> list[tuple[str, str]]:
    return [(card.record.agency, card.record.record_id) for card in cards.values()]


def _held(card: Card, photo: bytes = b"") -> pb.HeldRecord:
    return pb.HeldRecord(
        record=pb.Record(**card.record.as_text()),
        batch=card.batch,
        withdrawn=card.withdrawn,
        eye_positions=card.eyes,
        photo_sha256=card.digest,
        photo=photo,
    )
