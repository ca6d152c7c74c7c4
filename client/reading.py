"""Files on their way to the coordinator. A path is only ever read here, on the client."""

import os
from pathlib import Path

from sketchid.client.errors import Refused
from sketchid.proto import MAX_IMAGE_BYTES
from sketchid.records.files import Packed

Image = bytes | str | os.PathLike[str] | Packed


def read_image(image: Image) -> bytes:
    return read_file(image, "image", MAX_IMAGE_BYTES, "save it as JPEG")


def read_file(file: Image, noun: str, limit: int, remedy: str) -> bytes:
    """A file's contents, given those or its path. `remedy` is for one that is too large."""
    too_large = f"the {noun} is over {limit >> 20} MiB; {remedy}"
    try:
        if isinstance(file, Packed):
            file = file.read_bytes()
        elif not isinstance(file, bytes):
            facts = (path := file if isinstance(file, Path) else Path(file)).stat()
            if facts.st_size > limit:
                raise Refused(too_large)
            with path.open("rb") as opened:
                # A pipe has no size, and may have no end.
                file = opened.read((facts.st_size or limit) + 1)
    except OSError as error:
        raise Refused(f"cannot read the {noun} ({error.strerror}); check its path") from None
    except ValueError:
        raise Refused(f"the {noun}'s path holds a null character; correct it") from None
    if len(file) > limit:
        raise Refused(too_large)
    return file
