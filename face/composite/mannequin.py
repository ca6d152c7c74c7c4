"""A drawn head that fits a model's mean face. Hair, neck, ears and wrinkles are taken from it,
so that none of them is a real person's."""

from dataclasses import replace

import cv2
import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.composite.names import WORN
from sketchid.face.composite.warp import EYES, SIZE
from sketchid.face.geometry import similarity
from sketchid.face.synthetic.anatomy import HAIR_COLOURS, Looks, disc, outline
from sketchid.face.synthetic.canvas import WIDTH, Canvas, within
from sketchid.face.synthetic.photo import paint_photo

BACKGROUND, SHIRT = (186, 190, 197), (92, 96, 104)
BLACK, DARK_BROWN, BROWN, RED, BLOND = HAIR_COLOURS
COLOURS = (DARK_BROWN, BLACK, BROWN, RED, BLOND, (96, 90, 86), (156, 153, 150))
# Each style's length, and how it differs from the middle of each measure's range.
STYLES: dict[str, tuple[float, dict[str, float]]] = {
    "short": (0, {}),
    "cropped": (0, {"hair_depth": 1, "hairline": -4}),
    "receding": (0, {"hair_depth": 2, "hairline": -24}),
    "parted left": (0, {"parting": -36, "hairline": -5}),
    "parted right": (0, {"parting": 36, "hairline": -5}),
    "thick": (0, {"hair_depth": 26}),
    "fringe": (0, {"hair_depth": 17, "hairline": 24}),
    "chin length": (85, {}),
    "shoulder length": (125, {}),
    "long": (165, {}),
}


class Mannequin:
    """It is drawn with its eyes where a composite's are."""

    def __init__(self, looks: Looks) -> None:
        self.looks = looks
        self._eyes = np.array([[-1, 0], [1, 0]]) * looks.sizes["eye_x"]
        self.pose = similarity(self._eyes, EYES)

    def picture(self) -> Array:
        """Bald and clean-shaven."""
        curves = outline(self.looks)
        curves["hair"] = curves["back hair"] = curves["marks"] = []
        paint_photo(canvas := self._canvas(), self.looks, curves, lambda: SHIRT)
        return _reduced(canvas.finish(grain=0))

    def ageing(self) -> Array:
        """What the wrinkles of old age add to each pixel."""
        old = Mannequin(replace(self.looks, wrinkles=1)).picture()
        return old - self.picture().astype(np.float32)

    def strands(self) -> Array:
        streaks = self._canvas().strands(np.full_like(self._canvas().area([]), 255))
        return 255 - cv2.GaussianBlur(_reduced(streaks), (0, 0), 0.5) // 3

    def layers(self) -> dict[str, Array]:
        """The opacity of each thing that can be worn, by its kind and its place in WORN."""
        canvas, size = self._canvas(), self.looks.sizes
        hairy = outline(replace(self.looks, moustache=True, beard=True))
        whiskers, beard = canvas.area(hairy["moustache"]), canvas.area(hairy["beard"])
        chin = canvas.area([disc(0, size["nose_y"] + size["mouth_y"] + 34, 27, 34)])
        thin = cv2.erode(whiskers, np.ones((4, 5), np.uint8))
        # Each one's area, opacity and blur.
        drawn = {("hair", style): (self._hair(style), 1.0, 1.0) for style in STYLES} | {
            ("moustache", "thin"): (thin, 0.7, 1),
            ("moustache", "full"): (whiskers, 0.88, 1),
            ("beard", "stubble"): (beard, 0.3, 4),
            ("beard", "goatee"): (within(beard, chin), 0.72, 2),
            ("beard", "full"): (beard, 0.72, 2.5),
        }
        layers = {}
        for kind in "hair", "moustache", "beard":
            for place, name in enumerate(WORN[kind]):
                area, opacity, blur = drawn.get((kind, name), (beard, 0, 1))
                soft = cv2.GaussianBlur(_reduced(area), (0, 0), blur)
                layers[f"{kind} {place}"] = (opacity * soft).astype(np.uint8)
        return layers

    def _hair(self, style: str) -> Array:
        length, sizes = STYLES[style]
        canvas, curves = (
            self._canvas(),
            outline(replace(self.looks.sized(sizes), hair_length=length)),
        )
        body = [curve for name in ("head", "neck", "shirt", "ears") for curve in curves[name]]
        behind = within(canvas.area(curves["back hair"]), 255 - canvas.area(body))
        return cv2.add(canvas.area(curves["hair"]), behind)

    def _canvas(self) -> Canvas:
        pose = similarity(self._eyes, (EYES + 0.5) * WIDTH / SIZE[0] - 0.5)
        return Canvas(BACKGROUND, np.random.default_rng(0), pose)


def _reduced(image: Array) -> Array:
    return cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA)
