"""One person's projection, and the threshold that a false accept rate asks for."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.kinds import Kind
from sketchid.face.model import Model
from sketchid.face.template import MIDDLE, Probe, codes_of

RIDGE = 1.0  # as a share of the mean variance
FEWEST_IMPOSTORS = 10
MOST_IMPOSTORS = 5000


def direction(person: Array, covariance: Array) -> Array:
    """Fisher's, from the rest to a person's centred mean. The rest's scores have a spread of 1."""
    ridge = RIDGE * covariance.diagonal().mean() * np.eye(len(covariance))
    found = np.linalg.solve(covariance + ridge, person)
    return found / max(math.sqrt(found @ covariance @ found), 1e-9)


def projection(model: Model, templates: Sequence[bytes]) -> Probe:
    """A person's, from their templates. As a probe it scores a new photo and the gallery alike."""
    person = codes_of(templates).mean(axis=0)
    weights = {}
    for name in (shares := model.components(Kind.PHOTO)):
        matcher = model.matchers[name]
        axis = direction(person[model.parts[name]] - MIDDLE, matcher.covariance)
        weights[name] = matcher.code_weights(axis, Kind.PHOTO)
    return model.as_probe(weights, shares)


def is_measurable(people: int, rate: float) -> bool:
    return rate * (people + 1) >= 1


def impostors_needed(people: int, rate: float) -> int:
    """How many of the other people's best scores `threshold` must be given."""
    if not is_measurable(people, rate):
        return people
    return min(math.floor(rate * (people + 1)), MOST_IMPOSTORS)


def threshold(impostors: Sequence[float], people: int, rate: float) -> float:
    """The score that a photo must exceed. `impostors` has the highest first.

    Their tail is far from Gaussian, so it is measured if there are enough of them. If not, a photo
    must beat them all, and also be as rare as the rate if they were Gaussian.
    """
    if is_measurable(people, rate):
        return impostors[: impostors_needed(people, rate)][-1]
    rare = np.mean(impostors) + NormalDist().inv_cdf(1 - rate) * np.std(impostors, ddof=1)
    return max(impostors[0], float(rare))
