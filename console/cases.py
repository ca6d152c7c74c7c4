"""case."""

from pathlib import Path

import click

from sketchid.client import Client
from sketchid.client.reports import gather
from sketchid.client.saving import saving
from sketchid.console import options
from sketchid.console.leads import show_leads
from sketchid.console.listing import show_search
from sketchid.console.output import complain, day_and_time, say, say_json, say_table
from sketchid.proto.fields import plain

number = click.argument("case_id", metavar="ID")
owner = click.option("--agency", default="", help="Whose case, if several have this number.")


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
    show_leads(item.lead for item in items if item.HasField("lead"))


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
@options.rank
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
