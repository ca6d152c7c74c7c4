"""What leaves of a case: all of it, one search, or one lead's report. Each is recorded first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sketchid.coordinator.cases import open_by_number, open_holding
from sketchid.coordinator.composites import describe_composite
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied
from sketchid.coordinator.journal import Entry
from sketchid.coordinator.leads import describe_lead, review_of, search_of, state_after
from sketchid.coordinator.recall import recall, recall_one
from sketchid.coordinator.search_terms import MAX_PORTRAITS, composites_of
from sketchid.coordinator.users import User
from sketchid.coordinator.viewing import probe_portraits, record_leaving
from sketchid.face import images
from sketchid.face.errors import ImageError
from sketchid.proto import NOTICE
from sketchid.proto import sketchid_pb2 as pb

VERBS = {
    "export": "exported",
    "photo_view": "viewed",
    "reviewer": "named reviewer",
    "verify": "checked",
}


def open_case(core: Core, user: User, request: pb.OpenCaseRequest) -> Iterator[pb.CaseItem]:
    file = open_by_number(core, user, request.case_id, request.agency)
    entries = list(file.entries())  # so that no later search leaves without being recorded
    if request.export:
        rows = [row for entry in entries for row in entry.get("candidates", ())]
        record_leaving(core, user, "export", file, f"case {file.stamp['case']}", rows)
    else:
        core.audit.append("case_opened", **user.as_actor, **file.stamp)
    yield pb.CaseItem(case=file.summary())
    is_listed = request.export or not request.brief
    for entry in entries:
        match entry["event"]:
            case "search":
                search = _past_search(core, entry, _ranks(entry) if is_listed else ())
                if request.export:
                    _add_probes(core, search)
                else:
                    _drop_portraits(search, 0)
                yield pb.CaseItem(search=search)
            case "composite":
                yield pb.CaseItem(composite=describe_composite(core, entry, request.export))
            case "lead":
                yield pb.CaseItem(lead=describe_lead(core, entry))
            case event if event in VERBS:
                what = f"{VERBS[event]} {entry.get('what') or entry['reviewer']}"
                yield pb.CaseItem(event=pb.Event(time=entry["time"], user=entry["user"], what=what))


def open_search(core: Core, user: User, request: pb.OpenSearchRequest) -> Iterator[pb.CaseItem]:
    file, entry = open_holding(core, user, "search", request.search_id)
    what = f"the list of search {entry['search_id']}"
    record_leaving(core, user, "photo_view", file, what, entry.get("candidates", ()))
    yield pb.CaseItem(case=file.summary())
    search = _past_search(core, entry, _ranks(entry))
    first, *more = probe_portraits(core, entry)
    search.response.probe_portrait, search.response.more_portraits[:] = first, more
    yield pb.CaseItem(search=search)
    for lead in core.audit.find(event=["lead"], search_id=[entry["search_id"]]):
        yield pb.CaseItem(lead=describe_lead(core, lead))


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
    record_leaving(
        core, user, "export", file, f"lead {entry['lead_id']}", [search["candidates"][rank - 1]]
    )
    yield pb.CaseItem(case=file.summary())
    _add_probes(core, past := _past_search(core, search, [rank]))
    yield pb.CaseItem(search=past)
    for each in sorted(file.events("lead"), key=lambda each: each != entry):
        lead = describe_lead(core, each)
        if (
            core.gallery.key_of(lead.candidate.record.agency, lead.candidate.record.record_id)
            == key
        ):
            yield pb.CaseItem(lead=lead)


def _ranks(entry: Entry) -> range:
    return range(1, len(entry.get("candidates", ())) + 1)


def _past_search(core: Core, entry: Entry, ranks: Sequence[int]) -> pb.PastSearch:
    search = pb.PastSearch(
        **{name: entry[name] for name in ("time", "user", "authority", "outcome", "probe_sha256")},
        listed=len(_ranks(entry)),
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
            covered=entry.get("covered"),
            candidates=[each.candidate for each in recall(core, entry, ranks)],
        ),
    )
    _drop_portraits(search, MAX_PORTRAITS)
    return search


def _drop_portraits(search: pb.PastSearch, kept: int) -> None:
    for candidate in search.response.candidates[kept:]:
        candidate.ClearField("portrait")


def _add_probes(core: Core, search: pb.PastSearch) -> None:
    """What is no image was sent by mistake, and may be some document that must not go out."""
    previewed: list[pb.PastSearch | pb.Composite] = [search, *search.request.more]
    for number, composite in enumerate(composites_of(search.request)):
        with suppress(ImageError):
            image = core.probes.read(search.response.search_id, number)
            previewed[number].preview = images.preview(images.decode(image))
            composite.image = image
