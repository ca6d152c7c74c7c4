"""Put one question to every shard, and turn to a twin when a replica is silent."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sketchid.cluster.errors import Unavailable, Unreachable
from sketchid.cluster.remote import POLL_SECONDS, Call, finished
from sketchid.cluster.replica import Replica
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.shard.errors import StoreError

# Long enough for the only copy of a small shard to be restarted.
DEADLINE_SECONDS = 15.0
# How long a caller who accepts a partial result waits for a shard that shows no life.
PARTIAL_SECONDS = 2.0


@dataclass(frozen=True)
class Answers:
    """One result from each shard that answered, of the `shards` that were asked."""

    results: list[Any]
    shards: int

    @property
    def complete(self) -> bool:
        return len(self.results) == self.shards


def ask_shards(
    replicas: ReplicaSet,
    method: str,
    *arguments: Any,
    allow_partial: bool = False,
    meanwhile: Callable[[], None] | None = None,
) -> Answers:
    """Raises Unavailable rather than leave a shard out, unless a partial result is allowed.

    `meanwhile` is called once, while the shards are at work.
    """
    start = time.monotonic()
    shards = 0
    results: dict[int, Any] = {}
    pending: dict[Replica, Call] = {}
    while True:
        serving = replicas.serving()
        if len(serving) != shards:  # at the start, and if the shard count has just changed
            shards, results, pending = len(serving), {}, {}
        for replica in _choose([serving[n] for n in range(shards) if n not in results], pending):
            if remote := replica.remote:
                pending[replica] = remote.send(method, *arguments)
        if meanwhile:
            meanwhile()
            meanwhile = None
        done = finished(list(pending.values()), POLL_SECONDS)
        for replica in [replica for replica, call in pending.items() if call in done]:
            call = pending.pop(replica)
            try:
                results[replica.copy.shard] = call.result(0)
            except (Unreachable, StoreError) as error:
                replicas.fail(replica, call.remote, str(error))
        pending = {
            replica: call
            for replica, call in pending.items()
            if replica.copy.shard not in results and not call.remote.killed
        }
        missing = [shard for shard in range(shards) if shard not in results]
        hopeful = not allow_partial or any(replica.responsive for replica in pending)
        if missing and time.monotonic() - start < (
            DEADLINE_SECONDS if hopeful else PARTIAL_SECONDS
        ):
            continue
        if missing and not (allow_partial and results):
            raise Unavailable(
                f"{len(missing)} of the gallery's {shards} shards cannot be reached;"
                " see `sketchid status` and try again"
            )
        return Answers(list(results.values()), shards)


def _choose(unanswered: list[list[Replica]], pending: dict[Replica, Call]) -> list[Replica]:
    """A replica for each shard that has no responsive one at work, spread over the nodes.

    Among equals it is the one that has been idle longest.
    """
    load = Counter(replica.copy.node for replica in pending)
    chosen = []
    for twins in sorted(unanswered, key=len):
        untried = [replica for replica in twins if replica not in pending]
        if untried and not any(replica.responsive for replica in twins if replica in pending):
            best = min(
                untried, key=lambda each: (not each.responsive, load[each.copy.node], -each.silence)
            )
            load[best.copy.node] += 1
            chosen.append(best)
    return chosen
