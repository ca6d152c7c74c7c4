"""audit."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from sketchid.client import Client, Profile, Refused
from sketchid.client.notices import describe_entry
from sketchid.client.saving import saving
from sketchid.console import options
from sketchid.console.output import day_and_time, say, say_json, say_table
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain


@click.group()
def audit() -> None:
    """The record of what was done, and by whom."""


@audit.command()
@click.option("--checkpoint", type=options.PATH, help="Also check that none of that is missing.")
@click.option("--file", type=options.PATH, help="Check this audit.jsonl here, with no server.")
@options.profile
def verify(checkpoint: Path | None, file: Path | None, profile: Path | None) -> None:
    """Check each entry's signature, and that it follows the one before."""
    earlier = checkpoint.read_text("utf-8-sig", "replace") if checkpoint else ""
    if checkpoint and not earlier:
        raise Refused(f"{checkpoint} is empty; give a file from `sketchid audit checkpoint`")
    if file:
        from sketchid.coordinator.journal import read_checkpoint, verify_file
        from sketchid.proto.signatures import Verifier

        verifier = Verifier(Profile.load(profile).ca)
        found = verify_file(file, verifier, read_checkpoint(verifier, earlier))
        _judge(pb.VerifyAuditResponse(**vars(found)))
    else:
        with Client(profile) as client:
            _judge(client.audit.verify(earlier))


@audit.command()
@options.out
@options.profile
def checkpoint(out: Path, profile: Path | None) -> None:
    """Verify the audit, and write a signed note of its end, to keep out of the operators' reach.

    If the file holds an earlier checkpoint, the audit is checked against that first.
    """
    with Client(profile) as client:
        verdict = client.audit.verify(
            out.read_text("utf-8-sig", "replace") if out.is_file() else ""
        )
    _judge(verdict)
    with saving(out) as file:
        file.write(verdict.checkpoint.encode())


@audit.command()
@click.option("--event", default="", help="Such as search, export or user_add.")
@click.option("--user", default="")
@click.option("--case", default="")
@click.option("--since", default="", metavar="YYYY-MM-DD")
@click.option("--until", default="", metavar="YYYY-MM-DD")
@options.profile
@options.as_json
def log(profile: Path | None, as_json: bool, **wanted: str) -> None:
    """Print the entries, one a line. Times are in UTC."""
    with Client(profile) as client:
        for entry in client.audit.entries(**wanted):
            if as_json:
                say_json(entry)
            else:
                what = f"case: {entry['case']}; " if entry.get("case") else ""
                what = f"{entry.get('user', '')}  {what}{describe_entry(entry)}"
                say(f"{day_and_time(entry['time'])}  {entry['event']:17} {what}".rstrip("; "))


@audit.command()
@click.option("--year", type=click.IntRange(2000, 9999), help="In UTC. [default: this one]")
@options.profile
@options.as_json
def report(year: int | None, profile: Path | None, as_json: bool) -> None:
    """Count a year's searches and leads by agency, offense and outcome."""
    with Client(profile) as client:
        counts = client.audit.report(year := year or datetime.now(UTC).year).counts
    searches = sum(each.count for each in counts if not each.outcome.startswith("lead"))
    if as_json:
        say_json({"year": year, "searches": searches, "counts": plain(counts)})
        return
    rows = (
        (each.agency or "-", each.offense or "-", each.outcome, f"{each.count:,}")
        for each in counts
    )
    say_table(["Agency", "Offense", "Outcome", "Count>"], rows)
    say(f"Searches in {year}: {searches:,}.")


def _judge(verdict: pb.VerifyAuditResponse) -> None:
    if verdict.fault:
        say(f"The audit was ALTERED: {verdict.fault}. Compare it with a mirror or a backup.")
        sys.exit(1)
    say(f"The audit's chain is whole: {verdict.entries:,} entries, ending in {verdict.head}.")
