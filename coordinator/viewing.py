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
from sketchid.face.align import Face
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor, Found
from sketchid.face.model import Model
from sketchid.face.regions.compare import corners, lay_out_portrait, on_portrait, score_regions
from sketchid.face.regions.names import Cutting
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.codes import fold
from sketchid.records.errors import RecordError
from sketchid.records.eyes import parse_eyes
from sketchid.shard.entries import Card

ZOOM = 4


def view_photo(core: Core, user: User, request: pb.CandidateRef) -> pb.Photo:
    _, _, photo, portrait = _view(core, user, request, 0)
    return pb.Photo(file=photo or portrait, replaced=not photo)


def compare(core: Core, user: User, request: pb.CompareRequest) -> pb.Comparison:
    if (cutting := fold(request.cutting) or Cutting.LANDMARKS) not in list(Cutting):
        raise RecordError(f"regions are cut by {' or '.join(Cutting)}; give one of those")
    search, card, photo, portrait = _view(core, user, request.candidate, request.booking)
    is_mirrored = Shown(*search["candidates"][request.candidate.rank - 1]).mirrored
    comparison = pb.Comparison(face=portrait, record=pb.Record(**card.record.as_text()))
    with core.models.pinned() as extractor:
        probes = _probes(core, extractor, search)
        comparison.probes.extend(
            each.portrait(ZOOM, is_mirrored) if each else b"" for each in probes
        )
        if request.probe >= len(probes):
            raise NotFound("that search has no such composite; open the list again")
        try:
            found = in_turn(extractor.find, photo, parse_eyes(card.eyes))
        except ImageError:
            return comparison
        comparison.face = found.portrait(ZOOM)
        comparison.whole = images.preview(found.image, images.WORKING_SIDE)
        if probe := probes[request.probe]:
            faces = probe.face.mirrored() if is_mirrored else probe.face, found.face
            _add_regions(extractor.model, faces, Cutting(cutting), request, comparison)
    return comparison


def _add_regions(
    model: Model,
    faces: tuple[Face, Face],
    cutting: Cutting,
    request: pb.CompareRequest,
    comparison: pb.Comparison,
) -> None:
    given = request.probe_landmarks, request.photo_landmarks
    try:
        probe, photo = (
            lay_out_portrait(face, cutting, {each.name: (each.x, each.y) for each in placed})
            for face, placed in zip(faces, given, strict=True)
        )
    except ImageError as error:
        raise RecordError(str(error)) from None
    for name, score in score_regions(model, probe, photo).items():
        boxes = {"probe_box": corners(probe, name), "photo_box": corners(photo, name)}
        comparison.regions.add(
            name=name, score=score, error=model.regions[cutting][name].error, **boxes
        )
    for layout, shown in (probe, comparison.probe_landmarks), (photo, comparison.photo_landmarks):
        for name, point in layout.landmarks.items():
            x, y = on_portrait(point).tolist()
            shown.add(name=name, x=x, y=y)


def probe_portraits(core: Core, search: Entry) -> list[bytes]:
    """One for each composite, which is empty if that was refused or has been erased."""
    with core.models.pinned() as extractor:
        return [each.portrait() if each else b"" for each in _probes(core, extractor, search)]


def _probes(core: Core, extractor: Extractor, search: Entry) -> list[Found | None]:
    probes: list[Found | None] = []
    for number, each in enumerate([search["settings"], *search["settings"].get("more", ())]):
        probes.append(None)
        if image := core.probes.read(search["search_id"], number):
            with suppress(ImageError):
                eyes, is_covered = parse_eyes(each["eye_positions"]), "covered" in search
                probes[-1] = in_turn(extractor.find_probe, image, eyes, is_covered)
    return probes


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
