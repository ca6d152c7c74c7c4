"""The second stage of a search with a covered face: the shortlist, compared by its portraits."""

from sketchid.coordinator.candidates import Scored
from sketchid.coordinator.core import Core
from sketchid.coordinator.extracting import bulk
from sketchid.face.extract import Found
from sketchid.face.model import Model
from sketchid.face.occlusion.names import Rerank
from sketchid.face.occlusion.rerank import SHORTLIST, Portrait, Reranker, reorder
from sketchid.proto import sketchid_pb2 as pb


def second_stage(
    core: Core,
    model: Model,
    method: Rerank,
    found: Found,
    best: list[Scored],
    request: pb.SearchRequest,
    response: pb.SearchResponse,
) -> list[Scored]:
    """The people in their new order. The response is told what was done."""
    shortlist, covered = best[:SHORTLIST], list(response.covered)
    keys = [each.hit.key for each in shortlist]
    details = core.gallery.details({}, keys, allow_partial=request.allow_partial)
    response.coverage.complete &= details.complete
    portraits = {key: jpeg for _, held in details.results for key, jpeg in held.items()}
    ways = [
        Reranker(method, found.portrait(mirrored=bool(way)), covered)
        for way in range(1 + request.both_ways)
    ]

    def score(each: Scored) -> float | None:
        jpeg = portraits.get(each.hit.key)
        return ways[each.way].score(Portrait(jpeg)) if jpeg else None

    seconds = list(bulk.map(score, shortlist))
    unanswered = seconds.count(None)
    if unanswered < len(seconds):
        response.warnings.append(
            f"the first {len(seconds)} were ordered again by a closer comparison, so their scores,"
            " which are the first stage's, are not in order"
        )
    if unanswered:
        response.warnings.append(
            f"the closer comparison had no answer for {unanswered} of {len(seconds)}, who keep"
            " their places from the first stage"
        )
    order = reorder(model, method, [each.score for each in shortlist], seconds)
    staged = [shortlist[at]._replace(first_rank=at + 1, second=seconds[at]) for at in order]
    return staged + best[SHORTLIST:]
