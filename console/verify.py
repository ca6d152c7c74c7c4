"""verify."""

from pathlib import Path

import click

from sketchid.client import Client
from sketchid.console import options
from sketchid.console.output import plural, say, say_json
from sketchid.face.midm.terms import DEFAULT_RATE, FEATURES, GREATEST_RATE, LEAST_RATE
from sketchid.proto.fields import plain
from sketchid.records.eyes import parse_eyes


@click.command()
@click.argument("image")
@click.option("--person", required=True, metavar="ID", help="The state id that is claimed.")
@click.option(
    "--false-accept-rate",
    "--far",
    type=click.FloatRange(LEAST_RATE, GREATEST_RATE),
    default=DEFAULT_RATE,
    show_default=True,
    help="How often someone else's photo may pass.",
)
@click.option(
    "--midm",
    type=click.IntRange(1, 2),
    default=1,
    show_default=True,
    help="2 also needs nobody else in the gallery to score higher.",
)
@click.option(
    "--features",
    type=click.Choice(FEATURES, case_sensitive=False),
    default=FEATURES[0],
    show_default=True,
    help="paper is shape and texture, for comparison.",
)
@click.option("--eyes", default="", metavar="X,Y,X,Y", help="Which of several faces is meant.")
@click.option("--case", default="", help="Record it in this case.")
@click.option("--offense", default="")
@options.profile
@options.as_json
def verify(
    image: str,
    person: str,
    false_accept_rate: float,
    midm: int,
    eyes: str,
    profile: Path | None,
    as_json: bool,
    **texts: str,
) -> None:
    """Check a booking photo against the person whom it is claimed to show. It is recorded.

    The answer is "consistent" or "needs review", and it exits with 0 for either.
    """
    with Client(profile) as client:
        answer = client.verify(
            image,
            person,
            false_accept_rate=false_accept_rate,
            midm=midm,
            eyes=parse_eyes(eyes),
            **texts,
        )
    if as_json:
        bookings = [
            {"agency": each.agency, "record_id": each.record_id} for each in answer.bookings
        ]
        say_json(
            {name: each for name, each in plain(answer).items() if name != "error"}
            | {"bookings": bookings}
        )
        return
    say(f"{image}: {answer.outcome}")
    say(
        f"Against {plural(len(answer.bookings), 'booking')} of {person} it scores"
        f" {answer.score:.2f},"
        f" and must exceed {answer.threshold:.2f} for a false accept rate of {false_accept_rate:g}."
        + " Someone else in the gallery scores higher."
        * answer.outscored
    )
    for warning in answer.warnings:
        say(f"Note: {warning}.")
    say(answer.notice)
