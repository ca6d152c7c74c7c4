"""Where an image is."""

from typing import Protocol


class File(Protocol):
    """A path, or a file inside another."""

    def read_bytes(self) -> bytes: ...
