"""Start Ray inside this process, join a cluster, or be one of its nodes."""

import io
import logging
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import ray
from ray._private import node, ray_constants, services

from sketchid.cluster.environment import DATA_VARIABLE, NODE_LABEL
from sketchid.cluster.errors import ClusterError
from sketchid.cluster.membership import own_address, split_address
from sketchid.cluster.reaper import reaping

EMBEDDED_NODE = "local"
# Little more than the least that Ray takes: nothing of ours goes through the object store.
OBJECT_STORE_BYTES = 128 << 20
DRIVER: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}

log = logging.getLogger(__name__)

if ray_constants.ENABLE_RAY_CLUSTER:
    raise ImportError("Ray was imported before sketchid.cluster, so it would contact the outside")
# The dashboard's process probes cloud metadata addresses even when the dashboard is off, and no
# setting stops it. The client server is one more port that runs code; the monitors cost memory.
for process in "start_api_server", "start_ray_client_server", "start_monitor", "start_log_monitor":
    getattr(node.Node, process)  # fail here if Ray renames it
    setattr(node.Node, process, lambda *_, **__: None)


@dataclass(frozen=True)
class Node:
    name: str
    address: str
    cores: int
    is_ours: bool  # whether this process runs on it


@contextmanager
def embedded(data: Path) -> Iterator[None]:
    """Run a Ray cluster of one node, on loopback, which keeps its stores in `data`."""
    os.environ[DATA_VARIABLE] = str(data.resolve())
    with _scratch(data) as scratch, reaping():
        ray.init(
            address="local",
            num_gpus=0,
            labels={NODE_LABEL: EMBEDDED_NODE},
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            _temp_dir=str(scratch),
            **DRIVER,
        )
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def joined(head: str) -> Iterator[None]:
    """Connect to a running cluster, from a machine that is one of its nodes."""
    _await_head(head)
    try:
        ray.init(address=head, _node_ip_address=own_address(head), **DRIVER)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise ClusterError(
            f"cannot join Ray at {head} ({type(error).__name__}); run `sketchid node` on this"
            " machine first, with this deployment's cluster.key"
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def run_node(head: str, is_head: bool, name: str, data: Path, cores: int) -> None:
    """Run `ray start --block` in this process, which ends when the node does."""
    from ray.scripts.scripts import start

    os.environ[DATA_VARIABLE] = str(data.resolve())
    address = own_address(head)
    # `ray start` refuses to join without this, and looks its address up even when given one.
    ray_constants.ENABLE_RAY_CLUSTER = True
    services.get_node_ip_address = lambda *_, **__: address
    if is_head:
        role = ["--head", f"--port={split_address(head)[1]}", "--include-dashboard=false"]
    else:
        _await_head(head)
        role = [f"--address={head}"]
    with _scratch(data) as scratch, reaping():
        options = {
            "node-ip-address": address,
            "labels": f"{NODE_LABEL}={name}",
            "num-cpus": cores,
            "num-gpus": 0,
            "object-store-memory": OBJECT_STORE_BYTES,
            "temp-dir": scratch,
        }
        flags = [f"--{option}={value}" for option, value in options.items()]
        threading.Thread(target=_end_with_raylet, daemon=True).start()
        # Its advice is to add nodes with a bare `ray start`, which would contact the outside.
        with redirect_stdout(io.StringIO()):
            start.main([*role, *flags, "--disable-usage-stats", "--block"])


def live_nodes() -> dict[str, Node]:
    """The nodes that Ray believes to be alive, of those that are labelled for our use."""
    ours = ray.get_runtime_context().get_node_id()
    return {
        name: Node(
            name,
            entry["NodeManagerAddress"],
            max(int(entry["Resources"].get("CPU", 0)), 1),
            entry["NodeID"] == ours,
        )
        for entry in ray.nodes()
        if entry["Alive"] and (name := entry["Labels"].get(NODE_LABEL))
    }


def _end_with_raylet() -> None:
    """`ray start --block` would wait for ever after a raylet that ended without an error."""
    while not (raylets := _raylets()):
        time.sleep(0.5)
    log.info("node started")
    while _raylets() == raylets:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)


def _raylets() -> list[int]:
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            found += [child.pid] * (child.name() == "raylet" and child.status() != "zombie")
    return found


def _await_head(head: str) -> None:
    for attempt in range(120):
        try:
            socket.create_connection(split_address(head), timeout=1).close()
            return
        except OSError:
            if not attempt:
                log.info("waiting for Ray's head", extra={"address": head})
            time.sleep(0.5)
    raise ClusterError(f"Ray's head at {head} does not answer; run `sketchid node --head` there")


@contextmanager
def _scratch(data: Path) -> Iterator[Path]:
    """Ray's own folder: private, and short enough for its sockets. `data`/ray links to it."""
    link = data / "ray"
    if link.is_symlink():  # left by a process that was killed
        if link.readlink().name.startswith("sketchid-"):
            shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()
    with tempfile.TemporaryDirectory("", "sketchid-", "/tmp", ignore_cleanup_errors=True) as parent:
        link.symlink_to(parent)
        try:
            yield Path(parent, "r")
        finally:
            link.unlink(missing_ok=True)
