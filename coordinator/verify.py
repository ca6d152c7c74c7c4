"""One verification: check it, weigh the photo against the person, record, and only then answer."""

import hashlib
from typing import Any

from sketchid.coordinator.cases import case_stamp
from sketchid.coordinator.claim import Claim
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import outcome_after
from sketchid.coordinator.extracting import in_turn
from sketchid.coordinator.probes import new_id
from sketchid.coordinator.reach import reach_of
from sketchid.coordinator.search_terms import Allowance
from sketchid.coordinator.users import User
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.face.kinds import Kind
from sketchid.face.midm import fisher, terms
from sketchid.proto import CONSISTENT, NEEDS_REVIEW
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.codes import fold
from sketchid.records.errors import RecordError
from sketchid.records.eyes import parse_eyes
from sketchid.records.filters import Filter
from sketchid.records.record import MAX_TEXT, clean_text, required_text

NOTICE = "This is a check for a person to follow up. It is not an identification."
NOBODY = "no other photo that you may search has this state id; check the id"


def verify(
    core: Core, allowance: Allowance, user: User, request: pb.VerifyRequest
) -> pb.Verification:
    """One that is refused or fails is recorded too. If recording fails, nothing leaves."""
    answer = pb.Verification(verification_id=new_id())
    with core.models.pinned() as extractor:
        try:
            _answer(core, allowance, user, extractor, request, answer)
        except ImageError as error:
            answer.error = str(error)
        except Exception as error:
            _record(core, user, extractor, request, answer, outcome_after(error), cause=str(error))
            raise
        if answer.error:
            _record(core, user, extractor, request, answer, "refused", cause=answer.error)
        else:
            names = "score", "threshold", "outscored", "impostors"
            figures = {name: getattr(answer, name) for name in names}
            _record(core, user, extractor, request, answer, answer.outcome, **figures)
    return answer


def _settings(request: pb.VerifyRequest) -> tuple[float, int, str]:
    rate = request.false_accept_rate or terms.DEFAULT_RATE
    return rate, request.midm or 1, fold(request.features[:MAX_TEXT]) or terms.FEATURES[0]


def _answer(
    core: Core,
    allowance: Allowance,
    user: User,
    extractor: Extractor,
    request: pb.VerifyRequest,
    answer: pb.Verification,
) -> None:
    rate, midm, features = _settings(request)
    if not terms.LEAST_RATE <= rate <= terms.GREATEST_RATE:
        raise RecordError(
            f"give a false accept rate from {terms.LEAST_RATE} to {terms.GREATEST_RATE}"
        )
    if midm > 2 or features not in terms.FEATURES:
        raise RecordError(f"use MIDM 1 or 2, and the features {' or '.join(terms.FEATURES)}")
    clean_text("the case number", request.case_id)
    person, eyes = (
        required_text("the state id", request.person_id).upper(),
        parse_eyes(request.eye_positions),
    )
    claim = Claim(core, extractor, reach_of(core, user, Filter(), ()), person, request.image)
    if not claim.is_enrolled:  # or an import's checks would use up its user's hour
        allowance.spend(user.name, core.policy.current())
    for card, _ in claim.bookings.values():
        answer.bookings.add(agency=card.record.agency, record_id=card.record.record_id)
    if not answer.bookings:
        answer.error = NOBODY
        return
    found = in_turn(extractor.find, request.image, eyes)
    weighed = (claim.by_appearance if features == "paper" else claim.by_templates)(found.face, rate)
    answer.score, answer.threshold, answer.impostors = weighed
    answer.outscored = midm == 2 and claim.is_outscored(found.face)
    is_consistent = answer.score > answer.threshold and not answer.outscored
    answer.outcome = CONSISTENT if is_consistent else NEEDS_REVIEW
    answer.portrait, answer.notice = found.portrait(), NOTICE
    answer.warnings.extend(found.warnings + extractor.model.warnings(Kind.PHOTO))
    if not fisher.is_measurable(weighed.people, rate):
        answer.warnings.append(
            f"{weighed.people} other people are too few to measure a false accept rate of {rate:g},"
            " so the true one may be higher"
        )


def _record(
    core: Core,
    user: User,
    extractor: Extractor,
    request: pb.VerifyRequest,
    answer: pb.Verification,
    outcome: str,
    **end: Any,
) -> None:
    rate, midm, features = _settings(request)
    digest = hashlib.sha256(request.image).hexdigest()
    core.audit.append(
        "verify",
        verification_id=answer.verification_id,
        **user.as_actor,
        **case_stamp(user.agency, request.case_id),
        offense=request.offense[:MAX_TEXT],
        probe_sha256=digest,
        model_id=extractor.model_id,
        settings={
            "false_accept_rate": str(rate),
            "midm": midm,
            "features": features,
            "eye_positions": request.eye_positions[:MAX_TEXT],
        },
        records=[(each.agency, each.record_id) for each in answer.bookings],
        outcome=outcome,
        what=f"the photo {digest[:16]} against a state id: {outcome}",
        **end,
    )
