"""What a search asks for, and whether the policy lets it run."""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sketchid.coordinator.journal import Journal
from sketchid.coordinator.policy import Policy
from sketchid.face.kinds import Kind
from sketchid.face.model import Model
from sketchid.face.occlusion.names import UNCOVERED, ZONES, Rerank
from sketchid.proto import MAX_COMPOSITES, MAX_IMAGE_BYTES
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
    """`eyes` has an item for each composite. `covered` is None if it is to be found."""

    top: int
    filter: Filter
    kind: Kind
    eyes: list[Eyes | None]
    components: list[str]
    covered: list[str] | None
    rerank: Rerank


def top_of(request: pb.SearchRequest, policy: Policy) -> int:
    return request.top or min(DEFAULT_TOP, policy.max_candidates)


def check_purpose(case_id: str, offense: str, policy: Policy) -> None:
    required_text("the case number", case_id)
    offense = fold(required_text("the offense", offense))
    if policy.offenses and offense not in map(fold, policy.offenses):
        raise RecordError(
            f"the policy does not permit a search for this offense; it permits"
            f" {', '.join(policy.offenses)[:2000]}"
        )


def check_terms(request: pb.SearchRequest, policy: Policy, model: Model) -> Terms:
    check_purpose(request.case_id, request.offense, policy)
    if request.top > policy.max_candidates:
        raise RecordError(f"the policy permits {policy.max_candidates} candidates; ask for fewer")
    if request.portraits > MAX_PORTRAITS:
        raise RecordError(f"ask for at most {MAX_PORTRAITS} portraits")
    if len(request.more) >= MAX_COMPOSITES:
        raise RecordError(f"a search fuses up to {MAX_COMPOSITES} composites; leave some out")
    if sum(len(each.image) for each in composites_of(request)) > MAX_IMAGE_BYTES:
        raise RecordError(f"the images are over {MAX_IMAGE_BYTES >> 20} MiB; save them as JPEG")
    if max(len(request.agencies), len(request.components)) > MAX_NAMES:
        raise RecordError(f"name up to {MAX_NAMES:,} agencies or components; with none, all count")
    kind, components = check_kind(kind_of(request)), [fold(name) for name in request.components]
    if not {*components} <= (known := model.components(kind)).keys():
        raise RecordError(f"a component is not recognised; choose among {', '.join(known)}")
    eyes = [parse_eyes(each.eye_positions) for each in composites_of(request)]
    wanted = check_filter(request.filter, policy)
    return Terms(top_of(request, policy), wanted, kind, eyes, components, *_check_cover(request))


def kind_of(request: pb.SearchRequest) -> str:
    return Kind.PHOTO if request.occluded else request.kind or Kind.SKETCH


def _check_cover(request: pb.SearchRequest) -> tuple[list[str] | None, Rerank]:
    if not request.occluded:
        if request.covered or request.rerank:
            raise RecordError("covered parts and re-ranking are for a covered face; add --occluded")
        return None, Rerank.NONE
    if request.more:
        raise RecordError("a search with a covered face takes one photo; search each apart")
    named, method = {fold(name) for name in request.covered}, fold(request.rerank) or Rerank.VISIBLE
    if not (named <= ZONES.keys() or named == {UNCOVERED}):
        raise RecordError(f"the covered parts are some of {', '.join(ZONES)}; or {UNCOVERED}")
    if method not in list(Rerank):
        raise RecordError(f"that re-ranking is not recognised; use {', '.join(Rerank)}")
    return [zone for zone in ZONES if zone in named] if named else None, Rerank(method)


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
