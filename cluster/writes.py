"""Send entries to every copy, and return only once each in-sync copy has them on disk."""

import time
from collections.abc import Sequence

from sketchid.cluster.errors import Unavailable, Unreachable
from sketchid.cluster.reads import DEADLINE_SECONDS
from sketchid.cluster.remote import POLL_SECONDS
from sketchid.cluster.replica import Replica, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.shard.entries import Entry
from sketchid.shard.errors import DiskFull, StoreError
from sketchid.shard.keys import keys_of_shard

UNAVAILABLE = "a shard has no copy that can take the write; see `sketchid status` and try again"


def await_writable(replicas: ReplicaSet, keys: Sequence[bytes]) -> None:
    """Wait for a serving copy of each key's shard. Do not hold `writing`: it is needed for that."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not _writable(replicas.serving(), keys):
        if time.monotonic() > deadline:
            raise Unavailable(UNAVAILABLE)
        time.sleep(POLL_SECONDS)


def replicate(replicas: ReplicaSet, entries: Sequence[Entry]) -> None:
    """After an error, any of the entries may or may not take effect."""
    with replicas.writing:
        serving = replicas.serving()
        if not _writable(serving, [entry.key for entry in entries]):
            raise Unavailable(UNAVAILABLE)
        shares = {
            replica: share
            for replica in replicas.all
            if (share := [entry for entry in entries if entry.key in replica.copy.keys])
        }
        confirmed, full = _deliver(replicas, shares)
        answering = {replica for twins in serving for replica in twins}
        written = {
            (entry.key, entry.version)
            for replica in answering & confirmed
            for entry in shares[replica]
        }
        # Where some copies took an entry and a full one did not, they now differ. Whichever
        # disagrees with the copies that answer searches has to catch up.
        for replica, share in shares.items():
            taken = [(entry.key, entry.version) in written for entry in share]
            if replica in full and any(taken):
                replicas.demote(replica, str(full[replica]))
            elif replica in confirmed and replica not in answering and not all(taken):
                replicas.demote(replica)
        if len(written) < len(entries):
            raise next(iter(full.values()), Unavailable(UNAVAILABLE))
        replicas.evict([replica for replica in shares if replica not in confirmed])


def _writable(serving: list[list[Replica]], keys: Sequence[bytes]) -> bool:
    gaps = [keys_of_shard(shard, len(serving)) for shard, twins in enumerate(serving) if not twins]
    return not any(key in gap for gap in gaps for key in keys)


def _deliver(
    replicas: ReplicaSet, shares: dict[Replica, list[Entry]]
) -> tuple[set[Replica], dict[Replica, DiskFull]]:
    """Who wrote their share, and who refused it whole. The others are down."""
    calls = {
        replica: (remote.send("write", share), replicas.patience(replica))
        for replica, share in shares.items()
        if replica.state in (State.SERVING, State.CATCHING_UP) and (remote := replica.remote)
    }
    confirmed, full = set(), {}
    for replica, (call, patience) in calls.items():
        try:
            replica.note(call.result(patience))
            confirmed.add(replica)
        except DiskFull as error:
            full[replica] = error
        except (Unreachable, StoreError) as error:
            replicas.fail(replica, call.remote, str(error))
    return confirmed, full
