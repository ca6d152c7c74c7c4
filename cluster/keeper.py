"""Keep one replica alive: start its actor, bring it level, watch it, and begin again."""

import time
from collections.abc import Callable

from sketchid.cluster.catch_up import catch_up
from sketchid.cluster.errors import Unavailable, Unreachable
from sketchid.cluster.remote import START_SECONDS, Remote
from sketchid.cluster.replica import Replica, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.shard_actor import ShardActor
from sketchid.shard.errors import DiskFull, StoreError, StoreLost
from sketchid.shard.tables import StoreSpec

PULSE_SECONDS = 0.4
RETRY_SECONDS = 5.0
LOAD_SECONDS_PER_RECORD = 200e-6  # ample for a cold disk


class Keeper:
    def __init__(
        self, replicas: ReplicaSet, replica: Replica, secret: bytes, is_up: Callable[[str], bool]
    ) -> None:
        self._replicas, self._replica, self._is_up = replicas, replica, is_up
        self._spec = StoreSpec(replica.copy.name, secret)
        self._not_before = 0.0

    def is_done(self) -> bool:
        return self._replica.retired

    def step(self) -> None:
        replicas, replica = self._replicas, self._replica
        rested = time.monotonic() >= self._not_before
        try:
            if replica.state is not State.DOWN:
                replica.note(replica.ask("pulse", patience=replicas.patience(replica)))
            elif rested and self._is_up(replica.copy.node):
                self._open()
            if replica.state is State.BEHIND and rested:
                self._join()
        except (Unreachable, StoreError) as error:
            replicas.fail(replica, replica.remote, str(error))
            with replicas.writing, replicas.changing:
                if isinstance(error, StoreLost) and replicas.can_spare(replica):
                    replicas.retire([replica])
            if isinstance(error, StoreError):
                self._not_before = time.monotonic() + RETRY_SECONDS

    def _open(self) -> None:
        replica, copy = self._replica, self._replica.copy
        remote = replica.remote = Remote(ShardActor, copy.node)
        vouched_for = copy.in_sync and copy.floor is not None
        replica.pulse = replica.ask("open", self._spec, not vouched_for, patience=START_SECONDS)
        if vouched_for and replica.pulse.highest_version < (copy.floor or 0):
            raise StoreLost(f"the store {copy.name} on node {copy.node} is an old copy of itself")
        patience = START_SECONDS + LOAD_SECONDS_PER_RECORD * replica.pulse.records
        replica.ask("load", self._replicas.placement.models, patience=patience)
        with self._replicas.changing:
            if replica.retired or remote.killed:
                raise Unreachable("it was given up while it opened")
            replica.enter(State.BEHIND)

    def _join(self) -> None:
        try:
            if self._replicas.attach(self._replica):
                catch_up(self._replicas, self._replica)
                self._replicas.promote(self._replica)
        except (Unavailable, DiskFull) as error:
            # If the fault was this replica's own, its next pulse will show it.
            self._replicas.demote(self._replica, str(error))
            if isinstance(error, DiskFull):
                self._not_before = time.monotonic() + RETRY_SECONDS
