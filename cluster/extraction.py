"""The pool of enrollment actors: one for each core of each node, fed from one queue."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from ray.exceptions import ActorUnavailableError

from sketchid.cluster.duty import Duties
from sketchid.cluster.enrollment_actor import EnrollmentActor, Extracted, Photo
from sketchid.cluster.errors import Unavailable, Unreachable
from sketchid.cluster.models import Models
from sketchid.cluster.remote import START_SECONDS, Remote
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor

SECONDS = 20
SECONDS_PER_MEGABYTE = 2
ATTEMPTS = 4
IDLE_SECONDS = 1
WAIT_SECONDS = 90


class Undecided(ImageError):
    """No actor came to a verdict on the photo, which another time one might."""


@dataclass
class Job:
    photos: Sequence[Photo]
    models: list[Extractor]
    done: Future[list[Extracted | ImageError]] = field(default_factory=Future)
    attempts: int = 0


class ExtractionPool:
    """Callers bound the queue, by having only so many jobs in flight."""

    def __init__(self, models: Models, duties: Duties, is_up: Callable[[str], bool]) -> None:
        self._models = models
        self._duties, self._is_up = duties, is_up
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._actors: dict[tuple[str, int], Remote | None] = {}
        self._ready: dict[tuple[str, int], set[str]] = {}  # with the models that each has
        self._counting = threading.Lock()
        self.extracted: Counter[str] = Counter()

    @property
    def ready(self) -> Counter[str]:
        """How many actors each node has at work or waiting for it."""
        return Counter(node for node, _ in self._ready.copy() if self._is_up(node))

    @property
    def queued(self) -> int:
        return self._jobs.qsize()

    def staff(self, node: str, count: int) -> None:
        for seat in {(node, number) for number in range(count)} - self._actors.keys():
            self._actors[seat] = None
            self._duties.start(partial(self._work, seat), pause=0)

    def submit(
        self, photos: Sequence[Photo], models: list[Extractor] | None = None
    ) -> Callable[[], list[Extracted | ImageError]]:
        """Queue the photos, and return a function that waits for their outcomes.

        Each gets a template of each of the `models`, which by default are the active ones.
        """
        job = Job(photos, models or self._models.active())
        self._jobs.put(job)

        def outcomes() -> list[Extracted | ImageError]:
            try:
                return job.done.result(WAIT_SECONDS + _patience(photos))
            except TimeoutError:
                raise Unavailable("no enrollment actor is free; see `sketchid status`") from None
            except Unreachable:
                if len(photos) == 1:
                    return [Undecided("it stopped every actor that read it; save it anew as JPEG")]
                # Perhaps one of them does this to every actor. The others must go on.
                singly = [self.submit([photo], job.models) for photo in photos]
                return [wait()[0] for wait in singly]

        return outcomes

    def stop(self) -> None:
        for remote in filter(None, list(self._actors.values())):
            remote.kill()

    def _work(self, seat: tuple[str, int]) -> None:
        node = seat[0]
        if not self._is_up(node):
            self._ready.pop(seat, None)
            time.sleep(0.2)
            return
        remote = self._actors[seat] or Remote(EnrollmentActor, node, restarts=True)
        self._actors[seat] = remote
        try:
            active, loaded = self._models.active(), self._ready.get(seat, set())
            _load(remote, loaded, active)
            self._ready[seat] = loaded
            if job := self._next_job():
                self._run(remote, loaded, job)
            else:
                wanted = {each.model_id for each in active}
                self._ready[seat] = remote.send("keep_models", wanted).result(SECONDS)
        except Unreachable as error:
            self._ready.pop(seat, None)
            if not isinstance(error.__cause__, ActorUnavailableError):
                remote.kill()  # hung or lost, which Ray does not mend
                self._actors[seat] = None
            time.sleep(0.2)

    def _next_job(self) -> Job | None:
        try:
            return self._jobs.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            return None

    def _run(self, remote: Remote, loaded: set[str], job: Job) -> None:
        try:
            _load(remote, loaded, job.models)
            models = [each.model_id for each in job.models]
            outcomes: list[Extracted | ImageError] = []
            while left := job.photos[len(outcomes) :]:
                call = remote.send("extract", left, models)
                outcomes += call.result(len(models) * _patience(left))
            job.done.set_result(outcomes)
        except Unreachable as error:
            job.attempts += 1
            if job.attempts < ATTEMPTS:
                self._jobs.put(job)
            else:
                job.done.set_exception(error)
            raise
        with self._counting:
            self.extracted[remote.node] += len(job.photos)


def _load(remote: Remote, loaded: set[str], models: list[Extractor]) -> None:
    for model in models:
        if model.model_id not in loaded:
            remote.send("load", model.file).result(START_SECONDS)
            loaded.add(model.model_id)


def _patience(photos: Sequence[Photo]) -> float:
    return SECONDS + SECONDS_PER_MEGABYTE * sum(len(photo.file) for photo in photos) / 1e6
