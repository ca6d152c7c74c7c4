"""Time things fairly on a noisy machine."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from sketchid.face.arrays import Array


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(contenders: dict[str, Callable[[Any], Any]], inputs: Iterable[Any]) -> dict[str, float]:
    """Each contender's median milliseconds. Shuffled turns spread the noise over them all."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    rng = random.Random(0)
    for each in inputs:
        for name in rng.sample(list(contenders), len(contenders)):
            times[name].append(seconds(partial(contenders[name], each)))
    return {name: round(1000 * statistics.median(found), 2) for name, found in times.items()}


def readers(array: Array) -> dict[str, Callable[[Any], Any]]:
    """Ways for one core to do nothing but read the array. Which is best depends on the machine."""
    words = array.ravel().view(np.uint64)
    return {
        f"read_{count}": partial(_read, tuple(np.split(words[: len(words) // 8 * 8], count)))
        for count in (1, 2, 4, 8)
    }


def _read(streams: tuple[Array, ...], _: object) -> int:
    return _fold(streams)


@njit
def _fold(streams: Any) -> Any:
    total = np.uint64(0)
    for index in range(len(streams[0])):
        for number in range(len(streams)):
            total ^= streams[number][index]
    return total


def cost(command: Sequence[object]) -> tuple[float, int]:
    """A command's seconds, and its peak memory in bytes."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024
