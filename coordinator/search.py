"""One search: check it, extract the probe, ask every shard, merge, record, and only then answer."""

import hashlib
from dataclasses import dataclass, field

from sketchid.cluster.reads import Answers
from sketchid.coordinator.candidates import Listing, best_people
from sketchid.coordinator.cases import case_stamp
from sketchid.coordinator.core import Core
from sketchid.coordinator.extracting import finding, matching
from sketchid.coordinator.policy import Policy
from sketchid.coordinator.probes import new_search_id
from sketchid.coordinator.reach import reach_of
from sketchid.coordinator.search_terms import (
    MAX_NAMES,
    Allowance,
    Terms,
    check_terms,
    composites_of,
    top_of,
)
from sketchid.coordinator.users import User
from sketchid.face.chance import TAIL
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.kinds import Kind
from sketchid.face.template import Probe
from sketchid.proto import NOTICE
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of, plain
from sketchid.records.errors import RecordError
from sketchid.records.record import MAX_TEXT
from sketchid.shard.ranking import Query, Ranking, merge


@dataclass
class Search:
    core: Core
    user: User
    request: pb.SearchRequest
    extractor: Extractor
    response: pb.SearchResponse = field(
        default_factory=lambda: pb.SearchResponse(search_id=new_search_id())
    )
    policy: Policy | None = None


def search(
    core: Core, allowance: Allowance, user: User, request: pb.SearchRequest
) -> pb.SearchResponse:
    """A search that is refused or fails is recorded too. If recording fails, nothing leaves."""
    with core.models.pinned() as extractor:
        this = Search(core, user, request, extractor)
        response = this.response
        try:
            this.policy = core.policy.current()
            shown = _answer(this, this.policy, allowance)
        except ImageError as error:
            response.error = str(error)
            _record(this, outcome="refused", cause=str(error))
        except Exception as error:
            outcome = "refused" if isinstance(error, RecordError) else "failed"
            _record(this, outcome=outcome, cause=str(error))
            raise
        else:
            _record(
                this,
                outcome="complete" if response.coverage.complete else "partial",
                coverage=plain(response.coverage),
                warnings=list(response.warnings),
                **shown,
            )
    return response


def _answer(this: Search, policy: Policy, allowance: Allowance) -> dict[str, object]:
    """Fill the response, and return its list as the audit has it."""
    core, request, response = this.core, this.request, this.response
    terms = check_terms(request, policy, this.extractor.model)
    reach = reach_of(core, this.user, terms.filter, request.agencies)
    extraction = finding.submit(_extract, this, terms)
    core.probes.keep(response.search_id, [each.image for each in composites_of(request)])
    probes = extraction.result()
    allowance.spend(this.user.name, policy)
    depth = max(terms.top, TAIL + 1)  # the chance figures need the scores below a short list
    model_id = this.extractor.model_id
    queries = [reach.query(model_id, probe.vector.tobytes(), depth) for probe in probes]
    rankings, answers = _rank(core, queries, request.allow_partial)
    response.model_id, response.notice = model_id, NOTICE
    response.coverage.CopyFrom(reach.coverage(answers, rankings[0].searched, rankings[0].held))
    listing = Listing(probes, best_people(probes, rankings, depth), terms.top, response)
    listed = {each.person: each.key for each in listing.hits if each.record["person_id"]}
    pictured = [each.key for each in listing.hits[: request.portraits]]
    if listed or pictured:
        # Other bookings and portraits are fetched for the listed people alone.
        details = core.gallery.details(
            listed, pictured, allow_partial=request.allow_partial, meanwhile=listing.add_candidates
        )
        listing.add_details(details, core.expunged, reach.hidden)
    else:
        listing.add_candidates()
    return {"matchers": list(probes[0].matchers), "candidates": listing.shown}


def _extract(this: Search, terms: Terms) -> list[Probe]:
    model, request, response = this.extractor.model, this.request, this.response
    faces, portraits, warnings = [], [], []
    for number, (each, eyes) in enumerate(zip(composites_of(request), terms.eyes, strict=True), 1):
        which = f"composite {number}: " * bool(request.more)
        try:
            found = this.extractor.find_probe(each.image, eyes)
        except ImageError as error:
            raise ImageError(f"{which}{error}") from None
        faces.append(found.face)
        portraits.append(found.portrait() if request.portraits else b"")
        warnings += [which + warning for warning in found.warnings]
    response.probe_portrait, response.more_portraits[:] = portraits[0], portraits[1:]
    response.warnings.extend(warnings + model.warnings(terms.kind))
    return model.probes(
        faces, request.both_ways, kind=terms.kind, only=terms.components, run=matching.map
    )


def _rank(core: Core, queries: list[Query], allow_partial: bool) -> tuple[list[Ranking], Answers]:
    while True:
        answers = core.gallery.search(queries, allow_partial)
        rankings = list(map(merge, queries, zip(*answers.results, strict=True), strict=True))
        # An expungement may have been ordered but not yet have reached its shard.
        keys = {hit.key for ranking in rankings for hit in ranking.hits}
        if not (ordered := [key for key in keys if key in core.expunged]):
            return rankings, answers
        core.gallery.remove(ordered)


def _record(this: Search, **end: object) -> None:
    request, policy = this.request, this.policy
    this.core.audit.append(
        "search",
        search_id=this.response.search_id,
        **this.user.as_actor,
        **case_stamp(this.user.agency, request.case_id),
        authority=policy.authority if policy else "",
        offense=request.offense[:MAX_TEXT],
        probe_sha256=_digest(request.image),
        model_id=this.extractor.model_id,
        settings={
            "kind": request.kind[:MAX_TEXT] or Kind.SKETCH,
            "both_ways": request.both_ways,
            "eye_positions": request.eye_positions[:MAX_TEXT],
            "top": top_of(request, policy) if policy else request.top,
            "filter": {name: text[:MAX_TEXT] for name, text in fields_of(request.filter).items()},
            "allow_partial": request.allow_partial,
            "portraits": request.portraits,
            "components": [name[:MAX_TEXT] for name in request.components[:MAX_NAMES]],
            "agencies": [name[:MAX_TEXT] for name in request.agencies[:MAX_NAMES]],
            "more": [
                {"sha256": _digest(each.image), "eye_positions": each.eye_positions[:MAX_TEXT]}
                for each in composites_of(request)[1:]
            ],
        },
        **end,
    )


def _digest(image: bytes) -> str:
    return hashlib.sha256(image).hexdigest()
