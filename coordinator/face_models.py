"""The models that composites are drawn from. Each is kept for good, so that its sittings replay."""

import threading
from functools import lru_cache

from sketchid.coordinator.errors import NotFound
from sketchid.coordinator.journal import Journal
from sketchid.coordinator.probes import Probes
from sketchid.face.arrayfile import identify
from sketchid.face.composite.model import FaceModel

EVENT = "composite_model"


class FaceModels:
    """The audit says which is in use. An empty id there stands for the drawn faces."""

    def __init__(self, audit: Journal, probes: Probes) -> None:
        self._audit, self._probes = audit, probes
        self._lock = threading.RLock()
        last = next(audit.find(event=[EVENT], newest_first=True), {})
        self._current: str = last.get("model_id", "")
        self._references = frozenset(last.get("references", ()))
        self.load = lru_cache(4)(self._load)

    def current(self) -> str:
        """The drawn faces are learned when they are first wanted."""
        with self._lock:
            if not self._current:
                from sketchid.face.composite.drawn import draw_references  # slow to import
                from sketchid.face.composite.learn import learn

                self.install(learn(draw_references()).dumps(), {})
            return self._current

    def install(self, file: bytes, actor: dict[str, str]) -> str:
        """With no file, the drawn faces come back."""
        references = FaceModel.loads(file).references.tolist() if file else []
        with self._lock:
            if model_id := identify(file) if file else "":
                self._probes.keep_model(model_id, file)
            self._audit.append(EVENT, **actor, model_id=model_id, references=references)
            self._current, self._references = model_id, frozenset(references)
            return model_id

    def give_way_to(self, digest: str, actor: dict[str, str]) -> bool:
        """Call before a photo is enrolled. A model that learned from it is taken out of use."""
        if is_reference := digest in self._references:
            self.install(b"", actor)
        return is_reference

    def _load(self, model_id: str) -> FaceModel:
        if not (
            model_id.isalnum() and len(model_id) < 64 and (file := self._probes.model(model_id))
        ):
            raise NotFound(
                "this deployment has no such model of faces; begin a new composite, and if that"
                " fails too, have the admin run `sketchid composite install`"
            )
        return FaceModel.loads(file)
