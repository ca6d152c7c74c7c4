"""A round of a witness's sitting. It follows from the request and the model of faces alone."""

import secrets
import threading
from collections import OrderedDict

from sketchid.coordinator.face_models import FaceModels
from sketchid.face.composite.names import PARTS, SLIDER_END, WORN
from sketchid.face.composite.sitting import FORMAT, MAX_STEPS, Sitting, Step
from sketchid.face.errors import StepError
from sketchid.face.images import encode_jpeg
from sketchid.proto import sketchid_pb2 as pb

REMEMBERED = 256


class Sittings:
    """The latest are remembered, so that a round takes one step and not all of them again."""

    def __init__(self, models: FaceModels) -> None:
        self._models, self._lock = models, threading.Lock()
        self._latest: OrderedDict[object, Sitting] = OrderedDict()

    def evolve(self, request: pb.EvolveRequest) -> pb.Round:
        given = request.sitting
        if not (given.model_id or given.steps):
            given.format, given.model_id = FORMAT, self._models.current()
            given.preset = given.preset.strip().lower() or "default"
            given.seed = given.seed or secrets.randbits(32)
        sitting = self.replay(given)
        round_ = pb.Round(
            sitting=given,
            picks=sitting.picks,
            composite=encode_jpeg(sitting.picture()),
            worn=sitting.worn,
            sliders=sitting.sliders,
            slider_end=SLIDER_END,
            parts=[pb.Round.Part(name=name, locked=name in sitting.locked) for name in PARTS],
            can_undo=bool(sitting.before),
        )
        if not request.hair:
            round_.faces.extend(map(encode_jpeg, sitting.draw(sitting.shown)))
        for kind, names in WORN.items() if request.hair else ():
            for name in names:
                picture = encode_jpeg(sitting.after(Step(kind, name)).picture())
                round_.options.add(action=kind, name=name, picture=picture)
        return round_

    def replay(self, given: pb.Sitting) -> Sitting:
        if given.format != FORMAT:
            raise StepError("the sitting is of another format; begin a new one with no steps")
        start = given.model_id, given.preset, given.seed
        steps = tuple(
            Step(each.action, each.name, each.value) for each in given.steps[: MAX_STEPS + 1]
        )
        with self._lock:
            same, last = self._latest.get((start, steps)), self._latest.get((start, steps[:-1]))
        if not same and last:
            same = last.after(steps[-1])
        sitting = same or Sitting.replay(self._models.load(given.model_id), *start[1:], steps)
        with self._lock:
            self._latest[start, steps] = sitting
            if len(self._latest) > REMEMBERED:
                self._latest.popitem(last=False)
        return sitting
