"""Erase the probes that are older than the policy allows."""

import time
from contextlib import suppress

from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import DeploymentError

SWEEP_SECONDS = 600


class Retention:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._swept = 0, 0

    def step(self) -> None:
        with suppress(DeploymentError):  # `status` tells of a policy that cannot be read
            days = self._core.policy.current().probe_days
            due = days, int(time.monotonic() / SWEEP_SECONDS)
            if days and due != self._swept and (old := self._core.probes.older_than(days)):
                self._core.audit.append("probes_erased", probe_days=days, searches=old)
                for name in old:
                    self._core.probes.erase(name)
            self._swept = due
