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
from sketchid.coordinator.face_models import FaceModels
from sketchid.coordinator.feeds import Feeds
from sketchid.coordinator.journal import Journal
from sketchid.coordinator.policy import PolicyFile
from sketchid.coordinator.probes import Probes
from sketchid.coordinator.sharing import Sharing
from sketchid.coordinator.sittings import Sittings
from sketchid.coordinator.users import User, Users
from sketchid.face import arrayfile
from sketchid.face.extract import Extractor
from sketchid.shard import index


@dataclass(frozen=True)
class Core:
    """`expunged` holds the keys of the ledger's entries.

    `backups` has the time at which each began, since even part of one holds records.
    """

    deployment: Deployment
    models: Models
    audit: Journal
    ledger: Journal
    expunged: set[bytes]
    backups: list[str]
    finished_backups: list[str]
    replicas: ReplicaSet
    gallery: Gallery
    supervisor: Supervisor
    mirror: Mirror
    model_change: ModelChange
    users: Users
    policy: PolicyFile
    sharing: Sharing
    feeds: Feeds
    probes: Probes
    face_models: FaceModels
    sittings: Sittings

    def agency_for(self, user: User, named: str) -> str:
        """The agency that a call acts for, spelt as its records have it."""
        return self.feeds.spelling(user.acting_for(named))


@contextmanager
def running(deployment: Deployment, staged_placement: Path | None = None) -> Iterator[Core]:
    """With `staged_placement`, for a restore, those stores are used and nothing else is started."""
    config, secret = deployment.config, deployment.secrets.records

    def mirrored() -> list[Path]:
        models = map(deployment.model_file, replicas.placement.models)
        # A key that is kept apart from the data here must not lie beside it on other nodes.
        key = [] if config.key_file else [deployment.key_file]
        fixed = filter(Path.exists, deployment.fixed_files)
        return [*fixed, *key, *models, deployment.feeds_file, deployment.placement_file]

    def announce(old: str, new: str) -> None:
        audit.append("model_switch", model_id=new, previous_model_id=old)

    mirror = Mirror(mirrored, deployment.journals, deployment.probes_folder)
    signer = deployment.secrets.signer
    audit, ledger = (Journal(path, signer, mirror.push) for path in deployment.journals)
    expunged = {bytes.fromhex(key) for entry in ledger.entries("expunge") for key in entry["keys"]}
    users, sharing, feeds = Users(audit), Sharing(audit), Feeds(deployment.feeds_file, mirror.push)
    policy = PolicyFile(deployment.policy_file, audit, mirror.push)
    policy.current()
    probes = Probes(deployment.probes_folder, deployment.secrets.seal(b"probes"), mirror.push)
    face_models = FaceModels(audit, probes)
    backups, finished = (
        [entry["time"] for entry in audit.entries(event)] for event in ("backup_begun", "backup")
    )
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
                finished,
                replicas,
                gallery,
                supervisor,
                mirror,
                ModelChange(replicas, models, supervisor.extraction, announce),
                users,
                policy,
                sharing,
                feeds,
                probes,
                face_models,
                Sittings(face_models),
            )
        finally:
            supervisor.stop()


def _load_model(deployment: Deployment, model_id: str) -> Extractor:
    path = deployment.model_file(model_id)
    if not path.exists() or arrayfile.identify(data := path.read_bytes()) != model_id:
        raise DeploymentError(f"{path} is missing or altered; take it from a mirror or a backup")
    extractor = Extractor(data)
    extractor.warm_up()
    return extractor


def _ray(deployment: Deployment) -> AbstractContextManager[None]:
    if head := deployment.config.ray_head:
        return runtime.joined(head)
    return runtime.embedded(deployment.folder)
