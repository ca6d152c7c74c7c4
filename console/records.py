"""records: an agency's own."""

from collections import Counter
from pathlib import Path

import click

from sketchid.client import Client
from sketchid.client.saving import saving
from sketchid.console import options
from sketchid.console.output import plural, progress, say, say_json, say_table
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain

LISTED = ("record_id", "person_id", "name", "dob", "sex", "race", "booking_date", "batch")

batch = click.option("--batch", default="", help="Only those that this import added or changed.")
ids = click.argument("record_ids", metavar="[RECORD_ID]...", nargs=-1)
reason = click.option("--reason", required=True, help="For the audit. Put no names in it.")


@click.group()
def records() -> None:
    """List, export, withdraw and share an agency's own records."""


@records.command("list")
@batch
@click.option("--withdrawn", is_flag=True, help="Only those that are withdrawn.")
@options.agency
@options.profile
@options.as_json
def list_(batch: str, withdrawn: bool, agency: str, profile: Path | None, as_json: bool) -> None:
    """List them. With --json there is a line for each, in no order."""
    with Client(profile) as client:
        found = (_flat(each) for each in client.records.read(agency=agency, batch=batch))
        rows = []
        for row in (each for each in found if each["withdrawn"] or not withdrawn):
            if as_json:
                say_json(row)
            else:
                rows.append(
                    (*(row[field] for field in LISTED), "withdrawn" * bool(row["withdrawn"]))
                )
    if not as_json:
        say_table([*LISTED, ""], sorted(rows))
        say(f"{plural(len(rows), 'record')}.")


@records.command()
@click.argument("record_id")
@click.option("--photo", type=options.PATH, help="Save its photo to this file. That is recorded.")
@options.agency
@options.profile
@options.as_json
def show(
    record_id: str, photo: Path | None, agency: str, profile: Path | None, as_json: bool
) -> None:
    """Show one."""
    with Client(profile) as client:
        [held] = client.records.read(record_id, agency=agency, photos=bool(photo))
    if photo:
        with saving(photo) as file:
            file.write(held.photo)
    if as_json:
        say_json(_flat(held))
    else:
        say_table(["Field", "Value"], _flat(held).items())


@records.command()
@options.agency
@options.profile
def batches(agency: str, profile: Path | None) -> None:
    """Count the records by the import that added or last changed them."""
    with Client(profile) as client:
        counts = Counter(
            (each.batch, each.withdrawn) for each in client.records.read(agency=agency)
        )
    names = sorted({name for name, _ in counts})
    rows = ((name, f"{counts[name, False]:,}", f"{counts[name, True]:,}") for name in names)
    say_table(["Batch", "In use>", "Withdrawn>"], rows)


@records.command()
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="A new folder.")
@batch
@options.agency
@options.profile
def export(out: Path, batch: str, agency: str, profile: Path | None) -> None:
    """Write them and their photos as a manifest that can be enrolled again."""
    with Client(profile) as client, progress("Exporting", None) as advance:
        count = client.records.export(out, agency, batch, advance)
    say(f"Exported {plural(count, 'record')} to {out / 'manifest.csv'}. It is not encrypted.")


@records.command()
@ids
@batch
@reason
@options.agency
@options.profile
def withdraw(record_ids: tuple[str, ...], profile: Path | None, **which: str) -> None:
    """Take mistaken records out of searches, until they are reinstated."""
    say(f"Withdrew {_change(record_ids, profile, which, undo=False)}.")


@records.command()
@ids
@batch
@reason
@options.agency
@options.profile
def reinstate(record_ids: tuple[str, ...], profile: Path | None, **which: str) -> None:
    """Put withdrawn records back into searches."""
    say(f"Reinstated {_change(record_ids, profile, which, undo=True)}.")


@records.command()
@click.argument("searchers", metavar="[AGENCY]...", nargs=-1)
@click.option("--everyone", is_flag=True, help="Every agency of the deployment, as by default.")
@click.option("--nobody", is_flag=True, help="No other agency.")
@options.agency
@options.profile
def share(
    searchers: tuple[str, ...], everyone: bool, nobody: bool, agency: str, profile: Path | None
) -> None:
    """Name the only other agencies that may search the records. With none, show who may."""
    if (choices := bool(searchers) + everyone + nobody) > 1:
        raise click.UsageError("give agencies, --everyone or --nobody, and only one of those")
    with Client(profile) as client:
        holdings = client.records
        now = (
            holdings.share(None if everyone else searchers, agency)
            if choices
            else holdings.sharing(agency)
        )
    names = (
        "every agency"
        if now.searchers.everyone
        else ", ".join([now.agency, *now.searchers.agencies])
    )
    say(f"The records of {now.agency} may be searched by {names}.")


def _change(
    record_ids: tuple[str, ...], profile: Path | None, which: dict[str, str], undo: bool
) -> str:
    with Client(profile) as client, progress("Writing", None):
        return plural(client.records.withdraw(*record_ids, undo=undo, **which), "record")


def _flat(held: pb.HeldRecord) -> dict[str, object]:
    fields = plain(held)
    return fields.pop("record") | fields
