"""What every list of candidates must say, in whatever form it is shown."""

from sketchid.client import Coverage
from sketchid.console.output import plural

NOTICE = "Leads only: this is not an identification, and not probable cause."


def describe_coverage(coverage: Coverage) -> str:
    searched = f"Searched {coverage.searched:,} of {plural(coverage.held, 'record')}"
    if coverage.complete:
        return (
            searched + "; the filter left out the rest" * (coverage.searched < coverage.held) + "."
        )
    return (
        f"PARTIAL RESULT: part of the gallery could not be reached. {searched} in"
        f" {coverage.shards_answered} of {coverage.shards} shards."
    )
