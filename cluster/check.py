"""Read every record of every serving copy, compare twins and indexes, and repair what differs."""

from collections.abc import Iterator
from dataclasses import dataclass

from sketchid.cluster.catch_up import rewrite, version_pages
from sketchid.cluster.errors import Unreachable
from sketchid.cluster.replica import Replica, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.shard.keys import KeyRange

PAGE_KEYS = 256


@dataclass(frozen=True)
class Finding:
    shard: int
    node: str
    problem: str
    repaired: bool


def check(replicas: ReplicaSet) -> Iterator[int | Finding]:
    """Yield each finding, and now and then how many more keys have been checked."""
    for replica in replicas.all:
        if replica.state is not State.SERVING:
            yield _finding(replica, f"not checked, since it is {replica.state}", False)
    for twins in filter(None, replicas.serving()):
        stale: set[Replica] = set()
        for keys, _ in version_pages(twins[0], twins[0].copy.keys, PAGE_KEYS):
            with replicas.writing:  # twins are identical only between writes
                page = list(_check_page(replicas, twins, keys, stale))
            yield from page
        for replica in stale:
            replicas.fail(replica, replica.remote, "its index is being loaded again")
            yield _finding(replica, "its index differed from its store", True)


def _check_page(
    replicas: ReplicaSet, twins: list[Replica], keys: KeyRange, stale: set[Replica]
) -> Iterator[int | Finding]:
    """Adds to `stale` the replicas whose memory differs from their disk."""
    if any(twin.state is not State.SERVING for twin in twins):
        raise Unreachable("a copy stopped serving during the check; run it again")
    versions = {twin: twin.ask("versions", keys, None) for twin in twins}
    intact: dict[Replica, dict[bytes, int]] = {}
    for twin, held in versions.items():
        damaged, misindexed, surplus = twin.ask("verify", replicas.placement.model, list(held))
        intact[twin] = {key: version for key, version in held.items() if key not in damaged}
        if misindexed or surplus:
            stale.add(twin)
    every_key = sorted({key for held in versions.values() for key in held})
    for key in every_key:
        newest = max(held.get(key, 0) for held in versions.values())
        good = [twin for twin in twins if intact[twin].get(key) == newest]
        if len(good) < len(twins):
            if good:
                rewrite(replicas, good[0], key)
            for twin in (twin for twin in twins if twin not in good):
                fault = "damaged" if versions[twin].get(key) == newest else "missing or out of date"
                remedy = "" if good else "; enroll the agencies' exports with --resend, or restore"
                yield _finding(twin, f"a record was {fault}{remedy}", bool(good))
    yield len(every_key)


def _finding(replica: Replica, problem: str, repaired: bool) -> Finding:
    return Finding(replica.copy.shard, replica.copy.node, problem, repaired)
