"""A simulated witness, who compares pictures with the one in mind and knows nothing of genes."""

from collections.abc import Callable

import cv2
import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.composite.mannequin import COLOURS, STYLES
from sketchid.face.composite.names import SLIDER_END, SLIDERS, WORN
from sketchid.face.composite.sitting import Sitting, Step
from sketchid.face.composite.warp import EYES, SIZE
from sketchid.face.extract import Found
from sketchid.face.geometry import move, resample, similarity
from sketchid.face.landmarks import Landmarker
from sketchid.face.synthetic.anatomy import Looks

SLIDER_STOPS = range(-SLIDER_END + 1, SLIDER_END, 3)
# At half size: from the brows to the chin, and from cheek to cheek.
FACE = cv2.ellipse(np.zeros((160, 128), np.uint8), (64, 90), (33, 40), 0, 0, 360, 1, -1) > 0
CHEEKS = [50, 280]

# What a picture leaves in the mind: some arrays, each with its weight.
type Judge = Callable[[Array], list[tuple[Array, float]]]


def portrait(found: Found) -> Array:
    return resample(found.image, similarity(found.mesh.eyes, EYES), SIZE)


def by_proportions(landmarker: Landmarker, typical: Array) -> Judge:
    """The face mesh's 468 points, whatever their place, size and tilt; and the complexion."""
    frame = landmarker.fit_at(typical, EYES).points

    def judge(picture: Array) -> list[tuple[Array, float]]:
        points = landmarker.fit_at(picture, EYES).points
        patches = np.vstack(
            [cv2.getRectSubPix(picture, (9, 9), at) for at in points[CHEEKS].tolist()]
        )
        complexion = cv2.cvtColor(patches, cv2.COLOR_RGB2Lab).mean(axis=(0, 1))
        return [(move(points, similarity(points, frame)).ravel(), 2 / 3), (complexion, 1 / 3)]

    return judge


def by_pixels(picture: Array) -> list[tuple[Array, float]]:
    """The face's colouring, and its contrast at a coarse and at a fine scale, pixel by pixel."""
    lab = cv2.cvtColor(cv2.pyrDown(picture), cv2.COLOR_RGB2Lab).astype(np.float32)
    light = lab[..., 0].copy()
    middle, coarse = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (2, 6))
    contrasts = (middle - coarse) / (coarse + 20), (light - middle) / (middle + 20)
    return [(each[FACE].ravel(), 1 / 3) for each in (cv2.blur(lab, (9, 9)), *contrasts)]


class Eye:
    """It scales a judge's arrays so that two of the strangers are about 1 apart."""

    def __init__(self, judge: Judge, strangers: list[Array]) -> None:
        arrays = zip(*([array for array, _ in judge(each)] for each in strangers), strict=True)
        self._judge, self._spreads = judge, [2 * np.var(each, axis=0).sum() for each in arrays]

    def see(self, picture: Array) -> Array:
        parts = zip(self._judge(picture), self._spreads, strict=True)
        return np.concatenate([array * np.sqrt(weight / by) for (array, weight), by in parts])


class Witness:
    """Each look misjudges each distance, by `noise` of it in standard deviation."""

    def __init__(self, target: Array, eye: Eye, noise: float, seed: int) -> None:
        self._eye, self._memory = eye, eye.see(target)
        self._noise, self._rng = noise, np.random.default_rng(seed)
        self.mistakes: list[bool] = []

    def distance(self, picture: Array) -> float:
        return float(np.linalg.norm(self._eye.see(picture) - self._memory))

    def pick(self, sitting: Sitting) -> Sitting:
        distances = list(map(self.distance, sitting.draw(sitting.shown)))
        place = self._least(distances)
        self.mistakes.append(distances[place] > min(distances))
        return sitting.after(Step("pick", value=place + 1))

    def adjust(self, sitting: Sitting) -> Sitting:
        for name in SLIDERS:
            tried = [sitting.after(Step("adjust", name, value)) for value in SLIDER_STOPS]
            sitting = tried[self._least([self.distance(each.picture()) for each in tried])]
        return sitting

    def _least(self, distances: list[float]) -> int:
        return int(np.argmin(distances * (1 + self._rng.normal(0, self._noise, len(distances)))))


def hair_of(looks: Looks) -> list[Step]:
    """The choices of a witness who remembers a synthetic person's hair."""

    def gap(style: str) -> float:
        length, sizes = STYLES[style]
        usual = {"hair_depth": 14, "hairline": 1, "parting": 0} | sizes
        gaps = (
            abs(looks.sizes[name] - size) / (4 if name == "parting" else 1)
            for name, size in usual.items()
        )
        return abs(max(looks.hair_length, 0) - length) + sum(gaps)

    colour = np.linalg.norm(np.subtract(COLOURS, looks.hair), axis=1).argmin()
    return [
        Step("hair", min(STYLES, key=gap)),
        Step("colour", WORN["colour"][colour]),
        Step("moustache", "full" if looks.moustache else "none"),
        Step("beard", "full" if looks.beard else "none"),
    ]
