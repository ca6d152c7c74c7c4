"""A deployment's folder: what is in it, how it is made, and who has it open."""

import json
import os
import secrets
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from sketchid.cluster.certificates import CLIENT, SERVER, Credential, issue, make_authority
from sketchid.cluster.membership import ClusterKey, split_address
from sketchid.cluster.placement import Placement
from sketchid.coordinator.config import LOOPBACK, Config, host_port
from sketchid.coordinator.errors import DeploymentError
from sketchid.proto import SERVER_NAME
from sketchid.shard.disk import claim, replace_file, sync_folder

FORMAT = 1
ADMIN = "admin"
EVERYWHERE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Secrets:
    """`records` keys the hashes and the encryption of the stores."""

    records: bytes
    authority: Credential
    server: Credential


class Deployment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config_file = folder / "config.toml"
        self.secrets_file = folder / "secrets.json"
        self.profile_file = folder / f"{ADMIN}.profile"
        self.cluster_key_file = folder / "cluster.key"
        self.placement_file = folder / "placement.json"
        self.audit_file = folder / "audit.jsonl"
        self.ledger_file = folder / "expunged.jsonl"

    @property
    def fixed_files(self) -> list[Path]:
        """Those that make the deployment what it is, and that serving does not change."""
        files = [self.config_file, self.secrets_file]
        return files + [
            file for file in (self.profile_file, self.cluster_key_file) if file.exists()
        ]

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
        try:
            saved = json.loads(self.secrets_file.read_bytes())
            if saved["format"] != FORMAT:
                raise DeploymentError(f"{self.secrets_file} has another format; upgrade sketchid")
            credentials = Credential(**saved["authority"]), Credential(**saved["server"])
            return Secrets(bytes.fromhex(saved["records"]), *credentials)
        except OSError, ValueError, KeyError, TypeError:
            raise DeploymentError(
                f"{self.secrets_file} is missing or damaged; take it from a mirror or a backup"
            ) from None

    def claimed(self) -> AbstractContextManager[None]:
        return claim(
            self.folder, DeploymentError(f"{self.folder} is being served; stop that first")
        )

    def create(self, config: Config, model: bytes, placement: Placement) -> None:
        if self.folder.exists() and any(self.folder.iterdir()):
            raise DeploymentError(f"{self.folder} is not empty; name a new folder")
        if config.ray_head:
            split_address(config.ray_head)
        self.make_folder()
        authority = make_authority(f"sketchid {secrets.token_hex(4)}")
        host = LOOPBACK if config.listen in EVERYWHERE else config.listen
        server = issue(authority, SERVER_NAME, [SERVER], [SERVER_NAME, "localhost", host])
        admin = issue(authority, ADMIN, [CLIENT])
        _save_json(
            self.secrets_file,
            records=secrets.token_hex(32),
            authority=asdict(authority),
            server=asdict(server),
        )
        address = host_port(host, config.port)
        _save_json(self.profile_file, address=address, ca=authority.certificate, **asdict(admin))
        replace_file(self.model_file(placement.model), model)
        for journal in self.journals:
            replace_file(journal, b"")
        if config.ray_head:
            ClusterKey.make(config.ray_head).save(self.cluster_key_file)
        placement.save(self.placement_file)
        # Last, since it is what marks the folder as a deployment.
        replace_file(self.config_file, config.dumps().encode())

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


def _save_json(path: Path, **fields: object) -> None:
    replace_file(path, json.dumps({"format": FORMAT} | fields, indent=1).encode())
