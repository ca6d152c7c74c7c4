"""Move the copies towards their homes: make those that are missing, retire those left over."""

from sketchid.cluster.placement import Copy, plan_homes
from sketchid.cluster.replica import State
from sketchid.cluster.replica_set import ReplicaSet


def is_settled(replicas: ReplicaSet) -> bool:
    """Whether every shard is served from each of its homes, and from nowhere else."""
    with replicas.changing:
        wanted = _wanted(replicas)
        return bool(wanted) and wanted == _serving(replicas) and len(wanted) == len(replicas.all)


def add_missing(replicas: ReplicaSet, nodes: list[str]) -> None:
    """Plan homes among the nodes, and give each home that lacks one a new, empty copy."""
    placement = replicas.placement
    with replicas.changing:
        homes = plan_homes(placement.homes, nodes, placement.replicas)
        moved, placement.homes = homes != placement.homes, homes
        missing = _wanted(replicas) - {_where(replica.copy) for replica in replicas.all}
        # With no copy at all nothing has been written, so an empty one has every write.
        first = not replicas.all
        if first:
            placement.shards = len(homes)
        for where in sorted(missing):
            replicas.add(Copy(*where, in_sync=first))
        if moved or missing:
            replicas.save()


def retire_surplus(replicas: ReplicaSet) -> None:
    """A copy goes only when all that replace it are serving."""
    if _wanted(replicas) >= {_where(replica.copy) for replica in replicas.all}:
        return
    placement = replicas.placement
    with replicas.writing, replicas.changing:
        wanted = _wanted(replicas)
        unready = {shard for _, shard, _ in wanted - _serving(replicas)}
        if wanted and not unready:
            placement.shards = len(placement.homes)  # the switch to a new shard count
        resizing = placement.shards != len(placement.homes)
        surplus = [
            replica
            for replica in replicas.all
            if _where(replica.copy) not in wanted
            and (
                replica.copy.shards != placement.shards
                or not (resizing or replica.copy.shard in unready)
            )
        ]
        if surplus:
            replicas.retire(surplus)


def _where(copy: Copy) -> tuple[str, int, int]:
    return copy.node, copy.shard, copy.shards


def _wanted(replicas: ReplicaSet) -> set[tuple[str, int, int]]:
    homes = replicas.placement.homes
    return {(node, shard, len(homes)) for shard, home in enumerate(homes) for node in home}


def _serving(replicas: ReplicaSet) -> set[tuple[str, int, int]]:
    return {_where(replica.copy) for replica in replicas.all if replica.state is State.SERVING}
