"""An actor on a named node, none of whose calls can hang."""

import time
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError

from sketchid.cluster.environment import NODE_LABEL
from sketchid.cluster.errors import Unreachable
from sketchid.shard.errors import StoreError

POLL_SECONDS = 0.1
START_SECONDS = 60


class Remote:
    def __init__(self, actor: type, node: str, restarts: bool = False) -> None:
        """With `restarts`, Ray brings the actor back whenever its process or its node dies."""
        self.node = node
        self.killed = False
        self.heard = time.monotonic()
        options: dict[str, Any] = {
            "num_cpus": 0,
            "label_selector": {NODE_LABEL: node},
            "max_restarts": -1 if restarts else 0,
            "enable_task_events": False,
        }
        self._handle: Any = ray.remote(**options)(actor).remote()

    @property
    def silence(self) -> float:
        """Seconds since it last answered anyone."""
        return time.monotonic() - self.heard

    def send(self, method: str, *arguments: Any) -> Call:
        return Call(self, getattr(self._handle, method).remote(*arguments), time.monotonic())

    def kill(self) -> None:
        self.killed = True
        ray.kill(self._handle)


@dataclass(frozen=True)
class Call:
    remote: Remote
    reference: Any
    sent: float

    def result(self, patience: float) -> Any:
        """Wait, for as long as the actor answers someone at least once in `patience` seconds.

        Actors take calls in turn, so this tells a busy one from one that has hung.
        """
        while True:
            try:
                answer = ray.get(self.reference, timeout=POLL_SECONDS)
            except GetTimeoutError:
                waited = min(self.remote.silence, time.monotonic() - self.sent)
                if waited < patience and not self.remote.killed:
                    continue
                raise Unreachable(f"an actor on node {self.remote.node} does not answer") from None
            except RayError as error:
                cause = error.cause if isinstance(error, RayTaskError) else error
                if isinstance(cause, StoreError):
                    raise cause from None
                kind = type(cause).__name__
                raise Unreachable(f"an actor on node {self.remote.node} failed ({kind})") from error
            self.remote.heard = time.monotonic()
            return answer


def finished(calls: list[Call], timeout: float) -> list[Call]:
    """Wait until all the calls have ended or the time is up, and return those that have."""
    if not calls:
        time.sleep(timeout)
        return []
    references = [call.reference for call in calls]
    ready, _ = ray.wait(references, num_returns=len(calls), timeout=timeout)
    return [call for call in calls if call.reference in ready]
