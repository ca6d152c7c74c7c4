"""Files that are whole and durable after any crash, and for their owner only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from sketchid.shard.errors import DiskFull


def sync_folder(folder: Path) -> None:
    """Make the names in a folder durable."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def write_at(path: Path, offset: int, data: bytes) -> None:
    """Make `data` all that an existing file holds from `offset` on."""
    with path.open("r+b") as file:
        file.truncate(offset)
        file.seek(offset)
        file.write(data)
        _sync(file)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A crash leaves the old contents or the new, never a mixture."""
    staged = path.with_name(path.name + ".new")
    staged.touch(0o600)
    with staged.open("wb") as file:
        yield file
        _sync(file)
    staged.replace(path)
    sync_folder(path.parent)


def replace_file(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def needing_room(path: Path) -> Iterator[None]:
    """Around the saving of a file, so that a failure tells the operator what to do."""
    try:
        yield
    except OSError as error:
        raise DiskFull(f"cannot save {path} ({error.strerror}); make room") from None


def shred(path: Path) -> None:
    """Overwrite a file, and leave it empty, so that an older copy is never taken for its due."""
    path.touch(0o600)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
        _sync(file)
    write_at(path, 0, b"")


def sizes_in(folder: Path) -> dict[str, int]:
    """Of the whole files in a folder, if there is one."""
    whole = (path for path in folder.glob("*") if path.suffix != ".new")
    return {path.name: path.stat().st_size for path in whole}


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def claim(folder: Path, if_taken: Exception, wait: float = 2) -> Iterator[None]:
    """Be the folder's only user. If the process is killed, the claim ends with it."""
    lock = FileLock(folder / "owner.lock", mode=0o600, thread_local=False)
    try:
        lock.acquire(wait)
    except Timeout:
        raise if_taken from None
    try:
        yield
    finally:
        lock.release()
