"""The key file. Without it, nothing personal in a deployment or its backups can be read."""

import hashlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from sketchid.cluster.certificates import Credential
from sketchid.coordinator.errors import DeploymentError
from sketchid.proto.signatures import Signer
from sketchid.records import versioned
from sketchid.shard.disk import replace_file
from sketchid.shard.keyring import Seal

FORMAT = 1


@dataclass(frozen=True)
class Secrets:
    """`records` keys the hashes and the encryption of the stores."""

    records: bytes = field(repr=False)
    authority: Credential
    server: Credential

    @classmethod
    def load(cls, path: Path) -> Secrets:
        cause = "is missing or damaged; mount the key file's disk, or put a copy there"
        with versioned.opened(path, FORMAT, DeploymentError, cause) as saved:
            credentials = Credential(**saved["authority"]), Credential(**saved["server"])
            return cls(bytes.fromhex(saved["records"]), *credentials)

    def save(self, path: Path) -> None:
        replace_file(path, versioned.dumps(FORMAT, asdict(self) | {"records": self.records.hex()}))

    @cached_property
    def signer(self) -> Signer:
        return Signer(self.authority.certificate, self.authority.key)

    def seal(self, purpose: bytes, salt: bytes = b"") -> Seal:
        return Seal(
            hashlib.blake2b(salt, digest_size=32, key=self.records, person=purpose).digest()
        )
