"""Stream one consistent copy of a deployment, while writes go on."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from sketchid.coordinator.archive import Writer, chunks_of
from sketchid.coordinator.core import Core
from sketchid.coordinator.feeds import dump_feeds
from sketchid.coordinator.journal import now
from sketchid.coordinator.users import User
from sketchid.face.extract import Extractor
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard.disk import sizes_in
from sketchid.shard.entries import Content


def stream_backup(core: Core, user: User) -> Iterator[pb.BackupResponse]:
    # Photos leave from the first piece on, so even a backup that is cut short is on record.
    core.backups.append(core.audit.append("backup_begun", **user.as_actor)["time"])
    digest = hashlib.sha256()
    with ExitStack() as stack:
        feeds = dump_feeds(core.feeds.all())
        with core.replicas.writing:  # so that every record has a template of this model
            pages = stack.enter_context(core.gallery.snapshot())
            model = core.models.active()[0]
        writer = Writer(core.deployment.secrets, core.deployment.key_file, model.model_id)
        for data in _pieces(core, model, pages, feeds, writer):
            digest.update(data)
            yield pb.BackupResponse(data=data, records=writer.records)
    core.audit.append("backup", **user.as_actor, records=writer.records, sha256=digest.hexdigest())
    core.finished_backups.append(now())
    yield pb.BackupResponse(records=writer.records, sha256=digest.hexdigest())


def _pieces(
    core: Core, model: Extractor, pages: Iterator[list[Content]], feeds: bytes, writer: Writer
) -> Iterator[bytes]:
    for page in pages:
        yield from writer.page([c for c in page if core.gallery.key(c.record) not in core.expunged])
    deployment = core.deployment
    yield from writer.add(deployment.feeds_file.name, [feeds])
    for path in *filter(Path.exists, deployment.fixed_files), deployment.model_file(model.model_id):
        yield from writer.add(path.name, chunks_of(path))
    for journal in core.audit, core.ledger:
        yield from writer.add(journal.path.name, chunks_of(journal.path, journal.size))
    probes = deployment.probes_folder
    for name in sizes_in(probes):
        yield from writer.add(f"{probes.name}/{name}", chunks_of(probes / name))
    placement, models = core.replicas.placement, {model.model_id: model.model.template_bytes}
    yield from writer.finish(shards=placement.shards, replicas=placement.replicas, models=models)
