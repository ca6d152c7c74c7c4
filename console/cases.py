"""case and lead."""

from collections.abc import Iterable
from pathlib import Path

import click

from sketchid.client import Client
from sketchid.client.notices import NOTICE, describe_chance
from sketchid.client.reports import gather
from sketchid.client.saving import saving
from sketchid.console import options
from sketchid.console.listing import show_search
from sketchid.console.output import complain, day_and_time, say, say_json, say_table
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain

number = click.argument("case_id", metavar="ID")
owner = click.option("--agency", default="", help="Whose case, if several have this number.")
rank = click.argument("rank", type=click.IntRange(1, 10_000))
reasons = click.option("--reasons", required=True, help="What you compared, and what you saw.")


@click.group()
def case() -> None:
    """Past searches, as they were shown."""


@case.command("list")
@options.profile
@options.as_json
def list_cases(profile: Path | None, as_json: bool) -> None:
    """List the cases that you may open, the latest first."""
    with Client(profile) as client:
        cases = client.cases.all()
    if as_json:
        say_json(plain(cases))
        return
    rows = ((c.agency, c.case_id, c.searches, day_and_time(c.last_search)) for c in cases)
    say_table(["Agency", "Case", "Searches>", "Last search (UTC)"], rows)


@case.command()
@number
@owner
@options.profile
@options.as_json
def show(case_id: str, agency: str, profile: Path | None, as_json: bool) -> None:
    """Show a case's composites, searches and leads."""
    with Client(profile) as client:
        items = list(client.cases.open(case_id, agency))
    if as_json:
        say_json(gather(items))
        return
    for built in (item.composite for item in items if item.HasField("composite")):
        say(f"{day_and_time(built.time)} UTC, {built.user}: composite {built.composite_id}")
    for search in (item.search for item in items if item.HasField("search")):
        show_search(f"{day_and_time(search.time)} UTC, {search.user}", search.response)
    _show_leads(item.lead for item in items if item.HasField("lead"))


@case.command()
@number
@owner
@options.out
@options.profile
def export(case_id: str, agency: str, out: Path, profile: Path | None) -> None:
    """Write one zip with every search, probe, candidate and decision, for disclosure."""
    with Client(profile) as client:
        client.cases.export(case_id, out, agency)
    say(f"The case is in {out}: open report.html. It is not encrypted.")


@case.command()
@number
@click.argument("name")
@owner
@options.profile
def reviewer(case_id: str, name: str, agency: str, profile: Path | None) -> None:
    """Let an examiner of another agency open the case and review its leads."""
    with Client(profile) as client:
        named = client.cases.name_reviewer(case_id, name, agency)
    say(f"The named reviewers of case {named.case_id}: {', '.join(named.reviewers)}.")


@case.command()
@click.argument("search_id")
@rank
@options.out
@options.profile
def photo(search_id: str, rank: int, out: Path, profile: Path | None) -> None:
    """Save a candidate's whole photo. The view is recorded."""
    with Client(profile) as client, saving(out) as file:
        found = client.cases.photo(search_id, rank)
        file.write(found.file)
    if found.replaced:
        complain("The photo was replaced since; this is the portrait that the search showed.")
    say(f"The photo is in {out}.")


@click.group()
def lead() -> None:
    """Mark a candidate as a possible lead, have it reviewed, and report it."""


@lead.command()
@click.argument("search_id")
@rank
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
        _show_leads(leads)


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
        _show_leads([lead])


def _show_leads(leads: Iterable[pb.Lead]) -> None:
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
