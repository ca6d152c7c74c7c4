"""The default way to breed: from all the picks so far, and not from the last alone.

The population is a Gaussian over the genes, for where the face in the witness's mind may lie. Each
pick selects those who would have made it. A round shows the pick, the population's mean, mutants
of that which differ where it is still unsure, and newcomers.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import RandomState
from scipy.special import softmax

from sketchid.face.arrays import Array
from sketchid.face.composite.evolution import strangers, whole
from sketchid.face.composite.model import UNIT, FaceModel
from sketchid.face.composite.names import SHOWN

NEWCOMERS = 2
POPULATION = 2000
# How finely a witness is taken to tell distances apart, and how often to pick at random.
ACUITY, LAPSES = 20, 0.03
# In squared distance: what the model cannot draw of any face.
UNREACHABLE = 0.04
# The mutants are spread as over a population of this many times the variance.
BOLDNESS = 1.5
# The share of the first doubt that each round brings back, so that a long sitting never stalls.
FORGETTING = 0.002
RIDGE = 1e-4


@dataclass(frozen=True)
class Guided:
    """`mean` and `covariance` are in standard deviations of the genes."""

    metric: Array
    mean: Array
    covariance: Array
    faces: Array

    @classmethod
    def first(cls, model: FaceModel, rng: RandomState) -> Self:
        covariance = np.eye(len(model.parts))
        faces = whole(_mutations(SHOWN, covariance, model.metric, rng))
        return cls(model.metric, np.zeros(len(covariance)), covariance, faces)

    def after(self, shown: Array, pick: int, free: Array, rng: RandomState) -> Self:
        mean, covariance = self._selected(shown / UNIT - self.mean, pick, rng)
        covariance += FORGETTING * (np.eye(len(mean)) - covariance)
        unlocked = covariance * np.outer(free, free)
        mutants = mean + _mutations(SHOWN - 2 - NEWCOMERS, unlocked, self.metric, rng)
        faces = [shown[pick], whole(mean), whole(mutants), strangers(NEWCOMERS, len(mean), rng)]
        return replace(self, mean=mean, covariance=covariance, faces=np.vstack(faces))

    def _selected(self, offsets: Array, pick: int, rng: RandomState) -> tuple[Array, Array]:
        """The mean and covariance of the population, weighted by its fitness."""
        squares = np.einsum("fg,gh,fh->f", offsets, self.metric, offsets)
        distance = np.trace(self.metric @ self.covariance) + np.median(squares) + UNREACHABLE
        # How much each face appeals to a member is linear in the member's genes.
        slopes = 2 * ACUITY / distance * offsets @ self.metric
        spread = slopes @ self.covariance @ slopes.T + RIDGE * np.eye(len(offsets))
        appeals = _standard(POPULATION, len(offsets), rng) @ _apply(np.sqrt, spread)
        chances = softmax(appeals - ACUITY / distance * squares, axis=1)[:, pick]
        fitness = (1 - LAPSES) * chances + LAPSES / SHOWN
        gain = self.covariance @ slopes.T @ np.linalg.inv(spread)
        change = np.cov(appeals.T, aweights=fitness, bias=True) - spread
        mean = self.mean + gain @ np.average(appeals, axis=0, weights=fitness)
        return mean, self.covariance + gain @ change @ gain.T


def _mutations(count: int, covariance: Array, metric: Array, rng: RandomState) -> Array:
    """The centres of so many clusters of the population, so that the next pick tells the most."""
    root = _apply(np.sqrt, BOLDNESS * covariance + RIDGE * np.eye(len(covariance)))
    members = _standard(POPULATION, len(root), rng) @ root
    centres = members[:count]
    for _ in range(6):
        pulls = centres @ metric
        nearest = (2 * members @ pulls.T - (pulls * centres).sum(axis=1)).argmax(axis=1)
        belongs = nearest == np.arange(count)[:, None]
        centres = belongs @ members / belongs.sum(axis=1, keepdims=True).clip(1)
    return centres


def _standard(count: int, size: int, rng: RandomState) -> Array:
    """Gaussian rows whose mean is exactly 0, and whose covariance is exactly the identity."""
    half = rng.standard_normal((count // 2, size))
    half = half @ _apply(lambda each: each**-0.5, half.T @ half / len(half))
    return np.vstack([half, -half])


def _apply(function: Callable[[Array], Array], symmetric: Array) -> Array:
    """To its eigenvalues. The result does not depend on which eigenvectors a library chooses."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * function(values) @ vectors.T
