"""One search: check it, extract the probe, ask every shard, merge, record, and only then answer."""

import hashlib
from dataclasses import dataclass, field

from sketchid.coordinator.candidates import Listing, best_people
from sketchid.coordinator.cases import case_stamp
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import outcome_after
from sketchid.coordinator.extracting import finding, matching
from sketchid.coordinator.policy import Policy
from sketchid.coordinator.probes import new_id
from sketchid.coordinator.rankings import rank
from sketchid.coordinator.reach import reach_of
from sketchid.coordinator.search_terms import (
    MAX_NAMES,
    Allowance,
    Terms,
    check_terms,
    composites_of,
    kind_of,
    top_of,
)
from sketchid.coordinator.second_stage import second_stage
from sketchid.coordinator.users import User
from sketchid.face.chance import TAIL
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor, Found
from sketchid.face.occlusion.names import Rerank
from sketchid.face.occlusion.rerank import SHORTLIST
from sketchid.face.template import Probe
from sketchid.proto import NOTICE
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of, plain
from sketchid.records.record import MAX_TEXT


@dataclass
class Search:
    core: Core
    user: User
    request: pb.SearchRequest
    extractor: Extractor
    response: pb.SearchResponse = field(
        default_factory=lambda: pb.SearchResponse(search_id=new_id())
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
            _record(this, outcome=outcome_after(error), cause=str(error))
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
    probes, found = extraction.result()
    allowance.spend(this.user.name, policy)
    is_reranked = terms.rerank is not Rerank.NONE
    # The chance figures need the scores below a short list.
    depth = max(terms.top, TAIL + 1, SHORTLIST * is_reranked)
    model_id = this.extractor.model_id
    queries = [reach.query(model_id, probe.vector.tobytes(), depth) for probe in probes]
    rankings, answers = rank(core, queries, request.allow_partial)
    response.model_id, response.notice = model_id, NOTICE
    response.coverage.CopyFrom(reach.coverage(answers, rankings[0].searched, rankings[0].held))
    best = best_people(probes, rankings, depth, response.coverage.searched)
    if is_reranked:
        best = second_stage(
            core, this.extractor.model, terms.rerank, found, best, request, response
        )
    listing = Listing(probes, best[: terms.top], response)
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
    shown: dict[str, object] = {"matchers": list(probes[0].matchers), "candidates": listing.shown}
    if request.occluded:
        stages = [(each.first_rank, each.second) for each in best[: terms.top]]
        shown |= {"covered": list(response.covered), "stages": stages}
    return shown


def _extract(this: Search, terms: Terms) -> tuple[list[Probe], Found]:
    """The probes, and the last composite's face."""
    model, request, response = this.extractor.model, this.request, this.response
    faces, portraits, warnings = [], [], []
    for number, (each, eyes) in enumerate(zip(composites_of(request), terms.eyes, strict=True), 1):
        which = f"composite {number}: " * bool(request.more)
        try:
            found = this.extractor.find_probe(each.image, eyes, request.occluded)
        except ImageError as error:
            raise ImageError(f"{which}{error}") from None
        faces.append(found.face)
        portraits.append(found.portrait() if request.portraits else b"")
        warnings += [which + warning for warning in found.warnings]
    response.probe_portrait, response.more_portraits[:] = portraits[0], portraits[1:]
    response.warnings.extend(warnings + model.warnings(terms.kind))
    if request.occluded:
        covered = model.covers.find(found.face) if terms.covered is None else terms.covered
        how = "were found" if terms.covered is None else "were said to be"
        response.covered.extend(covered)
        response.warnings.append(
            f"these parts {how} covered, and were left out: {', '.join(covered) or 'none'}"
        )
    chosen = {"kind": terms.kind, "only": terms.components, "covered": response.covered}
    return model.probes(faces, request.both_ways, run=matching.map, **chosen), found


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
            "kind": kind_of(request)[:MAX_TEXT],
            "both_ways": request.both_ways,
            "eye_positions": request.eye_positions[:MAX_TEXT],
            "top": top_of(request, policy) if policy else request.top,
            "filter": {name: text[:MAX_TEXT] for name, text in fields_of(request.filter).items()},
            "allow_partial": request.allow_partial,
            "portraits": request.portraits,
            "components": [name[:MAX_TEXT] for name in request.components[:MAX_NAMES]],
            "agencies": [name[:MAX_TEXT] for name in request.agencies[:MAX_NAMES]],
            "occluded": request.occluded,
            "covered": [name[:MAX_TEXT] for name in request.covered[:MAX_NAMES]],
            "rerank": request.rerank[:MAX_TEXT],
            "more": [
                {"sha256": _digest(each.image), "eye_positions": each.eye_positions[:MAX_TEXT]}
                for each in composites_of(request)[1:]
            ],
        },
        **end,
    )


def _digest(image: bytes) -> str:
    return hashlib.sha256(image).hexdigest()
