"""A picture that takes soft-edged, part-transparent fills and strokes."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sketchid.face.arrays import Array
from sketchid.face.geometry import move

WIDTH, HEIGHT = 320, 400
SUBPIXEL_BITS = 4


class Canvas:
    """Unless a `pose` is given, the head is placed, sized and tilted a little at random."""

    def __init__(
        self, background: ArrayLike, rng: np.random.Generator, pose: Array | None = None
    ) -> None:
        self._rng = rng
        self._pixels = np.full((HEIGHT, WIDTH, 3), background, np.uint8)
        if pose is None:
            pose = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 2), rng.uniform(0.94, 1.08))
            pose[:, 2] = rng.normal((WIDTH / 2, 170), 4)
        self._pose = pose

    def area(self, curves: list[Array]) -> Array:
        """A mask of what the curves enclose."""
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        for curve in self._placed(curves):
            cv2.fillPoly(mask, [curve], 255, cv2.LINE_AA, SUBPIXEL_BITS)
        return mask

    def line(self, curves: list[Array], width: int = 1) -> Array:
        """A mask of the curves themselves."""
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        return cv2.polylines(
            mask, self._placed(curves), False, 255, width, cv2.LINE_AA, SUBPIXEL_BITS
        )

    def strands(self, mask: Array) -> Array:
        """The mask, streaked like hair or pencil hatching."""
        noise = self._rng.integers(0, 256, (HEIGHT // 14, WIDTH * 2 // 3), np.uint8)
        return within(mask, cv2.resize(noise, (WIDTH, HEIGHT)))

    def paint(
        self,
        mask: Array,
        colour: ArrayLike,
        opacity: float = 1,
        blur: float = 0,
        inside: Array | None = None,
    ) -> None:
        if blur:
            mask = cv2.stackBlur(mask, (2 * round(2 * blur) + 1,) * 2)
        if inside is not None:
            mask = within(mask, inside)
        left, top, width, height = cv2.boundingRect(mask)
        if width:
            box = np.s_[top : top + height, left : left + width]
            alpha = mask[box] * np.float32(opacity / 255)
            ink = np.full((height, width, 3), np.clip(colour, 0, 255), np.uint8)
            self._pixels[box] = cv2.blendLinear(ink, self._pixels[box], alpha, 1 - alpha)

    def finish(self, grain: float) -> Array:
        """(400, 320, 3) uint8."""
        noise = grain * self._rng.standard_normal((HEIGHT, WIDTH, 1), dtype=np.float32)
        return np.clip(cv2.GaussianBlur(self._pixels, (0, 0), 0.6) + noise, 0, 255).astype(np.uint8)

    def _placed(self, curves: list[Array]) -> list[Array]:
        return [(move(curve, self._pose) * 2**SUBPIXEL_BITS).astype(np.int32) for curve in curves]


def within(mask: Array, other: Array) -> Array:
    return cv2.multiply(mask, other, scale=1 / 255)
