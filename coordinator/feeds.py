"""When each agency last imported, so that a feed which has died shows."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from sketchid.coordinator.errors import DeploymentError
from sketchid.records import versioned
from sketchid.shard.disk import needing_room, replace_file

FORMAT = 1

# The fields of the message Feed.
Feed = dict[str, str]


def dump_feeds(feeds: list[Feed]) -> bytes:
    return versioned.dumps(FORMAT, {"feeds": feeds})


class Feeds:
    def __init__(self, path: Path, on_saved: Callable[[Path], None]) -> None:
        self._path, self._on_saved = path, on_saved
        self._lock = threading.Lock()
        cause = "is missing or damaged; take it from a mirror"
        with versioned.opened(path, FORMAT, DeploymentError, cause) as saved:
            self._feeds = {feed["agency"].casefold(): feed for feed in saved["feeds"]}

    def all(self) -> list[Feed]:
        return list(self._feeds.values())

    def spelling(self, agency: str) -> str:
        """As its first import had it, so that another letter case changes no record."""
        return self._feeds.get(agency.casefold(), {"agency": agency})["agency"]

    def note(self, agency: str, changed: bool) -> None:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        with self._lock:
            before = self._feeds.get(agency.casefold(), {"agency": agency, "last_change": time})
            feed = before | {"last_import": time} | ({"last_change": time} if changed else {})
            if feed != before:
                feeds = dict(sorted((self._feeds | {agency.casefold(): feed}).items()))
                with needing_room(self._path):
                    replace_file(self._path, dump_feeds(list(feeds.values())))
                self._feeds = feeds
                self._on_saved(self._path)
