"""Put a backup's files into a folder, and keep its history. Nothing here imports Ray."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sketchid.coordinator.archive import Archive, chunks_of
from sketchid.coordinator.config import Config
from sketchid.coordinator.deployment import Deployment
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.secrets import Secrets
from sketchid.shard.disk import replace_file, replacing, sizes_in


def key_files(*folders: Path | None) -> Iterator[Path]:
    """Those of the deployments in these folders, where they can be found."""
    for deployment in map(Deployment, filter(None, folders)):
        path = deployment.default_key_file
        with suppress(DeploymentError):
            path = deployment.key_file
        if path.exists():
            yield path


def check_target(
    archive: Archive, deployment: Deployment, history: Path | None, is_last: bool
) -> None:
    """Refuse, before anything is changed, a restore that would lose or mix histories."""
    folder = deployment.folder
    for each in filter(None, (folder, history)):
        if any(Secrets.load(path).records != archive.keys.records for path in key_files(each)):
            raise DeploymentError(f"{each} is another deployment; name a different folder")
    ours = [*deployment.fixed_files, *deployment.journals, deployment.default_key_file]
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
            others = archive.pieces(journal.name), chunks_of(copies[0])
            if not all(_agree(chunks_of(path), other) for other in others):
                raise DeploymentError(f"{path} tells another history; name a different folder")


def unpack_files(archive: Archive, deployment: Deployment, history: Path | None) -> None:
    """Files that are there stay, but for the model; each journal becomes the longest copy."""
    [model] = map(deployment.model_file, archive.manifest["models"])
    _write(model, archive.pieces(model.name))
    if history and not deployment.policy_file.exists() and (history / "policy.toml").exists():
        _write(deployment.policy_file, chunks_of(history / "policy.toml"))
    for path in *deployment.fixed_files, deployment.feeds_file:
        if path.name in archive.names and not path.exists():
            _write(path, archive.pieces(path.name))
    _place_key(archive, deployment)
    for journal in deployment.journals:
        longest = max(_copies(journal, history), key=lambda path: path.stat().st_size, default=None)
        if longest and longest.stat().st_size < archive.size(journal.name):
            longest = None
        if longest != journal:
            _write(journal, chunks_of(longest) if longest else archive.pieces(journal.name))
    _unpack_probes(archive, deployment.probes_folder, history)


def _place_key(archive: Archive, deployment: Deployment) -> None:
    """A key that was kept apart from the data stays where it was found."""
    config = Config.load(deployment.config_file)
    if any(key_files(deployment.folder)):
        return
    if config.key_file:
        config = replace(config, key_file=str(archive.key_file.absolute()))
        replace_file(deployment.config_file, config.dumps())
    else:
        archive.keys.save(deployment.default_key_file)


def _unpack_probes(archive: Archive, folder: Path, history: Path | None) -> None:
    """The later copy goes first, so that a probe which was erased since stays so."""
    folder.mkdir(0o700, exist_ok=True)
    later = history / folder.name if history else folder
    for name in sizes_in(later):
        if not (folder / name).exists():
            _write(folder / name, chunks_of(later / name))
    for name in archive.names:
        if name.startswith(f"{folder.name}/") and not (folder.parent / name).exists():
            _write(folder.parent / name, archive.pieces(name))


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.writelines(pieces)


def _copies(journal: Path, history: Path | None) -> list[Path]:
    paths = [journal, history / journal.name] if history else [journal]
    return [path for path in paths if path.exists()]


def _agree(one: Iterable[bytes], other: Iterable[bytes]) -> bool:
    """Whether the shorter is the start of the longer. Both come in chunks of one size."""
    return all(a[: len(b)] == b[: len(a)] for a, b in zip(one, other, strict=False))
