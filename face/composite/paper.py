"""The genetic algorithm as Zahradníková et al. (2014) published it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import RandomState

from sketchid.face.arrays import Array
from sketchid.face.composite.evolution import strangers
from sketchid.face.composite.model import FaceModel
from sketchid.face.composite.names import SHOWN

POPULATION, ELITE, MUTATION_RATE = 100, 20, 0.01
STOCK = 12


@dataclass(frozen=True)
class Paper:
    """A chromosome has, for each part of the face, a place in an ordered stock of such parts.

    `stock` is (STOCK, genes), and `parts` numbers each gene's part. The fittest come first.
    """

    stock: Array
    parts: Array
    population: Array

    @property
    def faces(self) -> Array:
        return np.take_along_axis(self.stock, self.population[:SHOWN, self.parts], axis=0)

    @classmethod
    def first(cls, model: FaceModel, rng: RandomState) -> Self:
        _, leading, parts = np.unique(model.parts, return_index=True, return_inverse=True)
        stock = strangers(STOCK, len(parts), rng)
        order = np.argsort(stock[:, leading], axis=0, kind="stable")[:, parts]
        population = _places((POPULATION, len(leading)), rng)
        return cls(np.take_along_axis(stock, order, axis=0), parts, population)

    def after(self, shown: Array, pick: int, free: Array, rng: RandomState) -> Self:
        ranked, distances = _by_distance(self.population, best := self.population[pick])
        wheel = np.cumsum(distances[-1] - distances + 1)
        spins = rng.random_sample((2, POPULATION - ELITE)) * wheel[-1]
        mothers, fathers = ranked[np.searchsorted(wheel, spins, "right")]
        children = np.where(rng.random_sample(mothers.shape) < 0.5, mothers, fathers)
        mutates = rng.random_sample(children.shape) < MUTATION_RATE
        children = np.where(mutates, _places(children.shape, rng), children)
        return replace(
            self, population=_by_distance(np.vstack([ranked[:ELITE], children]), best)[0]
        )


def _places(shape: tuple[int, ...], rng: RandomState) -> Array:
    return rng.randint(STOCK, size=shape, dtype=np.int64)


def _by_distance(population: Array, best: Array) -> tuple[Array, Array]:
    distances = np.abs(population - best).sum(axis=1)
    order = np.argsort(distances, kind="stable")
    return population[order], distances[order]
