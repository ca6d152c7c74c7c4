"""Files that the client writes: whole or not at all, and for their owner only."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sketchid.client.errors import Refused

OPENINGS = {b"\xff\xd8": ".jpg", b"\x89P": ".png", b"II": ".tif", b"MM": ".tif", b"BM": ".bmp"}
OPENINGS |= {b"RI": ".webp", b"\0\0": ".jp2", b"\xffO": ".j2k"}


@contextmanager
def staging(path: Path | str) -> Iterator[Path]:
    """A place beside `path`, from which a file or a folder is moved there if all goes well."""
    path = Path(path)
    if not path.parent.is_dir():
        raise Refused(f"there is no folder {path.parent} for {path.name}; make it first")
    with tempfile.TemporaryDirectory(".partial", ".", path.parent) as scratch:
        yield (staged := Path(scratch, "staged"))
        staged.replace(path)


@contextmanager
def saving(path: Path | str) -> Iterator[IO[bytes]]:
    if Path(path).is_dir():
        raise Refused(f"{path} is a folder; give a file's name")
    with staging(path) as staged:
        staged.touch(0o600)
        with staged.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())


def image_suffix(data: bytes) -> str:
    return OPENINGS.get(data[:2], ".bin")
