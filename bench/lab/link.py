"""A poor link on loopback: a relay that can be slow, and can be cut."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sketchid.client import Profile


class Link:
    """`profile` reaches the server through it, and `sent` counts the bytes that went there.

    Each connection is cut once it has carried `lasts` bytes. `rate` is in bytes a second.
    """

    def __init__(
        self, profile: Path, lasts: float = float("inf"), rate: float = float("inf")
    ) -> None:
        direct = Profile.load(profile)
        self._port = int(direct.address.rpartition(":")[2])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.profile = replace(direct, address=f"127.0.0.1:{self._listener.getsockname()[1]}")
        self.sent, self.cuts, self.lasts, self._rate = 0, 0, lasts, rate
        self._open: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        self.cuts += 1
        _close(*self._open.copy())

    def close(self) -> None:
        _close(self._listener, *self._open.copy())

    def _accept(self) -> None:
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                try:
                    far = socket.create_connection(("127.0.0.1", self._port))
                except OSError:
                    near.close()
                    continue
                self._open |= {near, far}
                for ends in (near, far, True), (far, near, False):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source: socket.socket, sink: socket.socket, is_upward: bool) -> None:
        carried = 0
        with suppress(OSError):
            while carried < self.lasts and (data := source.recv(1 << 15)):
                sink.sendall(data)
                carried += len(data)
                self.sent += len(data) * is_upward
                time.sleep(len(data) / self._rate)
        self.cuts += carried >= self.lasts
        self._open -= {source, sink}
        _close(source, sink)


def _close(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError), each:
            each.shutdown(socket.SHUT_RDWR)
