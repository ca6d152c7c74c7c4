"""A case is the audit's entries under one agency and one case number. Who may open which."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied, NotFound
from sketchid.coordinator.journal import Entry
from sketchid.coordinator.users import Role, User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import MAX_TEXT, required_text, same

ANY = r"\w{16}"


def case_stamp(agency: str, case_id: str) -> dict[str, str]:
    """The fields that put an entry into a case."""
    case_id = " ".join(case_id[:MAX_TEXT].split())
    return {"case_key": half_key(agency) + half_key(case_id), "agency": agency, "case": case_id}


def half_key(text: str) -> str:
    return hashlib.sha256(text.casefold().encode()).hexdigest()[:16]


@dataclass(frozen=True)
class CaseFile:
    entries: list[Entry]

    @property
    def stamp(self) -> dict[str, str]:
        return case_stamp(self.entries[0]["agency"], self.entries[0]["case"])

    @property
    def reviewers(self) -> list[str]:
        return sorted({entry["reviewer"] for entry in self.events("reviewer")})

    def events(self, event: str) -> list[Entry]:
        return [entry for entry in self.entries if entry["event"] == event]

    def is_open_to(self, user: User) -> bool:
        is_named = any(same(user.name, name) for name in self.reviewers)
        return user.role is Role.AUDITOR or user.is_of(self.stamp["agency"]) or is_named

    def summary(self) -> pb.Case:
        times = [entry["time"] for entry in self.events("search")]
        return pb.Case(
            agency=self.stamp["agency"],
            case_id=self.stamp["case"],
            searches=len(times),
            first_search=times[0],
            last_search=times[-1],
            reviewers=self.reviewers,
        )


def cases_of(core: Core, user: User) -> list[CaseFile]:
    """All that the user may open, the latest first, with no lists of candidates."""
    keys = [ANY + ANY]
    if user.agency and user.role is not Role.AUDITOR:
        named = (
            each for each in core.audit.entries("reviewer") if same(each["reviewer"], user.name)
        )
        keys = [half_key(user.agency) + ANY, *(entry["case_key"] for entry in named)]
    found = core.audit.matching("case_key", "|".join(keys))
    entries = (entry | {"candidates": None} for entry in found)
    return sorted(_files(entries), key=lambda file: file.entries[-1]["time"], reverse=True)


def open_by_number(core: Core, user: User, case_id: str, agency: str) -> CaseFile:
    number = half_key(required_text("the case number", case_id))
    owner = half_key(required_text("the agency", agency)) if agency else ANY
    files = [
        f for f in _files(core.audit.matching("case_key", owner + number)) if f.is_open_to(user)
    ]
    files = [file for file in files if same(file.stamp["agency"], user.agency)] or files
    if len(files) > 1:
        owners = ", ".join(sorted(file.stamp["agency"] for file in files))
        raise RecordError(f"{owners} each have a case of this number; give --agency")
    if not files and agency and user.role is not Role.AUDITOR and not user.is_of(agency):
        raise Denied(f"ask {agency} to name you as a reviewer, if it has such a case")
    if not files:
        raise NotFound("you have no case of this number; see `sketchid case list`")
    return files[0]


def open_holding(core: Core, user: User, event: str, its_id: str) -> tuple[CaseFile, Entry]:
    """The case of a search or a lead, and that entry."""
    for entry in core.audit.find(f"{event}_id", its_id.strip().lower()):
        if entry["event"] == event:
            file = CaseFile(list(core.audit.find("case_key", entry["case_key"])))
            if not file.is_open_to(user):
                raise Denied(f"that {event} is another agency's; ask it to name you as a reviewer")
            return file, entry
    raise NotFound(f"there is no such {event}; check its id")


def name_reviewer(core: Core, user: User, request: pb.NameReviewerRequest) -> pb.Case:
    file = open_by_number(core, user, request.case_id, request.agency)
    if not user.is_of(file.stamp["agency"]):
        raise Denied("only the case's own agency may name its reviewers")
    reviewer = core.users.named(required_text("the reviewer", request.reviewer))
    if not (reviewer and reviewer.serials and reviewer.role in (Role.EXAMINER, Role.ADMIN)):
        raise NotFound("there is no examiner of that name; check it with an admin")
    entry = core.audit.append("reviewer", **user.as_actor, **file.stamp, reviewer=reviewer.name)
    return CaseFile([*file.entries, entry]).summary()


def _files(entries: Iterable[Entry]) -> Iterator[CaseFile]:
    by_key: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry["case"]:  # a search that was refused for having no case number is in no case
            by_key.setdefault(entry["case_key"], []).append(entry)
    return map(CaseFile, by_key.values())
