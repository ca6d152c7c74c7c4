"""expunge and receipt."""

import sys
from pathlib import Path

import click

from sketchid.client import Client, Refused
from sketchid.client.saving import saving
from sketchid.console import options
from sketchid.console.output import check_destination, complain, plural, say, say_json, say_table
from sketchid.proto import RECEIPT
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain
from sketchid.records.orders import read_order

PREVIEWED = ("agency", "record_id", "person_id", "name", "dob", "booking_date")

out = click.option("--out", type=options.PATH, help="Write the signed receipt to this file.")


@click.command()
@click.argument("record_ids", metavar="[RECORD_ID]...", nargs=-1)
@click.option("--person", "people", multiple=True, help="Every booking under this state id.")
@click.option("--list", "listed", type=options.PATH, help="A file of record ids or state ids.")
@options.agency
@click.option("--order", required=True, help="The reference of the order. Put no names in it.")
@click.option("--preview", is_flag=True, help="Show what it would cover, and erase nothing.")
@out
@options.encoding
@options.profile
@options.as_json
def expunge(
    record_ids: tuple[str, ...],
    people: tuple[str, ...],
    listed: Path | None,
    agency: str,
    order: str,
    preview: bool,
    out: Path | None,
    encoding: str,
    profile: Path | None,
    as_json: bool,
) -> None:
    """Erase records for good. Later imports and restores leave them out."""
    more = read_order(listed, encoding) if listed else {}
    if out:
        check_destination(out, filter(None, [listed]))
    with Client(profile) as client:
        answer = client.records.expunge(
            *record_ids,
            *more.get("record_id", ()),
            person_ids=[*people, *more.get("person_id", ())],
            agency=agency,
            order=order,
            preview=preview,
        )
    _show(answer, out, as_json)
    for each in answer.not_found:
        complain(f"not found: {each}; check the id and the agency")
    sys.exit(bool(answer.not_found))


@click.command()
@click.argument("receipt_id", metavar="ID_OR_FILE")
@out
@options.profile
@options.as_json
def receipt(receipt_id: str, out: Path | None, profile: Path | None, as_json: bool) -> None:
    """Show how an expungement now stands. Exits 0 once every replica has confirmed it.

    Given a receipt's file, it first checks the signature.
    """
    from sketchid.proto.signatures import Verifier

    with Client(profile) as client:
        if (file := Path(receipt_id)).is_file():
            if not (signed := Verifier(client.profile.ca).read(RECEIPT, file.read_bytes())):
                raise Refused(f"{file} was altered, or is not a receipt of this deployment")
            complain(f"The signature of {file} is good.")
            receipt_id = signed["receipt_id"]
        answer = client.records.receipt(receipt_id)
    _show(answer, out, as_json)
    sys.exit(bool(answer.pending_nodes))


def _show(answer: pb.ExpungeResponse, out: Path | None, as_json: bool) -> None:
    if out and answer.receipt:
        with saving(out) as file:
            file.write(answer.receipt.encode())
    if as_json:
        say_json(plain(answer))
        return
    fields = PREVIEWED[:2] if answer.receipt else PREVIEWED
    say_table(fields, ([getattr(each, field) for field in fields] for each in answer.records))
    count = plural(len(answer.records), "record")
    if answer.receipt:
        state = "PENDING" if answer.pending_nodes else "confirmed by every replica"
        say(f"Expunged {count}. Receipt {answer.receipt_id}: {state}.")
    else:
        say(f"This would expunge {count}. Nothing was erased.")
    for node in answer.pending_nodes:
        say(f"Node {node} has not confirmed; see `sketchid receipt {answer.receipt_id}` later.")
    if answer.elsewhere:
        say(f"Other agencies hold {plural(answer.elsewhere, 'more booking')}; they need the order.")
    for time in answer.earlier_backups:
        say(f"The backup of {time} is beyond reach, and may hold these records.")
    for export in answer.earlier_exports:
        say(f"This export or view is beyond reach: {export}.")
