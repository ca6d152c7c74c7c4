"""A model as one file: a NumPy .npz of plain arrays, with a format version and no pickle."""

import hashlib
import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from sketchid.face.align import MeanShape
from sketchid.face.errors import ModelError
from sketchid.face.model import Model, TrainedMatcher
from sketchid.face.subspace import Subspace
from sketchid.face.weights import Weights

FORMAT = 1
REMEDY = "make one with `sketchid train`"


def identify(data: bytes) -> str:
    """A model's id, which stores and audit entries carry: the start of the file's SHA-256."""
    return hashlib.sha256(data).hexdigest()[:16]


def dumps(model: Model) -> bytes:
    arrays: dict[str, Any] = {
        "format": FORMAT,
        "detector": np.frombuffer(model.weights.detector, np.uint8),
        "mesh": np.frombuffer(model.weights.mesh, np.uint8),
        "shape": model.shape.points,
        "matchers": list(model.matchers),
    }
    for name, matcher in model.matchers.items():
        fields = vars(matcher) | vars(matcher.subspace)
        arrays |= {f"{name}.{key}": value for key, value in fields.items() if key != "subspace"}
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def loads(data: bytes) -> Model:
    try:
        arrays = np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False)
        if (found := int(arrays["format"])) != FORMAT:
            raise ModelError(f"the model has format {found}, not {FORMAT}; upgrade sketchid")
        matchers = {
            name: TrainedMatcher(
                float(arrays[f"{name}.weight"]),
                Subspace(*(arrays[f"{name}.{key}"] for key in ("centre", "local", "joint"))),
                arrays[f"{name}.mean"],
                arrays[f"{name}.covariance"],
            )
            for name in arrays["matchers"].tolist()
        }
        weights = Weights(arrays["detector"].tobytes(), arrays["mesh"].tobytes())
        return Model(weights, MeanShape(arrays["shape"]), matchers)
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
        raise ModelError(f"the model file is damaged, or is not a model; {REMEDY}") from None


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the model {path} ({error.strerror}); {REMEDY}") from None
