"""The key file that admits a machine to the Ray cluster. Nothing here imports Ray.

Any member can run code on every other, so all share one token and one authority.
"""

import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sketchid.cluster.certificates import CLIENT, SERVER, Credential, issue, make_authority
from sketchid.cluster.errors import ClusterError
from sketchid.records import versioned
from sketchid.shard.disk import claim, replace_file

FORMAT = 1


@dataclass(frozen=True)
class ClusterKey:
    """`head` is the HOST:PORT of Ray's head."""

    head: str
    token: str = field(repr=False)
    authority: Credential

    @classmethod
    def make(cls, head: str) -> ClusterKey:
        return cls(head, secrets.token_hex(32), make_authority("sketchid cluster"))

    @classmethod
    def load(cls, path: Path) -> ClusterKey:
        cause = "is not a readable cluster key; copy the cluster.key that init wrote"
        with versioned.opened(path, FORMAT, ClusterError, cause) as saved:
            return cls(saved["head"], saved["token"], Credential(**saved["authority"]))

    def save(self, path: Path) -> None:
        replace_file(path, versioned.dumps(FORMAT, asdict(self)))

    def admit(self, folder: Path) -> None:
        """Give this process and its children the token and a certificate. Call before Ray loads."""
        hosts = [own_address(self.head), split_address(self.head)[0], "localhost", "127.0.0.1"]
        own = issue(self.authority, "node", [CLIENT, SERVER], hosts)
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


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and 1024 <= int(port) <= 65535):
        raise ClusterError(f"{address!r} is not HOST:PORT; give one such as 10.0.0.1:6379")
    return host, int(port)


def own_address(head: str) -> str:
    """This machine's address on the way to the head. Connecting a UDP socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect(split_address(head))
            return probe.getsockname()[0]
    except OSError as error:
        raise ClusterError(f"no way to {head} ({error.strerror}); check the network") from None


@contextmanager
def claim_node_folder(folder: Path, name: str) -> Iterator[None]:
    """Be the only node that uses the folder, under the name that it has always had."""
    if not re.fullmatch(r"[a-zA-Z0-9]([a-zA-Z0-9_.-]{0,61}[a-zA-Z0-9])?", name):
        raise ClusterError("a node's name is up to 63 letters, digits and dashes; choose another")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with claim(folder, ClusterError(f"a node is already running on {folder}; stop it first")):
        marker = folder / "name"
        if not marker.exists():
            replace_file(marker, name.encode())
        if (found := marker.read_text()) != name:
            raise ClusterError(f"{folder} belongs to the node {found}; give --name {found}")
        yield
