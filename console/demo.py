"""demo: the product on people who do not exist."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from sketchid.client import Client, ClientError
from sketchid.console import options
from sketchid.console.listing import show_search
from sketchid.console.models import train_model
from sketchid.console.output import say, track
from sketchid.console.sample import write_sample
from sketchid.console.serve import create_deployment
from sketchid.console.status import await_status
from sketchid.console.workbench import IDLE_MINUTES, await_interrupt
from sketchid.records.export import read_export

TRAINING_PEOPLE = 120
COUNTIES = {"north-county": 150, "south-county": 150}
PROBES = 30
TOP = 10


@click.command()
@click.option("--sheet", type=options.PATH, metavar="FILE.png", help="Also draw the first search.")
@click.option("--web", is_flag=True, help="Open the workbench on them, and stay up until Ctrl+C.")
def demo(sheet: Path | None, web: bool) -> None:
    """Run the whole job on synthetic people: train, start, enroll, search, show, stop."""
    say("Everyone in this demo is synthetic: drawn by code, and far easier than real casework.")
    with tempfile.TemporaryDirectory(prefix="sketchid-demo-") as scratch:
        folder = Path(scratch)
        say(f"1. Drawing {TRAINING_PEOPLE} people, and training on their photos and sketches.")
        write_sample(folder / "training", TRAINING_PEOPLE, seed=0)
        train_model(folder / "training/pairs.csv", folder / "demo.model")
        say("2. Starting a coordinator and two shards, on this machine alone.")
        create_deployment(
            folder / "state", "Demonstration", folder / "demo.model", shards=2, port=0
        )
        with _serving(folder / "state") as client:
            for seed, (county, people) in enumerate(COUNTIES.items(), 1):
                write_sample(folder / county, people, seed)
            await_status(client, lambda now: now.ready, 180)
            say(f"3. Enrolling {sum(COUNTIES.values())} other people from two counties, over gRPC.")
            for county in COUNTIES:
                export = read_export(folder / county / "gallery.csv", county)
                for _, outcome in track(client.enroll_rows(export.rows), county, export.count):
                    if outcome.cause:
                        raise ClientError(f"{outcome.record_id} was refused: {outcome.cause}")
            sketches = folder / "north-county/sketches"
            if web:
                _open_workbench(client, sketches)
            else:
                say("4. Searching with a sketch from an imperfect witness.")
                say("")
                _search(client, sorted(sketches.iterdir())[:PROBES], sheet)
    say("5. Stopped, and removed everything. The README has the same steps for your own photos.")


def _open_workbench(admin: Client, sketches: Path) -> None:
    import webbrowser

    from sketchid.console.web.server import serving

    say(f"4. Build a composite; or give any case and offense, and drop a sketch from {sketches}.")
    idle = 60 * IDLE_MINUTES
    with (
        Client(admin.users.add("second-examiner", "admin")) as second,
        serving(admin, 0, idle) as first_gate,
        serving(second, 0, idle, "Review leads as a second examiner") as second_gate,
    ):
        first_gate.announce()
        second_gate.announce()
        # A browser that runs in the terminal would hold this thread until it ends.
        threading.Thread(target=webbrowser.open, args=[first_gate.link], daemon=True).start()
        await_interrupt()


def _search(client: Client, sketches: list[Path], sheet: Path | None) -> None:
    ranks = []
    for sketch in sketches:
        result = client.search(
            sketch, case="DEMO-1", offense="Demonstration", top=TOP, portraits=TOP
        )
        ranks += [each.rank for each in result.candidates if each.record.record_id == sketch.stem]
        if sketch == sketches[0]:
            show_search(f"A sketch of {sketch.stem}", result)
            if sheet:
                from sketchid.console.sheet import save_sheet

                save_sheet(sheet, "Demonstration, with synthetic people", result)
    say(
        f"Of {len(sketches)} such sketches, {ranks.count(1)} had their person at rank 1"
        f" and {len(ranks)} in the top {TOP}."
    )


@contextmanager
def _serving(folder: Path) -> Iterator[Client]:
    log = folder.with_suffix(".log")
    command = [sys.executable, "-P", "-m", "sketchid.console", "serve", str(folder)]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            with Client(folder / "admin.profile") as client:
                yield client
        except ClientError:
            sys.stderr.write(log.read_text())
            raise
        finally:
            server.terminate()
