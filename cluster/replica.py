"""One copy of a shard, as the coordinator sees it."""

import logging
import math
from enum import StrEnum
from typing import Any

from sketchid.cluster.errors import Unreachable
from sketchid.cluster.placement import Copy
from sketchid.cluster.remote import Call, Remote
from sketchid.cluster.shard_actor import Pulse

# A replica is asked for its pulse twice a second, so this much silence means that it is in trouble.
SUSPECT_SECONDS = 1.0
HUNG_SECONDS = 20.0

log = logging.getLogger(__name__)


class State(StrEnum):
    DOWN = "down"  # no actor has the store open
    BEHIND = "behind"  # open, but gets no writes
    CATCHING_UP = "catching_up"  # gets every new write, and is fetching those that it missed
    SERVING = "serving"  # the same as every other serving copy


class Replica:
    def __init__(self, copy: Copy) -> None:
        self.copy = copy
        self.state = State.DOWN
        self.remote: Remote | None = None
        self.pulse = Pulse(pid=0, records=0, highest_version=0)
        self.problem = ""
        self.behind_since: float | None = None
        self.retired = False

    @property
    def silence(self) -> float:
        remote = self.remote
        return remote.silence if remote else math.inf

    @property
    def responsive(self) -> bool:
        return self.state is State.SERVING and self.silence < SUSPECT_SECONDS

    @property
    def actor(self) -> Remote:
        if not (remote := self.remote):
            raise Unreachable(f"shard {self.copy.shard} on node {self.copy.node} is down")
        return remote

    def send(self, method: str, *arguments: Any) -> Call:
        return self.actor.send(method, *arguments)

    def ask(self, method: str, *arguments: Any, patience: float = HUNG_SECONDS) -> Any:
        return self.send(method, *arguments).result(patience)

    def note(self, pulse: Pulse) -> None:
        """Answers to different threads can be seen out of order."""
        if pulse.highest_version >= self.pulse.highest_version:
            self.pulse = pulse

    def enter(self, state: State, problem: str = "") -> None:
        if (state, problem) != (self.state, self.problem):
            where = {"shard": self.copy.shard, "node": self.copy.node, "problem": problem}
            log.log(logging.WARNING if problem else logging.INFO, f"replica {state}", extra=where)
        self.state, self.problem = state, problem
