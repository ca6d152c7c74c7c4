"""When each agency last imported, so that a feed which has died shows."""

import json
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from sketchid.coordinator.errors import DeploymentError
from sketchid.shard.disk import needing_room, replace_file

FORMAT = 1

# The fields of the message Feed.
Feed = dict[str, str]


def dump_feeds(feeds: list[Feed]) -> bytes:
    return json.dumps({"format": FORMAT, "feeds": feeds}, indent=1).encode()


class Feeds:
    def __init__(self, path: Path, on_saved: Callable[[Path], None]) -> None:
        self._path, self._on_saved = path, on_saved
        self._lock = threading.Lock()
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] != FORMAT:
                raise DeploymentError(f"{path} has another format; upgrade sketchid")
            self._feeds = {feed["agency"].casefold(): feed for feed in saved["feeds"]}
        except OSError, ValueError, KeyError, TypeError:
            raise DeploymentError(f"{path} is missing or damaged; take it from a mirror") from None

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
