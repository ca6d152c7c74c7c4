"""The whole gallery's ranking for each of some queries."""

from sketchid.cluster.reads import Answers
from sketchid.coordinator.core import Core
from sketchid.shard.ranking import Query, Ranking, merge


def rank(core: Core, queries: list[Query], allow_partial: bool) -> tuple[list[Ranking], Answers]:
    while True:
        answers = core.gallery.search(queries, allow_partial)
        rankings = list(map(merge, queries, zip(*answers.results, strict=True), strict=True))
        # An expungement may have been ordered but not yet have reached its shard.
        keys = {hit.key for ranking in rankings for hit in ranking.hits}
        if not (ordered := [key for key in keys if key in core.expunged]):
            return rankings, answers
        core.gallery.remove(ordered)
