"""Work on many images at once. OpenCV and the Numba kernels release the GIL, so threads do."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

# Wraps a step's results, given its title and length, to show progress.
type Track = Callable[[Iterable[Any], str, int], Iterable[Any]]


def untracked(results: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    return results


def map_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], title: str = "", track: Track = untracked
) -> list[Result]:
    pool = ThreadPoolExecutor(cpu_count())
    try:
        with threadpool_limits(1):
            return list(track(pool.map(work, items), title, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
