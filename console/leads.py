"""lead."""

from collections.abc import Iterable
from pathlib import Path

import click

from sketchid.client import Client
from sketchid.client.notices import NOTICE, describe_chance
from sketchid.console import options
from sketchid.console.output import say, say_json, say_table
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain

reasons = click.option("--reasons", required=True, help="What you compared, and what you saw.")


@click.group()
def lead() -> None:
    """Mark a candidate as a possible lead, have it reviewed, and report it."""


@lead.command()
@click.argument("search_id")
@options.rank
@reasons
@options.profile
@options.as_json
def mark(search_id: str, rank: int, reasons: str, profile: Path | None, as_json: bool) -> None:
    """Mark the candidate at RANK. Another examiner must then review it."""
    with Client(profile) as client:
        _show_lead(client.cases.mark_lead(search_id, rank, reasons), as_json)


@lead.command()
@click.argument("lead_id")
@click.option("--agree/--disagree", default=None, help="A review is final.")
@reasons
@options.profile
@options.as_json
def review(
    lead_id: str, agree: bool | None, reasons: str, profile: Path | None, as_json: bool
) -> None:
    """Agree or disagree with another examiner's lead."""
    if agree is None:
        raise click.UsageError("give --agree or --disagree")
    with Client(profile) as client:
        _show_lead(client.cases.review_lead(lead_id, agree, reasons), as_json)


@lead.command("list")
@click.option("--to-review", is_flag=True, help="Only those that wait for you.")
@options.profile
@options.as_json
def list_leads(to_review: bool, profile: Path | None, as_json: bool) -> None:
    """List the leads in the cases that you may open."""
    with Client(profile) as client:
        leads = client.cases.leads(to_review)
    if as_json:
        say_json({"notice": NOTICE, "leads": plain(leads)})
    else:
        show_leads(leads)


@lead.command()
@click.argument("lead_id")
@options.out
@options.profile
def report(lead_id: str, out: Path, profile: Path | None) -> None:
    """Write a lead's report as HTML, once its reviewer has agreed."""
    with Client(profile) as client:
        client.cases.report_lead(lead_id, out)
    say(f"The report is in {out}.")


def _show_lead(lead: pb.Lead, as_json: bool) -> None:
    if as_json:
        say_json(plain(lead) | {"notice": NOTICE})
    else:
        show_leads([lead])


def show_leads(leads: Iterable[pb.Lead]) -> None:
    rows = [
        (
            each.lead_id,
            each.state,
            each.case_id,
            each.search_id,
            each.candidate.rank,
            describe_chance(each.candidate.chance),
            f"{record.agency} {record.record_id} {each.candidate.since}".strip(),
            each.marked.user,
        )
        for each in leads
        for record in [each.candidate.record]
    ]
    if rows:
        say_table(["Lead", "State", "Case", "Search", "Rank>", "By chance>", "Record", "By"], rows)
    say(NOTICE if rows else "No leads.")
