"""A profile: the one file that says where a deployment is and proves who its holder is."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from sketchid.client.errors import ClientError
from sketchid.proto import CHANNEL_OPTIONS, SERVER_NAME

FORMAT = 1
VARIABLE = "SKETCHID_PROFILE"


@dataclass(frozen=True)
class Profile:
    address: str
    ca: str
    certificate: str
    key: str = field(repr=False)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Profile:
        if not (path := path or os.environ.get(VARIABLE)):
            raise ClientError(f"no profile is named; give --profile FILE or set {VARIABLE}")
        remedy = "use the admin.profile that `sketchid init` wrote"
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] != FORMAT:
                raise ClientError(f"the profile {path} has another format; upgrade sketchid")
            return cls(saved["address"], saved["ca"], saved["certificate"], saved["key"])
        except OSError as error:
            raise ClientError(f"cannot read {path} ({error.strerror}); {remedy}") from None
        except ValueError, KeyError, TypeError:
            raise ClientError(f"{path} is not a profile; {remedy}") from None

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
