"""The backup file: a zip of sealed pieces of files and pages of records, and a plain header."""

import io
import json
import secrets
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.secrets import Secrets
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.files import ZIP_ERRORS
from sketchid.shard import rows
from sketchid.shard.entries import Content
from sketchid.shard.errors import StoreLost

FORMAT = 2
HEADER, MANIFEST, PAGES = "header.json", "manifest", "records"
CHUNK_BYTES = 4 << 20


def chunks_of(path: Path, size: int | None = None) -> Iterator[bytes]:
    """A file, or its first `size` bytes."""
    with path.open("rb") as file:
        end = path.stat().st_size if size is None else size
        yield from iter(lambda: file.read(min(CHUNK_BYTES, end - file.tell())), b"")


class _Pipe(io.RawIOBase):
    """Takes what zipfile writes, and cannot seek, so that the zip can be sent as it is made."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(self.pieces[-1])

    def take(self) -> bytes:
        data, self.pieces = b"".join(self.pieces), []
        return data


class Writer:
    """Each method gives the next bytes of the file."""

    def __init__(self, keys: Secrets, key_file: Path, model_id: str) -> None:
        self._model_id, salt = model_id, secrets.token_bytes(16)
        self._seal = keys.seal(b"backup", salt)
        self._pipe = _Pipe()
        self._zip = zipfile.ZipFile(self._pipe, "w")
        self._sizes: dict[str, list[int]] = {}
        self.records = 0
        header = {"format": FORMAT, "salt": salt.hex(), "key_file": str(key_file.absolute())}
        proof = self._seal.close(b"", b"").hex()  # which tells a wrong key from damage
        self._zip.writestr(HEADER, json.dumps(header | {"proof": proof}))

    def add(self, name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        sizes = self._sizes.setdefault(name, [])
        for piece in pieces:
            yield from self._write(f"{name}/{len(sizes)}", piece)
            sizes.append(len(piece))

    def page(self, contents: list[Content]) -> Iterator[bytes]:
        page = pb.BackupPage()
        for content in contents:
            page.items.add(
                card=rows.dump_card(content.card),
                earlier=rows.dump_history(content.earlier),
                template=content.templates[self._model_id],
                photo=content.photo,
                portrait=content.portrait,
            )
        self.records += len(contents)
        yield from self.add(PAGES, [page.SerializeToString()])

    def finish(self, **facts: object) -> Iterator[bytes]:
        manifest = {"records": self.records, **facts, "sizes": self._sizes}
        yield from self._write(MANIFEST, json.dumps(manifest).encode())
        self._zip.close()
        yield from self._taken()

    def _write(self, member: str, data: bytes) -> Iterator[bytes]:
        self._zip.writestr(member, self._seal.close(member.encode(), data))
        return self._taken()

    def _taken(self) -> Iterator[bytes]:
        data = self._pipe.take()
        return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))


class Archive:
    """A backup, every piece of which has been checked.

    Its key is in the first of `key_files` that fits, or else where it was when the backup was made.
    """

    def __init__(self, path: Path, key_files: Iterable[Path] = ()) -> None:
        self._path = path
        with self._reading():
            self._zip = zipfile.ZipFile(path)
            header = json.loads(self._zip.read(HEADER))
            if header["format"] != FORMAT:
                raise DeploymentError(f"{path} has another format; upgrade sketchid")
            self._unlock([*key_files, Path(header["key_file"])], header)
            self.manifest = json.loads(self._open(MANIFEST))
        self.names = list(self.manifest["sizes"])
        for name in self.names:
            for _ in self.pieces(name):
                pass

    def size(self, name: str) -> int:
        return sum(self.manifest["sizes"][name])

    def pieces(self, name: str) -> Iterator[bytes]:
        with self._reading():
            for number in range(len(self.manifest["sizes"].get(name, ()))):
                yield self._open(f"{name}/{number}")

    def pages(self) -> Iterator[list[Content]]:
        for piece in self.pieces(PAGES):
            yield [
                Content(
                    rows.load_card(item.card),
                    dict.fromkeys(self.manifest["models"], item.template),
                    item.photo,
                    item.portrait,
                    rows.load_history(item.earlier),
                )
                for item in pb.BackupPage.FromString(piece).items
            ]

    def _unlock(self, key_files: list[Path], header: dict[str, str]) -> None:
        for self.key_file in filter(Path.is_file, key_files):
            self.keys = Secrets.load(self.key_file)
            self._seal = self.keys.seal(b"backup", bytes.fromhex(header["salt"]))
            with suppress(StoreLost):
                self._seal.open(b"", bytes.fromhex(header["proof"]))
                return
        raise DeploymentError(
            f"{self._path} is encrypted, and its key was not found; give --key-file with a copy of"
            f" {header['key_file']}"
        )

    def _open(self, member: str) -> bytes:
        return self._seal.open(member.encode(), self._zip.read(member))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise DeploymentError(f"there is no file {self._path}; check the path") from None
        except (*ZIP_ERRORS, KeyError, TypeError, StoreLost):
            raise DeploymentError(
                f"{self._path} is damaged, or is not a backup; use another"
            ) from None
