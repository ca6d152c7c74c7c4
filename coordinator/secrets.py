"""The key file. Without it, nothing personal in a deployment or its backups can be read."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from sketchid.cluster.certificates import Credential
from sketchid.coordinator.errors import DeploymentError
from sketchid.proto.signatures import Signer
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
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] != FORMAT:
                raise DeploymentError(f"{path} has another format; upgrade sketchid")
            credentials = Credential(**saved["authority"]), Credential(**saved["server"])
            return cls(bytes.fromhex(saved["records"]), *credentials)
        except OSError, ValueError, KeyError, TypeError:
            raise DeploymentError(
                f"the key file {path} is missing or damaged; mount its disk, or put a copy there"
            ) from None

    def save(self, path: Path) -> None:
        saved = {"format": FORMAT} | asdict(self) | {"records": self.records.hex()}
        replace_file(path, json.dumps(saved, indent=1).encode())

    @cached_property
    def signer(self) -> Signer:
        return Signer(self.authority.certificate, self.authority.key)

    def seal(self, purpose: bytes, salt: bytes = b"") -> Seal:
        return Seal(
            hashlib.blake2b(salt, digest_size=32, key=self.records, person=purpose).digest()
        )
