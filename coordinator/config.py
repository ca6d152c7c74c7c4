"""config.toml: the settings that an operator may edit."""

import socket
from dataclasses import dataclass

from sketchid.coordinator.settings import Settings, setting

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Config(Settings):
    FORMAT = 2

    port: int = setting("gRPC, with mutual TLS.")
    metrics_port: int = setting("Prometheus metrics, over plain HTTP.")
    listen: str = setting("The address that gRPC binds.", LOOPBACK)
    metrics_listen: str = setting("The address that the metrics bind.", LOOPBACK)
    ray_head: str = setting("HOST:PORT of the Ray cluster to join. Empty embeds Ray.", "")
    extractors: int = setting("Enrollment actors on each node. 0 gives one for each core.", 0)
    replace_after_seconds: int = setting("When a node that is down loses its shards.", 600)
    max_searches: int = setting("Search calls at once. More are told to retry.", 128)
    max_enrollments: int = setting("Enrollment calls at once. More are told to retry.", 16)
    key_file: str = setting("Where the keys are, if not in this folder's secrets.json.", "")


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
