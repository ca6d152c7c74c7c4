"""A synthetic person as an artist might draw them from a witness's imperfect memory."""

import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.synthetic.anatomy import Looks, outline
from sketchid.face.synthetic.canvas import Canvas

PAPER = 246
PENCIL = 35


def draw_sketch(looks: Looks, rng: np.random.Generator) -> Array:
    canvas = Canvas(PAPER, rng)
    curves = outline(looks.misremembered(rng))
    head, eyes = canvas.area(curves["head"]), canvas.area(curves["eyes"])
    hair_tone = float(1 - looks.hair.mean() / 300)

    def stroke(name: str, pressure: float, width: int = 1) -> None:
        """Two passes of the pencil, never quite on each other."""
        for _ in range(2):
            unsteady = [curve + rng.normal(0, 0.5, 2) for curve in curves[name]]
            canvas.paint(canvas.line(unsteady, width), PENCIL, 0.6 * pressure)

    def hatch(name: str, tone: float) -> None:
        area = canvas.area(curves[name])
        canvas.paint(area, PENCIL, 0.4 * tone, 1)
        canvas.paint(canvas.strands(area), PENCIL, tone)

    def cover(name: str) -> None:
        canvas.paint(canvas.area(curves[name]), PAPER)

    hatch("back hair", hair_tone)
    for name in "neck", "shirt", "ears":
        cover(name)
        stroke(name, 0.7)
    canvas.paint(head, PAPER - 12)
    for name, width, blur in ("head", 16, 8), ("bridge", 4, 3), ("nose", 5, 3), ("lids", 10, 5):
        canvas.paint(canvas.line(curves[name], width), PENCIL, 0.22, blur, inside=head)
    stroke("jaw", 1)
    stroke("nose", 0.9)
    stroke("chin", 0.3)
    for name in "folds", "bags", "wrinkles":
        stroke(name, 0.4 * looks.wrinkles)
    hatch("beard", 0.55 * hair_tone)
    hatch("moustache", 0.8 * hair_tone)
    hatch("upper lip", 0.45)
    hatch("lower lip", 0.25)
    stroke("mouth", 1.2)
    for name in "nostrils", "marks", "brows":
        hatch(name, 1)
    cover("eyes")
    for name, tone in ("irises", 110), ("pupils", PENCIL), ("glints", PAPER):
        canvas.paint(canvas.area(curves[name]), tone, inside=eyes)
    stroke("eyes", 0.5)
    stroke("lids", 0.5)
    stroke("lashes", 1.1, 2)
    cover("hair")
    hatch("hair", hair_tone)
    stroke("hair", 0.5)
    return canvas.finish(grain=3)[..., 0]
