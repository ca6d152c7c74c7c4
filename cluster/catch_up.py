"""Bring a copy level with the serving ones: after an absence, on a new disk or for a new shard."""

from collections.abc import Iterator

from sketchid.cluster.errors import Unavailable, Unreachable
from sketchid.cluster.replica import Replica
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.writes import replicate
from sketchid.shard.entries import Entry
from sketchid.shard.errors import StoreLost
from sketchid.shard.keys import KeyRange, keys_of_shard

PAGE_KEYS = 20_000
FETCH_KEYS = 1000


def catch_up(replicas: ReplicaSet, model_id: str, joiner: Replica) -> None:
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
                joiner.note(joiner.ask("write", model_id, entries)[1])
            for entries in fetch(joiner, _newer(ours, theirs)):
                replicate(replicas, model_id, entries)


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
