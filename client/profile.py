"""A profile: the one file that says where a deployment is and proves who its holder is."""

import json
import os
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

import grpc

from sketchid.client.errors import ClientError
from sketchid.client.saving import saving
from sketchid.proto import CHANNEL_OPTIONS, PROFILE_FORMAT, SERVER_NAME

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
        path = profile_path(path)
        remedy = "ask an admin for one from `sketchid user add`"
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] != PROFILE_FORMAT:
                raise ClientError(f"the profile {path} has another format; upgrade sketchid")
            parts = [saved[name] for name in ("address", "ca", "certificate", "key")]
            if not all(isinstance(part, str) and part for part in parts):
                raise ValueError
            return cls(parts[0], parts[1], parts[2], parts[3], saved.get("agency", ""))
        except OSError as error:
            raise ClientError(f"cannot read {path} ({error.strerror}); {remedy}") from None
        except ValueError, KeyError, TypeError:
            raise ClientError(f"{path} is not a profile; {remedy}") from None

    def save(self, path: Path | str) -> None:
        with saving(path) as file:
            file.write(json.dumps({"format": PROFILE_FORMAT} | asdict(self), indent=1).encode())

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
