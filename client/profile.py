"""A profile: the one file that says where a deployment is and proves who its holder is."""

import os
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

import grpc

from sketchid.client.errors import ClientError
from sketchid.client.saving import saving
from sketchid.proto import CHANNEL_OPTIONS, PROFILE_FORMAT, SERVER_NAME
from sketchid.records import versioned

VARIABLE = "SKETCHID_PROFILE"


@dataclass(frozen=True)
class Profile:
    address: str
    ca: str
    certificate: str
    key: str = field(repr=False)
    agency: str = ""

    @classmethod
    def load(cls, path: Path | str | None = None) -> Profile:
        cause = "is missing or is not a profile; ask an admin for one from `sketchid user add`"
        with versioned.opened(profile_path(path), PROFILE_FORMAT, ClientError, cause) as saved:
            parts = [saved[name] for name in ("address", "ca", "certificate", "key")]
            if not all(isinstance(part, str) and part for part in parts):
                raise ValueError
            return cls(parts[0], parts[1], parts[2], parts[3], saved.get("agency", ""))

    def save(self, path: Path | str) -> None:
        with saving(path) as file:
            file.write(versioned.dumps(PROFILE_FORMAT, asdict(self)))

    @property
    def expires(self) -> datetime:
        from cryptography import x509  # which is slow to import

        try:
            return x509.load_pem_x509_certificate(self.certificate.encode()).not_valid_after_utc
        except ValueError:
            raise ClientError("the profile is damaged; ask an admin for a new one") from None

    def channel(self) -> grpc.Channel:
        credentials = grpc.ssl_channel_credentials(
            self.ca.encode(), self.key.encode(), self.certificate.encode()
        )
        options = [
            ("grpc.ssl_target_name_override", SERVER_NAME),
            ("grpc.enable_http_proxy", 0),
            ("grpc.service_config_disable_resolution", 1),
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 1000),
        ]
        return grpc.secure_channel(self.address, credentials, [*CHANNEL_OPTIONS, *options])


def profile_path(path: Path | str | None) -> Path:
    if not (path := path or os.environ.get(VARIABLE)):
        raise ClientError(f"no profile is named; give --profile FILE or set {VARIABLE}")
    return Path(path)
