"""A picture of a probe beside its candidates."""

import io
import math
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw

from sketchid.client import SearchResult
from sketchid.client.notices import CHANCE, NOTICE, describe_chance, describe_coverage
from sketchid.console import lettering
from sketchid.console.lettering import ALARM, MUTED

PORTRAIT = (192, 240)
GAP = 14
CELL = (PORTRAIT[0] + GAP, PORTRAIT[1] + 74)
HEADER = 116
COLUMNS = 5


def save_sheet(path: Path, title: str, result: SearchResult) -> None:
    shown = [candidate for candidate in result.candidates if candidate.portrait]
    left = 2 * GAP + CELL[0]
    probes = [result.probe_portrait, *result.more_portraits]
    rows = max(math.ceil(len(shown) / COLUMNS), len(probes))
    sheet = Image.new("RGB", (left + COLUMNS * CELL[0], HEADER + rows * CELL[1]), "white")
    write = partial(lettering.write, sheet)

    def place(x: int, y: int, jpeg: bytes, caption: str, *details: str) -> None:
        sheet.paste(Image.open(io.BytesIO(jpeg), formats=["JPEG"]), (x, y))
        write(x, y + PORTRAIT[1] + 4, caption, PORTRAIT[0])
        for line, detail in enumerate(details):
            write(x, y + PORTRAIT[1] + 23 + 18 * line, detail, PORTRAIT[0], colour=MUTED)

    width = sheet.width - 2 * GAP
    coverage = f"{describe_coverage(result.coverage)} Search {result.search_id}."
    write(GAP, 12, title, width, size=20)
    write(GAP, 42, coverage, width, colour=MUTED if result.coverage.complete else ALARM)
    write(GAP, 63, NOTICE, width, colour=ALARM)
    write(GAP, 84, CHANCE, width, colour=MUTED)
    for row, probe in enumerate(probes):
        place(GAP, HEADER + row * CELL[1], probe, "Probe")
    ImageDraw.Draw(sheet).line([(left - GAP, HEADER), (left - GAP, sheet.height - GAP)], MUTED)
    for index, each in enumerate(shown):
        row, column = divmod(index, COLUMNS)
        x, y = left + column * CELL[0], HEADER + row * CELL[1]
        caption = f"{each.rank}.  {each.record.record_id}"
        owner = each.record.agency + ", mirrored" * each.mirrored
        score = f"{each.score:.2f}, by chance {describe_chance(each.chance)}"
        place(x, y, each.portrait, caption, owner, score)
    sheet.save(path, "PNG")
