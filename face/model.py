"""A trained model: all that is needed to turn an aligned face into a template or a probe."""

from dataclasses import dataclass

import numpy as np

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.matchers import MATCHERS
from sketchid.face.subspace import Subspace
from sketchid.face.template import STEP, Probe, pack, quantize
from sketchid.face.weights import Weights


@dataclass(frozen=True)
class TrainedMatcher:
    """`mean` and `covariance` are those of the training photos' unit vectors."""

    weight: float
    subspace: Subspace
    mean: Array
    covariance: Array

    @property
    def spread(self) -> float:
        return float(np.sqrt(self.covariance.diagonal().mean()))

    def codes(self, vector: Array) -> Array:
        return quantize((vector - self.mean) / self.spread)

    def code_weights(self, vector: Array) -> Array:
        """What one step of each code adds to this matcher's weighted z-score for a probe."""
        deviation = np.sqrt(np.einsum("i,ij,j->", vector, self.covariance, vector))
        return vector * (self.weight * STEP * self.spread / deviation)


@dataclass(frozen=True)
class Model:
    weights: Weights
    shape: MeanShape
    matchers: dict[str, TrainedMatcher]

    @property
    def template_bytes(self) -> int:
        return sum(len(matcher.mean) for matcher in self.matchers.values()) // 2

    def template(self, face: Face) -> bytes:
        codes = [self.matchers[name].codes(vector) for name, vector in self._vectors(face).items()]
        return pack(np.concatenate(codes)).tobytes()

    def probe(self, face: Face) -> Probe:
        weights: list[float] = []
        parts = {}
        for name, vector in self._vectors(face).items():
            matcher = self.matchers[name]
            parts[name] = slice(len(weights), len(weights) + len(vector)), matcher.weight
            weights += matcher.code_weights(vector).tolist()
        scale = max(map(abs, weights)) / 127
        return Probe(np.rint(np.divide(weights, scale)).astype(np.int8), scale, parts)

    def _vectors(self, face: Face) -> dict[str, Array]:
        return {
            name: matcher.subspace.project(MATCHERS[name].describe(face, self.shape))
            for name, matcher in self.matchers.items()
        }
