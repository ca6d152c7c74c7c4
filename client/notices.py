"""What every list of candidates must say, and other wordings that all interfaces share."""

from itertools import groupby
from typing import Any

from sketchid.client.results import Coverage
from sketchid.proto import NOTICE as NOTICE
from sketchid.proto import sketchid_pb2 as pb

CHANCE = "By chance: how many of the people searched would score as high with no tie to the probe."
LEAST_CHANCE = 0.001
DETAILS = ("offense", "outcome", "name", "reviewer", "what", "batch", "order", "reason", "cause")


def describe_coverage(coverage: Coverage) -> str:
    searched = (
        f"Searched {coverage.searched:,} of {coverage.held:,} record{'s' * (coverage.held != 1)}"
    )
    if coverage.complete:
        text = (
            searched + "; the filter left out the rest" * (coverage.searched < coverage.held) + "."
        )
    else:
        text = (
            f"PARTIAL RESULT: part of the gallery could not be reached. {searched} in"
            f" {coverage.shards_answered} of {coverage.shards} shards."
        )
    return text + f" Not open to you: {', '.join(coverage.withheld)}." * bool(coverage.withheld)


def describe_feeds(coverage: Coverage) -> str:
    """The oldest first, which is where a dead feed shows."""
    days = sorted((feed.last_import[:10], feed.agency) for feed in coverage.feeds)
    parts = (
        f"{day} {', '.join(agency for _, agency in feeds)}"
        for day, feeds in groupby(days, lambda pair: pair[0])
    )
    return f"Last imports: {'; '.join(parts) or 'none'}."


def describe_chance(chance: float) -> str:
    """No measurement backs a smaller figure."""
    return f"<{LEAST_CHANCE}" if chance < LEAST_CHANCE else f"{chance:,g}"


def describe_entry(entry: dict[str, Any]) -> str:
    """What an audit entry says beyond who, when and in which case."""
    return "; ".join(f"{name}: {entry[name]}" for name in DETAILS if entry.get(name))


def describe_step(step: pb.Step) -> str:
    match step.action:
        case "pick":
            return f"picked face {step.value}"
        case "adjust":
            return f"set {step.name} to {step.value}"
        case "lock" | "unlock":
            return f"{step.action}ed {step.name}"
        case "undo":
            return "undid a step"
    return f"{step.action}: {step.name}"
