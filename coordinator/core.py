"""The parts of a running deployment, and the order in which they start and stop."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sketchid.cluster import runtime
from sketchid.cluster.gallery import Gallery
from sketchid.cluster.mirror import Mirror
from sketchid.cluster.model_change import ModelChange
from sketchid.cluster.models import Models
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.supervisor import Settings, Supervisor
from sketchid.coordinator.deployment import Deployment
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.journal import Journal
from sketchid.face import modelfile
from sketchid.face.extract import Extractor
from sketchid.shard import index


@dataclass(frozen=True)
class Core:
    """`expunged` holds the keys of the ledger's entries; `backups`, the times of the audit's."""

    deployment: Deployment
    models: Models
    audit: Journal
    ledger: Journal
    expunged: set[bytes]
    backups: list[str]
    replicas: ReplicaSet
    gallery: Gallery
    supervisor: Supervisor
    mirror: Mirror
    model_change: ModelChange


@contextmanager
def running(deployment: Deployment, staged_placement: Path | None = None) -> Iterator[Core]:
    """With `staged_placement`, for a restore, those stores are used and nothing else is started."""
    config, secret = deployment.config, deployment.secrets.records

    def mirrored() -> list[Path]:
        models = map(deployment.model_file, replicas.placement.models)
        return [*deployment.fixed_files, *models, deployment.placement_file]

    def announce(old: str, new: str) -> None:
        audit.append("model_switch", model_id=new, previous_model_id=old)

    mirror = Mirror(mirrored, deployment.journals)
    audit, ledger = (Journal(path, mirror.push) for path in deployment.journals)
    expunged = {bytes.fromhex(entry["key"]) for entry in ledger.entries("expunge")}
    backups = [entry["time"] for entry in audit.entries("backup")]
    replicas = ReplicaSet(staged_placement or deployment.placement_file, mirror.push)
    # The kernels are compiled once here, and not by every actor at the same time.
    models = Models(replicas.placement, partial(_load_model, deployment))
    index.warm_up()
    gallery = Gallery(replicas, secret, expunged)
    settings = Settings(
        config.replace_after_seconds, 0 if staged_placement else config.extractors or None
    )
    with _ray(deployment):
        supervisor = Supervisor(
            replicas, secret, models, None if staged_placement else mirror, settings
        )
        try:
            yield Core(
                deployment,
                models,
                audit,
                ledger,
                expunged,
                backups,
                replicas,
                gallery,
                supervisor,
                mirror,
                ModelChange(replicas, models, supervisor.extraction, announce),
            )
        finally:
            supervisor.stop()


def _load_model(deployment: Deployment, model_id: str) -> Extractor:
    path = deployment.model_file(model_id)
    if not path.exists() or modelfile.identify(data := path.read_bytes()) != model_id:
        raise DeploymentError(f"{path} is missing or altered; take it from a mirror or a backup")
    extractor = Extractor(data)
    extractor.warm_up()
    return extractor


def _ray(deployment: Deployment) -> AbstractContextManager[None]:
    if head := deployment.config.ray_head:
        return runtime.joined(head)
    return runtime.embedded(deployment.folder)
