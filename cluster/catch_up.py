"""Bring a copy level with the serving ones: after an absence, on a new disk or for a new shard."""

from collections.abc import Iterator
from dataclasses import replace

from sketchid.cluster.errors import Unavailable, Unreachable
from sketchid.cluster.replica import Replica, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.writes import replicate
from sketchid.shard.entries import Entry
from sketchid.shard.errors import StoreLost
from sketchid.shard.keys import KeyRange, keys_of_shard

PAGE_KEYS = 20_000
FETCH_KEYS = 1000


def catch_up(replicas: ReplicaSet, joiner: Replica) -> None:
    """The joiner must already be getting every new write. For each key the higher version wins.

    What the joiner alone has is a write that was never acknowledged. It goes to every copy, so
    that they cannot disagree about it for good.
    """
    serving = replicas.serving()
    for shard, twins in enumerate(serving):
        if not (shared := joiner.copy.keys & keys_of_shard(shard, len(serving))):
            continue
        if not twins:
            raise Unavailable("a shard that it needs is not being served")
        source = max(twins, key=lambda twin: twin.responsive)
        for keys, theirs in version_pages(source, shared):
            ours = joiner.ask("versions", keys, None)
            for entries in fetch(source, _newer(theirs, ours)):
                joiner.note(joiner.ask("write", entries))
            for entries in fetch(joiner, _newer(ours, theirs)):
                _spread(replicas, source, entries)


def _spread(replicas: ReplicaSet, source: Replica, entries: list[Entry]) -> None:
    """A write from before a change of model could not be searched, so it is undone instead."""
    with replicas.writing:
        usable = []
        for entry in entries:
            if not entry.content or replicas.placement.model in entry.content.templates:
                usable.append(entry)
            else:
                rewrite(replicas, source, entry.key)
        replicate(replicas, usable)


def rewrite(replicas: ReplicaSet, source: Replica, key: bytes) -> None:
    """Write a serving copy's entry to all, under a version that outranks any. Hold `writing`."""
    if source.state is not State.SERVING:
        raise Unavailable("the copy that it was read from has stopped serving")
    [[entry]] = fetch(source, [key])
    replicate(replicas, [replace(entry, version=replicas.next_version())])


def version_pages(
    replica: Replica, keys: KeyRange, size: int = PAGE_KEYS
) -> Iterator[tuple[KeyRange, dict[bytes, int]]]:
    """Ranges that together make up `keys`, each with the versions that the replica has in it."""
    while keys:
        versions = replica.ask("versions", keys, size)
        if len(versions) < size:
            yield keys, versions
            return
        yield keys.through(max(versions)), versions
        keys = keys.after(max(versions))


def fetch(replica: Replica, keys: list[bytes]) -> Iterator[list[Entry]]:
    done = 0
    while done < len(keys):
        try:
            entries = replica.ask("entries", keys[done : done + FETCH_KEYS])
        except StoreLost as error:  # which must not be taken for damage to the copy that asked
            raise Unreachable(f"on node {replica.copy.node}, {error}") from None
        done += len(entries)
        yield entries


def _newer(these: dict[bytes, int], those: dict[bytes, int]) -> list[bytes]:
    return [key for key, version in these.items() if version > those.get(key, 0)]
