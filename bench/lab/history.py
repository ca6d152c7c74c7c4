"""A plain model of the gallery, which judges each answer by the writes that came before it."""

import threading
from collections import Counter
from dataclasses import dataclass, field

from lab import reference
from lab.people import Cast
from sketchid.client import Filter, Record, SearchResult

VIOLATIONS = ("lost_writes", "duplicates", "expunged_returned", "wrong_lists", "partial_unmarked")
# A record and the number of its photo; None before it is enrolled and after it is expunged.
State = tuple[Record, int] | None
Identity = tuple[str, str]


@dataclass
class Life:
    """A write with no answer may or may not take effect, until a later one is acknowledged."""

    states: list[State] = field(default_factory=lambda: [None])
    acknowledged: int = 0


class History:
    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._lock = threading.Lock()
        self.lives: dict[Identity, Life] = {}
        self.violations = Counter(dict.fromkeys(VIOLATIONS, 0))

    def attempt(self, identity: Identity, state: State) -> None:
        with self._lock:
            self.lives.setdefault(identity, Life()).states.append(state)

    def acknowledge(self, identity: Identity) -> None:
        with self._lock:
            self.lives[identity].acknowledged = len(self.lives[identity].states) - 1

    def mark(self) -> dict[Identity, int]:
        """Take this before a search: what is acknowledged now, the search must see."""
        with self._lock:
            return {identity: life.acknowledged for identity, life in self.lives.items()}

    def judge(
        self, mark: dict[Identity, int], result: SearchResult, sketch: int, wanted: Filter, top: int
    ) -> None:
        with self._lock:
            allowed = {key: life.states[mark.get(key, 0) :] for key, life in self.lives.items()}
            self.violations.update(self._faults(allowed, result, sketch, wanted, top))

    def _faults(
        self,
        allowed: dict[Identity, list[State]],
        result: SearchResult,
        sketch: int,
        wanted: Filter,
        top: int,
    ) -> set[str]:
        scores = self._cast.scores[sketch]

        def visibility(state: State) -> float:
            return scores[state[1]] if state and reference.passes(state[0], wanted) else -1e9

        faults = set()
        listed = [(each.record, each.score) for each in result.candidates]
        shown = {(record.agency, record.record_id): record for record, _ in listed}
        if len(shown) < len(listed):
            faults.add("duplicates")
        # The gallery most favourable to the answer: what it shows, and the rest at their faintest.
        gallery = {}
        for identity, states in allowed.items():
            if identity in shown:
                fitting = [state for state in states if state and state[0] == shown[identity]]
                if not fitting:
                    faults.add("lost_writes" if any(states) else "expunged_returned")
                gallery |= dict(fitting[:1])
            elif result.coverage.complete and (state := min(states, key=visibility)):
                gallery[state[0]] = state[1]
        if listed != self._cast.expected(gallery, sketch, wanted, top):
            faults.add("wrong_lists")
        if result.coverage.complete:
            counted = [
                [visibility(state) > -1e9 for state in states] for states in allowed.values()
            ]
            if result.coverage.shards_answered < result.coverage.shards:
                faults.add("partial_unmarked")
            if result.coverage.searched < sum(map(all, counted)):
                faults.add("lost_writes")
            if result.coverage.searched > sum(map(any, counted)):
                faults.add("wrong_lists")
        return faults
