"""Keep the coordinator's files on other nodes, from which a lost head can be rebuilt."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from sketchid.cluster.errors import Unreachable
from sketchid.cluster.node_actor import digest_start
from sketchid.cluster.remote import Call, Remote
from sketchid.shard.disk import sizes_in
from sketchid.shard.errors import StoreError

# What a search may lose to a mirror that has just died. After that the mirror is skipped.
PATIENCE_SECONDS = 0.6
COPY_SECONDS = 20
CHUNK_BYTES = 8 << 20


class Mirror:
    """`journals` only ever grow, so just their ends are sent. Other files are sent whole.

    The files in `archive` are many, and never change but to be emptied, which erases them.
    """

    def __init__(
        self, files: Callable[[], Sequence[Path]], journals: Sequence[Path], archive: Path
    ) -> None:
        self._files, self._journals, self._archive = files, journals, archive
        self._lock = threading.Lock()
        # For each node that is current, how much of each journal it has.
        self._current: dict[Remote, dict[Path, int]] = {}

    @property
    def nodes(self) -> list[str]:
        """The nodes whose mirror has every change."""
        return sorted(remote.node for remote in list(self._current))

    def push(self, path: Path) -> None:
        """Return once every current mirror has the file as it now is, or is no longer current."""
        with self._lock:
            calls = [self._send(remote, path, sizes) for remote, sizes in self._current.items()]
            for call in filter(None, calls):
                try:
                    call.result(PATIENCE_SECONDS)
                except Unreachable, StoreError:
                    del self._current[call.remote]

    def drop(self, remote: Remote) -> None:
        with self._lock:
            self._current.pop(remote, None)

    def keep(self, remote: Remote) -> None:
        """Make the node's mirror current. The bulk is sent without holding up searches."""
        if remote in self._current:
            if not remote.send("has_mirror").result(COPY_SECONDS):
                self.drop(remote)
            return
        sizes = {path: self._common_size(remote, path) for path in self._journals}
        for path in self._journals:
            while call := self._send(remote, path, sizes, CHUNK_BYTES):
                call.result(COPY_SECONDS)
                if path.stat().st_size - sizes[path] < CHUNK_BYTES:
                    break
        sent = {path: path.stat().st_mtime_ns for path in self._files()}
        for path in sent:
            remote.send("mirror", path.name, 0, path.read_bytes()).result(COPY_SECONDS)
        for path in self._unmirrored(remote):
            remote.send("mirror", self._name(path), 0, path.read_bytes()).result(COPY_SECONDS)
        with self._lock:
            self._current[remote] = sizes
        changed = [path for path in self._files() if path.stat().st_mtime_ns != sent.get(path)]
        for path in [*self._journals, *changed, *self._unmirrored(remote)]:
            self.push(path)

    def _unmirrored(self, remote: Remote) -> list[Path]:
        theirs = remote.send("sizes", self._archive.name).result(COPY_SECONDS)
        return [
            self._archive / name
            for name, size in sizes_in(self._archive).items()
            if theirs.get(name) not in (size, 0)
        ]

    def _name(self, path: Path) -> str:
        return f"{path.parent.name}/{path.name}" if path.parent == self._archive else path.name

    def _common_size(self, remote: Remote, journal: Path) -> int:
        size, digest = remote.send("mirrored", journal.name).result(10 * COPY_SECONDS)
        if digest == digest_start(journal, size):
            if not size:  # so that an empty journal is there too
                remote.send("mirror", journal.name, 0, b"").result(COPY_SECONDS)
            return size
        remote.send("set_aside", journal.name).result(COPY_SECONDS)
        return self._common_size(remote, journal)

    def _send(
        self, remote: Remote, path: Path, sizes: dict[Path, int], limit: int = -1
    ) -> Call | None:
        offset = sizes.get(path, 0)
        with path.open("rb") as file:
            file.seek(offset)
            data = file.read(limit)
        if path in sizes:
            sizes[path] += len(data)
        is_news = data or path not in sizes
        return remote.send("mirror", self._name(path), offset, data) if is_news else None
