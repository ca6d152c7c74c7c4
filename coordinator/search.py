"""One search: check it, extract the probe, ask every shard, merge, record, and only then answer."""

import hashlib
import os
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from sketchid.cluster.reads import Answers
from sketchid.coordinator.core import Core
from sketchid.face.errors import ImageError
from sketchid.face.template import Probe, unpack
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.errors import RecordError
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import MAX_TEXT, required_text
from sketchid.shard.ranking import Query, Ranking, identity, merge

DEFAULT_TOP = 50
MAX_TOP = 10_000
MAX_PORTRAITS = 500

# More threads than cores would only hold more images, and more copies of the networks.
_extracting = ThreadPoolExecutor(os.cpu_count())


@dataclass(frozen=True)
class Terms:
    top: int
    filter: Filter


def search(core: Core, user: str, request: pb.SearchRequest) -> pb.SearchResponse:
    """A search that is refused or fails is recorded too. If recording fails, nothing leaves."""
    response = pb.SearchResponse(search_id=uuid.uuid4().hex)
    try:
        _answer(core, request, _check(request), response)
    except ImageError as error:
        response.error = str(error)
        _record(core, user, request, response.search_id, outcome="refused", cause=str(error))
    except Exception as error:
        outcome = "refused" if isinstance(error, RecordError) else "failed"
        _record(core, user, request, response.search_id, outcome=outcome, cause=str(error))
        raise
    else:
        _record(
            core,
            user,
            request,
            response.search_id,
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
    return Terms(request.top or DEFAULT_TOP, parse_filter(**fields_of(request.filter)))


def _answer(
    core: Core, request: pb.SearchRequest, terms: Terms, response: pb.SearchResponse
) -> None:
    probe = _extracting.submit(_extract, core, request, response).result()
    query = Query(core.extractor.model_id, probe.vector.tobytes(), terms.top, terms.filter)
    ranking, coverage = _rank(core, query, request.allow_partial)
    response.model_id = query.model_id
    response.coverage.CopyFrom(coverage)
    listed = {hit.person: hit.key for hit in ranking.hits if hit.record["person_id"]}
    pictured = [hit.key for hit in ranking.hits[: request.portraits]]
    list_candidates = partial(_list_candidates, probe, ranking, response)
    if listed or pictured:
        # Other bookings and portraits are fetched for the listed people alone.
        details = core.gallery.details(
            listed, pictured, allow_partial=request.allow_partial, meanwhile=list_candidates
        )
        _add_details(core, details, ranking, response)
    else:
        list_candidates()


def _extract(core: Core, request: pb.SearchRequest, response: pb.SearchResponse) -> Probe:
    found = core.extractor.find(request.image)
    response.probe_portrait = found.portrait if request.portraits else b""
    response.warnings.extend(found.warnings)
    return core.extractor.model.probe(found.face)


def _rank(core: Core, query: Query, allow_partial: bool) -> tuple[Ranking, pb.Coverage]:
    while True:
        answers = core.gallery.search(query, allow_partial)
        ranking = merge(query, answers.results)
        # An expungement may have been ordered but not yet have reached its shard.
        if not (ordered := [hit.key for hit in ranking.hits if hit.key in core.expunged]):
            return ranking, pb.Coverage(
                searched=ranking.searched,
                complete=answers.complete,
                held=ranking.held,
                shards_answered=len(answers.results),
                shards=answers.shards,
            )
        core.gallery.remove(ordered)


def _list_candidates(probe: Probe, ranking: Ranking, response: pb.SearchResponse) -> None:
    templates = np.frombuffer(b"".join(hit.template for hit in ranking.hits), np.uint8)
    z_scores = probe.z_scores(unpack(templates).reshape(-1, len(probe.vector)))
    rows = zip(*(scores.tolist() for scores in z_scores.values()), strict=True)
    scores = probe.fused(np.array([hit.dot for hit in ranking.hits])).tolist()
    for rank, (hit, score, row) in enumerate(zip(ranking.hits, scores, rows, strict=True), 1):
        response.candidates.add(
            rank=rank,
            record=hit.record,
            score=score,
            matchers=dict(zip(z_scores, row, strict=True)),
        )


def _add_details(
    core: Core, details: Answers, ranking: Ranking, response: pb.SearchResponse
) -> None:
    response.coverage.complete &= details.complete
    others: dict[str, list[dict[str, str]]] = defaultdict(list)
    portraits: dict[bytes, bytes] = {}
    for records, found in details.results:
        portraits |= found
        for key, record in records.items():
            if key not in core.expunged:
                others[record["person_id"]].append(record)
    for place, hit in enumerate(ranking.hits):
        if hit.key in portraits:
            response.candidates[place].portrait = portraits[hit.key]
        if bookings := others.get(hit.record["person_id"]):
            add = response.candidates[place].other_bookings.add
            for record in sorted(bookings, key=identity):
                add(**record)


def _record(
    core: Core, user: str, request: pb.SearchRequest, search_id: str, **end: object
) -> None:
    core.audit.append(
        "search",
        search_id=search_id,
        user=user,
        authority=core.deployment.config.authority,
        case=request.case_id[:MAX_TEXT],
        offense=request.offense[:MAX_TEXT],
        probe_sha256=hashlib.sha256(request.image).hexdigest(),
        model_id=core.extractor.model_id,
        top=request.top or DEFAULT_TOP,
        filter={name: text[:MAX_TEXT] for name, text in fields_of(request.filter).items()},
        portraits=request.portraits,
        **end,
    )
