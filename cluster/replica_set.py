"""Every replica, and the changes of state that keep acknowledged writes safe.

Invariants:
- Every shard has an in-sync copy, and a copy leaves that set durably before any write that it
  lacks is acknowledged.
- Only serving copies answer. They are in sync and, between writes, identical.
- An actor that fails a call is killed. Its successor cannot open the store until it is dead, so
  no late write can land on a copy that has caught up.
"""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from sketchid.cluster.errors import Unavailable
from sketchid.cluster.placement import Copy, Placement
from sketchid.cluster.remote import Remote
from sketchid.cluster.replica import HUNG_SECONDS, Replica, State
from sketchid.shard.disk import needing_room
from sketchid.shard.errors import DiskFull
from sketchid.shard.keys import keys_of_shard

# A silent replica is given up sooner when another can do its work.
SPARE_HUNG_SECONDS = 4.0


class ReplicaSet:
    """Take `writing` before `changing`. Only `writing` is held while actors are called."""

    def __init__(self, path: Path, on_saved: Callable[[Path], None]) -> None:
        self.placement = Placement.load(path)
        self.all = [Replica(copy) for copy in self.placement.copies]
        self.writing = threading.RLock()
        self.changing = threading.RLock()
        self._path, self._on_saved = path, on_saved
        # The clock covers a placement that came back from a mirror or a backup.
        self.placement.epoch = max(self.placement.epoch + 1, int(time.time()))
        self._version = self.placement.epoch << 32
        self.save()

    def next_version(self) -> int:
        """Higher than any given before, by this process or an earlier one. Hold `writing`."""
        self._version += 1
        return self._version

    def save(self) -> None:
        with self.changing:
            self.placement.copies = [replica.copy for replica in self.all]
            self._unsaved = True
            with needing_room(self._path):
                self.placement.save(self._path)
            self._unsaved = False
            self._on_saved(self._path)

    def set_models(self, models: dict[str, int]) -> None:
        """Durably, or not at all."""
        with self.writing, self.changing:
            before, self.placement.models = self.placement.models, models
            try:
                self.save()
            except DiskFull:
                self.placement.models = before
                raise

    def of_shard(self, shard: int, shards: int) -> list[Replica]:
        return [each for each in self.all if (each.copy.shard, each.copy.shards) == (shard, shards)]

    def serving(self) -> list[list[Replica]]:
        """For each shard that searches use, the copies that may answer."""
        with self.changing:
            by_shard: list[list[Replica]] = [[] for _ in range(self.placement.shards)]
            for replica in self.all:
                if replica.state is State.SERVING and replica.copy.shards == len(by_shard):
                    by_shard[replica.copy.shard].append(replica)
            return by_shard

    def sources(self) -> list[Replica]:
        """One serving copy of each shard."""
        if not all(serving := self.serving()):
            raise Unavailable("a shard is not being served; see `sketchid status`")
        return [max(twins, key=lambda twin: twin.responsive) for twins in serving]

    def patience(self, replica: Replica) -> float:
        """How long the replica may be silent before it is replaced."""
        twins = self.of_shard(replica.copy.shard, replica.copy.shards)
        spare = replica.state is not State.SERVING or any(
            twin.responsive for twin in twins if twin is not replica
        )
        return SPARE_HUNG_SECONDS if spare else HUNG_SECONDS

    def add(self, copy: Copy) -> None:
        with self.changing:
            self.all = [*self.all, Replica(copy)]

    def fail(self, replica: Replica, remote: Remote | None, problem: str) -> None:
        """Kill the replica's actor, unless it has been replaced since `remote` failed."""
        with self.changing:
            if replica.remote is remote:
                replica.enter(State.DOWN, problem)
                replica.remote = None
        if remote:
            remote.kill()

    def demote(self, replica: Replica, problem: str = "") -> None:
        """Make an open copy catch up before it serves again."""
        with self.changing:
            if replica.state is not State.DOWN:
                replica.enter(State.BEHIND, problem)

    def attach(self, replica: Replica) -> bool:
        """Send the copy every write from now on. Return whether it must fetch earlier ones.

        An in-sync copy of a shard that nobody serves has nobody to differ from, and serves at once.
        """
        with self.writing, self.changing:
            if replica.state is not State.BEHIND:
                return False
            copy, serving = replica.copy, self.serving()
            first = copy.in_sync and copy.shards == len(serving) and not serving[copy.shard]
            if not first and not all(
                twins or not copy.keys & keys_of_shard(shard, len(serving))
                for shard, twins in enumerate(serving)
            ):
                raise Unavailable("no in-sync copy is serving, so it cannot catch up yet")
            replica.enter(State.CATCHING_UP)
            if first:
                self.promote(replica)
            return not first

    def evict(self, replicas: list[Replica]) -> None:
        """Record that these copies lack a write that is about to be acknowledged."""
        with self.changing:
            for replica in replicas:
                self._unsaved |= replica.copy.in_sync
                replica.copy.in_sync = False
                replica.behind_since = replica.behind_since or time.time()
            if self._unsaved:  # also after an earlier save that failed
                self.save()

    def promote(self, replica: Replica) -> None:
        """Let a copy that has caught up serve, unless it has missed a write in the meantime."""
        with self.writing, self.changing:
            if replica.state is not State.CATCHING_UP:
                raise Unavailable("it missed a write while catching up")
            replica.copy.in_sync, replica.copy.floor = True, replica.pulse.highest_version
            replica.behind_since = None
            replica.enter(State.SERVING)
            self.save()

    def can_spare(self, replica: Replica) -> bool:
        """Whether every acknowledged write that the copy has is also on another."""
        twins = self.of_shard(replica.copy.shard, replica.copy.shards)
        return replica.copy.shards != self.placement.shards or any(
            twin.copy.in_sync for twin in twins if twin is not replica
        )

    def retire(self, replicas: list[Replica]) -> None:
        with self.writing, self.changing:
            replicas = [replica for replica in replicas if not replica.retired]
            self.all = [replica for replica in self.all if replica not in replicas]
            self.placement.retired += [replica.copy for replica in replicas]
            for replica in replicas:
                replica.retired = True
                self.fail(replica, replica.remote, "")
            self.save()
