"""Stream one consistent copy of a deployment, while writes go on."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime

from sketchid.coordinator.archive import Writer
from sketchid.coordinator.core import Core
from sketchid.face.extract import Extractor
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard.entries import Content


def stream_backup(core: Core, user: str) -> Iterator[pb.BackupResponse]:
    # Photos leave from the first piece on, so even a backup that is cut short is on record.
    core.audit.append("backup_begun", user=user)
    digest = hashlib.sha256()
    with ExitStack() as stack:
        with core.replicas.writing:  # so that every record has a template of this model
            pages = stack.enter_context(core.gallery.snapshot())
            model = core.models.active()[0]
        writer = Writer(model.model_id)
        for data in _pieces(core, model, pages, writer):
            digest.update(data)
            yield pb.BackupResponse(data=data, records=writer.records)
    core.audit.append("backup", user=user, records=writer.records, sha256=digest.hexdigest())
    core.backups.append(datetime.now(UTC).isoformat(timespec="milliseconds"))
    yield pb.BackupResponse(records=writer.records, sha256=digest.hexdigest())


def _pieces(
    core: Core, model: Extractor, pages: Iterator[list[Content]], writer: Writer
) -> Iterator[bytes]:
    for page in pages:
        yield from writer.page([c for c in page if core.gallery.key(c.record) not in core.expunged])
    for path in *core.deployment.fixed_files, core.deployment.model_file(model.model_id):
        yield from writer.file(path, path.stat().st_size)
    for journal in core.audit, core.ledger:
        yield from writer.file(journal.path, journal.size)
    placement, models = core.replicas.placement, {model.model_id: model.model.template_bytes}
    yield from writer.finish(shards=placement.shards, replicas=placement.replicas, models=models)
