"""A deployment's folder: what is in it, how it is made, and who has it open."""

import getpass
import os
import secrets
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from sketchid.cluster.certificates import CLIENT, SERVER, Credential, issue, make_authority
from sketchid.cluster.membership import ClusterKey, split_address
from sketchid.cluster.placement import Placement
from sketchid.coordinator.config import LOOPBACK, Config, host_port
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.feeds import dump_feeds
from sketchid.coordinator.journal import Journal
from sketchid.coordinator.policy import Policy
from sketchid.coordinator.secrets import Secrets
from sketchid.coordinator.users import Role, User, Users
from sketchid.proto import PROFILE_FORMAT, SERVER_NAME
from sketchid.records import versioned
from sketchid.shard.disk import claim, replace_file, sync_folder

ADMIN = User("admin", Role.ADMIN, "")
EVERYWHERE = ("0.0.0.0", "::")


def local_actor() -> dict[str, str]:
    """As `User.as_actor`, for a command that is run on the folder itself."""
    return {"user": f"{getpass.getuser()} (on the coordinator's machine)", "user_agency": ""}


class Deployment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config_file = folder / "config.toml"
        self.policy_file = folder / "policy.toml"
        self.profile_file = folder / f"{ADMIN.name}.profile"
        self.cluster_key_file = folder / "cluster.key"
        self.placement_file = folder / "placement.json"
        self.feeds_file = folder / "feeds.json"
        self.audit_file = folder / "audit.jsonl"
        self.ledger_file = folder / "expunged.jsonl"
        self.probes_folder = folder / "probes"
        self.default_key_file = folder / "secrets.json"

    @property
    def key_file(self) -> Path:
        return self.folder / self.config.key_file if self.config.key_file else self.default_key_file

    @property
    def fixed_files(self) -> list[Path]:
        """Those that make the deployment what it is, and that serving does not change."""
        return [self.config_file, self.policy_file, self.profile_file, self.cluster_key_file]

    @property
    def journals(self) -> list[Path]:
        """Those that only grow, and that a restore never rolls back."""
        return [self.audit_file, self.ledger_file]

    def model_file(self, model_id: str) -> Path:
        """Earlier models are kept, since the audit's searches were made with them."""
        return self.folder / f"{model_id}.model"

    @cached_property
    def config(self) -> Config:
        return Config.load(self.config_file)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets.load(self.key_file)

    def claimed(self) -> AbstractContextManager[None]:
        return claim(
            self.folder, DeploymentError(f"{self.folder} is being served; stop that first")
        )

    def create(self, config: Config, policy: Policy, model: bytes, placement: Placement) -> None:
        if self.folder.exists() and any(self.folder.iterdir()):
            raise DeploymentError(f"{self.folder} is not empty; name a new folder")
        if config.ray_head:
            split_address(config.ray_head)
        self.config = config
        if config.key_file and (self.key_file.exists() or not self.key_file.parent.is_dir()):
            raise DeploymentError(f"cannot make {self.key_file}; name a new file in a folder")
        self.make_folder()
        for journal in self.journals:
            replace_file(journal, b"")
        self._certify(secrets.token_bytes(32), make_authority(f"sketchid {secrets.token_hex(4)}"))
        replace_file(self.model_file(placement.model), model)
        replace_file(self.policy_file, policy.dumps())
        replace_file(self.feeds_file, dump_feeds([]))
        if config.ray_head:
            ClusterKey.make(config.ray_head).save(self.cluster_key_file)
        placement.save(self.placement_file)
        # Last, since it is what marks the folder as a deployment.
        replace_file(self.config_file, config.dumps())

    def renew(self) -> None:
        """New certificates for the authority, the server and the admin. The data's key stays."""
        old = self.secrets
        with self.claimed():
            self._certify(old.records, make_authority("", like=old.authority))

    def _certify(self, records: bytes, authority: Credential) -> None:
        host = LOOPBACK if self.config.listen in EVERYWHERE else self.config.listen
        server = issue(authority, SERVER_NAME, [SERVER], [SERVER_NAME, "localhost", host])
        self.secrets = Secrets(records, authority, server)
        self.secrets.save(self.key_file)
        admin = issue(authority, ADMIN.name, [CLIENT], lifetime=timedelta(ADMIN.days))
        audit = Journal(self.audit_file, self.secrets.signer, lambda _: None)
        Users(audit).admit("user_add", local_actor(), ADMIN, admin.certificate)
        place = {"address": host_port(host, self.config.port), "ca": authority.certificate}
        replace_file(self.profile_file, versioned.dumps(PROFILE_FORMAT, place | asdict(admin)))

    def make_folder(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        sync_folder(self.folder.resolve().parent)

    def admit_to_cluster(self) -> None:
        """Call before Ray is imported. Where others run the cluster, the environment admits us."""
        head, path = self.config.ray_head, self.cluster_key_file
        if not head or (not path.exists() and os.environ.get("RAY_USE_TLS") == "1"):
            return
        if not path.exists():  # an embedded deployment that is becoming a cluster
            ClusterKey.make(head).save(path)
        replace(ClusterKey.load(path), head=head).admit(self.folder / "tls")
