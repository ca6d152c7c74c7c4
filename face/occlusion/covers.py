"""Draw sunglasses, scarves and masks of varied shape and colour, to train and to measure on."""

from collections.abc import Callable

import cv2
import numpy as np

from sketchid.face.align import PLAN_EYES
from sketchid.face.arrays import Array
from sketchid.face.geometry import move, similarity

# Given each pixel's x and y in the plan: how opaque it is there, its shade, and the parts it hides.
type Drawn = tuple[Array, Array, set[str]]
type Cover = Callable[[Array, Array, np.random.Generator], Drawn]


def sunglasses(x: Array, y: Array, rng: np.random.Generator) -> Drawn:
    width, height, squareness = rng.uniform(28, 38), rng.uniform(19, 30), rng.uniform(2, 5)
    across, down = np.abs(x) - rng.uniform(37, 42), y - rng.uniform(-1, 7)
    across = across - rng.uniform(0, 0.3) * down  # as an aviator's lens droops outwards
    lens = np.abs(across / width) ** squareness + np.abs(down / height) ** squareness
    bar = (np.abs(y + rng.uniform(4, 14)) < rng.uniform(1.5, 4)) & (np.abs(x) < 88)
    frame = (lens < rng.uniform(1.1, 1.6)) & (lens >= 1) | bar & (lens >= 1)
    brightness = rng.uniform(0.5, 1) if rng.random() < 0.25 else rng.uniform(0.05, 0.3)
    glare = np.exp(-(((across + down * rng.uniform(-1, 1) - rng.uniform(-25, 25)) / 7) ** 2))
    shade = brightness * (1 + down / height * rng.uniform(-0.4, 0.4)) + glare * rng.uniform(0, 0.4)
    opacity = np.where(frame, 1, (lens < 1) * rng.uniform(0.85, 1))
    return opacity, np.where(frame, rng.uniform(0, 1) ** 3, shade), {"eyes"}


def scarf(x: Array, y: Array, rng: np.random.Generator) -> Drawn:
    top = rng.uniform(25, 40) if rng.random() < 0.5 else rng.uniform(56, 66)
    edge = top + rng.uniform(-0.08, 0.08) * x + rng.uniform(0, 14) * (x / 90) ** 2
    edge += rng.uniform(0, 3) * np.sin(x / rng.uniform(8, 25) + rng.uniform(0, 6))
    is_cloth = (y > edge) & (np.abs(x) < rng.uniform(88, 105) + 0.15 * (y - top))
    return is_cloth * 1.0, _cloth(x, y, rng), {"mouth", "nose"} if top < 50 else {"mouth"}


def mask(x: Array, y: Array, rng: np.random.Generator) -> Drawn:
    edge = rng.uniform(14, 30) + rng.uniform(0.1, 0.3) * np.abs(x)
    jaw = np.abs(x / rng.uniform(76, 88)) ** 2.5 + np.abs((y - 50) / rng.uniform(88, 100)) ** 2.5
    return (y > edge) * (jaw < 1) * 1.0, _cloth(x, y, rng), {"mouth", "nose"}


def draw(
    image: Array, eyes: Array, cover: Cover, rng: np.random.Generator
) -> tuple[Array, set[str]]:
    """A grey or RGB image with the cover on the face that has these eyes, and the parts hidden."""
    pixels = np.dstack(np.meshgrid(np.arange(image.shape[1]), np.arange(image.shape[0])))
    plan = move(pixels, similarity(eyes, PLAN_EYES)).astype(np.float32)
    opacity, shade, parts = cover(plan[..., 0], plan[..., 1], rng)
    opacity = cv2.GaussianBlur(opacity.astype(np.float32), (0, 0), 0.7)
    paint = 255 * shade + rng.normal(0, 2, shade.shape)
    if image.ndim == 3:
        opacity, paint = opacity[..., None], paint[..., None] * rng.uniform(0.35, 1, 3)
    return (image + opacity * (paint - image)).clip(0, 255).astype(np.uint8), parts


def _cloth(x: Array, y: Array, rng: np.random.Generator) -> Array:
    """Folds, and perhaps stripes or checks."""
    shade = 1 - rng.uniform(0, 0.4) * (x / 100) ** 2
    for _ in range(3):
        across = y + rng.uniform(-0.4, 0.4) * x + rng.uniform(-0.004, 0.004) * x**2
        shade += rng.uniform(0, 0.12) * np.sin(across / rng.uniform(2, 9) + rng.uniform(0, 6))
    for angle in rng.uniform(0, np.pi) + np.pi / 2 * np.arange(rng.integers(3)):
        along = (x * np.cos(angle) + y * np.sin(angle)) / rng.uniform(1.5, 6)
        shade *= 1 - rng.uniform(0.1, 0.5) * (np.sin(along) > 0)
    return rng.uniform(0.1, 1) * shade
