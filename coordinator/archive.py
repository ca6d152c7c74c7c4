"""The backup file: a zip of the deployment's files, pages of records, and a manifest of digests."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sketchid.coordinator.errors import DeploymentError
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.record import Record
from sketchid.shard.entries import Content

FORMAT = 1
MANIFEST = "manifest.json"
PAGES = "records/"
CHUNK_BYTES = 4 << 20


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

    def __init__(self, model_id: str) -> None:
        self._model_id = model_id
        self._pipe = _Pipe()
        self._zip = zipfile.ZipFile(self._pipe, "w")
        self._digests: dict[str, str] = {}
        self.records = 0

    def file(self, path: Path, size: int) -> Iterator[bytes]:
        """The first `size` bytes of one of the deployment's files."""
        with path.open("rb") as file:
            chunks = iter(lambda: file.read(min(CHUNK_BYTES, size - file.tell())), b"")
            yield from self._member(path.name, chunks)

    def page(self, contents: list[Content]) -> Iterator[bytes]:
        page = pb.BackupPage()
        for content in contents:
            page.items.add(
                record=content.record.as_text(),
                template=content.templates[self._model_id],
                photo=content.photo,
                portrait=content.portrait,
            )
        self.records += len(contents)
        yield from self._member(f"{PAGES}{len(self._digests):08}", [page.SerializeToString()])

    def finish(self, **facts: object) -> Iterator[bytes]:
        manifest = {"format": FORMAT, "records": self.records, **facts, "sha256": self._digests}
        self._zip.writestr(MANIFEST, json.dumps(manifest, indent=1))
        self._zip.close()
        rest = self._pipe.take()
        yield from (rest[start : start + CHUNK_BYTES] for start in range(0, len(rest), CHUNK_BYTES))

    def _member(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with self._zip.open(name, "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
                yield self._pipe.take()
        self._digests[name] = digest.hexdigest()


class Archive:
    """A backup, every member of which has been checked against the manifest."""

    def __init__(self, path: Path) -> None:
        try:
            self.zip = zipfile.ZipFile(path)
            self.manifest = json.loads(self.zip.read(MANIFEST))
            if self.manifest["format"] != FORMAT:
                raise DeploymentError(f"{path} has another format; upgrade sketchid")
            for name, expected in self.manifest["sha256"].items():
                with self.zip.open(name) as member:
                    if hashlib.file_digest(member, "sha256").hexdigest() != expected:  # type: ignore[call-overload]
                        raise ValueError(name)
        except FileNotFoundError:
            raise DeploymentError(f"there is no file {path}; check the path") from None
        except zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError:
            raise DeploymentError(f"{path} is damaged, or is not a backup; use another") from None

    def __contains__(self, name: str) -> bool:
        return name in self.manifest["sha256"]

    def pages(self) -> Iterator[list[Content]]:
        for name in self.manifest["sha256"]:
            if name.startswith(PAGES):
                yield [
                    Content(
                        Record.from_text(**fields_of(item.record)),
                        dict.fromkeys(self.manifest["models"], item.template),
                        item.photo,
                        item.portrait,
                    )
                    for item in pb.BackupPage.FromString(self.zip.read(name)).items
                ]
