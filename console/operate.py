"""cluster, check and backup: the operator's commands for a running deployment."""

import math
import sys
from pathlib import Path

import click

from sketchid.client import Client
from sketchid.console import options
from sketchid.console.output import plural, progress, say
from sketchid.console.status import await_status, show_status

no_wait = click.option("--no-wait", is_flag=True, help="Return while the records are still moving.")


@click.group()
def cluster() -> None:
    """Move shards, while searches go on."""


@cluster.command()
@click.option("--shards", type=click.IntRange(1), help="The new number of shards.")
@click.option("--replicas", type=click.IntRange(1), help="The new number of copies of each.")
@no_wait
@options.profile
def resize(shards: int | None, replicas: int | None, no_wait: bool, profile: Path | None) -> None:
    """Change the number of shards or of replicas."""
    if not (shards or replicas):
        raise click.UsageError("give --shards, --replicas or both")
    with Client(profile) as client:
        client.resize(shards, replicas)
        _follow(client, no_wait)


@cluster.command()
@click.argument("node")
@click.option("--undo", is_flag=True, help="Let the node hold shards again.")
@no_wait
@options.profile
def drain(node: str, undo: bool, no_wait: bool, profile: Path | None) -> None:
    """Move every shard off NODE, so that it can be switched off."""
    with Client(profile) as client:
        client.drain(node, undo)
        _follow(client, no_wait)


def _follow(client: Client, no_wait: bool) -> None:
    """A node that is down would hold the move up for ever, so it ends the wait."""
    with progress("Moving records", None):
        report = await_status(
            client,
            lambda now: now.settled or any(not (node.up or node.draining) for node in now.nodes),
            0 if no_wait else math.inf,
        )
    show_status(report)
    sys.exit(not (no_wait or report.settled))


@click.command()
@options.profile
def check(profile: Path | None) -> None:
    """Read every record of every replica, compare them and their indexes, and repair."""
    checked, repaired, left = 0, 0, 0
    with Client(profile) as client, progress("Checking", client.status().records) as advance:
        for step in client.check():
            advance(step.checked - checked)
            checked = step.checked
            if step.HasField("finding"):
                finding = step.finding
                repaired, left = repaired + finding.repaired, left + (not finding.repaired)
                fate = "repaired" if finding.repaired else "NOT REPAIRED"
                say(f"{fate}: shard {finding.shard} on node {finding.node}: {finding.problem}")
    say(f"Checked {checked:,} records and removals: {repaired:,} repaired, {left:,} left.")
    sys.exit(bool(left))


@click.command()
@options.out
@options.profile
def backup(out: Path, profile: Path | None) -> None:
    """Take one consistent, encrypted copy of everything but the key file, while work goes on."""
    with Client(profile) as client, progress("Backing up", client.status().records) as advance:
        records = client.backup(out, advance)
    say(f"Backed up {plural(records, 'record')} to {out}.")
    say("It cannot be restored without the key file, so keep a copy of that elsewhere.")
