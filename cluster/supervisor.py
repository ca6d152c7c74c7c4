"""Watch the nodes, and keep on each the actors, the copies and the mirror that it should have."""

import threading
import time
from dataclasses import dataclass
from functools import partial

from sketchid.cluster import balance, runtime
from sketchid.cluster.duty import Duties
from sketchid.cluster.errors import ClusterError, Unreachable
from sketchid.cluster.extraction import ExtractionPool
from sketchid.cluster.keeper import PULSE_SECONDS, Keeper
from sketchid.cluster.mirror import Mirror
from sketchid.cluster.models import Models
from sketchid.cluster.node_actor import NodeActor
from sketchid.cluster.placement import check_counts
from sketchid.cluster.remote import START_SECONDS, Remote
from sketchid.cluster.replica import Replica, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.shard.errors import StoreError

TICK_SECONDS = 0.5
FLOOR_SECONDS = 5
MIRRORS = 2


@dataclass(frozen=True)
class Settings:
    """`extractors` is for each node; None gives one for each core."""

    replace_after_seconds: float
    extractors: int | None


@dataclass
class Member:
    """A node that has copies or has been seen. `seen` starts as the time that it became known."""

    name: str
    seen: float
    node: runtime.Node | None = None
    actor: Remote | None = None
    disk: tuple[int, int] = (0, 0)


class Supervisor:
    def __init__(
        self,
        replicas: ReplicaSet,
        secret: bytes,
        models: Models,
        mirror: Mirror | None,
        settings: Settings,
    ) -> None:
        self._replicas, self._secret = replicas, secret
        self._mirror, self._settings = mirror, settings
        self._duties = Duties()
        self._kept: set[Replica] = set()
        self._ticking = threading.Lock()
        self.members: dict[str, Member] = {}
        self.extraction = ExtractionPool(models, self._duties, self.is_up)
        self.tick()
        self._duties.start(self.tick, TICK_SECONDS)
        self._duties.start(self._raise_floors, FLOOR_SECONDS)

    def stop(self) -> None:
        self._duties.stopping.set()
        with self._ticking:
            self._raise_floors()
            self.extraction.stop()
            remotes = [each.remote for each in self._replicas.all]
            for remote in filter(None, remotes + [each.actor for each in self.members.values()]):
                remote.kill()
        self._duties.join()

    def is_up(self, node: str) -> bool:
        member = self.members.get(node)
        return bool(member and member.node) and not self._duties.stopping.is_set()

    def resize(self, shards: int | None = None, replicas: int | None = None) -> None:
        placement = self._replicas.placement
        with self._replicas.changing:
            shards = len(placement.homes) if shards is None else shards
            replicas = placement.replicas if replicas is None else replicas
            check_counts(shards, replicas)
            placement.replicas = replicas
            if shards != len(placement.homes):
                placement.homes = [[] for _ in range(shards)]
            self._replicas.save()
        self.tick()

    def drain(self, node: str, draining: bool) -> None:
        placement = self._replicas.placement
        with self._replicas.changing:
            if node not in self.members:
                raise ClusterError(
                    f"there is no such node; the nodes are {', '.join(self.members)}"
                )
            if draining and not set(self._usable()) - {node}:
                raise ClusterError("no other node could take its shards; add one first")
            placement.draining = sorted({*placement.draining} - {node}) + [node] * draining
            self._replicas.save()
        self.tick()

    def tick(self) -> None:
        live = runtime.live_nodes()
        with self._ticking:
            if self._duties.stopping.is_set():
                return
            self._note_nodes(live)
            if usable := self._usable():
                balance.add_missing(self._replicas, usable)
            for replica in set(self._replicas.all) - self._kept:
                keeper = Keeper(self._replicas, replica, self._secret, self.is_up)
                self._duties.start(keeper.step, PULSE_SECONDS, until=keeper.is_done)
            self._kept = set(self._replicas.all)
            balance.retire_surplus(self._replicas)

    def _note_nodes(self, live: dict[str, runtime.Node]) -> None:
        placement, now = self._replicas.placement, time.monotonic()
        known = {copy.node for copy in placement.copies + placement.retired} | {*placement.draining}
        for name in sorted((known | live.keys()) - self.members.keys()):
            member = Member(name, now)
            self.members = self.members | {name: member}
            self._duties.start(partial(self._tend, member), TICK_SECONDS)
        for name, member in self.members.items():
            member.node = live.get(name)
            if member.node:
                member.seen = now
                wanted = self._settings.extractors
                self.extraction.staff(name, member.node.cores if wanted is None else wanted)

    def _usable(self) -> list[str]:
        """A node that is down keeps its place for a while, since most come back."""
        placement = self._replicas.placement
        since = time.monotonic() - self._settings.replace_after_seconds
        housed = {replica.copy.node for replica in self._replicas.all}
        return sorted(
            name
            for name, member in self.members.items()
            if name not in placement.draining
            and (member.node or (member.seen > since and name in housed))
        )

    def _tend(self, member: Member) -> None:
        actor = member.actor
        try:
            if self.is_up(member.name):
                actor = member.actor = actor or Remote(NodeActor, member.name)
                member.disk = actor.send("disk").result(START_SECONDS)
                self._destroy_retired(actor)
            if actor and self._mirror:
                (self._mirror.keep if member.name in self._mirrors() else self._mirror.drop)(actor)
        except Unreachable, StoreError:
            if actor:
                actor.kill()
                if self._mirror:
                    self._mirror.drop(actor)
            member.actor = None

    def _mirrors(self) -> list[str]:
        others = [
            name
            for name, member in self.members.items()
            if (node := member.node) and not node.is_ours
            if name not in self._replicas.placement.draining
        ]
        return sorted(others)[:MIRRORS]

    def _destroy_retired(self, actor: Remote) -> None:
        """Only once all is well again: a damaged store may yet be the best that is left."""
        placement = self._replicas.placement
        for copy in [copy for copy in placement.retired if copy.node == actor.node]:
            if balance.is_settled(self._replicas):
                actor.send("destroy", copy.name).result(START_SECONDS)
                with self._replicas.changing:
                    placement.retired.remove(copy)
                    self._replicas.save()

    def _raise_floors(self) -> None:
        with self._replicas.changing:
            ahead = [
                replica
                for replica in self._replicas.all
                if replica.state is State.SERVING
                and replica.pulse.highest_version > (replica.copy.floor or 0)
            ]
            for replica in ahead:
                replica.copy.floor = replica.pulse.highest_version
            if ahead:
                self._replicas.save()
