"""The pictures of one past search: a candidate's photos, and the probes to lay beside them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sketchid.coordinator.candidates import Shown
from sketchid.coordinator.cases import CaseFile, open_holding
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import NotFound
from sketchid.coordinator.extracting import in_turn
from sketchid.coordinator.journal import Entry
from sketchid.coordinator.recall import recall_one
from sketchid.coordinator.users import User
from sketchid.face import images
from sketchid.face.errors import ImageError
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.eyes import parse_eyes
from sketchid.shard.entries import Card

ZOOM = 4


def view_photo(core: Core, user: User, request: pb.CandidateRef) -> pb.Photo:
    _, _, photo, portrait = _view(core, user, request, 0)
    return pb.Photo(file=photo or portrait, replaced=not photo)


def compare(core: Core, user: User, request: pb.CompareRequest) -> pb.Comparison:
    search, card, photo, portrait = _view(core, user, request.candidate, request.booking)
    shown = Shown(*search["candidates"][request.candidate.rank - 1])
    probes = probe_portraits(core, search, ZOOM, shown.mirrored)
    comparison = pb.Comparison(
        probes=probes, face=portrait, record=pb.Record(**card.record.as_text())
    )
    with core.models.pinned() as extractor, suppress(ImageError):
        found = in_turn(extractor.find, photo, parse_eyes(card.eyes))
        comparison.face = found.portrait(ZOOM)
        comparison.whole = images.preview(found.image, images.WORKING_SIDE)
    return comparison


def probe_portraits(
    core: Core, search: Entry, zoom: int = 1, mirrored: bool = False
) -> list[bytes]:
    """One for each composite, which is empty if that was refused or has been erased."""
    portraits = []
    for number, each in enumerate([search["settings"], *search["settings"].get("more", ())]):
        portraits.append(b"")
        if image := core.probes.read(search["search_id"], number):
            with core.models.pinned() as extractor, suppress(ImageError):
                found = in_turn(extractor.find_probe, image, parse_eyes(each["eye_positions"]))
                portraits[-1] = found.portrait(zoom, mirrored)
    return portraits


def record_leaving(
    core: Core, user: User, event: str, file: CaseFile, what: str, rows: Iterable[list[Any]]
) -> None:
    """It names the records that leave, so that an expungement's receipt can list it."""
    named = {identity for row in rows for identity in Shown(*row).identities}
    records = sorted(each for each in named if core.gallery.key_of(*each) not in core.expunged)
    core.audit.append(event, **user.as_actor, **file.stamp, what=what, records=records)


def _view(
    core: Core, user: User, candidate: pb.CandidateRef, booking: int
) -> tuple[Entry, Card, bytes, bytes]:
    """The search; then the booking's card, its photo unless that is replaced, and its portrait."""
    file, search = open_holding(core, user, "search", candidate.search_id)
    (recalled := recall_one(core, search, candidate.rank)).present()
    if booking >= len(recalled.bookings):
        raise NotFound("that candidate has no such other booking; open the list again")
    card, portrait = recalled.bookings[booking]
    what = f"rank {candidate.rank} of search {search['search_id']}"
    what += f", other booking {booking}" * bool(booking)
    record_leaving(core, user, "photo_view", file, what, [search["candidates"][candidate.rank - 1]])
    for page in core.gallery.catalog.contents([core.gallery.key(card.record)]):
        for content in page.values():
            if content.card.digest == card.digest:
                return search, card, content.photo, portrait
    return search, card, b"", portrait
