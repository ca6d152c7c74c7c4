"""Find a face and its 468 landmarks, with MediaPipe's two networks."""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError
from sketchid.face.geometry import move_back, resample, similarity
from sketchid.face.network import Network
from sketchid.face.weights import Weights

# Indices into the mesh. Left and right are the viewer's.
LEFT_EYE = [33, 133, 159, 145]
RIGHT_EYE = [263, 362, 386, 374]
NOSE = [1, 98, 327, 195]
MOUTH = [61, 291, 0, 17]
BROWS = [70, 105, 107, 300, 334, 336]
OUTLINE = [10, 54, 127, 93, 172, 149, 152, 378, 397, 323, 356, 284]

DETECTOR_SIDE = 128
MESH_SIDE = 192
MIN_SIDE = 24
# Views of the image as (zoom, stretch contrast). The second suits a face that fills the frame or
# is drawn faintly, the third one that is small on its page.
VIEWS = ((1.0, False), (0.65, True), (1.6, True))
TURNS = (1, 1j, -1j, -1)  # upright, on either side, upside down
MAX_TILT = np.radians(50)

# Both networks give logits. They also fit a mesh to a face that is upside down, though with less
# belief, so any fit that is not sure has to compete with those of the other views and turns.
SURE_DETECTION = 1.5
SURE_PRESENCE = 8.0
SIMILAR_SIZE = 0.8

# The detector predicts offsets from 2 anchors in each of 16x16 cells, then 6 in each of 8x8.
ANCHORS = np.array(
    [
        ((column + 0.5) * DETECTOR_SIDE / cells, (row + 0.5) * DETECTOR_SIDE / cells)
        for cells, repeats in ((16, 2), (8, 6))
        for row in range(cells)
        for column in range(cells)
        for _ in range(repeats)
    ]
)

# Callers work on several images at once, which beats spreading one over the cores.
cv2.setNumThreads(1)


@dataclass(frozen=True)
class Detection:
    centre: Array
    side: float
    eyes: Array
    logit: float


@dataclass(frozen=True)
class Mesh:
    """`points` is (468, 2), in pixels. `rivals` counts the other faces of about this one's size."""

    points: Array
    detection: float
    presence: float
    rivals: int


class Landmarker(threading.local):
    """Safe to share: each thread gets its own networks, which keep state between calls."""

    def __init__(self, weights: Weights) -> None:
        self._detector = Network(weights.detector, low=-1)
        self._mesh = Network(weights.mesh, low=0)

    def find(self, image: Array) -> Mesh:
        """Return the mesh of the main face in an RGB image."""
        doubtful = []
        for mesh in self._meshes(image):
            if mesh.detection >= SURE_DETECTION and mesh.presence >= SURE_PRESENCE:
                return mesh
            doubtful.append(mesh)
        if not doubtful:
            raise ImageError("no face found; use a frontal image, cropped to the head")
        return max(doubtful, key=lambda mesh: mesh.detection + mesh.presence / SURE_PRESENCE)

    def _meshes(self, image: Array) -> Iterator[Mesh]:
        if min(image.shape[:2]) < MIN_SIDE:
            return
        for turn, (zoom, stretch) in itertools.product(TURNS, VIEWS):
            view = _stretch(image) if stretch else image
            faces = sorted(self._detect(view, zoom * turn), key=lambda f: -_prominence(f, image))
            if not faces:
                continue
            # Only the main face is tried: a bystander's must never stand in for it.
            main = faces[0]
            points, presence = self._fit(view, main.centre, main.side, main.eyes)
            if presence < SURE_PRESENCE:
                centre = (points.min(axis=0) + points.max(axis=0)) / 2
                points, presence = self._fit(view, centre, main.side, main.eyes)
            if presence >= (0 if turn == 1 else SURE_PRESENCE):
                rivals = sum(face.side >= SIMILAR_SIZE * main.side for face in faces[1:])
                yield Mesh(points, main.logit, presence, rivals)

    def _detect(self, image: Array, view: complex) -> Iterator[Detection]:
        """The faces that are about upright once the image is zoomed and turned by `view`."""
        size = np.array(image.shape[1::-1])
        reach = size.max() / 2 / view
        square, matrix = _square(image, size / 2, np.array([reach.real, reach.imag]), DETECTOR_SIDE)
        outputs = self._detector.run(square)
        boxes, logits = outputs[0].reshape(-1, 8, 2), outputs[1].ravel()
        sides = boxes[:, 1].max(axis=1)
        points = boxes[:, [0, 2, 3]] + ANCHORS[:, None]  # the centre, then the eyes
        left = np.flatnonzero((logits >= 0) & (sides > 0))
        while len(left):
            best = left[logits[left].argmax()]
            near = np.hypot(*(points[left, 0] - points[best, 0]).T) <= sides[best] / 2
            votes, left = left[near], left[~near]
            mean = np.average(points[votes], axis=0, weights=expit(logits[votes]))
            side = np.average(sides[votes], weights=expit(logits[votes]))
            if abs(np.angle((mean[2] - mean[1]) @ [1, 1j])) <= MAX_TILT:
                mean = move_back(mean, matrix)
                scale = 2 * abs(reach) / DETECTOR_SIDE
                yield Detection(mean[0], float(side * scale), mean[1:], float(logits[best]))

    def _fit(self, image: Array, centre: Array, side: float, eyes: Array) -> tuple[Array, float]:
        """The mesh within a box, and the network's belief that a face is there."""
        across = eyes[1] - eyes[0]
        square, matrix = _square(image, centre, 0.75 * side * across / np.hypot(*across), MESH_SIDE)
        mesh, logit = self._mesh.run(square)
        return move_back(mesh.reshape(-1, 3)[:, :2], matrix), float(logit.item())


def _square(image: Array, centre: Array, reach: Array, side: int) -> tuple[Array, Array]:
    """Cut the square whose right edge is `reach` from its `centre`; return it and its map."""
    matrix = similarity(
        np.array([centre - reach, centre + reach]), np.array([[0, side / 2], [side, side / 2]])
    )
    return resample(image, matrix, (side, side)), matrix


def _prominence(face: Detection, image: Array) -> float:
    """A portrait's subject is large and near the middle."""
    middle = np.array(image.shape[1::-1]) / 2
    return face.side - float(np.hypot(*(face.centre - middle)))


def _stretch(image: Array) -> Array:
    return cv2.normalize(image, np.empty_like(image), 0, 255, cv2.NORM_MINMAX)
