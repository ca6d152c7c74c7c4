"""Which records a user's search reaches, and how much of the gallery that is."""

from collections.abc import Sequence
from dataclasses import dataclass

from sketchid.cluster.reads import Answers
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied
from sketchid.coordinator.feeds import Feed
from sketchid.coordinator.search_terms import check_filter
from sketchid.coordinator.users import User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.filters import Filter
from sketchid.records.record import required_text
from sketchid.shard.headcount import count_people
from sketchid.shard.ranking import Query


@dataclass(frozen=True)
class Reach:
    """`hidden` has the keys of the agencies in `withheld`, and `only` of any that were chosen."""

    filter: Filter
    feeds: list[Feed]
    withheld: list[str]
    hidden: frozenset[bytes]
    only: frozenset[bytes]

    def query(self, model_id: str, probe: bytes = b"", top: int = 0) -> Query:
        return Query(model_id, probe, top, self.filter, self.hidden, self.only)

    def coverage(self, answers: Answers, searched: int, held: int) -> pb.Coverage:
        return pb.Coverage(
            searched=searched,
            complete=answers.complete,
            held=held,
            shards_answered=len(answers.results),
            shards=answers.shards,
            feeds=[pb.Feed(**feed) for feed in self.feeds],
            withheld=self.withheld,
        )


def reach_of(core: Core, user: User, wanted: Filter, agencies: Sequence[str]) -> Reach:
    """A misspelt agency is refused, since leaving it out would be a silent gap."""
    key_of, withheld = core.gallery.agency_key, core.sharing.withheld_from(user.agency)
    feeds = {key_of(feed["agency"]): feed for feed in core.feeds.all()}
    hidden, only = frozenset(map(key_of, withheld)), set()
    for name in agencies:
        if (key := key_of(name := required_text("the agency", name))) in hidden:
            raise Denied(f"{name} does not let your agency search its records; ask it to")
        if key not in feeds:
            raise RecordError(f"no agency named {name!r} has enrolled; see `sketchid status`")
        only.add(key)
    reached = [feed for key, feed in feeds.items() if key in (only or feeds) and key not in hidden]
    return Reach(wanted, reached, withheld, hidden, frozenset(only))


def count(core: Core, user: User, request: pb.CountRequest) -> pb.CountResponse:
    wanted = check_filter(request.filter, core.policy.current())
    reach = reach_of(core, user, wanted, request.agencies)
    with core.models.pinned() as extractor:
        answers = core.gallery.headcounts(reach.query(extractor.model_id))
    shards = answers.results
    people, is_estimate = count_people(shards)
    records = sum(each.searched for each in shards), sum(each.held for each in shards)
    return pb.CountResponse(
        coverage=reach.coverage(answers, *records), people=people, estimated=is_estimate
    )
