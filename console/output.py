"""Text, JSON, tables and progress bars. Results go to standard output, and all else to errors."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from sketchid.records.errors import RecordError
from sketchid.records.record import UNPRINTABLE


def say(text: str) -> None:
    print(printable(text), flush=True)


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def printable(text: str) -> str:
    """A file's name may hold a line break or a terminal's escape codes."""
    return UNPRINTABLE.sub("?", text)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A heading that ends in `>` is aligned right. Cells are never cut or read as markup."""
    from rich.cells import cell_len

    table = [
        [heading.rstrip(">") for heading in headings],
        *([str(c) for c in row] for row in rows),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        cells = []
        for cell, width, heading in zip(row, widths, headings, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if heading.endswith(">") else cell + gap)
        click.secho(printable("  ".join(cells).rstrip()), bold=not number)


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes how many more are done. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    class Rate(bars.ProgressColumn):
        def render(self, task: bars.Task) -> str:
            return f"{task.speed:,.0f}/s" if task.speed and (task.elapsed or 0) > 2 else ""

    columns = bars.BarColumn(), bars.MofNCompleteColumn(), Rate(), bars.TimeRemainingColumn()
    with bars.Progress(
        f"{title:16}", *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.advance(task, done)


def track[Item](items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    with progress(title, total) as advance:
        for item in items:
            yield item
            advance(1)


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Before long work, refuse a file that could not be written or would replace an input."""
    if path.is_dir():
        raise RecordError(f"{path} is a folder; give a file's name")
    if any(path.resolve() == each.resolve() for each in inputs):
        raise RecordError(f"{path} is one of the inputs; give the output another name")
    path.parent.mkdir(parents=True, exist_ok=True)


def day_and_time(time: str) -> str:
    return time[:16].replace("T", " ")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
