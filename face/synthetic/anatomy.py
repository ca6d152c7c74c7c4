"""A synthetic person's looks, and the curves that both the photo and the sketch are drawn from.

Lengths are in pixels of a 320x400 picture, from the point between the eyes, with y downward.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from sketchid.face.arrays import Array
from sketchid.face.synthetic.census import Demographics

# The least and the greatest value of each measure.
MEASURES = {
    "eye_x": (33, 39),
    "eye_width": (13, 18.5),
    "eye_height": (4.8, 8),
    "eye_slant": (-2.5, 3),
    "lid": (2, 6),
    "brow_y": (14, 25),
    "brow_arch": (0, 8),
    "brow_slant": (-5, 5),
    "brow_gap": (8, 19),
    "brow_length": (36, 50),
    "brow_weight": (2.5, 8),
    "nose_y": (38, 54),
    "nose_width": (14, 24),
    "nose_tip": (0, 6),
    "bridge": (5, 10),
    "mouth_y": (24, 35),
    "mouth_width": (22, 35),
    "upper_lip": (3, 9),
    "lower_lip": (5, 13),
    "smile": (-3, 5),
    "chin_y": (36, 52),
    "chin_width": (16, 36),
    "jaw": (54, 76),
    "cheek": (70, 85),
    "forehead": (58, 84),
    "ear": (6, 14),
    "hairline": (-10, 12),
    "parting": (-40, 40),
    "hair_depth": (4, 24),
    "crease": (6, 16),
}
# How dark the skin is, from 0 to 1. The ranges overlap widely, as people's do.
SKIN = {"W": (0, 0.35), "B": (0.45, 1), "H": (0.15, 0.6), "A": (0.1, 0.5), "O": (0, 0.9)}
HAIR_COLOURS = ((28, 24, 22), (52, 38, 30), (88, 60, 38), (120, 66, 36), (168, 136, 84))
IRIS_COLOURS = ((58, 38, 26), (92, 62, 34), (78, 98, 72), (84, 110, 136))


@dataclass(frozen=True)
class Looks:
    """`measures` places each of MEASURES between 0 and 1; `marks` are moles, (count, 2)."""

    measures: Array
    skin: Array
    hair: Array
    iris: Array
    hair_length: float
    moustache: bool
    beard: bool
    wrinkles: float
    marks: Array

    @property
    def sizes(self) -> dict[str, float]:
        """The measures in pixels."""
        return {
            name: float(least + share * (greatest - least))
            for (name, (least, greatest)), share in zip(
                MEASURES.items(), self.measures, strict=True
            )
        }

    def sized(self, sizes: dict[str, float]) -> Looks:
        """With some measures given in pixels, which may be outside their ranges."""
        least, greatest = np.transpose(list(MEASURES.values()))
        pixels = np.array(list((self.sizes | sizes).values()))
        return replace(self, measures=(pixels - least) / (greatest - least))

    def misremembered(self, rng: np.random.Generator) -> Looks:
        """Every measure a little off, two of them well off, and some marks forgotten."""
        errors = rng.normal(0, 0.08, len(MEASURES))
        errors[rng.choice(len(errors), 2)] *= 3
        kept = rng.random(len(self.marks)) < 0.7
        return replace(self, measures=np.clip(self.measures + errors, 0, 1), marks=self.marks[kept])


AVERAGE = Looks(
    measures=np.full(len(MEASURES), 0.5),
    skin=np.array([190, 152, 128]),
    hair=np.array(HAIR_COLOURS[1]),
    iris=np.array(IRIS_COLOURS[1]),
    hair_length=0,
    moustache=False,
    beard=False,
    wrinkles=0.15,
    marks=np.empty((0, 2)),
)


def draw_looks(person: Demographics, rng: np.random.Generator) -> Looks:
    darkness = rng.uniform(*SKIN[person.race])
    fair = darkness < 0.3
    hair = np.array(HAIR_COLOURS[rng.integers(5 if fair else 2)])
    grey = np.clip((person.age - rng.uniform(40, 65)) / 25, 0, 0.8)
    male = person.sex == "M"
    return Looks(
        measures=rng.random(len(MEASURES)),
        skin=np.array([238, 200, 176]) * (1 - darkness) + np.array([108, 70, 50]) * darkness,
        hair=hair * (1 - grey) + 175 * grey,
        iris=np.array(IRIS_COLOURS[rng.integers(4 if fair else 2)]),
        hair_length=rng.uniform(-25, 5)
        if rng.random() < (0.92 if male else 0.1)
        else rng.uniform(70, 170),
        moustache=male and rng.random() < 0.3,
        beard=male and rng.random() < 0.25,
        wrinkles=float(np.clip((person.age - 22) / 45 + rng.normal(0, 0.12), 0, 1)),
        marks=rng.uniform((25, 18), (58, 70), (3, 2))[: rng.integers(4)] * [rng.choice([-1, 1]), 1],
    )


def spline(*points: tuple[float, float]) -> Array:
    """A smooth curve through the points."""
    steps = np.arange(len(points))
    return CubicSpline(steps, points, bc_type="natural")(np.linspace(0, steps[-1], 8 * len(points)))


def symmetric(*half: tuple[float, float]) -> Array:
    """A curve through points that run from the right to the middle line, and on to the left."""
    return spline(*half, *((-x, y) for x, y in reversed(half[:-1])))


def both(curve: Array) -> list[Array]:
    return [curve, curve * [-1, 1]]


def disc(x: float, y: float, width: float, height: float) -> Array:
    turn = np.linspace(0, 2 * np.pi, 24)
    return np.column_stack([x + width * np.cos(turn), y + height * np.sin(turn)])


def outline(looks: Looks) -> dict[str, list[Array]]:
    """The curves of each feature, each (points, 2)."""
    sizes = looks.sizes
    return _head(sizes, looks) | _eyes(sizes) | _nose(sizes) | _mouth(sizes, looks)


def _head(size: dict[str, float], looks: Looks) -> dict[str, list[Array]]:
    cheek, brow, depth = size["cheek"], -size["forehead"], size["hair_depth"]
    mouth = size["nose_y"] + size["mouth_y"]
    chin = mouth + size["chin_y"]
    jaw_line = (cheek - 3, 32), (size["jaw"], mouth), (size["chin_width"], chin - 7), (0, chin)
    jaw = symmetric((cheek, -12), *jaw_line)
    end, top = looks.hair_length, brow - 30 - depth
    side = cheek + depth / 2 + 3
    crown = (side, -42), (0.72 * side, top + 22), (0, top)
    fringe = spline(
        (cheek - 1, 0),
        (cheek - 8, -38),
        (cheek - 24, brow + 6),
        (size["parting"] / 2, brow + size["hairline"]),
        (24 - cheek, brow + 6),
        (8 - cheek, -38),
        (1 - cheek, 0),
    )
    neck = size["jaw"] - 12
    beard_top = symmetric((cheek - 5, 28), (size["jaw"] - 18, mouth + 4), (0, mouth + 20))
    return {
        "jaw": [jaw],
        "head": [
            np.vstack([jaw, symmetric((cheek, -12), (cheek - 14, brow), (0, brow - 24))[::-1]])
        ],
        "hair": [np.vstack([symmetric((cheek + 1, -4), *crown), fringe[::-1]])],
        "back hair": [symmetric((side + 6, end), (side + 5, end / 2 - 20), *crown)] * (end > 10),
        "ears": both(disc(cheek + 1, 16, size["ear"], 14 + size["ear"] * 0.7)),
        "neck": [np.array([(-neck, 260), (-neck, mouth), (neck, mouth), (neck, 260)])],
        "shirt": [
            np.vstack(
                [
                    [(190, 260), (170, chin + 62)],
                    symmetric((neck + 2, chin + 16), (neck - 16, chin + 42), (0, chin + 52)),
                    [(-170, chin + 62), (-190, 260)],
                ]
            )
        ],
        "beard": [np.vstack([symmetric(*jaw_line), beard_top[::-1]])] * looks.beard,
        "wrinkles": [
            symmetric((38, y + 2), (18, y - 1), (0, y)) for y in (brow * 0.6, brow * 0.74)
        ],
        "marks": [disc(x, y, 1.7, 1.7) for x, y in looks.marks],
    }


def _eyes(size: dict[str, float]) -> dict[str, list[Array]]:
    x, width, height = size["eye_x"], size["eye_width"], size["eye_height"]
    inner, outer = (x - width, 1 + size["eye_slant"] / 2), (x + width, -size["eye_slant"])
    upper = spline(inner, (x - width / 2, -0.8 * height), (x + width / 3, -height), outer)
    lower = spline(inner, (x, 0.7 * height), outer)
    gap, y, length = size["brow_gap"], -size["brow_y"], size["brow_length"]
    brow = spline(
        (gap, y + size["brow_slant"] / 2),
        (gap + 0.6 * length, y - size["brow_arch"]),
        (gap + length, y + 3 - size["brow_slant"] / 2),
    )
    taper = np.outer(np.linspace(1, 0.3, len(brow)), (0, size["brow_weight"]))
    return {
        "eyes": both(np.vstack([upper, lower[::-1]])),
        "lashes": both(upper),
        "lids": both(upper[3:] - (0, size["lid"])),
        "bags": both(lower[3:-2] + np.array([0, 7])),
        "sockets": both(disc(x - 3, -3, width + 6, height + 8)),
        "irises": both(disc(x, -0.5, 6.8, 6.8)),
        "pupils": both(disc(x, -0.5, 2.9, 2.9)),
        "glints": [disc(side * x - 2, -2.5, 1.1, 1.1) for side in (-1, 1)],
        "brows": both(np.vstack([brow, (brow - taper)[::-1]])),
    }


def _nose(size: dict[str, float]) -> dict[str, list[Array]]:
    y, width, bridge = size["nose_y"], size["nose_width"], size["bridge"]
    wing = spline((width - 5, y - 14), (width, y - 5), (width - 3, y + 1))
    return {
        "bridge": both(spline((bridge + 4, -6), (bridge, 10), (bridge + 3, y - 16))),
        "nose": [*both(wing), symmetric((width - 6, y), (6, y + 1), (0, y + size["nose_tip"]))],
        "nostrils": both(disc(width * 0.52, y - 0.5, width * 0.23, 2.2)),
        "ridge": [disc(0, y * 0.48, 3.5, y * 0.42)],
    }


def _mouth(size: dict[str, float], looks: Looks) -> dict[str, list[Array]]:
    nose, width, lip = size["nose_y"], size["mouth_width"], size["upper_lip"]
    y = nose + size["mouth_y"]
    corner = (width, y - size["smile"])
    top = symmetric(corner, (width / 2, y - lip * 0.8), (6, y - lip), (0, y - lip * 0.75))
    bottom = symmetric(
        corner, (width / 2, y + size["lower_lip"] * 0.85), (0, y + size["lower_lip"])
    )
    parting = symmetric(corner, (width / 2, y - 0.5), (0, y + 1))
    whiskers = symmetric((width + 4, y - 2), (width * 0.6, nose + 10), (0, nose + 8))
    fold = (size["nose_width"] + 4, nose - 6), (width + size["crease"] / 2, nose + 14)
    return {
        "upper lip": [np.vstack([top, parting[::-1]])],
        "lower lip": [np.vstack([bottom, parting[::-1]])],
        "mouth": [parting],
        "chin": [bottom[12:-12] + np.array([0, 8])],
        "folds": both(spline(*fold, (width + size["crease"], y + 2))),
        "moustache": [np.vstack([whiskers, top[::-1] - (0, 1)])] * looks.moustache,
    }
