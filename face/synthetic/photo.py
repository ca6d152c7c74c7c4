"""A synthetic person's booking photo."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sketchid.face.arrays import Array
from sketchid.face.synthetic.anatomy import Looks, outline
from sketchid.face.synthetic.canvas import Canvas


def draw_photo(looks: Looks, rng: np.random.Generator) -> Array:
    canvas = Canvas(rng.uniform(165, 205) + rng.uniform(0, (4, 10, 24)), rng)
    paint_photo(canvas, looks, outline(looks), lambda: rng.uniform(40, 150, 3))
    return canvas.finish(grain=2.5)


def paint_photo(
    canvas: Canvas, looks: Looks, curves: dict[str, list[Array]], shirt: Callable[[], ArrayLike]
) -> None:
    area = {name: canvas.area(curve) for name, curve in curves.items()}
    skin, head = looks.skin, area["head"]
    shadow = skin * (0.5, 0.44, 0.42)

    def paint_hair(name: str, opacity: float = 1, blur: float = 0.5) -> None:
        canvas.paint(area[name], looks.hair, opacity, blur)
        canvas.paint(canvas.strands(area[name]), looks.hair * 0.5, 0.7 * opacity)

    def shade(name: str, width: int, opacity: float, blur: float) -> None:
        canvas.paint(canvas.line(curves[name], width), shadow, opacity, blur, inside=head)

    paint_hair("back hair")
    canvas.paint(area["neck"], skin * 0.86)
    canvas.paint(canvas.line(curves["jaw"], 22), shadow, 0.6, 7, inside=area["neck"])
    canvas.paint(area["shirt"], shirt())
    canvas.paint(area["ears"], skin * (0.9, 0.83, 0.82))
    canvas.paint(head, skin)
    shade("head", 22, 0.5, 9)
    canvas.paint(area["sockets"], shadow, 0.38, 5)
    shade("bridge", 4, 0.42, 3)
    canvas.paint(area["ridge"], skin * 1.2, 0.6, 3)
    shade("nose", 6, 0.3, 3)
    shade("nose", 1, 0.75, 0.5)
    canvas.paint(area["nostrils"], shadow * 0.45, 0.9, 0.5)
    shade("folds", 2, 0.15 + 0.45 * looks.wrinkles, 1.5)
    shade("bags", 1, 0.15 + 0.5 * looks.wrinkles, 1)
    shade("wrinkles", 1, 0.5 * looks.wrinkles, 1)
    shade("chin", 4, 0.45, 2.5)
    shade("lids", 1, 0.7, 0.5)
    canvas.paint(area["marks"], shadow * 0.7, 0.8, 0.5)
    paint_hair("beard", 0.6, 3)
    canvas.paint(area["upper lip"], skin * (0.74, 0.52, 0.55), 0.9, 0.5)
    canvas.paint(area["lower lip"], skin * (0.88, 0.63, 0.66), 0.9, 1)
    canvas.paint(canvas.line(curves["mouth"]), shadow * 0.45)
    paint_hair("moustache", 0.8, 1)
    canvas.paint(area["eyes"], 0.3 * skin + 155)
    for name, colour in ("irises", looks.iris), ("pupils", 12), ("glints", 240):
        canvas.paint(area[name], colour, inside=area["eyes"])
    shade("eyes", 1, 0.6, 0)
    canvas.paint(canvas.line(curves["lashes"], 2), (34, 24, 20), 0.9)
    canvas.paint(area["brows"], looks.hair * 0.6, 0.88, 1)
    paint_hair("hair", blur=1)
