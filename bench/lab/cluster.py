"""A deployment on three test hosts, with a supervisor that restarts what ends, as systemd would."""

import shutil
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lab.commands import SKETCHID, Daemon, Served, eventually
from lab.network import Network
from sketchid.coordinator.deployment import Deployment

HOSTS = ["a", "b", "c"]
HEAD = "a"


class Cluster:
    def __init__(
        self, folder: Path, model: Path, shards: int = 3, nodes: list[str] = HOSTS
    ) -> None:
        self.folder, self._first_nodes = folder, nodes
        self.network = Network(HOSTS)
        head = f"{self.network.addresses[HEAD]}:6379"
        self.server = Served.init(
            folder / "state",
            model,
            "--shards",
            shards,
            "--ray-head",
            head,
            prefix=self.network.on(HEAD),
        )
        self.client = self.server.client
        shutil.copy(folder / "state/cluster.key", folder)
        self.nodes = {name: self._node(name) for name in HOSTS}
        self._wanted: set[Daemon] = set()
        self._supervising = threading.Lock()
        self._stopping = threading.Event()
        self._stack = ExitStack()

    def __enter__(self) -> Cluster:
        with ExitStack() as stack:
            stack.enter_context(self.network)
            stack.callback(self._stop)
            config = Deployment(self.server.folder).config
            for port in config.port, config.metrics_port:
                self.network.expose(HEAD, port)
            threading.Thread(target=self._supervise, daemon=True).start()
            self.start(*(self.nodes[name] for name in self._first_nodes), self.server)
            self.await_healthy(self._first_nodes)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(self, *daemons: Daemon) -> None:
        with self._supervising:
            self._wanted.update(daemons)

    def kill(self, *daemons: Daemon) -> None:
        """They stay down until they are started."""
        with self._supervising:
            self._wanted.difference_update(daemons)
            for daemon in daemons:
                daemon.kill()

    def data(self, node: str) -> Path:
        return self.folder / node

    def await_healthy(self, nodes: list[str] = HOSTS, seconds: float = 240) -> Any:
        def healthy() -> Any:
            report = self.client.status()
            up = [node.name for node in report.nodes if node.up and node.extractors]
            mirrors = [node for node in report.nodes if node.mirror or node.draining]
            whole = up == nodes and len(mirrors) == len(nodes) - 1
            return report.ready and report.settled and whole and report

        time.sleep(1.5)  # until the latest fault has been noticed
        return eventually(healthy, seconds)

    def _node(self, name: str) -> Daemon:
        command = [*self.network.on(name), *SKETCHID, "node", self.folder / "cluster.key"]
        command += ["--name", name, "--cores", 1]
        command += ["--data", self.data(name), *["--head"] * (name == HEAD)]
        return Daemon(command, self.folder / f"{name}.log")

    def _supervise(self) -> None:
        while not self._stopping.wait(0.3):
            with self._supervising:
                for daemon in self._wanted:
                    if not daemon.running:
                        daemon.start()

    def _stop(self) -> None:
        self._stopping.set()
        self.kill(self.server, *self.nodes.values())
        for name in HOSTS:  # what a node would clear away when it next started
            shutil.rmtree((self.data(name) / "ray").resolve(), ignore_errors=True)
