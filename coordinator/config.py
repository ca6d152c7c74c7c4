"""config.toml: the settings that an operator may edit."""

import json
import socket
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

from sketchid.coordinator.errors import DeploymentError

FORMAT = 1
LOOPBACK = "127.0.0.1"


def _setting(note: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"note": note})


@dataclass(frozen=True)
class Config:
    authority: str = _setting("The legal authority for searches. Each audit entry carries it.")
    port: int = _setting("gRPC, with mutual TLS.")
    metrics_port: int = _setting("Prometheus metrics, over plain HTTP.")
    listen: str = _setting("The address that gRPC binds.", LOOPBACK)
    metrics_listen: str = _setting("The address that the metrics bind.", LOOPBACK)
    ray_head: str = _setting("HOST:PORT of the Ray cluster to join. Empty embeds Ray.", "")
    extractors: int = _setting("Enrollment actors on each node. 0 gives one for each core.", 0)
    replace_after_seconds: int = _setting("When a node that is down loses its shards.", 600)
    max_searches: int = _setting("Search calls at once. More are told to retry.", 128)
    max_enrollments: int = _setting("Enrollment calls at once. More are told to retry.", 16)

    @classmethod
    def load(cls, path: Path) -> Config:
        try:
            saved = tomllib.loads(path.read_text("utf-8-sig"))
        except FileNotFoundError:
            raise DeploymentError(
                f"{path.parent} is not a deployment; make one with `sketchid init`"
            ) from None
        except ValueError as error:
            raise DeploymentError(f"{path} is not valid TOML ({error}); correct it") from None
        if (found := saved.pop("format", None)) != FORMAT:
            raise DeploymentError(f"{path} has format {found}, not {FORMAT}; upgrade sketchid")
        kinds = {setting.name: setting.type for setting in fields(cls)}
        for name, value in saved.items():
            if name not in kinds:
                raise DeploymentError(f"{path}: {name} is not a setting; see docs/operating.md")
            if type(value) is not kinds[name] or (isinstance(value, int) and value < 0):
                wanted = "text in quotes" if kinds[name] is str else "a whole number"
                raise DeploymentError(f"{path}: {name} must be {wanted}")
        for setting in fields(cls):
            if setting.default is MISSING and not saved.get(setting.name):
                raise DeploymentError(f"{path}: {setting.name} is missing; add it")
        return cls(**saved)

    def dumps(self) -> str:
        settings = (
            f"# {setting.metadata['note']}\n"
            f"{setting.name} = {json.dumps(getattr(self, setting.name), ensure_ascii=False)}\n"
            for setting in fields(self)
        )
        return "\n".join([f"format = {FORMAT}\n", *settings])


def free_port(preferred: int = 0) -> int:
    """The preferred port if nothing listens on it, and otherwise any that is free."""
    try:
        with socket.create_server((LOOPBACK, preferred)) as probe:
            return probe.getsockname()[1]
    except OSError, OverflowError:
        if not preferred:
            raise
        return free_port()


def host_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
