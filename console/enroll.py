"""enroll and expunge."""

import sys
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from sketchid.client import Client, Outcome, Record
from sketchid.console import options
from sketchid.console.output import complain, say, say_json, track
from sketchid.records.dates import Order
from sketchid.records.manifest import Booking, Export, Refusal, read_export
from sketchid.records.record import required_text

KINDS = ("enrolled", "updated", "unchanged", "refused")


@click.command()
@click.argument("path", type=options.PATH)
@options.agency
@options.date_order
@options.encoding
@options.profile
@options.as_json
def enroll(
    path: Path,
    agency: str,
    date_order: Order | None,
    encoding: str,
    profile: Path | None,
    as_json: bool,
) -> None:
    """Enroll booking photos. Running it again adds nothing twice.

    PATH is a CSV with the columns record_id and image, and optionally person_id, name, dob, sex,
    race and booking_date; or a folder of images, each named by its record id.
    """
    export = read_export(path, required_text("the agency", agency), date_order, encoding)
    if ignored := export.ignored:
        complain(f"not used: {', '.join(ignored[:10])}{', and more' * (len(ignored) > 10)}")
    counts: Counter[str] = Counter()
    try:
        with Client(profile) as client:
            for origin, outcome in track(enroll_export(client, export), "Enrolling", export.count):
                counts[outcome.kind] += 1
                if outcome.cause:
                    complain(f"refused {outcome.record_id} ({origin}): {outcome.cause}")
                for warning in outcome.warnings:
                    complain(f"note on {outcome.record_id} ({origin}): {warning}")
    finally:
        if counts.total():
            _summarise(counts, export.count, as_json)
    sys.exit(bool(counts["refused"]))


def enroll_export(client: Client, export: Export) -> Iterator[tuple[str, Outcome]]:
    """Every row's origin and outcome, in order."""
    rows: deque[Booking | Refusal] = deque()

    def bookings() -> Iterator[tuple[Record, Path]]:
        for row in export.rows:
            rows.append(row)
            if isinstance(row, Booking):
                yield row.record, row.image

    def refusals() -> Iterator[tuple[str, Outcome]]:
        while rows and isinstance(row := rows[0], Refusal):
            yield rows.popleft().origin, Outcome(row.record_id, "refused", row.cause)

    for outcome in client.enroll(bookings()):
        yield from refusals()
        row = rows.popleft()
        assert isinstance(row, Booking)
        yield row.origin, replace(outcome, warnings=row.warnings + outcome.warnings)
    yield from refusals()


def _summarise(counts: Counter[str], rows: int, as_json: bool) -> None:
    left = rows - counts.total()
    if as_json:
        say_json({kind: counts[kind] for kind in KINDS} | {"unanswered": left})
    else:
        summary = ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS)
        say(f"{summary}." + f" {left:,} got no answer; run this again." * bool(left))


@click.command()
@click.argument("record_id")
@options.agency
@click.option("--order", required=True, help="The reference of the order.")
@options.profile
def expunge(record_id: str, agency: str, order: str, profile: Path | None) -> None:
    """Erase a record for good. Later imports and restores leave it out."""
    with Client(profile) as client:
        receipt = client.expunge(agency, record_id, order=order)
    say(f"Expunged {record_id} of {agency}.")
    for node in receipt.pending_nodes:
        say(f"Node {node} is away or behind, and erases its copy when it is back.")
    for time in receipt.earlier_backups:
        say(f"The backup of {time} is beyond reach, and may hold the record.")
