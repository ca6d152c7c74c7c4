"""enroll."""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from sketchid.client import Client, Hints, Outcome, Patience, Refused, read_export
from sketchid.client.client import Row
from sketchid.client.patience import SECONDS
from sketchid.client.reading import read_image
from sketchid.console import options
from sketchid.console.output import check_destination, complain, say, say_json, say_table, track
from sketchid.console.tally import Tally
from sketchid.records.batches import new_batch
from sketchid.records.dates import Order
from sketchid.records.errors import RecordError
from sketchid.records.export import Export
from sketchid.records.rows import Booking
from sketchid.records.table import parse_columns

SHOWN_ROWS = 10
RENEW_WITHIN = timedelta(days=30)


def _mapping(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, str]:
    try:
        return parse_columns(pairs)
    except RecordError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("path", type=options.PATH)
@options.agency
@click.option(
    "--map",
    "columns",
    multiple=True,
    callback=_mapping,
    metavar="FIELD=HEADING",
    help="Which column holds a field; with no heading, none. It may be repeated.",
)
@options.date_order
@options.encoding
@click.option("--dry-run", is_flag=True, help="Show how PATH is understood, and send nothing.")
@click.option("--rejects", type=options.PATH, help="[default: rejects-BATCH.csv, if there are any]")
@click.option("--outcomes", type=options.PATH, help="Write every row's outcome to this CSV.")
@click.option("--full", is_flag=True, help="PATH is the whole export: list the records it lacks.")
@click.option(
    "--verify", is_flag=True, help="Flag new photos that are unlike their state id's others."
)
@click.option("--resend", is_flag=True, help="Send every photo, to mend a damaged gallery.")
@click.option(
    "--wait",
    type=click.FloatRange(0),
    default=SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="How long to keep trying when the link or the server fails.",
)
@options.profile
@options.as_json
def enroll(
    path: Path,
    agency: str,
    columns: dict[str, str],
    date_order: Order | None,
    encoding: str,
    dry_run: bool,
    rejects: Path | None,
    outcomes: Path | None,
    full: bool,
    verify: bool,
    resend: bool,
    wait: float,
    profile: Path | None,
    as_json: bool,
) -> None:
    """Enroll booking photos. Running it again sends only what has changed.

    PATH is a CSV, TSV or xlsx manifest with the columns record_id and image, and optionally
    person_id, name, dob, sex, race, booking_date, treated_as_adult and eye_positions; or an image
    named by its record id, or an ANSI/NIST-ITL file; or a folder or a zip of either.

    It exits with 3 if the only rows refused are expunged, withdrawn or of juveniles, and with 1
    for any other failure.
    """
    hints = Hints(encoding, date_order, columns)
    if dry_run:
        sys.exit(_try_out(read_export(path, agency or "any", hints), as_json))
    for file in filter(None, (rejects, outcomes)):
        check_destination(file, [path])
    batch, missing = new_batch(), None
    with Client(profile) as client:
        if not (agency := agency or client.profile.agency):
            raise Refused("this profile is of no one agency; give --agency")
        export = read_export(path, agency, hints)
        _name_ignored(export)
        if timedelta() < (end := client.profile.expires) - datetime.now(UTC) < RENEW_WITHIN:
            complain(f"This profile expires on {end:%Y-%m-%d}; run `sketchid user renew`.")
        patience = Patience(wait, lambda error: complain(f"trying again: {error}"))
        answers = client.enroll_rows(
            export.rows, batch=batch, patience=patience, resend=resend, verify=verify
        )
        tally = Tally(export.count, batch, rejects, outcomes)
        try:
            for row, outcome in track(answers, "Enrolling", export.count):
                tally.add(row, outcome)
            if full:
                missing = sorted(_missing(client, export))
        finally:
            tally.close(as_json, missing)
    sys.exit(tally.exit_status)


def _name_ignored(export: Export) -> None:
    if ignored := export.ignored:
        complain(f"not used: {', '.join(ignored[:10])}{', and more' * (len(ignored) > 10)}")


def _missing(client: Client, export: Export) -> Iterator[str]:
    for held in client.records.read(agency=export.agency):
        if not held.withdrawn and held.record.record_id not in export.ids:
            yield held.record.record_id


def _try_out(export: Export, as_json: bool) -> bool:
    """Return whether any row would be refused for what can be seen without the coordinator."""
    tally, first, juveniles = Tally(export.count, "", None, None), list[dict[str, str]](), 0
    for row in track(export.rows, "Reading", export.count):
        tally.report(row, outcome := _foreseen(row))
        tally.counts[outcome.kind] += 1
        if isinstance(row, Booking):
            juveniles += row.record.is_juvenile
            if len(first) < SHOWN_ROWS:
                first.append(row.record.as_text() | {"image": row.cells["image"]})
                del first[-1]["agency"]
    refused = tally.counts["refused"]
    if as_json:
        counts = {"rows": export.count, "refused": refused, "juveniles": juveniles}
        say_json(
            counts | {"understood": export.understood, "ignored": export.ignored, "first": first}
        )
        return bool(refused)
    for line in export.understood:
        say(line)
    _name_ignored(export)
    if first:
        used = [field for field in first[0] if any(row[field] for row in first)]
        say("")
        say_table(used, ([row[field] for field in used] for row in first))
    say("")
    say(
        f"{export.count - refused:,} of {export.count:,} rows can be read, {juveniles:,} of them of"
        " juveniles. Nothing was sent, and no photo was checked for a face."
    )
    return bool(refused)


def _foreseen(row: Row) -> Outcome:
    record_id = row.cells.get("record_id", "")
    if not isinstance(row, Booking):
        return Outcome(record_id, "refused", row.cause)
    try:
        read_image(row.image)
    except Refused as error:
        return Outcome(record_id, "refused", str(error))
    return Outcome(record_id, "enrolled", warnings=row.warnings)
