"""Change the model of a gallery in use: give every record a second template, then switch.

Invariants:
- Every record has a template of the model that searches use. A second one is added by an ordinary
  write, so replicas, removals and moves need know nothing of it.
- All that a crash must not lose is in the placement and in the records, and the switch is one save.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from sketchid.cluster.catch_up import fetch, version_pages
from sketchid.cluster.enrollment_actor import Extracted, Photo
from sketchid.cluster.errors import Unavailable
from sketchid.cluster.extraction import ExtractionPool
from sketchid.cluster.models import Models
from sketchid.cluster.replica import Replica, State
from sketchid.cluster.replica_set import ReplicaSet
from sketchid.cluster.writes import replicate
from sketchid.face.errors import ImageError
from sketchid.face.extract import Extractor
from sketchid.shard.entries import Entry
from sketchid.shard.errors import StoreError
from sketchid.shard.keys import KeyRange

PAGE_KEYS = 1024
BATCH = 16

Batch = tuple[list[Entry], Callable[[], list[Extracted | ImageError]]]

log = logging.getLogger(__name__)


class ModelChange:
    """`announce` is told the old and the new model's ids, just before the switch."""

    def __init__(
        self,
        replicas: ReplicaSet,
        models: Models,
        pool: ExtractionPool,
        announce: Callable[[str, str], None],
    ) -> None:
        self._replicas, self._models, self._pool = replicas, models, pool
        self._announce = announce
        self._problem = ""
        # The records that the new model cannot read, at the version that was tried.
        self._refused: dict[bytes, Entry] = {}

    @property
    def unreadable(self) -> int:
        return len(self._refused)

    def problems(self) -> list[str]:
        if not self._replicas.placement.next_model:
            return []
        problems = [f"the change of model is waiting: {self._problem}"] * bool(self._problem)
        if refused := [
            each.content.record for each in list(self._refused.values()) if each.content
        ]:
            named = ", ".join(f"{each.agency} {each.record_id}" for each in refused[:5])
            problems.append(
                f"the new model finds no face in {len(refused)} of the photos, such as {named};"
                " enroll others for them, or run `sketchid retrain --cancel`"
            )
        return problems

    def aim_at(self, target: Extractor) -> None:
        """Begin a change, in place of any under way. The model in use ends one."""
        placement = self._replicas.placement
        with self._models.pinned(target), self._replicas.writing:
            current = {placement.model: placement.models[placement.model]}
            self._replicas.set_models(current | {target.model_id: target.model.template_bytes})
            self._refused = {}

    def step(self) -> None:
        """One sweep over the gallery, and the switch if nothing is lacking."""
        try:
            self._free_memory()
            for target in self._models.active()[1:]:
                for source in self._replicas.sources():
                    self._sweep(source, target)
                self._switch(target)
            self._problem = ""
        except (Unavailable, StoreError) as error:
            self._problem = str(error)

    def _free_memory(self) -> None:
        needed = self._models.prune()
        for replica in self._replicas.all:
            if replica.pulse.indexed.keys() - needed:
                with suppress(Unavailable):
                    replica.send("keep_models", needed)

    def _sweep(self, source: Replica, target: Extractor) -> None:
        waiting: deque[Batch] = deque()
        for entries in self._lacking(source, target):
            photos = [
                Photo(held.photo, held.card.eyes) for entry in entries if (held := entry.content)
            ]
            waiting.append((entries, self._pool.submit(photos, [target])))
            if len(waiting) > 2 * self._pool.ready.total():
                self._write(source, *waiting.popleft())
        for batch in waiting:
            self._write(source, *batch)

    def _lacking(self, source: Replica, target: Extractor) -> Iterator[list[Entry]]:
        """Batches of the shard's records that need a template. Its twins index all the others."""
        model, copy = (target.model_id, target.model.template_bytes), source.copy
        for keys, versions in version_pages(source, copy.keys, PAGE_KEYS):
            if self._replicas.placement.next_model != target.model_id:
                return
            self._refused = {
                key: entry
                for key, entry in self._refused.items()
                if key not in keys or versions.get(key) == entry.version
            }
            lacking: set[bytes] = set()
            for twin in self._replicas.of_shard(copy.shard, copy.shards):
                if twin.state is State.SERVING:
                    lacking.update(twin.ask("adopt", *model, list(versions)))
            for entries in fetch(source, sorted(lacking - self._refused.keys())):
                held = [entry for entry in entries if entry.content]
                yield from (held[start : start + BATCH] for start in range(0, len(held), BATCH))

    def _write(
        self,
        source: Replica,
        entries: list[Entry],
        extracted: Callable[[], list[Extracted | ImageError]],
    ) -> None:
        """A record that was corrected or removed since it was read is left as it now is."""
        replicas, outcomes, writes = self._replicas, extracted(), []
        with replicas.writing:
            if source.state is not State.SERVING:
                raise Unavailable("a copy stopped serving")
            keys = KeyRange(entries[0].key, b"").through(entries[-1].key)
            versions, model = source.ask("versions", keys, None), replicas.placement.model
            for entry, outcome in zip(entries, outcomes, strict=True):
                if not entry.content or versions.get(entry.key) != entry.version:
                    continue
                if isinstance(outcome, ImageError):
                    named = replace(entry.content, photo=b"", portrait=b"", earlier=())
                    self._refused[entry.key] = replace(entry, content=named)
                    continue
                templates = {model: entry.content.templates[model]} | outcome.templates
                content = replace(entry.content, templates=templates)
                writes.append(Entry(entry.key, replicas.next_version(), content))
            replicate(replicas, writes)

    def _switch(self, target: Extractor) -> None:
        replicas, new = self._replicas, target.model_id
        with replicas.writing:
            serving = replicas.serving()
            answering = [replica for twins in serving for replica in twins]
            pulses = (replica.ask("pulse") for replica in answering)
            if not (
                replicas.placement.next_model == new
                and all(serving)
                and all(pulse.indexed.get(new) == pulse.records for pulse in pulses)
            ):
                return
            # Nothing shows that the others have every template, so they must catch up first.
            others = [replica for replica in replicas.all if replica not in answering]
            replicas.evict(others)
            self._announce(replicas.placement.model, new)
            replicas.set_models({new: target.model.template_bytes})
            self._refused = {}
            for replica in others:
                replicas.fail(replica, replica.remote, "")
        log.info("switched to another model", extra={"model": new})
