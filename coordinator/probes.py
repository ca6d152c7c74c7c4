"""Searches' probes, saved composites, and the models of faces: one sealed file each."""

import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from sketchid.shard.disk import needing_room, replace_file, shred, sizes_in
from sketchid.shard.errors import StoreLost
from sketchid.shard.keyring import Seal

FORMAT = b"\x01"
# It sorts after every id, so no model is ever old enough to be erased.
MODEL = "model-"


def new_id() -> str:
    """It holds its time, which a copied file's own does not."""
    return uuid.uuid7().hex


class Probes:
    def __init__(self, folder: Path, seal: Seal, on_saved: Callable[[Path], None]) -> None:
        self._folder, self._seal, self._on_saved = folder, seal, on_saved
        folder.mkdir(0o700, exist_ok=True)
        for unfinished in folder.glob("*.new"):
            unfinished.unlink()

    def keep(self, its_id: str, images: Sequence[bytes]) -> None:
        for number, image in enumerate(images):
            self._write(_name(its_id, number), image)

    def read(self, its_id: str, number: int) -> bytes:
        return self._read(_name(its_id, number))

    def keep_model(self, model_id: str, file: bytes) -> None:
        self._write(MODEL + model_id, file)

    def model(self, model_id: str) -> bytes:
        return self._read(MODEL + model_id)

    def older_than(self, days: int) -> list[str]:
        """The names of the probes that are that old, and still kept."""
        first = f"{max(int(1000 * (time.time() - days * 86_400)), 0):012x}"
        return sorted(
            name for name, size in sizes_in(self._folder).items() if size and name < first
        )

    def erase(self, name: str) -> None:
        shred(self._folder / name)
        self._on_saved(self._folder / name)

    def _write(self, name: str, data: bytes) -> None:
        with needing_room(path := self._folder / name):
            replace_file(path, FORMAT + self._seal.close(name.encode(), data))
        self._on_saved(path)

    def _read(self, name: str) -> bytes:
        """Empty if it was never kept, has been erased, or is damaged."""
        try:
            sealed = (self._folder / name).read_bytes()
            return self._seal.open(name.encode(), sealed.removeprefix(FORMAT))
        except FileNotFoundError, StoreLost:
            return b""


def _name(its_id: str, number: int) -> str:
    """A search's composites are numbered from 0."""
    return f"{its_id}-{number}" if number else its_id
