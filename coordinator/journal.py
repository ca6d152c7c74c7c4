"""A file of JSON lines that only grows. Each line is signed, and holds the hash of the last."""

import hashlib
import json
import mmap
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sketchid.coordinator.errors import DeploymentError
from sketchid.proto import CHECKPOINT
from sketchid.proto.signatures import Signer, Verifier
from sketchid.records.errors import RecordError
from sketchid.shard.disk import write_at
from sketchid.shard.errors import DiskFull

FORMAT = 2
GENESIS = "0" * 64
# The signature is of all that comes before this, in its line.
SIGNATURE, END = b',"signature":"', b'"}\n'

Entry = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    entries: int
    head: str
    fault: str = ""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Journal:
    def __init__(self, path: Path, signer: Signer, on_saved: Callable[[Path], None]) -> None:
        self.path, self._signer, self._on_saved = path, signer, on_saved
        self._lock = threading.Lock()
        if not path.exists():
            raise DeploymentError(f"{path} is missing; take it from a mirror or a backup")
        with _mapped(path, path.stat().st_size) as view:
            self.size = view.rfind(b"\n") + 1
            last = _line_at(view, self.size - 1) if self.size else b""
        write_at(path, self.size, b"")  # a line that a crash cut short was never acted on
        self._head = _digest(last) if last else GENESIS

    def append(self, event: str, **details: object) -> Entry:
        """On disk, and on the current mirrors, when this returns."""
        with self._lock:
            entry = {"format": FORMAT, "previous": self._head, "time": now(), "event": event}
            body = json.dumps(entry | details, separators=(",", ":")).encode()[:-1]
            line = body + SIGNATURE + self._signer.sign(body) + END
            try:
                write_at(self.path, self.size, line)
            except OSError as error:
                raise DiskFull(
                    f"cannot write to {self.path} ({error.strerror}), so nothing may be done that"
                    " it must record; make room on the coordinator's disk"
                ) from None
            self.size, self._head = self.size + len(line), _digest(line)
            self._on_saved(self.path)
        return entry | details

    def entries(self, *events: str) -> Iterator[Entry]:
        return self.find("event", *events)

    def find(self, field: str, *values: str) -> Iterator[Entry]:
        """The entries whose field is one of these texts."""
        return self.matching(field, "|".join(re.escape(json.dumps(each)[1:-1]) for each in values))

    def matching(self, field: str, pattern: str) -> Iterator[Entry]:
        # Quotes inside values are escaped, so no user's text can pass for a field.
        mark = re.compile(f'"{field}":"(?:{pattern})"'.encode())
        with _mapped(self.path, self.size) as view:
            start = 0
            while found := mark.search(view, start):
                start, line = view.find(b"\n", found.start()), _line_at(view, found.start())
                del found  # which would keep the map from closing
                yield self._parse(line)

    def latest(self, since: str) -> Iterator[Entry]:
        """The entries from that time on, the newest first."""
        with _mapped(self.path, end := self.size) as view:
            while end and _time_of(line := _line_at(view, end - 1)) >= since.encode():
                end -= len(line)
                if _is_signed(line, self._signer):
                    yield json.loads(line)

    def verify(self, checkpoint: Entry | None = None) -> Verdict:
        with self._lock:
            size, expected = self.size, self._head
        verdict = verify_file(self.path, self._signer, checkpoint, size)
        if not verdict.fault and verdict.head != expected:
            fault = f"line {verdict.entries} is not the last entry that was written"
            return Verdict(verdict.entries, verdict.head, fault)
        return verdict

    def _parse(self, line: bytes) -> Entry:
        if not _is_signed(line, self._signer):
            raise DeploymentError(
                f"{self.path} was altered, or is of another release; find the line with `sketchid"
                " audit verify --file`, and take the file from a mirror"
            )
        return json.loads(line)


def verify_file(
    path: Path, verifier: Verifier, checkpoint: Entry | None = None, size: float = float("inf")
) -> Verdict:
    """Find any line that was edited, removed, added or moved. A cut-off end needs a checkpoint."""
    count, head = 0, GENESIS
    with path.open("rb") as file:
        while file.tell() < size and (line := file.readline()):
            count += 1
            if not _is_signed(line, verifier):
                return Verdict(count, head, f"line {count} is not as it was signed")
            if f'"previous":"{head}"'.encode() not in line[:100]:
                return Verdict(count, head, f"line {count} does not follow the line before it")
            head = _digest(line)
            if checkpoint and count == checkpoint["entries"] and head != checkpoint["head"]:
                return Verdict(count, head, f"line {count} is not the one in the checkpoint")
    if checkpoint and count < checkpoint["entries"]:
        return Verdict(count, head, f"it has {count} lines, and had {checkpoint['entries']} before")
    return Verdict(count, head)


def read_checkpoint(verifier: Verifier, text: str) -> Entry | None:
    checkpoint = verifier.read(CHECKPOINT, text)
    if text and not checkpoint:
        raise RecordError("the checkpoint was altered, or is another deployment's; give another")
    return checkpoint


@contextmanager
def _mapped(path: Path, size: int) -> Iterator[Any]:
    if not size:
        yield b""
        return
    with path.open("rb") as file:
        if path.stat().st_size < size:
            raise DeploymentError(f"{path} was cut short; take it from a mirror")
        with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) as view:
            yield view


def _line_at(view: Any, offset: int) -> bytes:
    return view[view.rfind(b"\n", 0, offset) + 1 : view.find(b"\n", offset) + 1]


def _time_of(line: bytes) -> bytes:
    return line[:200].partition(b'"time":"')[2]


def _is_signed(line: bytes, verifier: Verifier) -> bool:
    body, _, signature = line.rpartition(SIGNATURE)
    return line.endswith(END) and verifier.holds(body, signature.removesuffix(END))


def _digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
