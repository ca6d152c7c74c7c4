"""Which agencies may search each agency's records. By default, all may."""

import threading

from sketchid.coordinator.journal import Entry, Journal
from sketchid.coordinator.users import User
from sketchid.proto import MAX_IDS
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import required_text


class Sharing:
    """The audit is its record, so no restore undoes a restriction."""

    def __init__(self, audit: Journal) -> None:
        self._audit, self._lock = audit, threading.Lock()
        self._latest: dict[str, Entry] = {}
        for entry in audit.entries("sharing"):
            self._latest[entry["agency"].casefold()] = entry

    def withheld_from(self, agency: str) -> list[str]:
        """The agencies whose records this one may not search."""
        return sorted(
            entry["agency"]
            for owner, entry in self._latest.copy().items()
            if not entry["everyone"]
            and agency.casefold() not in (owner, *map(str.casefold, entry["agencies"]))
        )

    def share(self, user: User, agency: str, request: pb.ShareRequest) -> pb.ShareResponse:
        with self._lock:
            if request.HasField("change"):
                everyone, names = request.change.everyone, request.change.agencies
                if len(names) > MAX_IDS or (everyone and names):
                    raise RecordError(f"share with everyone, or with up to {MAX_IDS:,} agencies")
                names_given = sorted({required_text("an agency's name", name) for name in names})
                self._latest[agency.casefold()] = self._audit.append(
                    "sharing",
                    **user.as_actor,
                    agency=agency,
                    everyone=everyone,
                    agencies=names_given,
                )
            entry = self._latest.get(agency.casefold(), {"everyone": True, "agencies": []})
        searchers = pb.Searchers(everyone=entry["everyone"], agencies=entry["agencies"])
        return pb.ShareResponse(agency=agency, searchers=searchers)
