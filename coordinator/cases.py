"""A case is the audit's entries under one agency and one case number. Who may open which."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied, NotFound
from sketchid.coordinator.journal import Entry, Journal
from sketchid.coordinator.users import Role, User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import MAX_TEXT, required_text, same


def case_stamp(agency: str, case_id: str) -> dict[str, str]:
    """The fields that put an entry into a case."""
    case_id = " ".join(case_id[:MAX_TEXT].split())
    return {"case_key": half_key(agency) + half_key(case_id), "agency": agency, "case": case_id}


def half_key(text: str) -> str:
    return hashlib.sha256(text.casefold().encode()).hexdigest()[:16]


@dataclass(frozen=True)
class CaseFile:
    """It reads only the entries that it is asked for."""

    audit: Journal
    key: str

    @cached_property
    def first(self) -> Entry:
        """A search, a verification or a composite."""
        return next(self.entries())

    @property
    def stamp(self) -> dict[str, str]:
        return case_stamp(self.first["agency"], self.first["case"])

    @property
    def reviewers(self) -> list[str]:
        return sorted({entry["reviewer"] for entry in self.events("reviewer")})

    def entries(self) -> Iterator[Entry]:
        return self.audit.find(case_key=[self.key])

    def events(self, event: str, newest_first: bool = False) -> Iterator[Entry]:
        return self.audit.find(case_key=[self.key], event=[event], newest_first=newest_first)

    def summary(self) -> pb.Case:
        return pb.Case(
            agency=self.stamp["agency"],
            case_id=self.stamp["case"],
            searches=self.audit.count(case_key=[self.key], event=["search"]),
            first_search=self.first["time"],
            last_search=next(self.events("search", newest_first=True), self.first)["time"],
            reviewers=self.reviewers,
        )


def opens(audit: Journal, user: User) -> Callable[[str], bool]:
    """Whether the user may open a case, by its key."""
    if user.role is Role.AUDITOR or not user.agency:
        return lambda _: True
    own, named = half_key(user.agency), audit.entries("reviewer")
    reviewed = cache(lambda: {e["case_key"] for e in named if same(e["reviewer"], user.name)})
    return lambda key: key.startswith(own) or key in reviewed()


def cases_of(core: Core, user: User) -> Iterator[CaseFile]:
    """All that the user may open, the latest first."""
    may_open = opens(core.audit, user)
    unnumbered = half_key("")  # a search that was refused for having no case number is in no case
    for key in core.audit.values("case_key"):
        if may_open(key) and not key.endswith(unnumbered):
            yield CaseFile(core.audit, key)


def open_by_number(core: Core, user: User, case_id: str, agency: str) -> CaseFile:
    number = half_key(required_text("the case number", case_id))
    owner = half_key(required_text("the agency", agency)) if agency else ""
    files = [f for f in cases_of(core, user) if f.key.endswith(number) and f.key.startswith(owner)]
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
    """The case of a search, a lead or a composite, and that entry."""
    wanted: dict[str, Any] = {"event": [event], f"{event}_id": [its_id.strip().lower()]}
    for entry in core.audit.find(**wanted):
        if not opens(core.audit, user)(entry["case_key"]):
            raise Denied(f"that {event} is another agency's; ask it to name you as a reviewer")
        return CaseFile(core.audit, entry["case_key"]), entry
    raise NotFound(f"there is no such {event}; check its id")


def name_reviewer(core: Core, user: User, request: pb.NameReviewerRequest) -> pb.Case:
    file = open_by_number(core, user, request.case_id, request.agency)
    if not user.is_of(file.stamp["agency"]):
        raise Denied("only the case's own agency may name its reviewers")
    reviewer = core.users.named(required_text("the reviewer", request.reviewer))
    if not (reviewer and reviewer.serials and reviewer.role in (Role.EXAMINER, Role.ADMIN)):
        raise NotFound("there is no examiner of that name; check it with an admin")
    core.audit.append("reviewer", **user.as_actor, **file.stamp, reviewer=reviewer.name)
    return file.summary()
