"""An evaluation's figures, as JSON and as the tables that the terminal and the page both show."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sketchid.face.rates import Estimate, Point, Rates, Subset
from sketchid.face.trials import LISTED, Protocol, Results


@dataclass(frozen=True)
class Section:
    """Headings are as for `say_table`."""

    title: str
    note: str
    headings: list[str]
    rows: list[list[str]]


class Report:
    """`about` names the model and the terms; `groupings` gives each gallery row's groups."""

    def __init__(
        self,
        about: dict[str, Any],
        protocol: Protocol,
        results: Results,
        groupings: dict[str, list[str]],
    ) -> None:
        self.about, self.rates = about, Rates(protocol, results)
        self._groups = {name: self.rates.groups(labels) for name, labels in groupings.items()}
        trained = {protocol.gallery[row].person for row in results.trained_photos}
        mates = [protocol.gallery[probe.mate].person for probe in protocol.probes]
        self.counts = {
            "gallery": len(protocol.gallery) - len(results.skipped_photos),
            "probes": len(mates),
            "subjects": len(set(mates)),
            "skipped_photos": len(results.skipped_photos),
            "skipped_probes": len(results.skipped_probes),
            "probes_with_trained_mates": sum(mate in trained for mate in mates),
        }

    def warnings(self) -> list[str]:
        count = self.counts["probes_with_trained_mates"]
        trained = (
            f"the model was trained on the mates of {count:,} of the probes, so these figures may"
            " be better than for people enrolled later"
        )
        return [trained] * bool(count) + self.about["warnings"]

    def as_json(self) -> dict[str, Any]:
        rates, hits = (
            self.rates,
            {rank: asdict(hit) for rank, hit in self.rates.hits().items() if hit},
        )
        return (
            self.about
            | self.counts
            | {
                "warnings": self.warnings(),
                "hit_rates": {rank: hit["value"] for rank, hit in hits.items()},
                "hit_rate_intervals": {
                    rank: [hit["low"], hit["high"]] for rank, hit in hits.items()
                },
                "true_accept_rates": list(map(asdict, rates.true_accepts())),
                "open_set_miss_rates": list(map(asdict, rates.open_set_misses())),
                "folds": list(map(asdict, rates.folds())),
                "filters": {
                    name: {"kept": kept} | asdict(each)
                    for name, (kept, each) in rates.filtered().items()
                },
                "groups": {
                    name: {label: asdict(group) for label, group in groups.items()}
                    for name, groups in self._groups.items()
                },
                "ranks": [int(rank) if np.isfinite(rank) else None for rank in rates.ranks],
            }
        )

    def summary(self) -> str:
        return (
            "{probes:,} probes of {subjects:,} people, against {gallery:,} photos. No face could be"
            " read in {skipped_probes:,} of the probes, which count as misses, or in"
            " {skipped_photos:,} more photos. Brackets give 95% intervals."
        ).format_map(self.counts)

    def sections(self) -> list[Section]:
        rates, hit_headings = self.rates, ["Rank 1>", f"Rank {LISTED}>"]
        crossed = self.about["cross_validated"]
        sections = [
            Section(
                "Hit rate by rank",
                "How often the right person is within the first so many.",
                ["Rank>", "Hit rate>"],
                [[str(rank), _percent(hit)] for rank, hit in rates.hits().items()],
            ),
            Section(
                "One comparison",
                "How often the right person reaches a score that so few others reach.",
                ["False accepts>", "Threshold>", "True accepts>"],
                list(map(_point, rates.true_accepts())),
            ),
            Section(
                "Open set",
                "A false lead is anyone reaching the threshold when the right person is not"
                f" enrolled. A miss is the right person below it, or beyond rank {LISTED}."
                " False leads grow with the gallery.",
                ["False leads>", "Threshold>", "Misses>"],
                list(map(_point, rates.open_set_misses())),
            ),
            Section(
                "Folds",
                "No person is in two. "
                + ("Each had a model trained on the others." if crossed else "All had one model."),
                ["Fold>", "Probes>", *hit_headings],
                [
                    [str(n), str(fold.probes), *_hits(fold)]
                    for n, fold in enumerate(rates.folds(), 1)
                ],
            ),
            Section(
                "Filters",
                "For a witness who agrees with the booking record. One who does not loses the"
                " right person altogether.",
                ["Filter", "Gallery kept>", *hit_headings],
                [
                    [name, f"{kept:.1%}", *_hits(each)]
                    for name, (kept, each) in rates.filtered().items()
                ],
            ),
        ]
        sections += [
            Section(
                f"By {name}",
                f"Misses are beyond rank {LISTED}. Listed falsely is how often a member is listed"
                " for someone else's probe, over how often anyone is. It follows the probes'"
                " make-up.",
                ["Group", "People>", "No face>", "Probes>", "Misses>", "Listed falsely>"],
                [
                    [
                        label,
                        *(f"{n:,}" for n in (group.people, group.skipped_photos, group.probes)),
                        _percent(group.miss_rate),
                        _interval(group.false_listing, ".2f"),
                    ]
                    for label, group in groups.items()
                ],
            )
            for name, groups in self._groups.items()
        ]
        return [section for section in sections if section.rows]


def _interval(estimate: Estimate | None, form: str) -> str:
    if not estimate:
        return "too few"
    return f"{estimate.value:{form}} [{estimate.low:{form}}, {estimate.high:{form}}]"


def _percent(estimate: Estimate | None) -> str:
    return _interval(estimate, ".1%")


def _point(point: Point) -> list[str]:
    threshold = "" if point.threshold is None else f"{point.threshold:.2f}"
    return [f"{point.target:.1%}", threshold, _percent(point.estimate)]


def _hits(subset: Subset) -> list[str]:
    return [_percent(subset.first), _percent(subset.listed)]
