"""Possible leads: one examiner marks a candidate, and another must agree."""

import secrets
import threading
from base64 import b64decode, b64encode
from collections.abc import Iterator

from sketchid.coordinator.cases import open_holding, opens
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied
from sketchid.coordinator.journal import Entry
from sketchid.coordinator.recall import recall_one
from sketchid.coordinator.users import User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import same
from sketchid.shard.entries import Card
from sketchid.shard.keyring import Seal

MAX_REASONS = 10_000

_deciding = threading.Lock()


def mark_lead(core: Core, user: User, request: pb.MarkLeadRequest) -> pb.Lead:
    rank = request.candidate.rank
    with _deciding:
        file, search = open_holding(core, user, "search", request.candidate.search_id)
        card = recall_one(core, search, rank).present()
        for lead in file.events("lead"):
            if (lead["search_id"], lead["rank"]) == (search["search_id"], rank):
                raise RecordError(
                    f"that candidate is already lead {lead['lead_id']}; see `lead list`"
                )
        where = {"lead_id": secrets.token_hex(6), "search_id": search["search_id"], "rank": rank}
        reasons = _sealed(core, card, request.reasons)
        entry = core.audit.append(
            "lead",
            **user.as_actor,
            **file.stamp,
            **where,
            offense=search["offense"],
            reasons=reasons,
        )
    return describe_lead(core, entry)


def review_lead(core: Core, user: User, request: pb.ReviewLeadRequest) -> pb.Lead:
    with _deciding:
        file, lead = open_holding(core, user, "lead", request.lead_id)
        if same(lead["user"], user.name):
            raise Denied("you marked this lead; another examiner must review it")
        if earlier := review_of(core, lead):
            raise RecordError(f"{earlier['user']} has reviewed this lead, and a review is final")
        card = recall_one(core, search_of(core, lead), lead["rank"]).present()
        core.audit.append(
            "review",
            **user.as_actor,
            **file.stamp,
            lead_id=lead["lead_id"],
            agreed=request.agree,
            reasons=_sealed(core, card, request.reasons),
        )
    return describe_lead(core, lead)


def list_leads(core: Core, user: User, request: pb.ListLeadsRequest) -> Iterator[pb.Lead]:
    may_open = opens(core.audit, user)
    for entry in core.audit.find(event=["lead"], newest_first=True):
        is_not_theirs = request.to_review and (
            same(entry["user"], user.name) or review_of(core, entry)
        )
        if may_open(entry["case_key"]) and not is_not_theirs:
            lead = describe_lead(core, entry)
            if not request.to_review or lead.candidate.HasField("record"):
                yield lead


def describe_lead(core: Core, entry: Entry) -> pb.Lead:
    """With no portrait, since whoever sees one must be recorded."""
    recalled, review = (
        recall_one(core, search_of(core, entry), entry["rank"]),
        review_of(core, entry),
    )
    recalled.candidate.ClearField("portrait")

    def opinion(of: Entry) -> pb.Opinion:
        reasons = b""
        if recalled.card:
            reasons = _seal(core, recalled.card).open(b"", b64decode(of["reasons"]))
        return pb.Opinion(time=of["time"], user=of["user"], reasons=reasons.decode())

    return pb.Lead(
        lead_id=entry["lead_id"],
        agency=entry["agency"],
        case_id=entry["case"],
        search_id=entry["search_id"],
        candidate=recalled.candidate,
        state=state_after(review),
        marked=opinion(entry),
        reviewed=opinion(review) if review else None,
    )


def state_after(review: Entry | None) -> str:
    return "waiting" if not review else "agreed" if review["agreed"] else "disagreed"


def review_of(core: Core, lead: Entry) -> Entry | None:
    return next(core.audit.find(event=["review"], lead_id=[lead["lead_id"]]), None)


def search_of(core: Core, lead: Entry) -> Entry:
    return next(core.audit.find(event=["search"], search_id=[lead["search_id"]]))


def _sealed(core: Core, card: Card, reasons: str) -> str:
    if not 0 < len(reasons := reasons.strip()) <= MAX_REASONS:
        raise RecordError(f"give the reasons, in up to {MAX_REASONS:,} characters")
    return b64encode(_seal(core, card).close(b"", reasons.encode())).decode()


def _seal(core: Core, card: Card) -> Seal:
    """Reasons describe a person, so they must become unreadable when the record is erased."""
    return core.deployment.secrets.seal(b"reasons", card.secret)
