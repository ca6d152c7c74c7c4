"""Put a backup's files into a folder, and keep its history. Nothing here imports Ray."""

import shutil
from pathlib import Path
from typing import IO

from sketchid.coordinator.archive import CHUNK_BYTES, Archive
from sketchid.coordinator.deployment import Deployment
from sketchid.coordinator.errors import DeploymentError
from sketchid.shard.disk import replace_file, replacing


def check_target(
    archive: Archive, deployment: Deployment, history: Path | None, is_last: bool
) -> None:
    """Refuse, before anything is changed, a restore that would lose or mix histories."""
    folder, secrets = deployment.folder, deployment.secrets_file
    for path in {secrets, (history or folder) / secrets.name}:
        if path.exists() and path.read_bytes() != archive.zip.read(secrets.name):
            raise DeploymentError(f"{path.parent} is another deployment; name a different folder")
    ours = [*deployment.fixed_files, *deployment.journals]
    if folder.exists() and any(folder.iterdir()) and not any(path.exists() for path in ours):
        raise DeploymentError(f"{folder} holds other files; name a new folder")
    for journal in deployment.journals:
        copies = _copies(journal, history)
        if not copies and not is_last:
            raise DeploymentError(
                f"{history or folder} has no {journal.name}, and a restore must not undo later"
                " searches' entries or expungements; give --history with the old folder or a mirror"
                " of it, or --no-later-history if none survives"
            )
        for path in copies:
            with path.open("rb") as file, archive.zip.open(journal.name) as saved:
                if not _agree(file, saved) or not _files_agree(path, copies[0]):
                    raise DeploymentError(f"{path} tells another history; name a different folder")


def unpack_files(archive: Archive, deployment: Deployment, history: Path | None) -> None:
    """Files that are there stay, but for the model; each journal becomes the longest copy."""
    [model] = map(deployment.model_file, archive.manifest["models"])
    for path in (
        *deployment.fixed_files,
        deployment.profile_file,
        deployment.cluster_key_file,
        model,
    ):
        if path.name in archive and (path == model or not path.exists()):
            replace_file(path, archive.zip.read(path.name))
    for journal in deployment.journals:
        longest = max(_copies(journal, history), key=lambda path: path.stat().st_size, default=None)
        if longest and longest.stat().st_size < archive.zip.getinfo(journal.name).file_size:
            longest = None
        if longest != journal:
            source = longest.open("rb") if longest else archive.zip.open(journal.name)
            with source, replacing(journal) as file:
                shutil.copyfileobj(source, file)


def _copies(journal: Path, history: Path | None) -> list[Path]:
    paths = [journal, history / journal.name] if history else [journal]
    return [path for path in paths if path.exists()]


def _files_agree(one: Path, other: Path) -> bool:
    with one.open("rb") as first, other.open("rb") as second:
        return _agree(first, second)


def _agree(one: IO[bytes], other: IO[bytes]) -> bool:
    """Whether the shorter is the start of the longer."""
    while (first := one.read(CHUNK_BYTES)) and (second := other.read(CHUNK_BYTES)):
        if first[: len(second)] != second[: len(first)]:
            return False
    return True
