"""One search: check it, extract the probe, ask every shard, merge, record, and only then answer."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sketchid.coordinator.candidates import Listing, best_people
from sketchid.coordinator.cases import case_stamp
from sketchid.coordinator.core import Core
from sketchid.coordinator.policy import Policy
from sketchid.coordinator.probes import new_search_id
from sketchid.coordinator.search_terms import Allowance, Terms, check_terms, top_of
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

# More threads than cores would only hold more images, and more copies of the networks.
_extracting = ThreadPoolExecutor(os.cpu_count())
# A lone search would leave all cores but one idle while its matchers run.
_matching = ThreadPoolExecutor(os.cpu_count())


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
    terms = check_terms(request, policy)
    extraction = _extracting.submit(_extract, this, terms)
    core.probes.keep(response.search_id, request.image)
    probes = extraction.result()
    allowance.spend(this.user.name, policy)
    withheld = core.sharing.withheld_from(this.user.agency)
    hidden = frozenset(map(core.gallery.agency_key, withheld))
    depth = max(terms.top, TAIL + 1)  # the chance figures need the scores below a short list
    queries = [
        Query(this.extractor.model_id, probe.vector.tobytes(), depth, terms.filter, hidden)
        for probe in probes
    ]
    rankings, coverage = _rank(core, queries, request.allow_partial)
    response.model_id, response.notice = this.extractor.model_id, NOTICE
    response.coverage.CopyFrom(coverage)
    response.coverage.withheld.extend(withheld)
    for feed in core.feeds.all():
        if core.gallery.agency_key(feed["agency"]) not in hidden:
            response.coverage.feeds.add(**feed)
    listing = Listing(probes, best_people(probes, rankings, depth), terms.top, response)
    listed = {each.person: each.key for each in listing.hits if each.record["person_id"]}
    pictured = [each.key for each in listing.hits[: request.portraits]]
    if listed or pictured:
        # Other bookings and portraits are fetched for the listed people alone.
        details = core.gallery.details(
            listed, pictured, allow_partial=request.allow_partial, meanwhile=listing.add_candidates
        )
        listing.add_details(details, core.expunged, hidden)
    else:
        listing.add_candidates()
    return {"matchers": list(probes[0].matchers), "candidates": listing.shown}


def _extract(this: Search, terms: Terms) -> list[Probe]:
    model, request = this.extractor.model, this.request
    found = this.extractor.find(request.image, terms.eyes)
    this.response.probe_portrait = found.portrait if request.portraits else b""
    this.response.warnings.extend(found.warnings + model.warnings(terms.kind))
    return model.probes([found.face], request.both_ways, kind=terms.kind, run=_matching.map)


def _rank(
    core: Core, queries: list[Query], allow_partial: bool
) -> tuple[list[Ranking], pb.Coverage]:
    while True:
        answers = core.gallery.search(queries, allow_partial)
        rankings = list(map(merge, queries, zip(*answers.results, strict=True), strict=True))
        # An expungement may have been ordered but not yet have reached its shard.
        keys = {hit.key for ranking in rankings for hit in ranking.hits}
        if not (ordered := [key for key in keys if key in core.expunged]):
            return rankings, pb.Coverage(
                searched=rankings[0].searched,
                complete=answers.complete,
                held=rankings[0].held,
                shards_answered=len(answers.results),
                shards=answers.shards,
            )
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
        probe_sha256=hashlib.sha256(request.image).hexdigest(),
        model_id=this.extractor.model_id,
        settings={
            "kind": request.kind[:MAX_TEXT] or Kind.SKETCH,
            "both_ways": request.both_ways,
            "eye_positions": request.eye_positions[:MAX_TEXT],
            "top": top_of(request, policy) if policy else request.top,
            "filter": {name: text[:MAX_TEXT] for name, text in fields_of(request.filter).items()},
            "allow_partial": request.allow_partial,
            "portraits": request.portraits,
        },
        **end,
    )
