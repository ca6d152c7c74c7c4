"""What becomes of each booking: the rules that admit it, and how it joins the record held."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sketchid.cluster.enrollment_actor import Extracted
from sketchid.coordinator.core import Core
from sketchid.coordinator.users import User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.errors import RecordError
from sketchid.records.eyes import eyes_text, parse_eyes
from sketchid.records.record import MAX_TEXT, Record, parse_record, same
from sketchid.shard.entries import Card, Content, History

Outcome = pb.Outcome
EXPUNGED = "this record was expunged by order; remove it from the export"
JUVENILE = "the person was under 18 when booked; if treated as an adult, set treated_as_adult"
NOW_WITHDRAWN = ". The record that was enrolled is withdrawn"
UNKNOWN_AGE = "the policy needs the age at booking; give both dob and booking_date"
WITHDRAWN = (
    "it is withdrawn, though any correction is kept; `sketchid records reinstate` undoes that"
)
REFERENCE = (
    "the composite builder had learned from this photo, so it has gone back to drawn faces; ask"
    " the admin to train it again without the photo"
)
# A conflict beyond these was reported when it arose.
COMPARED_BOOKINGS = 20
REMEMBERED_PHOTOS = 200_000


@dataclass
class Filing:
    """One booking on its way in. It is open while its outcome has no kind."""

    outcome: Outcome
    card: Card
    key: bytes = b""
    is_juvenile: bool = False

    @property
    def is_open(self) -> bool:
        return not self.outcome.kind

    def refuse(self, cause: str, standing: bool = False) -> None:
        self.outcome.kind, self.outcome.cause = Outcome.REFUSED, cause
        self.outcome.standing = standing

    def settle(self, held: Card | None) -> None:
        """Decide the outcome, and the card that is to be stored."""
        if not held:
            self.outcome.kind = Outcome.ENROLLED
        elif held.withdrawn:
            self.card = replace(self.card, batch=held.batch, withdrawn=True)
            self.refuse(WITHDRAWN, standing=True)
        elif held.revision == self.card.revision:
            self.card, self.outcome.kind = held, Outcome.UNCHANGED
        else:
            self.outcome.kind = Outcome.UPDATED

    def earlier(self, history: History) -> History:
        return tuple(each for each in history if each[0].revision != self.card.revision)


class UnusablePhotos:
    """Why the latest were refused, so that a nightly import need not send them again."""

    def __init__(self) -> None:
        self._causes: OrderedDict[int, str] = OrderedDict()
        self._lock = threading.Lock()

    def cause(self, model_id: str, card: Card) -> str:
        return self._causes.get(hash((model_id, card.digest, card.eyes)), "")

    def add(self, model_id: str, card: Card, cause: str) -> None:
        with self._lock:
            self._causes[hash((model_id, card.digest, card.eyes))] = cause
            if len(self._causes) > REMEMBERED_PHOTOS:
                self._causes.popitem(last=False)


def screen(
    core: Core, user: User, bookings: Sequence[pb.Booking], digests: Sequence[bytes], batch: str
) -> list[Filing]:
    """Refuse those that need no look at the gallery. Another agency's booking ends the call."""
    policy, filings = core.policy.current(), []
    agencies: dict[str, str] = {}
    for booking, digest in zip(bookings, digests, strict=True):
        text = fields_of(booking.record)
        filing = Filing(Outcome(record_id=text["record_id"][:MAX_TEXT]), Card(Record("", "")))
        filings.append(filing)
        try:
            if (given := text["agency"]) not in agencies:
                agencies[given] = core.agency_for(user, given)
            record = parse_record(text | {"agency": agencies[given]})
            eyes = eyes_text(parse_eyes(booking.eye_positions))
        except RecordError as error:
            filing.refuse(str(error))
            continue
        filing.card, filing.key = Card(record, digest.hex(), eyes, batch), core.gallery.key(record)
        if filing.key in core.expunged:
            filing.refuse(EXPUNGED, standing=True)
        elif record.is_juvenile and not policy.admit_juveniles:
            filing.is_juvenile = True
            filing.refuse(JUVENILE, standing=True)
        elif record.is_of_unknown_age and not policy.admit_unknown_age:
            filing.refuse(UNKNOWN_AGE)
    return filings


def file_photos(
    core: Core, user: User, filings: list[Filing], usable: list[tuple[Filing, bytes, Extracted]]
) -> None:
    """Write the filings that have a usable photo. After an error they are still open."""
    drafts, contents = [], []
    with core.gallery.editing:
        _withdraw_juveniles(core, user, filings)
        histories = core.gallery.catalog.histories([filing.key for filing, *_ in usable])
        for filing, photo, extracted in usable:
            outcome = Outcome(record_id=filing.outcome.record_id, warnings=extracted.warnings)
            drafts.append(draft := replace(filing, outcome=outcome))
            history = histories.get(draft.key, ())
            draft.settle(history[-1][0] if history else None)
            parts = extracted.templates, photo, extracted.portrait
            contents.append(Content(draft.card, *parts, draft.earlier(history)))
            histories[draft.key] = contents[-1].history
        _announce(core, user, drafts)
        written = core.gallery.put(contents) if contents else []
    for (filing, *_), draft, is_written in zip(usable, drafts, written, strict=True):
        filing.outcome = draft.outcome
        if not is_written:
            filing.refuse(EXPUNGED, standing=True)
    _note_feeds(core, filings)


def file_offers(core: Core, user: User, filings: list[Filing], unusable: UnusablePhotos) -> None:
    """Settle those whose photos the gallery has, and ask for the others."""
    opened, model = [each for each in filings if each.is_open], core.replicas.placement.model
    with core.gallery.editing:
        _withdraw_juveniles(core, user, filings)
        is_uniform = core.gallery.is_uniform()
        cards = core.gallery.catalog.cards([filing.key for filing in opened])
        writes: dict[bytes, Filing] = {}
        latest: dict[bytes, Filing] = {}
        for filing in opened:
            card, held, twin = filing.card, cards.get(filing.key), latest.get(filing.key)
            if twin:  # bookings of one record take effect in their order
                is_known = twin.outcome.kind != Outcome.PHOTO_NEEDED
                is_known &= twin.card.revision == card.revision
                held = twin.card
            else:
                is_known = bool(held and (held.digest, held.eyes) == (card.digest, card.eyes))
            if is_known:
                filing.settle(held)
                if not twin and (filing.card != held or not is_uniform):
                    writes[filing.key] = filing
            elif cause := unusable.cause(model, card):
                filing.refuse(cause)
                continue
            else:
                filing.outcome.kind, filing.outcome.held = Outcome.PHOTO_NEEDED, bool(held)
            latest[filing.key] = filing
        _announce(core, user, list(writes.values()))
        core.gallery.amend(
            list(writes),
            lambda key, old: replace(
                old, card=writes[key].card, earlier=writes[key].earlier(old.history)
            ),
        )
    _note_feeds(core, filings)


def _announce(core: Core, user: User, filings: list[Filing]) -> None:
    """Before the write, so that nobody is in the gallery with no trace of who put them there."""
    changed = [each for each in filings if each.outcome.kind != Outcome.UNCHANGED]
    _warn_of_other_births(core, changed)
    for each in changed:
        if core.face_models.give_way_to(each.card.digest, user.as_actor):
            each.outcome.warnings.append(REFERENCE)
    for batch in dict.fromkeys(each.card.batch for each in changed):
        records = [each.card.record for each in changed if each.card.batch == batch]
        core.audit.append(
            "enroll",
            **user.as_actor,
            batch=batch,
            records=[(record.agency, record.record_id) for record in records],
            unknown_age=sum(record.is_of_unknown_age for record in records),
        )


def _warn_of_other_births(core: Core, filings: list[Filing]) -> None:
    dated = [each for each in filings if each.card.record.person_id and each.card.record.dob]
    people = {each.card.record.person_id for each in dated}
    cards = core.gallery.catalog.bookings(people, COMPARED_BOOKINGS)
    births: dict[str, dict[object, Record]] = defaultdict(dict)
    for card in (cards | {each.key: each.card for each in filings}).values():
        if card.record.dob and not card.withdrawn:
            births[card.record.person_id].setdefault(card.record.dob, card.record)
    for filing in dated:
        record = filing.card.record
        if other := next(
            (r for dob, r in births[record.person_id].items() if dob != record.dob), None
        ):
            whose = (
                repr(other.record_id) if same(other.agency, record.agency) else "of another agency"
            )
            filing.outcome.warnings.append(
                f"the booking {whose} has this state id and another birth date; check both, since"
                " searches list them as one person"
            )


def _withdraw_juveniles(core: Core, user: User, filings: list[Filing]) -> None:
    """A corrected birth date may show that a record should never have been searched."""
    young = {each.key: each for each in filings if each.is_juvenile}
    held = [
        key for key, card in core.gallery.catalog.cards(list(young)).items() if not card.withdrawn
    ]
    if held:
        records = [
            (young[key].card.record.agency, young[key].card.record.record_id) for key in held
        ]
        core.audit.append("withdraw", **user.as_actor, reason="under 18", records=records)
        core.gallery.amend(
            held,
            lambda key, old: replace(
                old, card=replace(old.card, batch=young[key].card.batch, withdrawn=True)
            ),
        )
    for key in held:
        young[key].outcome.cause += NOW_WITHDRAWN


def _note_feeds(core: Core, filings: list[Filing]) -> None:
    changed: dict[str, bool] = defaultdict(bool)
    for each in filings:
        if each.outcome.kind in (Outcome.ENROLLED, Outcome.UPDATED, Outcome.UNCHANGED):
            changed[each.card.record.agency] |= each.outcome.kind != Outcome.UNCHANGED
    for agency, is_changed in changed.items():
        core.feeds.note(agency, is_changed)
