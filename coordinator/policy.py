"""policy.toml: the rules under which the deployment searches and enrolls."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.journal import Journal
from sketchid.coordinator.settings import Settings, setting

MAX_CANDIDATES = 10_000


@dataclass(frozen=True)
class Policy(Settings):
    FORMAT = 1

    authority: str = setting("The legal authority for searches. Each audit entry carries it.")
    offenses: tuple[str, ...] = setting("The offenses that permit a search. Empty permits any.", ())
    demographic_filters: bool = setting("Whether a search may filter by sex, race or age.", True)
    max_candidates: int = setting(f"The longest list, up to {MAX_CANDIDATES}.", 500)
    searches_per_hour: int = setting("For each user. 0 sets no limit.", 0)
    probe_days: int = setting("When a probe is erased. 0 keeps it with its case.", 0)
    admit_juveniles: bool = setting("Enroll those under 18 who are not treated as adults.", False)
    admit_unknown_age: bool = setting("Enroll those with no birth date or booking date.", True)


class PolicyFile:
    """An edit takes effect at once, and never before it is in the audit."""

    def __init__(self, path: Path, audit: Journal, on_change: Callable[[Path], None]) -> None:
        self._path, self._audit, self._on_change = path, audit, on_change
        self._lock = threading.Lock()
        self._read: tuple[object, Policy] | None = None

    def current(self) -> Policy:
        """While the file is wrong this raises, so that nothing is done under unclear rules."""
        with self._lock:
            text = self._path.read_bytes() if self._path.exists() else None
            if not self._read or self._read[0] != text:
                policy = Policy.load(self._path)
                if not 0 < policy.max_candidates <= MAX_CANDIDATES:
                    raise DeploymentError(f"{self._path}: max_candidates is 1 to {MAX_CANDIDATES}")
                rules = asdict(policy) | {"offenses": list(policy.offenses)}
                recorded = [entry["rules"] for entry in self._audit.entries("policy")]
                if recorded[-1:] != [rules]:
                    self._audit.append("policy", rules=rules)
                self._read = text, policy
                self._on_change(self._path)
            return self._read[1]
