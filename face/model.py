"""A trained model: all that is needed to turn an aligned face into a template or a probe."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.embedding import EMBEDDING, Embedding
from sketchid.face.kinds import Kind
from sketchid.face.matchers import MATCHERS
from sketchid.face.subspace import Subspace
from sketchid.face.template import STEP, Probe, pack, quantize
from sketchid.face.weights import Weights

type Map = Callable[[Callable[[str], Array], Iterable[str]], Iterable[Array]]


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
        return self.templates([face])[0]

    def templates(self, faces: Sequence[Face]) -> list[bytes]:
        """Matcher by matcher, since each one's projections then stay in the processor's cache."""
        codes = [
            list(map(matcher.codes, self._vectors(name, faces)))
            for name, matcher in self.matchers.items()
        ]
        return [pack(np.concatenate(each)).tobytes() for each in zip(*codes, strict=True)]

    def components(self, kind: Kind) -> dict[str, float]:
        """The matchers that count for such a probe, and their weights."""
        return {name: m.weights[kind] for name, m in self.matchers.items() if m.weights[kind]}

    def probe(
        self, *faces: Face, kind: Kind = Kind.SKETCH, only: Collection[str] = (), run: Map = map
    ) -> Probe:
        """Several faces give the mean of their scores. `only` names the components that count.

        `run` may spread the matchers over threads, and does not change the result.
        """
        usual = self.components(kind)
        chosen = {name: weight for name, weight in usual.items() if not only or name in only}
        gain = sum(usual.values()) / sum(chosen.values())

        def weigh(name: str) -> Array:
            steps = [self.matchers[name].code_weights(v, kind) for v in self._vectors(name, faces)]
            return np.mean(steps, axis=0) * gain

        weighed = dict(zip(chosen, run(weigh, chosen), strict=True))
        weights, parts, start = np.zeros(2 * self.template_bytes), {}, 0
        for name, matcher in self.matchers.items():
            part = slice(start, start := start + len(matcher.mean))
            if name in chosen:
                parts[name], weights[part] = (part, gain * chosen[name]), weighed[name]
        scale = float(np.abs(weights).max()) / 127
        return Probe(np.rint(weights / scale).astype(np.int8), scale, parts)

    def probes(self, faces: Sequence[Face], both_ways: bool, **how: Any) -> list[Probe]:
        """The faces', and with `both_ways` their mirror images'. `how` is as for `probe`."""
        ways = [faces, [face.mirrored() for face in faces]] if both_ways else [faces]
        return [self.probe(*each, **how) for each in ways]

    def view(self, name: str, face: Face) -> Array:
        """What a matcher sees of a face, with its levels spread for people to look at."""
        if name == EMBEDDING and face.chip is not None:
            return face.chip
        levels = MATCHERS[name].view(face, self.shape)
        return np.interp(levels, np.percentile(levels, [1, 99]), [0, 255]).astype(np.uint8)

    def warnings(self, kind: Kind) -> list[str]:
        if kind is Kind.PHOTO and not self.embedding:
            return ["this model has no face embedding, and misses many people from a photo"]
        return []

    def _vectors(self, name: str, faces: Sequence[Face]) -> list[Array]:
        described = [self._describe(name, face) for face in faces]
        return list(map(self.matchers[name].subspace.project, described))

    def _describe(self, name: str, face: Face) -> Array:
        if self.embedding and name == EMBEDDING:
            assert face.chip is not None
            return self.embedding.describe(face.chip)
        return MATCHERS[name](face, self.shape)
