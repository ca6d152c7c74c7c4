"""Train a model in an actor, where it takes no time from searches, and its memory is given back."""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress

from sketchid.cluster.enrollment_actor import NICENESS
from sketchid.cluster.errors import ClusterError
from sketchid.cluster.remote import START_SECONDS, Remote
from sketchid.face import modelfile
from sketchid.face.errors import FaceError, ImageError
from sketchid.face.extract import Extractor
from sketchid.face.person import Person

FIT_SECONDS = 3600


class TrainingActor:
    def begin(self, model_file: bytes) -> None:
        os.nice(NICENESS)
        self._like = Extractor(model_file)
        self._people: list[Person] = []

    def add(self, photos: Sequence[bytes]) -> int:
        for photo in photos:
            with suppress(ImageError):
                self._people.append(Person.of(self._like.find(photo)))
        return len(self._people)

    def fit(self) -> bytes | FaceError:
        from sketchid.face.train import train_like  # whose libraries are slow to import

        try:
            return modelfile.dumps(train_like(self._like.model, self._people))
        except FaceError as error:
            return error


def train_on(node: str, like: Extractor, pages: Iterable[list[bytes]]) -> Generator[int | bytes]:
    """Yield how many photos it has so far, and at last the file of a model made as `like` was."""
    remote = Remote(TrainingActor, node)
    try:
        remote.send("begin", like.file).result(START_SECONDS)
        for photos in pages:
            yield remote.send("add", photos).result(START_SECONDS + len(photos))
        if isinstance(model := remote.send("fit").result(FIT_SECONDS), FaceError):
            raise ClusterError(str(model))
        yield model
    finally:
        remote.kill()
