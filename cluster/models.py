"""The models that are loaded: those that the placement names, and any that are still in use."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sketchid.cluster.placement import Placement
from sketchid.face.extract import Extractor


class Models:
    def __init__(self, placement: Placement, load: Callable[[str], Extractor]) -> None:
        self._placement = placement
        self._lock = threading.Lock()
        self._pins: Counter[str] = Counter()
        self._loaded = {model: load(model) for model in placement.models}

    def active(self) -> list[Extractor]:
        """The one that searches use, then any that the gallery is changing to."""
        with self._lock:
            return [self._loaded[model] for model in self._placement.models]

    @contextmanager
    def pinned(self, new: Extractor | None = None) -> Iterator[Extractor]:
        """The one that searches use, or a `new` one that the placement is about to name.

        It stays loaded, here and in the shards, until this ends: a switch cannot pull it away.
        """
        with self._lock:
            extractor = new or self._loaded[self._placement.model]
            self._loaded[extractor.model_id] = extractor
            self._pins[extractor.model_id] += 1
        try:
            yield extractor
        finally:
            with self._lock:
                self._pins[extractor.model_id] -= 1

    def prune(self) -> set[str]:
        """Unload those that nothing needs, and return the ids of the rest."""
        with self._lock:
            needed = {*self._placement.models, *+self._pins}
            self._loaded = {model: self._loaded[model] for model in needed}
            return needed
