"""What a search asks for, and whether the policy lets it run."""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sketchid.coordinator.journal import Journal
from sketchid.coordinator.policy import Policy
from sketchid.face.kinds import Kind
from sketchid.face.model import Model
from sketchid.proto import MAX_COMPOSITES
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import fields_of
from sketchid.records.codes import fold
from sketchid.records.errors import RecordError
from sketchid.records.eyes import Eyes, parse_eyes
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import required_text

DEFAULT_TOP = 50
MAX_PORTRAITS = 500
MAX_NAMES = 1000
HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Terms:
    """`eyes` has an item for each composite."""

    top: int
    filter: Filter
    kind: Kind
    eyes: list[Eyes | None]
    components: list[str]


def top_of(request: pb.SearchRequest, policy: Policy) -> int:
    return request.top or min(DEFAULT_TOP, policy.max_candidates)


def check_terms(request: pb.SearchRequest, policy: Policy, model: Model) -> Terms:
    required_text("the case number", request.case_id)
    offense = fold(required_text("the offense", request.offense))
    if policy.offenses and offense not in map(fold, policy.offenses):
        raise RecordError(
            f"the policy does not permit a search for this offense; it permits"
            f" {', '.join(policy.offenses)[:2000]}"
        )
    if request.top > policy.max_candidates:
        raise RecordError(f"the policy permits {policy.max_candidates} candidates; ask for fewer")
    if request.portraits > MAX_PORTRAITS:
        raise RecordError(f"ask for at most {MAX_PORTRAITS} portraits")
    if len(request.more) >= MAX_COMPOSITES:
        raise RecordError(f"a search fuses up to {MAX_COMPOSITES} composites; leave some out")
    if max(len(request.agencies), len(request.components)) > MAX_NAMES:
        raise RecordError(f"name up to {MAX_NAMES:,} agencies or components; with none, all count")
    kind, components = check_kind(request.kind), [fold(name) for name in request.components]
    if not {*components} <= (known := model.components(kind)).keys():
        raise RecordError(f"a component is not recognised; choose among {', '.join(known)}")
    eyes = [parse_eyes(each.eye_positions) for each in composites_of(request)]
    return Terms(
        top_of(request, policy), check_filter(request.filter, policy), kind, eyes, components
    )


def composites_of(request: pb.SearchRequest) -> list[pb.SearchRequest | pb.Composite]:
    """Each has an image and eye positions."""
    return [request, *request.more[: MAX_COMPOSITES - 1]]


def check_kind(text: str) -> Kind:
    if (kind := text.strip().lower() or Kind.SKETCH) not in list(Kind):
        raise RecordError(f"the kind of probe is not recognised; use {' or '.join(Kind)}")
    return Kind(kind)


def check_filter(given: pb.Filter, policy: Policy) -> Filter:
    wanted = parse_filter(**fields_of(given))
    if not policy.demographic_filters and wanted != Filter(offense_date=wanted.offense_date):
        raise RecordError("the policy does not permit filters; leave out sex, race and age")
    return wanted


class Allowance:
    """Each user's searches of the last hour. A restart forgets none that were answered."""

    def __init__(self, audit: Journal) -> None:
        self._lock = threading.Lock()
        self._times: dict[str, deque[datetime]] = defaultdict(deque)
        for entry in audit.latest_searches((datetime.now(UTC) - HOUR).isoformat()):
            if "coverage" in entry:
                self._times[entry["user"]].appendleft(datetime.fromisoformat(entry["time"]))

    def spend(self, user: str, policy: Policy) -> None:
        with self._lock:
            times, now, limit = self._times[user], datetime.now(UTC), policy.searches_per_hour
            while times and times[0] <= now - HOUR:
                times.popleft()
            if limit and len(times) >= limit:
                minutes = (times[-limit] + HOUR - now).seconds // 60 + 1
                raise RecordError(
                    f"the policy permits {limit} searches an hour; try again in {minutes} min"
                )
            times.append(now)
