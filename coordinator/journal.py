"""A file of JSON lines that only grows, each line chained to the one before by its hash."""

import hashlib
import json
import mmap
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sketchid.coordinator.errors import DeploymentError
from sketchid.shard.disk import write_at
from sketchid.shard.errors import DiskFull

FORMAT = 1
GENESIS = "0" * 64


@dataclass(frozen=True)
class Verdict:
    entries: int
    head: str
    fault: str = ""


class Journal:
    def __init__(self, path: Path, on_saved: Callable[[Path], None]) -> None:
        self.path, self._on_saved = path, on_saved
        self._lock = threading.Lock()
        if not path.exists():
            raise DeploymentError(f"{path} is missing; take it from a mirror or a backup")
        self.size, last = _last_line(path)
        write_at(path, self.size, b"")  # a line that a crash cut short was never acted on
        self._head = _digest(last) if last else GENESIS

    def append(self, event: str, **details: object) -> None:
        """On disk, and on the current mirrors, when this returns."""
        with self._lock:
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            entry = {"format": FORMAT, "previous": self._head, "time": time, "event": event}
            line = json.dumps(entry | details, separators=(",", ":")).encode() + b"\n"
            try:
                write_at(self.path, self.size, line)
            except OSError as error:
                raise DiskFull(
                    f"cannot write to {self.path} ({error.strerror}), so nothing may be done that"
                    " it must record; make room on the coordinator's disk"
                ) from None
            self.size, self._head = self.size + len(line), _digest(line)
            self._on_saved(self.path)

    def entries(self, event: str) -> Iterator[dict[str, Any]]:
        mark = f'"event":"{event}"'.encode()  # quotes inside values are escaped, so none can match
        try:
            yield from (json.loads(line) for line in self._lines(self.size) if mark in line)
        except ValueError:
            raise DeploymentError(f"{self.path} is damaged; take it from a mirror") from None

    def verify(self) -> Verdict:
        """Find any entry that was edited, removed, added or moved, but for a rewritten tail."""
        with self._lock:
            size, expected = self.size, self._head
        count, head = 0, GENESIS
        for count, line in enumerate(self._lines(size), 1):
            if f'"previous":"{head}"'.encode() not in line[:100]:
                return Verdict(count, head, f"line {count} does not follow the line before it")
            head = _digest(line)
        if head != expected:
            return Verdict(count, head, f"line {count} is not the last entry that was written")
        return Verdict(count, head)

    def _lines(self, size: int) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while size > 0 and (line := file.readline()):
                size -= len(line)
                yield line


def _last_line(path: Path) -> tuple[int, bytes]:
    """Where the last whole line ends, and that line."""
    if not path.stat().st_size:
        return 0, b""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
        end = view.rfind(b"\n") + 1
        return end, view[view.rfind(b"\n", 0, max(end - 1, 0)) + 1 : end]


def _digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
