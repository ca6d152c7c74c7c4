"""The probes of past searches: one sealed file each, named by its search."""

import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from sketchid.shard.disk import replace_file, shred, sizes_in
from sketchid.shard.errors import DiskFull, StoreLost
from sketchid.shard.keyring import Seal

FORMAT = b"\x01"


def new_search_id() -> str:
    """It holds its time, which a copied file's own does not."""
    return uuid.uuid7().hex


class Probes:
    def __init__(self, folder: Path, seal: Seal, on_saved: Callable[[Path], None]) -> None:
        self._folder, self._seal, self._on_saved = folder, seal, on_saved
        folder.mkdir(0o700, exist_ok=True)
        for unfinished in folder.glob("*.new"):
            unfinished.unlink()

    def keep(self, search_id: str, images: Sequence[bytes]) -> None:
        for number, image in enumerate(images):
            path = self._folder / _name(search_id, number)
            try:
                replace_file(path, FORMAT + self._seal.close(path.name.encode(), image))
            except OSError as error:
                raise DiskFull(
                    f"cannot keep the probe ({error.strerror}); make room on the coordinator's disk"
                ) from None
            self._on_saved(path)

    def read(self, search_id: str, number: int) -> bytes:
        """Empty if it was never kept, has been erased, or is damaged."""
        path = self._folder / _name(search_id, number)
        try:
            return self._seal.open(path.name.encode(), path.read_bytes().removeprefix(FORMAT))
        except FileNotFoundError, StoreLost:
            return b""

    def older_than(self, days: int) -> list[str]:
        """The names of the probes that are that old, and still kept."""
        first = f"{max(int(1000 * (time.time() - days * 86_400)), 0):012x}"
        return sorted(
            name for name, size in sizes_in(self._folder).items() if size and name < first
        )

    def erase(self, name: str) -> None:
        shred(self._folder / name)
        self._on_saved(self._folder / name)


def _name(search_id: str, number: int) -> str:
    """A search's composites are numbered from 0."""
    return f"{search_id}-{number}" if number else search_id
