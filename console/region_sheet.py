"""A picture of two faces, and of each region of both beside its score."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sketchid.console.lettering import ALARM, MUTED, write
from sketchid.face.extract import Found
from sketchid.face.regions.compare import Comparison, corners, on_portrait
from sketchid.face.regions.layout import Layout

ZOOM = 2
GAP, HEADER, LEFT = 16, 76, 420
CROP, CELL, COLUMNS = (150, 140), (330, 204), 3


def save_region_sheet(
    path: Path,
    names: Sequence[str],
    faces: Sequence[Found],
    layouts: Sequence[Layout],
    result: Comparison,
    notice: str,
) -> None:
    rows = len(result.regions) // COLUMNS
    sheet = Image.new("RGB", (LEFT + COLUMNS * CELL[0], HEADER + rows * CELL[1] + GAP), "white")
    title = f"Score {result.score:.2f}; regions cut by {layouts[0].cutting}"
    write(sheet, GAP, 12, title, sheet.width, size=20)
    write(sheet, GAP, 42, notice, sheet.width, colour=ALARM)
    for side, (name, found, layout) in enumerate(zip(names, faces, layouts, strict=True)):
        portrait = Image.open(io.BytesIO(found.portrait(ZOOM)), formats=["JPEG"])
        for index, region in enumerate(result.regions):
            left, top, right, bottom = np.multiply(
                corners(layout, region), portrait.size * 2
            ).tolist()
            x, y = _cell(index)
            crop = ImageOps.contain(portrait.crop((left, top, right, bottom)), CROP)
            sheet.paste(crop, (x + side * (CROP[0] + 6), y + 42))
        for point in layout.landmarks.values():
            ImageDraw.Draw(portrait).circle(
                (on_portrait(point) * portrait.size).tolist(), 3, "#00e0ff", "black"
            )
        top = HEADER + side * (portrait.height + 30)
        write(sheet, GAP, top, f"{'AB'[side]}: {name}", portrait.width)
        sheet.paste(portrait, (GAP, top + 22))
    for index, (region, score) in enumerate(result.regions.items()):
        x, y = _cell(index)
        write(
            sheet, x, y, f"{region.replace('_', ' ').capitalize()}: {score:.2f}", CELL[0], size=16
        )
        if result.errors:
            note = f"equal error rate in training: {result.errors[region]:.0%}"
            write(sheet, x, y + 21, note, CELL[0], size=13, colour=MUTED)
    sheet.save(path, "PNG")


def _cell(index: int) -> tuple[int, int]:
    row, column = divmod(index, COLUMNS)
    return LEFT + column * CELL[0], HEADER + row * CELL[1]
