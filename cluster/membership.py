"""The key file that admits a machine to the Ray cluster. Nothing here imports Ray.

Any member can run code on every other, so all share one token and one authority.
"""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sketchid.cluster.certificates import CLIENT, SERVER, Credential, issue, make_authority
from sketchid.cluster.errors import ClusterError
from sketchid.shard.disk import claim, replace_file

FORMAT = 1


@dataclass(frozen=True)
class ClusterKey:
    """`head` is the HOST:PORT of Ray's head."""

    head: str
    token: str = field(repr=False)
    authority: Credential

    @classmethod
    def make(cls, head: str) -> "ClusterKey":
        return cls(head, secrets.token_hex(32), make_authority("sketchid cluster"))

    @classmethod
    def load(cls, path: Path) -> "ClusterKey":
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] != FORMAT:
                raise ClusterError(f"{path} has format {saved['format']}; upgrade sketchid")
            return cls(saved["head"], saved["token"], Credential(**saved["authority"]))
        except (OSError, ValueError, KeyError, TypeError):
            raise ClusterError(
                f"{path} is not a readable cluster key; copy the cluster.key that init wrote"
            ) from None

    def save(self, path: Path) -> None:
        replace_file(path, json.dumps({"format": FORMAT} | asdict(self), indent=1).encode())

    def admit(self, hosts: list[str], folder: Path) -> None:
        """Give this process and its children the token and a certificate. Call before Ray loads."""
        own = issue(self.authority, "node", [CLIENT, SERVER], [*hosts, "localhost", "127.0.0.1"])
        files = {
            "RAY_TLS_CA_CERT": self.authority.certificate,
            "RAY_TLS_SERVER_CERT": own.certificate,
            "RAY_TLS_SERVER_KEY": own.key,
        }
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for variable, pem in files.items():
            path = folder.resolve() / f"{variable.lower()}.pem"
            replace_file(path, pem.encode())
            os.environ[variable] = str(path)
        os.environ.update(RAY_USE_TLS="1", RAY_AUTH_TOKEN=self.token)


@contextmanager
def claim_node_folder(folder: Path, name: str) -> Iterator[None]:
    """Be the only node that uses the folder, under the name that it has always had."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with claim(folder, ClusterError(f"a node is already running on {folder}; stop it first")):
        marker = folder / "name"
        if not marker.exists():
            replace_file(marker, name.encode())
        if (found := marker.read_text()) != name:
            raise ClusterError(f"{folder} belongs to the node {found}; give --name {found}")
        yield
