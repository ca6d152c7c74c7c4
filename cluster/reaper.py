"""End all that a process started once it is gone, however it ended.

After a kill -9, Ray's agents would linger for a minute, trying to report it to a dead head.
"""

import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def reaping() -> Iterator[None]:
    command = [sys.executable, "-P", __file__, str(os.getpid())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield


def _watch(parent: psutil.Process) -> None:
    """Standard input ends when the parent does. psutil will not signal a pid that was reused."""
    started: set[psutil.Process] = set()
    while not select.select([sys.stdin], [], [], 0.5)[0]:
        with suppress(psutil.NoSuchProcess):
            started = {
                *filter(psutil.Process.is_running, started),
                *parent.children(recursive=True),
            }
    for process in started - {psutil.Process()}:
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    _watch(psutil.Process(int(sys.argv[1])))
