"""Load a backup's records into new stores, and switch to them in one step."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sketchid.cluster.balance import is_settled
from sketchid.cluster.errors import ClusterError, Unavailable
from sketchid.cluster.placement import Placement
from sketchid.coordinator.archive import Archive
from sketchid.coordinator.core import Core, running
from sketchid.coordinator.deployment import Deployment, local_actor
from sketchid.shard.disk import replace_file

START_SECONDS = 120


def restore_records(
    archive: Archive, deployment: Deployment, shards: int | None, advance: Callable[[int], None]
) -> int:
    """Return how many were restored: all but those expunged since. Old stores stay until then."""
    staged = deployment.folder / "placement.restoring.json"
    saved = archive.manifest
    fresh = Placement.empty(shards or saved["shards"], saved["replicas"], saved["models"])
    current, abandoned = _load(deployment.placement_file), _load(staged)
    fresh.epoch, fresh.draining = current.epoch, current.draining
    fresh.retired = abandoned.copies + abandoned.retired
    fresh.save(staged)
    restored = 0
    with running(deployment, staged) as core:
        _await_stores(core)
        for page in archive.pages():
            restored += sum(core.gallery.put(page))
            advance(len(page))
        core.audit.append("restore", **local_actor(), records=restored)
    staged_placement = Placement.load(staged)
    staged_placement.retired += current.copies + current.retired
    # Under the staged name the old stores must never be listed, or a second try would delete them.
    staged.unlink()
    staged_placement.save(deployment.placement_file)
    feeds = deployment.feeds_file  # the imports since are gone, and must not be claimed
    replace_file(feeds, b"".join(archive.pieces(feeds.name)))
    return restored


def _load(path: Path) -> Placement:
    with suppress(ClusterError):
        return Placement.load(path)
    return Placement.empty(1, 1, {})


def _await_stores(core: Core) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_settled(core.replicas):
        if time.monotonic() > deadline:
            raise Unavailable("the new stores did not open; start the nodes, and restore again")
        time.sleep(0.1)
