"""Arrays as one file: a NumPy .npz with a format version and no pickle."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from sketchid.face.errors import ModelError


def identify(data: bytes) -> str:
    """A model's id, which stores and audit entries carry: the start of the file's SHA-256."""
    return hashlib.sha256(data).hexdigest()[:16]


def dumps(version: int, arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, format=version, **arrays)
    return buffer.getvalue()


@contextmanager
def opened(data: bytes, version: int, remedy: str) -> Iterator[Any]:
    """An array that is missing or unreadable raises ModelError, within the block too."""
    try:
        arrays = np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False)
        if (found := int(arrays["format"])) != version:
            raise ModelError(
                f"the model has format {found}, not {version}; upgrade sketchid, or {remedy}"
            )
        yield arrays
    except zipfile.BadZipFile, KeyError, ValueError, EOFError:
        raise ModelError(f"the model file is damaged, or is not a model; {remedy}") from None
