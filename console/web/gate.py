"""Who may use the workbench: the one browser that opened its link, until it stands idle."""

import secrets
import threading
import time
from typing import NamedTuple

from sketchid.console.output import say


class Session(NamedTuple):
    """Browsers show a cookie to every port of a host, so calls also need the page's own key."""

    cookie: str
    key: str


class Gate:
    def __init__(self, port: int, idle_seconds: float, title: str) -> None:
        self.port, self.idle_seconds, self._title = port, idle_seconds, title
        self._lock = threading.RLock()
        self._token, self._active = _secret(), 0.0
        self._session: Session | None = None

    @property
    def link(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self._token}"

    def announce(self) -> None:
        say(f"{self._title}, through a link that works once: {self.link}")

    def enter(self, token: str) -> Session | None:
        """Spend the token. Any earlier session ends."""
        with self._lock:
            if not _same(token, self._token):
                return None
            self._token, self._session = _secret(), Session(_secret(), _secret())
            self.note_activity()
            return self._session

    def admits(self, cookie: str, key: str | None = None) -> bool:
        """Without a key, for the empty page alone."""
        with self._lock:
            if time.time() - self._active > self.idle_seconds:  # a clock that counts sleep too
                self.lock()
            if not (session := self._session):
                return False
            return _same(cookie, session.cookie) and (key is None or _same(key, session.key))

    def note_activity(self) -> None:
        self._active = time.time()

    def lock(self) -> None:
        with self._lock:
            if self._session:
                self._session = None
                self.announce()


def _secret() -> str:
    return secrets.token_hex(24)


def _same(given: str, right: str) -> bool:
    return secrets.compare_digest(given.encode(), right.encode())
