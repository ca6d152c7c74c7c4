"""One search: check it, extract the probe, ask every shard, merge, record, and only then answer."""

import hashlib
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from sketchid.coordinator.candidates import add_candidates, add_details, best_leads
from sketchid.coordinator.core import Core
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.kinds import Kind
from sketchid.face.template import Probe
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.errors import RecordError
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import MAX_TEXT, required_text
from sketchid.shard.ranking import Query, Ranking, merge

DEFAULT_TOP = 50
MAX_TOP = 10_000
MAX_PORTRAITS = 500

# More threads than cores would only hold more images, and more copies of the networks.
_extracting = ThreadPoolExecutor(os.cpu_count())


@dataclass(frozen=True)
class Terms:
    top: int
    filter: Filter
    kind: Kind


def search(core: Core, user: str, request: pb.SearchRequest) -> pb.SearchResponse:
    """A search that is refused or fails is recorded too. If recording fails, nothing leaves."""
    response = pb.SearchResponse(search_id=uuid.uuid4().hex)
    with core.models.pinned() as extractor:
        record = partial(_record, core, user, request, response.search_id, extractor.model_id)
        try:
            _answer(core, extractor, request, response)
        except ImageError as error:
            response.error = str(error)
            record(outcome="refused", cause=str(error))
        except Exception as error:
            record(
                outcome="refused" if isinstance(error, RecordError) else "failed", cause=str(error)
            )
            raise
        else:
            record(
                outcome="complete" if response.coverage.complete else "partial",
                coverage=fields_of(response.coverage),
                candidates=[
                    (each.record.agency, each.record.record_id, each.score)
                    for each in response.candidates
                ],
            )
    return response


def _check(request: pb.SearchRequest) -> Terms:
    required_text("the case number", request.case_id)
    required_text("the offense", request.offense)
    if request.top > MAX_TOP or request.portraits > MAX_PORTRAITS:
        raise RecordError(f"ask for at most {MAX_TOP} candidates and {MAX_PORTRAITS} portraits")
    if (kind := request.kind.strip().lower() or Kind.SKETCH) not in list(Kind):
        raise RecordError(f"the kind of probe is not recognised; use {' or '.join(Kind)}")
    return Terms(request.top or DEFAULT_TOP, parse_filter(**fields_of(request.filter)), Kind(kind))


def _answer(
    core: Core, extractor: Extractor, request: pb.SearchRequest, response: pb.SearchResponse
) -> None:
    terms = _check(request)
    probes = _extracting.submit(_extract, extractor, request, terms.kind, response).result()
    queries = [
        Query(extractor.model_id, probe.vector.tobytes(), terms.top, terms.filter)
        for probe in probes
    ]
    rankings, coverage = _rank(core, queries, request.allow_partial)
    leads = best_leads(probes, rankings, terms.top)
    response.model_id = extractor.model_id
    response.coverage.CopyFrom(coverage)
    listed = {each.hit.person: each.hit.key for each in leads if each.hit.record["person_id"]}
    pictured = [each.hit.key for each in leads[: request.portraits]]
    list_candidates = partial(add_candidates, probes, leads, response)
    if listed or pictured:
        # Other bookings and portraits are fetched for the listed people alone.
        details = core.gallery.details(
            listed, pictured, allow_partial=request.allow_partial, meanwhile=list_candidates
        )
        add_details(details, core.expunged, leads, response)
    else:
        list_candidates()


def _extract(
    extractor: Extractor, request: pb.SearchRequest, kind: Kind, response: pb.SearchResponse
) -> list[Probe]:
    found = extractor.find(request.image)
    response.probe_portrait = found.portrait if request.portraits else b""
    response.warnings.extend(found.warnings + extractor.model.warnings(kind))
    return extractor.model.probes(found.face, kind, request.both_ways)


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


def _record(
    core: Core, user: str, request: pb.SearchRequest, search_id: str, model_id: str, **end: object
) -> None:
    core.audit.append(
        "search",
        search_id=search_id,
        user=user,
        authority=core.deployment.config.authority,
        case=request.case_id[:MAX_TEXT],
        offense=request.offense[:MAX_TEXT],
        probe_sha256=hashlib.sha256(request.image).hexdigest(),
        model_id=model_id,
        kind=request.kind[:MAX_TEXT] or Kind.SKETCH,
        both_ways=request.both_ways,
        top=request.top or DEFAULT_TOP,
        filter={name: text[:MAX_TEXT] for name, text in fields_of(request.filter).items()},
        portraits=request.portraits,
        **end,
    )
