"""A file of JSON lines that only grows. Each line is signed, and holds the hash of the last."""

import hashlib
import json
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.journal_index import JournalIndex, fields_in
from sketchid.proto import CHECKPOINT
from sketchid.proto.signatures import Signer, Verifier
from sketchid.records.errors import RecordError
from sketchid.shard.disk import write_at
from sketchid.shard.errors import DiskFull

FORMAT = 2
READ_BYTES = 1 << 20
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
        self._index, self.size, last = JournalIndex(), 0, b""
        with path.open("rb", READ_BYTES) as file:
            for last in takewhile(lambda line: line.endswith(b"\n"), file):
                self._index.add(self.size, last)
                self.size += len(last)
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
            self._index.add(self.size, line)
            self.size, self._head = self.size + len(line), _digest(line)
            self._on_saved(self.path)
        return entry | details

    def entries(self, *events: str) -> Iterator[Entry]:
        return self.find(event=events)

    def find(self, *, newest_first: bool = False, **wanted: Collection[str]) -> Iterator[Entry]:
        """The entries that have, in each of the fields, one of its values. A time's is a day."""
        places = self._index.places(wanted)
        allowed = {field: set(values) for field, values in wanted.items()}
        for line in self._lines(reversed(places) if newest_first else places):
            found = fields_in(line)
            is_it = all(found.get(field) in values for field, values in allowed.items())
            if not (is_it and _is_signed(line, self._signer)):
                raise DeploymentError(
                    f"{self.path} was altered, or is of another release; find the line with"
                    " `sketchid audit verify --file`, and take the file from a mirror"
                )
            yield json.loads(line)

    def count(self, **wanted: Collection[str]) -> int:
        return len(self._index.places(wanted))

    def values(self, field: str) -> list[str]:
        """All that the field has had, the one that was used last first."""
        return self._index.values(field)

    def latest_searches(self, since: str) -> Iterator[Entry]:
        """From that time on, the newest first. Damaged ones are passed over."""
        days = [day for day in self.values("time") if day >= since[:10]]
        lines = self._lines(reversed(self._index.places({"time": days, "event": ["search"]})))
        entries = (json.loads(line) for line in lines if _is_signed(line, self._signer))
        return takewhile(lambda entry: entry["time"] >= since, entries)

    def verify(self, checkpoint: Entry | None = None) -> Verdict:
        with self._lock:
            size, expected = self.size, self._head
        verdict = verify_file(self.path, self._signer, checkpoint, size)
        if not verdict.fault and verdict.head != expected:
            fault = f"line {verdict.entries} is not the last entry that was written"
            return Verdict(verdict.entries, verdict.head, fault)
        return verdict

    def _lines(self, places: Iterable[int]) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for place in places:
                file.seek(place)
                yield file.readline()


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


def _is_signed(line: bytes, verifier: Verifier) -> bool:
    body, _, signature = line.rpartition(SIGNATURE)
    return line.endswith(END) and verifier.holds(body, signature.removesuffix(END))


def _digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
