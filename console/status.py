"""status."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import click

from sketchid.client import Client, Unavailable
from sketchid.console import options
from sketchid.console.output import day_and_time, plural, say, say_json, say_table
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain


@click.command()
@click.option("--wait", default=0.0, metavar="SECONDS", help="Wait this long for it to be ready.")
@options.profile
@options.as_json
def status(wait: float, profile: Path | None, as_json: bool) -> None:
    """Show the nodes, the shards and what to do about anything wrong. Exits 0 once ready."""
    with Client(profile) as client:
        report = await_status(client, lambda report: report.ready, wait)
    if as_json:
        say_json(plain(report))
    else:
        show_status(report)
    sys.exit(not report.ready)


def await_status(
    client: Client, is_done: Callable[[pb.StatusResponse], bool], seconds: float
) -> pb.StatusResponse:
    """The first status that passes, or else the last when the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        is_late = time.monotonic() >= deadline
        try:
            report = client.status()
            if is_late or is_done(report):
                return report
        except Unavailable:
            if is_late:
                raise
        time.sleep(0.2)


def show_status(report: pb.StatusResponse) -> None:
    say(
        f"{'Ready' if report.ready else 'NOT READY'}: {plural(report.records, 'record')} in"
        f" {plural(report.shards, 'shard')}, model {report.model_id}."
        + " Replicas are starting, moving or away."
        * (not report.settled)
    )
    if report.withdrawn:
        say(f"Withdrawn, and not searched: {plural(report.withdrawn, 'more record')}.")
    if report.next_model_id:
        say(f"Changing to model {report.next_model_id}: {report.reextracted:,} records are ready.")
    say(f"Metrics: {report.metrics_url}")
    say("")
    say_table(
        ["Node", "Address", "State", "Extractors>", "Disk free>", "Mirror"],
        (
            (
                node.name,
                node.address,
                ("up" if node.up else "DOWN") + ", draining" * node.draining,
                node.extractors,
                f"{node.disk_free_bytes / 2**30:,.1f} GiB",
                "yes" * node.mirror,
            )
            for node in report.nodes
        ),
    )
    say("")
    say_table(
        ["Shard>", "Node", "State", "In sync", "Records>"],
        (
            (
                f"{copy.shard}/{copy.shards}",
                copy.node,
                copy.state,
                "yes" if copy.in_sync else "NO",
                f"{copy.records:,}",
            )
            for copy in report.copies
        ),
    )
    if report.feeds:
        say("")
        say_table(
            ["Agency", "Last import (UTC)", "Last change"],
            (
                (f.agency, day_and_time(f.last_import), day_and_time(f.last_change))
                for f in report.feeds
            ),
        )
    if report.problems:
        say("")
    for problem in report.problems:
        say(f"! {problem}")
