"""retrain."""

import math
import sys
from pathlib import Path

import click

from sketchid.client import Client
from sketchid.console import options
from sketchid.console.output import complain, progress, say
from sketchid.console.status import await_status
from sketchid.proto import sketchid_pb2 as pb


@click.command()
@click.option("--model", type=options.PATH, help="Use this file, and do not train.")
@click.option("--cancel", is_flag=True, help="End a change that is under way.")
@click.option("--no-wait", is_flag=True, help="Return once the change has begun.")
@options.profile
def retrain(model: Path | None, cancel: bool, no_wait: bool, profile: Path | None) -> None:
    """Change the gallery's model, while searches go on under the old one.

    Without --model, one is trained on a sample of the gallery's photos, balanced over sex, race
    and age. Once it has begun, the change goes on without this command, and after a crash.
    """
    if cancel and model:
        raise click.UsageError("give --model or --cancel, not both")
    with Client(profile) as client:
        if cancel:
            say(f"The gallery stays with model {client.cancel_retrain()}.")
            return
        old = client.status().model_id
        with progress("Sending" if model else "Training", None) as advance:
            new = client.retrain(model, advance)
        if new == old or no_wait:
            say(f"The gallery {'already has' if new == old else 'is changing to'} model {new}.")
            return
        report = _follow(client, new)
    if report.model_id != new:
        for problem in report.problems or ["it was cancelled, or another change took its place"]:
            complain(f"error: the gallery does not have model {new} yet: {problem}")
        sys.exit(1)
    say(f"Searches now use model {new}. The one before is {old}.model, in the deployment's folder.")


def _follow(client: Client, new: str) -> pb.StatusResponse:
    """Until the switch, or until nothing more can be done without the operator."""
    shown = 0
    with progress("Extracting", client.status().records) as advance:

        def is_over(report: pb.StatusResponse) -> bool:
            nonlocal shown
            advance(report.reextracted - shown)
            shown = report.reextracted
            left = report.records + report.withdrawn - report.reextracted
            stuck = report.unreadable and report.unreadable >= left
            return report.next_model_id != new or bool(stuck)

        return await_status(client, is_over, math.inf)
