"""Test hosts: network namespaces on one bridge, with no route out. It needs root."""

import ctypes
import os
import secrets
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

SUBNET = "10.203.0"
CLONE_NEWNET = 0x40000000


def why_not() -> str:
    """Why test hosts cannot be made here; empty if they can."""
    if os.geteuid():
        return "network namespaces need root"
    if not (shutil.which("ip") and shutil.which("nft")):
        return "test hosts need iproute2 and nftables"
    refused = subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode
    return "this machine does not allow network namespaces" * bool(refused)


class Network:
    """With `linked` off, each host has loopback alone."""

    def __init__(self, names: list[str], linked: bool = True) -> None:
        self._prefix = f"sketchid-{secrets.token_hex(3)}"
        self._made: list[str] = []
        self._listeners: list[socket.socket] = []
        self._linked = linked
        self.addresses = {name: f"{SUBNET}.{number}" for number, name in enumerate(names, 1)}

    def __enter__(self) -> Network:
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        for name in self._made:
            subprocess.run(["ip", "netns", "delete", self._namespace(name)], check=True)

    def on(self, host: str) -> list[str]:
        """The prefix that runs a command on a host."""
        return ["nsenter", f"--net=/run/netns/{self._namespace(host)}"]

    def run(self, host: str, command: str) -> str:
        return subprocess.check_output([*self.on(host), *command.split()], text=True)

    def cut_off(self, host: str) -> None:
        """Drop every packet between the host and the others."""
        self.run(host, "nft add table inet cut")
        for hook, side in ("input", "iifname"), ("output", "oifname"):
            self.run(
                host, f"nft add chain inet cut {hook} {{ type filter hook {hook} priority 0 ; }}"
            )
            self.run(host, f"nft add rule inet cut {hook} {side} eth0 drop")

    def reconnect(self, host: str) -> None:
        self.run(host, "nft flush ruleset")

    def unroutable(self, host: str) -> int:
        """How often anything on the host has tried an address outside the test network."""
        names, values = (
            line.split() for line in self.run(host, "grep ^Ip: /proc/net/snmp").splitlines()
        )
        version_6 = self.run(host, "cat /proc/net/snmp6").split()
        return int(values[names.index("OutNoRoutes")]) + int(
            version_6[version_6.index("Ip6OutNoRoutes") + 1]
        )

    def expose(self, host: str, port: int) -> None:
        """Relay this machine's loopback port to the same on the host's loopback."""
        listener = socket.create_server(("127.0.0.1", port))
        self._listeners.append(listener)
        threading.Thread(target=self._relay, args=(listener, host, port), daemon=True).start()

    def _namespace(self, host: str) -> str:
        return f"{self._prefix}-{host}"

    def _build(self) -> None:
        for name in ["hub", *self.addresses]:
            subprocess.run(["ip", "netns", "add", self._namespace(name)], check=True)
            self._made.append(name)
            self.run(name, "ip link set lo up")
        self.run("hub", "ip link add switch up type bridge")
        for name, address in self.addresses.items() if self._linked else ():
            peer = f"peer name eth0 netns {self._namespace(name)}"
            self.run("hub", f"ip link add to-{name} up master switch type veth {peer}")
            self.run(name, f"ip address add {address}/24 dev eth0")
            self.run(name, "ip link set eth0 up")

    def _relay(self, listener: socket.socket, host: str, port: int) -> None:
        # A namespace belongs to a thread, so only this thread's new sockets are on the host.
        with Path("/run/netns", self._namespace(host)).open("rb") as namespace:
            if ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET):
                raise OSError(f"cannot enter host {host}")
        with suppress(OSError):
            while near := listener.accept()[0]:
                try:
                    far = socket.create_connection(("127.0.0.1", port))
                except OSError:
                    near.close()
                    continue
                for ends in (near, far), (far, near):
                    threading.Thread(target=_copy, args=ends, daemon=True).start()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 20):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
    source.close()
