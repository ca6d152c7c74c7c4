"""What leaves of a case: all of it, one lead's report, or one photo. Each is recorded first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sketchid.coordinator.candidates import Shown
from sketchid.coordinator.cases import CaseFile, open_by_number, open_holding
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied
from sketchid.coordinator.journal import Entry
from sketchid.coordinator.leads import describe_lead, review_of, search_of, state_after
from sketchid.coordinator.recall import recall, recall_one
from sketchid.coordinator.search_terms import MAX_PORTRAITS
from sketchid.coordinator.users import User
from sketchid.face import images
from sketchid.face.errors import ImageError
from sketchid.proto import NOTICE
from sketchid.proto import sketchid_pb2 as pb


def open_case(core: Core, user: User, request: pb.OpenCaseRequest) -> Iterator[pb.CaseItem]:
    file = open_by_number(core, user, request.case_id, request.agency)
    if request.export:
        rows = [row for search in file.events("search") for row in search.get("candidates", ())]
        _record(core, user, "export", file, f"case {file.stamp['case']}", rows)
    else:
        core.audit.append("case_opened", **user.as_actor, **file.stamp)
    yield pb.CaseItem(case=file.summary())
    for entry in file.entries():
        match entry["event"]:
            case "search":
                ranks = range(1, len(entry.get("candidates", ())) + 1)
                yield pb.CaseItem(search=_past_search(core, entry, ranks, request.export))
            case "lead":
                yield pb.CaseItem(lead=describe_lead(core, entry))
            case "export" | "photo_view" | "reviewer" as event:
                verb = {"export": "exported", "photo_view": "viewed", "reviewer": "named reviewer"}
                what = f"{verb[event]} {entry.get('what') or entry['reviewer']}"
                yield pb.CaseItem(event=pb.Event(time=entry["time"], user=entry["user"], what=what))


def report_lead(core: Core, user: User, request: pb.ReportLeadRequest) -> Iterator[pb.CaseItem]:
    """The lead comes first, then any other on the same record, so that no dissent is hidden."""
    file, entry = open_holding(core, user, "lead", request.lead_id)
    if (state := state_after(review_of(core, entry))) != "agreed":
        cause = (
            "no second examiner has reviewed it" if state == "waiting" else "its reviewer disagreed"
        )
        raise Denied(f"this lead has no report, since {cause}; see `sketchid lead review`")
    search, rank = search_of(core, entry), entry["rank"]
    key = core.gallery.key(recall_one(core, search, rank).present().record)
    _record(
        core, user, "export", file, f"lead {entry['lead_id']}", [search["candidates"][rank - 1]]
    )
    yield pb.CaseItem(case=file.summary())
    yield pb.CaseItem(search=_past_search(core, search, [rank], with_pictures=True))
    for each in sorted(file.events("lead"), key=lambda each: each != entry):
        lead = describe_lead(core, each)
        if (
            core.gallery.key_of(lead.candidate.record.agency, lead.candidate.record.record_id)
            == key
        ):
            yield pb.CaseItem(lead=lead)


def view_photo(core: Core, user: User, request: pb.CandidateRef) -> pb.Photo:
    file, search = open_holding(core, user, "search", request.search_id)
    recalled = recall_one(core, search, request.rank)
    card, what = recalled.present(), f"rank {request.rank} of search {search['search_id']}"
    _record(core, user, "photo_view", file, what, [search["candidates"][request.rank - 1]])
    for page in core.gallery.catalog.contents([core.gallery.key(card.record)]):
        for content in page.values():
            if content.card.digest == card.digest:
                return pb.Photo(file=content.photo)
    return pb.Photo(file=recalled.candidate.portrait, replaced=True)


def _record(
    core: Core, user: User, event: str, file: CaseFile, what: str, rows: list[list[Any]]
) -> None:
    """It names the records that leave, so that an expungement's receipt can list it."""
    named = {identity for row in rows for identity in Shown(*row).identities}
    records = sorted(each for each in named if core.gallery.key_of(*each) not in core.expunged)
    core.audit.append(event, **user.as_actor, **file.stamp, what=what, records=records)


def _past_search(
    core: Core, entry: Entry, ranks: Sequence[int], with_pictures: bool
) -> pb.PastSearch:
    search = pb.PastSearch(
        **{name: entry[name] for name in ("time", "user", "authority", "outcome", "probe_sha256")},
        request=pb.SearchRequest(
            case_id=entry["case"], offense=entry["offense"], **entry["settings"]
        ),
        response=pb.SearchResponse(
            search_id=entry["search_id"],
            model_id=entry["model_id"],
            notice=NOTICE,
            error=entry.get("cause", ""),
            coverage=entry.get("coverage"),
            warnings=entry.get("warnings"),
            candidates=[each.candidate for each in recall(core, entry, ranks)],
        ),
    )
    for candidate in search.response.candidates[MAX_PORTRAITS * with_pictures :]:
        candidate.ClearField("portrait")
    if with_pictures:
        # What is no image was sent by mistake, and may be some document that must not go out.
        with suppress(ImageError):
            search.preview = images.preview(probe := core.probes.read(entry["search_id"]))
            search.request.image = probe
    return search
