"""Searches that arrive while the shards are scanning share the next pass over their memory."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from sketchid.cluster.reads import Answers
from sketchid.shard.ranking import Query

# A pass is sized to take no longer, so that a busy shard is not taken for a hung one. Nor does
# the next pass wait longer for it, in case it is held up by a shard that is down.
PASS_SECONDS = 0.5
FEWEST, MOST = 4, 32


@dataclass
class Pass:
    queries: list[Query] = field(default_factory=list)
    answers: Future[Answers] = field(default_factory=Future)


class Passes:
    """The first search of a pass runs it, on its own thread, so a lone one waits for nothing."""

    def __init__(self, ask: Callable[[list[Query]], Answers]) -> None:
        self._ask = ask
        self._joining, self._scanning = threading.Lock(), threading.Lock()
        self._next, self._room = Pass(), FEWEST
        self.count = 0

    def search(self, queries: list[Query]) -> Answers:
        """Each shard's Shortlists. A pass begins after all its searches, so none sees old data."""
        with self._joining:
            if len(self._next.queries) >= self._room:
                self._next = Pass()
            shared, place = self._next, len(self._next.queries)
            shared.queries += queries
        if not place:
            self._run(shared)
        answers, own = shared.answers.result(), slice(place, place + len(queries))
        return Answers([shortlists[own] for shortlists in answers.results], answers.shards)

    def _run(self, shared: Pass) -> None:
        in_turn = self._scanning.acquire(timeout=PASS_SECONDS)
        with self._joining:
            if self._next is shared:
                self._next = Pass()
            self.count += 1
        start = time.perf_counter()
        try:
            shared.answers.set_result(self._ask(shared.queries))
        except Exception as error:
            shared.answers.set_exception(error)
        finally:
            affordable = len(shared.queries) * PASS_SECONDS / (time.perf_counter() - start)
            self._room = min(max(int(affordable), FEWEST), MOST)
            if in_turn:
                self._scanning.release()
