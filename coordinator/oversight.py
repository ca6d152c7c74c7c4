"""The audit as auditors ask for it: verified, filtered, and counted by year."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from sketchid.coordinator.candidates import Shown
from sketchid.coordinator.cases import half_key
from sketchid.coordinator.core import Core
from sketchid.coordinator.journal import Entry, now, read_checkpoint
from sketchid.coordinator.leads import state_after
from sketchid.coordinator.users import User
from sketchid.proto import CHECKPOINT
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.codes import fold
from sketchid.records.dates import parse_date
from sketchid.records.record import clean_text, same

EXPUNGED = "expunged"


def verify_audit(core: Core, request: pb.VerifyAuditRequest) -> pb.VerifyAuditResponse:
    signer = core.deployment.secrets.signer
    verdict = core.audit.verify(read_checkpoint(signer, request.checkpoint))
    response = pb.VerifyAuditResponse(**asdict(verdict))
    if not verdict.fault and (fault := core.ledger.verify().fault):
        response.fault = f"in the ledger of expungements, {fault}"
    if not response.fault:
        facts = {"entries": verdict.entries, "head": verdict.head, "time": now()}
        response.checkpoint = signer.state(CHECKPOINT, **facts)
    return response


def read_audit(core: Core, user: User, request: pb.ReadAuditRequest) -> Iterator[pb.AuditEntry]:
    since, until = (str(parse_date(text) or "") for text in (request.since, request.until))
    event, name = clean_text("the event", request.event).lower(), clean_text("user", request.user)
    core.audit.append("audit_read", **user.as_actor)
    audit = core.audit
    wanted = {"time": [day for day in audit.values("time") if since <= day <= (until or day)]}
    if event:
        wanted["event"] = [event]
    if name:
        wanted["user"] = [each for each in audit.values("user") if same(each, name)]
    if case := clean_text("the case number", request.case_id):
        number = half_key(case)
        wanted["case_key"] = [key for key in audit.values("case_key") if key.endswith(number)]
    for entry in audit.find(newest_first=request.newest_first, **wanted):
        yield pb.AuditEntry(json=json.dumps(_readable(core, entry)))


def report_year(core: Core, request: pb.ReportYearRequest) -> pb.YearReport:
    """Offenses that differ only in spelling are counted as one, under the first spelling."""
    counts: Counter[tuple[str, str, str]] = Counter()
    spellings: dict[str, str] = {}
    reviews = {entry["lead_id"]: entry for entry in core.audit.entries("review")}
    days = [day for day in core.audit.values("time") if day.startswith(f"{request.year:04}-")]
    for entry in core.audit.find(event=["search", "lead"], time=days):
        if entry["event"] == "lead":
            outcome = f"lead {state_after(reviews.get(entry['lead_id']))}"
        else:
            is_empty = entry["outcome"] == "complete" and not entry["candidates"]
            outcome = "empty" if is_empty else entry["outcome"]
        agency, offense = entry["user_agency"], entry.get("offense", "")
        agency = entry["agency"] if entry["event"] == "lead" else agency
        agency = spellings.setdefault(f"agency {agency.casefold()}", agency)
        counts[agency, spellings.setdefault(fold(offense), offense.strip()), outcome] += 1
    report = pb.YearReport()
    for (agency, offense, outcome), count in sorted(counts.items()):
        report.counts.add(agency=agency, offense=offense, outcome=outcome, count=count)
    return report


def _readable(core: Core, entry: Entry) -> Entry:
    def is_kept(booking: Any) -> bool:
        return core.gallery.key_of(booking[0], booking[1]) not in core.expunged

    def candidate(shown: Shown) -> object:
        others = [each if is_kept(each) else EXPUNGED for each in shown.others]
        return shown._asdict() | {"others": others} if is_kept(shown) else EXPUNGED

    hidden = "format", "previous", "signature", "case_key", "reasons"
    entry = {name: value for name, value in entry.items() if name not in hidden}
    if "candidates" in entry:
        entry["candidates"] = [candidate(Shown(*row)) for row in entry["candidates"]]
    if isinstance(entry.get("records"), list) and entry["event"] != "expunge":
        entry["records"] = [each if is_kept(each) else EXPUNGED for each in entry["records"]]
    return entry
