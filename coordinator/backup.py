"""Stream one consistent copy of a deployment, while writes go on."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime

from sketchid.coordinator.archive import Writer
from sketchid.coordinator.core import Core
from sketchid.proto import sketchid_pb2 as pb


def stream_backup(core: Core, user: str) -> Iterator[pb.BackupResponse]:
    # Photos leave from the first piece on, so even a backup that is cut short is on record.
    core.audit.append("backup_begun", user=user)
    writer, digest = Writer(), hashlib.sha256()
    for data in _pieces(core, writer):
        digest.update(data)
        yield pb.BackupResponse(data=data, records=writer.records)
    core.audit.append("backup", user=user, records=writer.records, sha256=digest.hexdigest())
    core.backups.append(datetime.now(UTC).isoformat(timespec="milliseconds"))
    yield pb.BackupResponse(records=writer.records, sha256=digest.hexdigest())


def _pieces(core: Core, writer: Writer) -> Iterator[bytes]:
    with core.gallery.snapshot() as pages:
        for page in pages:
            yield from writer.page(
                [c for c in page if core.gallery.key(c.record) not in core.expunged]
            )
    for path in core.deployment.fixed_files:
        yield from writer.file(path, path.stat().st_size)
    for journal in core.audit, core.ledger:
        yield from writer.file(journal.path, journal.size)
    placement = core.replicas.placement
    yield from writer.finish(shards=placement.shards, replicas=placement.replicas)
