"""A model as one file."""

from pathlib import Path
from typing import Any

import numpy as np

from sketchid.face import arrayfile
from sketchid.face.align import MeanShape
from sketchid.face.embedding import Embedding
from sketchid.face.errors import ModelError
from sketchid.face.kinds import Kind
from sketchid.face.model import Model, TrainedMatcher
from sketchid.face.occlusion.parts import CoverFinder
from sketchid.face.regions.layout import REGIONS
from sketchid.face.regions.names import Cutting
from sketchid.face.regions.scores import RegionScale
from sketchid.face.subspace import Subspace
from sketchid.face.weights import Weights

FORMAT = 2
REMEDY = "make one with `sketchid train`"


def dumps(model: Model) -> bytes:
    arrays: dict[str, Any] = {
        "detector": np.frombuffer(model.weights.detector, np.uint8),
        "mesh": np.frombuffer(model.weights.mesh, np.uint8),
        "recipe": model.recipe,
        "frame": model.frame,
        "shape": model.shape.points,
        "trained_on": np.array(sorted(model.trained_on), np.uint64),
        "matchers": list(model.matchers),
        "covers.weights": model.covers.weights,
        "covers.offsets": model.covers.offsets,
    }
    for cutting, scales in model.regions.items():
        for name, scale in scales.items():
            arrays[f"{cutting}.{name}"] = np.r_[
                scale.mean, scale.spread, scale.error, scale.centre
            ].astype(np.float32)
    if model.embedding:
        arrays["network"] = np.frombuffer(model.embedding.file, np.uint8)
        arrays["signed"] = model.embedding.signed
    for name, matcher in model.matchers.items():
        fields = vars(matcher.subspace) | {"mean": matcher.mean, "covariance": matcher.covariance}
        fields |= {kind.value: weight for kind, weight in matcher.weights.items()}
        arrays |= {f"{name}.{key}": value for key, value in fields.items()}
    return arrayfile.dumps(FORMAT, arrays)


def loads(data: bytes) -> Model:
    with arrayfile.opened(data, FORMAT, REMEDY) as arrays:
        return Model(
            str(arrays["recipe"]),
            Weights(arrays["detector"].tobytes(), arrays["mesh"].tobytes()),
            str(arrays["frame"]),
            MeanShape(arrays["shape"]),
            {name: _matcher(arrays, name) for name in arrays["matchers"].tolist()},
            Embedding(arrays["network"].tobytes(), bool(arrays["signed"]))
            if "network" in arrays
            else None,
            frozenset(arrays["trained_on"].tolist()),
            {
                each: {name: _scale(arrays[f"{each}.{name}"]) for name in REGIONS}
                for each in Cutting
            },
            CoverFinder(arrays["covers.weights"], arrays["covers.offsets"]),
        )


def _matcher(arrays: Any, name: str) -> TrainedMatcher:
    def part(key: str) -> Any:
        return arrays[f"{name}.{key}"]

    subspace = Subspace(part("centre"), part("local"), float(part("damping")), part("joint"))
    weights = {kind: float(part(kind)) for kind in Kind}
    return TrainedMatcher(weights, subspace, part("mean"), part("covariance"))


def _scale(numbers: Any) -> RegionScale:
    return RegionScale(numbers[3:], *numbers[:3].tolist())


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the model {path} ({error.strerror}); {REMEDY}") from None
