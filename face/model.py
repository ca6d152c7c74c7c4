"""A trained model: all that is needed to turn an aligned face into a template or a probe."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.descriptors import patch_means
from sketchid.face.embedding import EMBEDDING, Embedding
from sketchid.face.errors import ImageError
from sketchid.face.kinds import Kind
from sketchid.face.matchers import MATCHERS
from sketchid.face.occlusion.parts import CoverFinder, visible
from sketchid.face.regions.names import Cutting
from sketchid.face.regions.scores import RegionScale
from sketchid.face.subspace import Subspace
from sketchid.face.template import STEP, Probe, pack, quantize
from sketchid.face.weights import Weights

type Map = Callable[[Callable[[str], Array], Iterable[str]], Iterable[Array]]

# With part of a face covered: how much of a patch, and of a matcher's patches, must be left.
LEAST_PATCH, LEAST_MATCHER = 0.75, 0.25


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
    regions: dict[Cutting, dict[str, RegionScale]]
    covers: CoverFinder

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
        self,
        *faces: Face,
        kind: Kind = Kind.SKETCH,
        only: Collection[str] = (),
        covered: Collection[str] = (),
        run: Map = map,
    ) -> Probe:
        """Several faces give the mean of their scores. `only` names the components that count.

        `covered` names the parts to leave out. `run` may spread the matchers over threads.
        """
        seen = self._patches_seen(faces[0], covered) if covered else {}
        usual, gains = self.components(kind), {}
        for name in usual:
            # An embedding sees the whole face, as SIFT does, but cannot leave a part out.
            left = float(seen.get(name, seen["sift"]).mean()) if covered else 1.0
            if (not only or name in only) and left >= LEAST_MATCHER:
                gains[name] = left
        if not gains:
            raise ImageError("the components that count are all covered; choose others")
        rise = sum(usual.values()) / sum(usual[name] * gain for name, gain in gains.items())

        def weigh(name: str) -> Array:
            vectors = self._vectors(name, faces, seen.get(name))
            steps = [self.matchers[name].code_weights(vector, kind) for vector in vectors]
            return np.mean(steps, axis=0) * (gains[name] * rise)

        shares = {name: usual[name] * gain * rise for name, gain in gains.items()}
        return self.as_probe(dict(zip(gains, run(weigh, gains), strict=True)), shares)

    @property
    def parts(self) -> dict[str, slice]:
        """Where each matcher's codes are in a template."""
        start = 0
        return {
            name: slice(start, start := start + len(matcher.mean))
            for name, matcher in self.matchers.items()
        }

    def as_probe(self, code_weights: dict[str, Array], shares: dict[str, float]) -> Probe:
        """From what each code adds to a score, and each matcher's weight in it."""
        weights, parts = np.zeros(2 * self.template_bytes), self.parts
        for name, each in code_weights.items():
            weights[parts[name]] = each
        scale = float(np.abs(weights).max()) / 127
        counted = {name: (parts[name], share) for name, share in shares.items()}
        return Probe(np.rint(weights / scale).astype(np.int8), scale, counted)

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

    def _patches_seen(self, face: Face, covered: Collection[str]) -> dict[str, Array]:
        seen = replace(face, image=visible(face.image.shape, face.eyes, covered))
        return {
            name: patch_means(matcher.cut(seen, self.shape)) >= LEAST_PATCH
            for name, matcher in MATCHERS.items()
        }

    def _vectors(self, name: str, faces: Sequence[Face], seen: Array | None = None) -> list[Array]:
        described = [self._describe(name, face) for face in faces]
        return [self.matchers[name].subspace.project(each, seen) for each in described]

    def _describe(self, name: str, face: Face) -> Array:
        if self.embedding and name == EMBEDDING:
            assert face.chip is not None
            return self.embedding.describe(face.chip)
        return MATCHERS[name](face, self.shape)
