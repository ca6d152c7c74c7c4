"""The parts of a running deployment, and the order in which they start and stop."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sketchid.cluster import runtime
from sketchid.cluster.gallery import Gallery
from sketchid.cluster.mirror import Mirror
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.supervisor import Settings, Supervisor
from sketchid.coordinator.deployment import Deployment
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.journal import Journal
from sketchid.face import modelfile
from sketchid.face.extract import Extractor
from sketchid.shard import index
from sketchid.shard.tables import StoreSpec


@dataclass(frozen=True)
class Core:
    """`expunged` holds the keys of the ledger's entries; `backups`, the times of the audit's."""

    deployment: Deployment
    extractor: Extractor
    audit: Journal
    ledger: Journal
    expunged: set[bytes]
    backups: list[str]
    replicas: ReplicaSet
    gallery: Gallery
    supervisor: Supervisor
    mirror: Mirror


@contextmanager
def running(deployment: Deployment, staged_placement: Path | None = None) -> Iterator[Core]:
    """With `staged_placement`, for a restore, those stores are used and nothing else is started."""
    config, secrets = deployment.config, deployment.secrets
    model_file = modelfile.read(deployment.model_file)
    extractor = Extractor(model_file)
    if extractor.model_id != secrets.model_id:
        raise DeploymentError(
            f"{deployment.model_file} is model {extractor.model_id}, but the gallery was enrolled"
            f" with model {secrets.model_id}; put that one back"
        )
    # The kernels are compiled once here, and not by every actor at the same time.
    extractor.warm_up()
    index.warm_up()
    mirror = Mirror([*deployment.fixed_files, deployment.placement_file], deployment.journals)
    audit, ledger = (Journal(path, mirror.push) for path in deployment.journals)
    expunged = {bytes.fromhex(entry["key"]) for entry in ledger.entries("expunge")}
    backups = [entry["time"] for entry in audit.entries("backup")]
    replicas = ReplicaSet(staged_placement or deployment.placement_file, mirror.push)
    spec = StoreSpec("", secrets.model_id, extractor.model.template_bytes, secrets.records)
    gallery = Gallery(replicas, spec, expunged)
    settings = Settings(
        config.replace_after_seconds, 0 if staged_placement else config.extractors or None
    )
    with _ray(deployment):
        supervisor = Supervisor(
            replicas, spec, model_file, None if staged_placement else mirror, settings
        )
        try:
            yield Core(
                deployment,
                extractor,
                audit,
                ledger,
                expunged,
                backups,
                replicas,
                gallery,
                supervisor,
                mirror,
            )
        finally:
            supervisor.stop()


def _ray(deployment: Deployment) -> AbstractContextManager[None]:
    if head := deployment.config.ray_head:
        return runtime.joined(head)
    return runtime.embedded(deployment.folder)
