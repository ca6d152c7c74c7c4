"""Enroll, correct, expunge and search without pause, telling the model of every step."""

import random
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lab.history import History, Identity
from lab.people import Cast, random_filter, random_record
from sketchid.client import Client, Filter, Patience, Refused, Unavailable

RECORDS = 300
EVERYONE = 10_000


class Workload:
    def __init__(self, client: Client, cast: Cast, seed: int) -> None:
        self._client, self._cast, self._seed = client, cast, seed
        self.history = History(cast)
        self.counts: Counter[str] = Counter()
        self.writing = threading.Lock()  # hold it to pause the writes
        self._stopping = threading.Event()
        self._live: list[Identity] = []
        self._to_expunge: Identity | None = None

    def __enter__(self) -> Workload:
        pool = ThreadPoolExecutor()
        self._loops = [pool.submit(self._repeat, step) for step in (self._write, self._search)]
        pool.shutdown(wait=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for loop in self._loops:
            loop.result()

    def search(
        self,
        sketch: int = 0,
        wanted: Filter | None = None,
        top: int = EVERYONE,
        allow_partial: bool = False,
    ) -> bool:
        """Judge one answer, and return whether it was complete."""
        mark, wanted = self.history.mark(), wanted or Filter()
        result = self._client.search(
            self._cast.sketches[sketch],
            case="1",
            offense="Test",
            top=top,
            filter=wanted,
            allow_partial=allow_partial,
        )
        self.history.judge(mark, result, sketch, wanted, top)
        self.history.violations["partial_unmarked"] += not (
            allow_partial or result.coverage.complete
        )
        self.counts["searches" if result.coverage.complete else "partial_searches"] += 1
        return result.coverage.complete

    def _repeat(self, step: Callable[[random.Random], None]) -> None:
        rng = random.Random(f"{self._seed} {step.__name__}")
        while not self._stopping.wait(0.1):
            try:
                step(rng)
            except Unavailable:
                self.counts["unavailable"] += 1

    def _search(self, rng: random.Random) -> None:
        sketch, top = rng.randrange(len(self._cast.sketches)), rng.choice([5, 50, EVERYONE])
        self.search(sketch, rng.choice([None, random_filter(rng)]), top, rng.random() < 0.3)

    def _write(self, rng: random.Random) -> None:
        with self.writing:
            if not self._to_expunge and len(self._live) > 20 and rng.random() < 0.2:
                self._to_expunge = self._live.pop(rng.randrange(len(self._live)))
                self.history.attempt(self._to_expunge, None)
            if self._to_expunge:
                self._expunge(self._to_expunge)
            else:
                self._enroll(rng)

    def _expunge(self, identity: Identity) -> None:
        try:
            self._client.records.expunge(identity[1], agency=identity[0], order="Test")
        except Refused:  # only acknowledged records are chosen, so this one was there
            self.history.violations["lost_writes"] += 1
        else:
            self.history.acknowledge(identity)
            self.counts["expungements"] += 1
        self._to_expunge = None

    def _enroll(self, rng: random.Random) -> None:
        """A batch that fails is given up, and one that succeeds is sometimes sent twice."""
        identities = rng.sample(self._live, min(len(self._live), 3))
        if len(self._live) < RECORDS:
            identities.append((rng.choice("xy"), f"R{len(self.history.lives)}"))
        bookings, enroll = [], partial(self._client.enroll, patience=Patience(0))
        for identity in identities:
            person = f"P{int(identity[1][1:]) % 40 + 1}" * identity[1].endswith(("1", "2", "3"))
            record = random_record(
                rng, *identity, person_id=person, name=f"{rng.getrandbits(48):x}"
            )
            photo = rng.randrange(len(self._cast.photos))
            self.history.attempt(identity, (record, photo))
            bookings.append((record, self._cast.photos[photo]))
        for identity, outcome in zip(identities, enroll(bookings), strict=True):
            if outcome.kind == "refused":
                self.counts["refused"] += 1
                continue
            self.history.acknowledge(identity)
            self.counts["writes"] += 1
            self._live += [identity] * (identity not in self._live)
        if rng.random() < 0.2:
            again = [outcome.kind for outcome in enroll(bookings)]
            self.history.violations["duplicates"] += again.count("enrolled")
