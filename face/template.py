"""Templates, probes and the integer score between them.

A template is 4-bit codes, two to a byte, the even dimension in the low half. A probe is one int8
weight for each code. Their dot product is the fused z-score but for a scale and an offset that
depend on the probe alone, so every shard ranks on one scale and scores are exact.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sketchid.face.arrays import Array

STEP = 0.335  # in standard deviations: the least squared error for 16 levels of a Gaussian
MIDDLE = 7.5


def quantize(standardized: Array) -> Array:
    """Values in standard deviations to codes from 0 to 15."""
    return np.clip(np.rint(standardized / STEP + MIDDLE), 0, 15).astype(np.uint8)


def pack(codes: Array) -> Array:
    """(..., dimensions) to (..., dimensions / 2)."""
    return codes[..., 0::2] | codes[..., 1::2] << 4


def unpack(templates: Array) -> Array:
    """(..., bytes) to (..., 2 * bytes)."""
    halves = np.stack([templates & 15, templates >> 4], axis=-1)
    return halves.reshape(*templates.shape[:-1], 2 * templates.shape[-1])


def codes_of(templates: Collection[bytes], size: int = -1) -> Array:
    """(templates, dimensions). A template's `size` in bytes is needed if there may be none."""
    return unpack(np.frombuffer(b"".join(templates), np.uint8).reshape(len(templates), size))


@dataclass(frozen=True)
class Probe:
    """`vector` is (dimensions,) int8; `matchers` gives each one's part of it and its weight."""

    vector: Array
    scale: float
    matchers: dict[str, tuple[slice, float]]

    def dots(self, codes: Array) -> Array:
        """The integer scores of unpacked codes, (..., dimensions)."""
        return np.einsum("...d,d->...", codes, self.vector, dtype=np.int32)

    def fused(self, dots: Array) -> Array:
        """Integer scores as the weighted sum of the matchers' z-scores."""
        return self.scale * (dots - MIDDLE * self.vector.sum())

    def scores(self, templates: Sequence[bytes]) -> Array:
        return self.fused(self.dots(codes_of(templates)))

    def z_scores(self, codes: Array) -> dict[str, Array]:
        """Each matcher's z-scores for unpacked codes, (count, dimensions)."""
        scores = {}
        for name, (part, weight) in self.matchers.items():
            alone = Probe(self.vector[part], self.scale / weight, {})
            scores[name] = alone.fused(alone.dots(codes[:, part]))
        return scores
