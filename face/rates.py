"""Error rates from an evaluation's trials. Whatever could not be searched counts as a miss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.trials import EDGES, FOLDS, LISTED, Protocol, Results

RANKS = (1, 5, 10, 20, 50, 100, 200)
FALSE_ACCEPT_RATES = (0.001, 0.01)
FALSE_LEAD_RATES = (0.01, 0.1, 0.5)
Z95 = 1.96


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Point:
    """`estimate` is None where the data are too few to show so low a rate of errors."""

    target: float
    threshold: float | None
    estimate: Estimate | None


@dataclass(frozen=True)
class Subset:
    """Some of the probes, or all of them under a filter. Hit rates are at rank 1 and LISTED."""

    probes: int
    first: Estimate | None
    listed: Estimate | None


@dataclass(frozen=True)
class Group:
    """`false_listing` is how often a member is listed for another, over how often anyone is."""

    people: int
    skipped_photos: int
    probes: int
    miss_rate: Estimate | None
    false_listing: Estimate | None


class Rates:
    def __init__(self, protocol: Protocol, results: Results) -> None:
        self._protocol, self._results = protocol, results
        self._trials = [results.trials[number] for number in range(len(protocol.probes))]
        self._mates = np.array([probe.mate for probe in protocol.probes])
        self._subjects = np.array([protocol.gallery[row].person for row in self._mates], object)
        self.ranks, self._scores, self._rivals = (
            np.array([getattr(trial, name) for trial in self._trials], float)
            for name in ("rank", "score", "rival")
        )

    def share(self, events: Array, among: Array | slice = slice(None)) -> Estimate | None:
        """Wilson's interval. One person's probes are not independent, so they count as one."""
        if not (count := len(set(self._subjects[among]))):
            return None
        value, pull = float(events[among].mean()), Z95**2 / count
        centre = (value + pull / 2) / (1 + pull)
        reach = float(np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull))
        return Estimate(value, max(centre - reach, 0), min(centre + reach, 1))

    def hits(self, ranks: Sequence[int] = RANKS) -> dict[int, Estimate | None]:
        return {rank: self.share(self.ranks <= rank) for rank in ranks}

    @cached_property
    def roc(self) -> tuple[Array, Array]:
        """At each of EDGES, the false and the true accept rate of one comparison."""
        reaching = self._results.impostors[::-1].cumsum()[::-1]
        return reaching / max(reaching[0], 1), _reaching(self._scores)

    @cached_property
    def open_set(self) -> tuple[Array, Array]:
        """At each of EDGES: how often a search would give a lead if its mate were not enrolled,
        and how often the mate is below the threshold or off the list."""
        return _reaching(self._rivals[self._searched]), 1 - _reaching(self._listed_scores)

    def true_accepts(self) -> list[Point]:
        count = int(self._results.impostors.sum())
        return [
            self._point(rate, self.roc[0], count, self._scores, reaching=True)
            for rate in FALSE_ACCEPT_RATES
        ]

    def open_set_misses(self) -> list[Point]:
        count = int(self._searched.sum())
        return [
            self._point(rate, self.open_set[0], count, self._listed_scores, reaching=False)
            for rate in FALSE_LEAD_RATES
        ]

    def folds(self) -> list[Subset]:
        folds = np.array(list(map(self._protocol.fold, self._protocol.probes)))
        return [self._subset(self.ranks, folds == fold) for fold in range(FOLDS)]

    def filtered(self) -> dict[str, tuple[float, Subset]]:
        """For each filter, the mean share of the gallery that it keeps, and its hit rates."""
        found = {}
        for name in self._protocol.filters:
            outcomes = [trial.filtered.get(name, (np.inf, 0)) for trial in self._trials]
            ranks, kept = np.array(outcomes).T
            share = float(kept.sum() / max(self._searched.sum(), 1))
            found[name] = share, self._subset(ranks, np.full(len(ranks), True))
        return found

    def groups(self, labels: Sequence[str]) -> Mapping[str, Group]:
        """`labels` has one for each gallery row."""
        gallery, skipped = self._protocol.gallery, self._results.skipped_photos
        label_of = {
            photo.person: labels[row] for row, photo in enumerate(gallery) if row not in skipped
        }
        sizes, rows = Counter(label_of.values()), np.array(labels, object)
        lists = [
            Counter(label_of[gallery[row].person] for row in trial.listed)
            for trial in self._trials
            if trial.listed
        ]
        groups = {}
        for label in sorted(set(labels)):
            among = rows[self._mates] == label
            shares = np.array([each[label] / each.total() for each in lists])
            groups[label] = Group(
                sizes[label],
                sum(labels[row] == label for row in skipped),
                int(among.sum()),
                self.share(self.ranks > LISTED, among),
                _mean(shares * len(label_of) / sizes[label]) if sizes[label] else None,
            )
        return groups

    @cached_property
    def _searched(self) -> Array:
        return np.isfinite(self._rivals)

    @cached_property
    def _listed_scores(self) -> Array:
        return np.where(self.ranks <= LISTED, self._scores, -np.inf)

    def _subset(self, ranks: Array, among: Array) -> Subset:
        hits = (self.share(ranks <= rank, among) for rank in (1, LISTED))
        return Subset(int(among.sum()), *hits)

    def _point(
        self, target: float, errors: Array, count: int, scores: Array, reaching: bool
    ) -> Point:
        """At the lowest threshold whose rate of `errors`, out of `count`, is within the target."""
        if target * count < 1 or errors[-1] > target:
            return Point(target, None, None)
        threshold = float(EDGES[np.argmax(errors <= target)])
        return Point(target, threshold, self.share((scores >= threshold) == reaching))


def _reaching(scores: Array) -> Array:
    """For each of EDGES, the share of the scores that are at least that."""
    return (len(scores) - np.searchsorted(np.sort(scores), EDGES)) / max(len(scores), 1)


def _mean(values: Array) -> Estimate | None:
    if len(values) < 2:
        return None
    mean, reach = float(values.mean()), Z95 * float(values.std(ddof=1) / np.sqrt(len(values)))
    return Estimate(mean, max(mean - reach, 0), mean + reach)
