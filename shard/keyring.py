"""A key for each record, in a file where it can be overwritten in place.

LMDB keeps the bytes of deleted values. They are all encrypted, so zeroing a record's cell here
erases every version of it. A record's key needs both its cell and the deployment's secret.
"""

import hashlib
import os
from pathlib import Path

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from numpy.typing import NDArray

from sketchid.shard.errors import StoreLost

CELL_BYTES = 16
NONCE_BYTES = 12


class Seal:
    """Encrypts one record's values. `label` ties each to its place, so none can be swapped."""

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def close(self, label: bytes, plain: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, label)

    def open(self, label: bytes, sealed: bytes) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], label)
        except InvalidTag, ValueError:
            raise StoreLost("a stored record is damaged; run `sketchid check`") from None


class Keyring:
    def __init__(self, path: Path, secret: bytes) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._secret = secret
        self._size = path.stat().st_size // CELL_BYTES
        self._free: list[int] = []

    def seal(self, cell: int) -> Seal:
        salt = os.pread(self._file, CELL_BYTES, cell * CELL_BYTES)
        return Seal(hashlib.blake2b(salt, digest_size=32, key=self._secret).digest())

    def allocate(self) -> int:
        """A cell with a new key, which is durable after `sync`."""
        cell = self._free.pop() if self._free else self._size
        self._write(cell, os.urandom(CELL_BYTES))
        self._size = max(self._size, cell + 1)
        return cell

    def erase(self, cells: list[int]) -> None:
        for cell in cells:
            self._write(cell, bytes(CELL_BYTES))
        if cells:
            self.sync()
        self._free += cells

    def keep_only(self, cells: list[int] | NDArray[np.uint32]) -> None:
        """Erase all other cells, which finishes whatever a crash interrupted."""
        unused = np.ones(self._size, bool)
        unused[cells] = False
        self.erase(np.flatnonzero(unused).tolist())

    def sync(self) -> None:
        os.fsync(self._file)

    def close(self) -> None:
        os.close(self._file)

    def _write(self, cell: int, salt: bytes) -> None:
        os.pwrite(self._file, salt, cell * CELL_BYTES)
