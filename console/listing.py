"""A search's list as a table, whether it is new or past."""

from collections.abc import Sequence

from sketchid.client import Candidate, Coverage, SearchResult
from sketchid.client.notices import (
    CHANCE,
    NOTICE,
    describe_chance,
    describe_coverage,
    describe_feeds,
)
from sketchid.client.results import to_coverage
from sketchid.console.output import say, say_table
from sketchid.proto import sketchid_pb2 as pb

FIELDS = {"Agency": "agency", "Record": "record_id", "Name": "name", "Sex": "sex", "Race": "race"}
FIELDS |= {"Born": "dob"}
HEADINGS = ["Rank>", "Score>", "By chance>", "Mirrored", *FIELDS, "Other bookings", "Since"]


def show_search(title: str, result: SearchResult | pb.SearchResponse) -> None:
    say(f"{title}: search {result.search_id}")
    if isinstance(result, pb.SearchResponse) and result.error:
        say(f"No list: {result.error}.")
    else:
        given = result.coverage
        coverage = given if isinstance(given, Coverage) else to_coverage(given)
        say(describe_coverage(coverage))
        say(describe_feeds(coverage))
        for warning in result.warnings:
            say(f"Note: {warning}.")
        _show_candidates(result.candidates)
    say("")


def _show_candidates(candidates: Sequence[Candidate] | Sequence[pb.Candidate]) -> None:
    rows = [
        (
            each.rank,
            f"{each.score:.2f}",
            describe_chance(each.chance),
            "yes" * each.mirrored,
            *(getattr(each.record, field) or "" for field in FIELDS.values()),
            ", ".join(f"{other.agency} {other.record_id}" for other in each.other_bookings[:3])
            + f" and {len(each.other_bookings) - 3} more" * (len(each.other_bookings) > 3),
            each.since if isinstance(each, pb.Candidate) else "",
        )
        for each in candidates
    ]
    if not rows:
        say("No candidates.")
        return
    used = [column for column in range(len(HEADINGS)) if any(row[column] for row in rows)]
    say_table([HEADINGS[at] for at in used], ([row[at] for at in used] for row in rows))
    say(CHANCE)
    say(NOTICE)
