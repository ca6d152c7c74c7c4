"""A served gallery under many searches at once, and under a bulk enrollment."""

import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import psutil

from lab import timing
from sketchid.client import Client, Record
from sketchid.face.extract import Extractor

CLIENTS = 1, 8, 64
SECONDS = 8
ENROLLED = 3000
BOOKINGS = 300

Search = Callable[[bytes], Any]


def concurrent(search: Search, sketches: Sequence[bytes]) -> dict[int, dict[str, float]]:
    return {count: _crowd(search, sketches, count) for count in CLIENTS}


def enrollment(
    client: Client, extractor: Extractor, search: Search, photos: Sequence[bytes], sketches: Any
) -> dict[str, Any]:
    """Bare extraction is timed on one core, before and after."""

    def bare() -> float:
        took = timing.seconds(
            lambda: [extractor.model.template(extractor.find(each).face) for each in photos * 5]
        )
        return 5 * len(photos) / took

    def enroll(agency: str) -> None:
        records = (Record(agency, str(number)) for number in range(ENROLLED))
        _enroll(client, zip(records, itertools.cycle(photos)))

    before = bare()
    rate = ENROLLED / timing.seconds(partial(enroll, "alone"))
    one_core = (before + bare()) / 2
    idle = _crowd(search, sketches, 1)
    with ThreadPoolExecutor(1) as pool:
        bulk = pool.submit(enroll, "beside")
        during = _crowd(search, sketches, 1, bulk.done)
        bulk.result()
    return {
        "per_second": round(rate),
        "bare_ms": round(1000 / one_core, 2),
        "share_of_bare": round(rate / one_core / psutil.cpu_count(), 2),
        "search_during": during,
        "search_p50_during_vs_idle": round(during["p50_ms"] / idle["p50_ms"], 2),
    }


def many_bookings(client: Client, search: Search, photo: bytes, sketch: bytes) -> dict[str, float]:
    """A search's milliseconds when the person whom it finds has one booking, and has hundreds."""
    report = {}
    for count in 1, BOOKINGS:
        _enroll(client, ((Record("often", str(n), "OFTEN"), photo) for n in range(count)))
        [listed] = [each for each in search(sketch).candidates if each.record.agency == "often"]
        assert len(listed.other_bookings) == count - 1
        report |= timing.race({str(count): search}, [sketch] * 50)
    return report


def _enroll(client: Client, bookings: Any) -> None:
    if refused := [each for each in client.enroll(bookings) if each.kind == "refused"]:
        raise AssertionError(refused[0].cause)


def _crowd(
    search: Search, sketches: Sequence[bytes], clients: int, done: Callable[[], bool] = bool
) -> dict[str, float]:
    """Each client searches again as soon as it is answered, for SECONDS or until `done`."""
    start = time.perf_counter()

    def keep_searching(first: int) -> list[float]:
        times: list[float] = []
        while time.perf_counter() - start < SECONDS and not done():
            sketch = sketches[(first + len(times)) % len(sketches)]
            times.append(timing.seconds(partial(search, sketch)))
        return times

    with ThreadPoolExecutor(clients) as pool:
        times = np.concatenate(list(pool.map(keep_searching, range(clients))))
    p50, p99 = np.percentile(1000 * times, [50, 99]).round(1).tolist()
    rate = round(len(times) / (time.perf_counter() - start), 1)
    return {"per_second": rate, "p50_ms": p50, "p99_ms": p99}
