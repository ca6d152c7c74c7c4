"""The actor that looks after a node's disk: free space, old stores and the mirror."""

import hashlib
import shutil
import time
from pathlib import Path

from sketchid.cluster.environment import mirror_folder, stores_folder
from sketchid.shard.disk import replace_file, shred, sizes_in, write_at
from sketchid.shard.errors import StoreLost
from sketchid.shard.store import destroy


class NodeActor:
    def disk(self) -> tuple[int, int]:
        """Free and total bytes."""
        stores_folder().mkdir(0o700, parents=True, exist_ok=True)
        usage = shutil.disk_usage(stores_folder())
        return usage.free, usage.total

    def destroy(self, store: str) -> None:
        destroy(stores_folder() / store)

    def has_mirror(self) -> bool:
        return mirror_folder().exists()

    def mirrored(self, name: str) -> tuple[int, str]:
        """The size and the digest of a file of the mirror."""
        path = mirror_folder() / name
        size = path.stat().st_size if path.exists() else 0
        return size, digest_start(path, size)

    def sizes(self, folder: str) -> dict[str, int]:
        return sizes_in(mirror_folder() / folder)

    def set_aside(self, name: str) -> None:
        """Keep a journal that the coordinator's does not continue: it may hold what that lacks."""
        (mirror_folder() / name).rename(mirror_folder() / f"{name}.before-{time.time_ns()}")

    def mirror(self, name: str, offset: int, data: bytes) -> None:
        """Replace a file, or with an offset continue it. One that is emptied is erased."""
        path = mirror_folder() / name
        for folder in mirror_folder(), path.parent:
            folder.mkdir(0o700, exist_ok=True)
        if not (offset or data):
            shred(path)
        elif not offset:
            replace_file(path, data)
        elif path.exists() and path.stat().st_size >= offset:
            write_at(path, offset, data)
        else:
            raise StoreLost(f"the mirror has lost the start of {name}")


def digest_start(path: Path, size: int) -> str:
    """The SHA-256 of a file's first `size` bytes."""
    digest = hashlib.sha256()
    if size:
        with path.open("rb") as file:
            while chunk := file.read(min(size - file.tell(), 1 << 20)):
                digest.update(chunk)
    return digest.hexdigest()
