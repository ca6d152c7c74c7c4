"""Files on the disk and inside other files, and the limits on what a zip may expand to."""

import errno
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from sketchid.records.errors import RecordError

MAX_FILE_BYTES = 256 << 20
MAX_EXPANSION = 100
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"}
IMAGE_SUFFIXES |= {".jp2", ".j2k", ".jpf", ".jpx", ".mpo"}
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class Packed:
    """A file inside another. `path` names it as a manifest would: `photos.zip/2026/a.jpg`."""

    path: Path
    read_bytes: Callable[[], bytes] = field(compare=False, repr=False)

    def __str__(self) -> str:
        return str(self.path)


File = Path | Packed


def path_of(file: File) -> Path:
    return file.path if isinstance(file, Packed) else file


def is_image(file: File) -> bool:
    return path_of(file).suffix.lower() in IMAGE_SUFFIXES


def opened(file: File) -> IO[bytes]:
    return io.BytesIO(file.read_bytes()) if isinstance(file, Packed) else file.open("rb")


def unreadable(file: File, error: OSError) -> RecordError:
    return RecordError(f"cannot read {file} ({error.strerror}); check the path")


def files_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """In the order of their names, without hidden ones. Links are followed, but not in circles."""
    if (real := folder.resolve()) in above:
        return
    try:
        names = sorted(filter(_is_shown, os.listdir(folder)))  # noqa: PTH208, as names are smaller
    except OSError as error:
        raise unreadable(folder, error) from None
    for path in map(folder.joinpath, names):
        yield from files_below(path, (*above, real)) if path.is_dir() else [path]


def open_zip(file: File) -> zipfile.ZipFile:
    """A zip or a workbook, once its list of contents shows that it is safe to expand."""
    try:
        archive = zipfile.ZipFile(opened(file) if isinstance(file, Packed) else file)
    except OSError as error:
        raise unreadable(file, error) from None
    except ZIP_ERRORS:
        raise RecordError(f"{file} is damaged or has a password; save it again") from None
    members = archive.infolist()
    # `start_dir` is where the members end. Their own packed sizes could overlap.
    if sum(each.file_size for each in members) > MAX_FILE_BYTES + MAX_EXPANSION * archive.start_dir:
        raise RecordError(f"{file} expands over {MAX_EXPANSION} times; unpack it yourself first")
    # The other methods are expanded with no bound on memory.
    usual = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    if any(each.flag_bits & 1 or each.compress_type not in usual for each in members):
        raise RecordError(f"{file} has a password or unusual compression; unpack it yourself first")
    return archive


def files_in_zip(path: Path) -> list[Packed]:
    """As `files_below`. Nothing is ever unpacked onto the disk."""
    archive, found = open_zip(path), []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        parts = [part for part in member.filename.replace("\\", "/").split("/") if part.strip(".")]
        if not member.is_dir() and all(map(_is_shown, parts)):
            found.append(Packed(path.joinpath(*parts), partial(_expand, archive, member)))
    return found


def _expand(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"it expands to over {MAX_FILE_BYTES >> 20} MiB")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except ZIP_ERRORS:
        raise OSError(errno.EIO, "the zip is damaged") from None


def _is_shown(name: str) -> bool:
    """Systems and spreadsheets leave these beside a person's own files."""
    return not name.startswith((".", "~$", "__MACOSX")) and name.lower() != "thumbs.db"
