"""A trained model: all that is needed to turn an aligned face into a template or a probe."""

from dataclasses import dataclass

import numpy as np

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.embedding import EMBEDDING, Embedding
from sketchid.face.kinds import Kind
from sketchid.face.matchers import MATCHERS
from sketchid.face.subspace import Subspace
from sketchid.face.template import STEP, Probe, pack, quantize
from sketchid.face.weights import Weights


@dataclass(frozen=True)
class TrainedMatcher:
    """`mean` and `covariance` are those of the training photos' unit vectors."""

    weights: dict[Kind, float]
    subspace: Subspace
    mean: Array
    covariance: Array

    @property
    def spread(self) -> float:
        return float(np.sqrt(self.covariance.diagonal().mean()))

    def codes(self, vector: Array) -> Array:
        return quantize((vector - self.mean) / self.spread)

    def code_weights(self, vector: Array, kind: Kind) -> Array:
        """What one step of each code adds to this matcher's weighted z-score for a probe."""
        deviation = np.sqrt(np.einsum("i,ij,j->", vector, self.covariance, vector))
        return vector * (self.weights[kind] * STEP * self.spread / deviation)


@dataclass(frozen=True)
class Model:
    """`trained_on` has the `images.fingerprint` of each image that it learned from."""

    recipe: str
    weights: Weights
    frame: str
    shape: MeanShape
    matchers: dict[str, TrainedMatcher]
    embedding: Embedding | None
    trained_on: frozenset[int]

    @property
    def template_bytes(self) -> int:
        return sum(len(matcher.mean) for matcher in self.matchers.values()) // 2

    def template(self, face: Face) -> bytes:
        codes = [matcher.codes(self._vector(name, face)) for name, matcher in self.matchers.items()]
        return pack(np.concatenate(codes)).tobytes()

    def probe(self, face: Face, kind: Kind = Kind.SKETCH) -> Probe:
        weights, parts, start = np.zeros(2 * self.template_bytes), {}, 0
        for name, matcher in self.matchers.items():
            part = slice(start, start := start + len(matcher.mean))
            if matcher.weights[kind]:
                parts[name] = part, matcher.weights[kind]
                weights[part] = matcher.code_weights(self._vector(name, face), kind)
        scale = float(np.abs(weights).max()) / 127
        return Probe(np.rint(weights / scale).astype(np.int8), scale, parts)

    def probes(self, face: Face, kind: Kind, both_ways: bool) -> list[Probe]:
        """The face's, and with `both_ways` its mirror image's."""
        return [
            self.probe(each, kind) for each in ([face, face.mirrored()] if both_ways else [face])
        ]

    def warnings(self, kind: Kind) -> list[str]:
        if kind is Kind.PHOTO and not self.embedding:
            return ["this model has no face embedding, and misses many people from a photo"]
        return []

    def _vector(self, name: str, face: Face) -> Array:
        if self.embedding and name == EMBEDDING:
            assert face.chip is not None
            descriptors = self.embedding.describe(face.chip)
        else:
            descriptors = MATCHERS[name](face, self.shape)
        return self.matchers[name].subspace.project(descriptors)
