"""workbench."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import click

from sketchid.client import Client
from sketchid.console import options
from sketchid.console.output import complain

IDLE_MINUTES = 15


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option(
    "--lock-after",
    type=click.FloatRange(0, 24 * 60, min_open=True),
    default=IDLE_MINUTES,
    show_default=True,
    metavar="MINUTES",
    help="How long it may stand idle.",
)
@options.profile
def workbench(port: int, lock_after: float, profile: Path | None) -> None:
    """Work in the browser: open the link that this prints. It serves this machine alone."""
    from sketchid.console.web.server import serving

    with Client(profile) as client, serving(client, port, 60 * lock_after) as gate:
        gate.announce()
        await_interrupt()


def await_interrupt() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        complain("Press Ctrl+C to stop.")
        while True:
            time.sleep(60)
