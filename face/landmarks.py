"""Choose an image's face, and find its 468 landmarks with MediaPipe's mesh network."""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.detector import Detection, Detector, distinct
from sketchid.face.errors import ImageError, NoFace
from sketchid.face.geometry import cut_square, move_back
from sketchid.face.network import Network
from sketchid.face.weights import Weights

# Indices into the mesh. Left and right are the viewer's.
LEFT_EYE = [33, 133, 159, 145]
RIGHT_EYE = [263, 362, 386, 374]
NOSE = [1, 98, 327, 195]
MOUTH = [61, 291, 0, 17]
BROWS = [70, 105, 107, 300, 334, 336]
OUTLINE = [10, 54, 127, 93, 172, 149, 152, 378, 397, 323, 356, 284]
TEMPLES = [234, 454]

POINTS = 468
MESH_SIDE = 192
MIN_SIDE = 24
# Views of the image as (zoom, stretch contrast). The second suits a face that fills the frame or
# is drawn faintly, the third one that has room around it.
VIEWS = ((1.0, False), (0.65, True), (1.6, True))
# For a face that is small on its page, down to about a thirtieth of it.
TILE_ZOOMS = (2.5, 5)
TURNS = (1, 1j, -1j, -1)  # upright, on either side, upside down
SMALL_FACE = 0.22  # of the image's longer side: another of that size may have been overlooked

# Both networks give logits. They also fit a mesh to a face that is upside down, though with less
# belief, so any fit that is not sure has to compete with those of the other views and turns.
SURE_DETECTION = 1.5
SURE_PRESENCE = 8.0
SIMILAR_SIZE = 0.75
SIMILAR_UNFRAMED = 0.6  # where the picture is not centred on any one face
PROFILE_DEGREES = 40
MAX_RIVALS = 5
# In the spans between the eyes: a face's box, and how far a mesh may put an eye from a person's.
SIDE_IN_SPANS = 2.4
EYE_TOLERANCE = 0.5

# Callers work on several images at once, which beats spreading one over the cores.
cv2.setNumThreads(1)


@dataclass(frozen=True)
class Mesh:
    """`points` is (468, 2), in pixels. `yaw` is how many degrees the head is turned aside.

    `bystanders` counts other faces of about this size, and `rivals` those of them
    that could be the subject.
    """

    points: Array
    detection: float
    presence: float
    yaw: float
    bystanders: int = 0
    rivals: int = 0

    @property
    def eyes(self) -> Array:
        return np.array([self.points[eye].mean(axis=0) for eye in (LEFT_EYE, RIGHT_EYE)])

    @property
    def is_frontal(self) -> bool:
        return abs(self.yaw) < PROFILE_DEGREES

    @property
    def is_sure(self) -> bool:
        return self.detection >= SURE_DETECTION and self.presence >= SURE_PRESENCE


class Landmarker(threading.local):
    """Safe to share: each thread gets its own networks, which keep state between calls."""

    def __init__(self, weights: Weights) -> None:
        self._detector = Detector(weights.detector)
        self._mesh = Network(weights.mesh, low=0)

    def find(self, image: Array, is_covered: bool = False) -> Mesh:
        """Return the mesh of the main face in an RGB image.

        The mesh network doubts a covered face, yet fits it well, so then the detector decides.
        """
        seen = []
        for mesh in self._meshes(image):
            seen.append(mesh)
            if mesh.is_sure:
                return mesh
        if not seen and is_covered and (faces := self._detector.in_middle(image, 1)):
            return self._choose(image, faces)
        if not seen:
            raise NoFace("no face found; use a frontal image, cropped to the head")
        return max(seen, key=lambda mesh: mesh.detection + mesh.presence / SURE_PRESENCE)

    def at(self, image: Array, eyes: Array) -> Mesh:
        """The mesh of the face whose eyes, (2, 2) in either order, a person has pointed at."""
        span, stretched = float(np.hypot(*(eyes[1] - eyes[0]))), _stretch(image)
        if span < 4 or (eyes > image.shape[1::-1]).any():
            raise ImageError(
                "those eye positions are outside the image, or too close; give each eye's x and y"
            )
        meshes = []
        for pair, view in itertools.product((eyes, eyes[::-1]), (image, stretched)):
            mesh = self.fit_at(view, pair)
            if mesh.presence >= 0 and np.abs(mesh.eyes - pair).max() <= EYE_TOLERANCE * span:
                meshes.append(mesh)
        if not meshes:
            raise NoFace("no face found at those eye positions; give each eye's x and y")
        return max(meshes, key=lambda mesh: mesh.presence)

    def fit_at(self, image: Array, eyes: Array) -> Mesh:
        """As `at`, for the left eye and then the right, with no check that a face is there."""
        across = eyes[1] - eyes[0]
        centre = eyes.mean(axis=0) + 0.5 * across[::-1] * [-1, 1]
        return self._fit_upright(
            image, Detection(centre, SIDE_IN_SPANS * np.hypot(*across), eyes, 0)
        )

    def _meshes(self, image: Array) -> Iterator[Mesh]:
        if min(image.shape[:2]) < MIN_SIDE:
            return
        stretched = cache(lambda: _stretch(image))  # most images are settled without it
        for turn, (zoom, stretch) in itertools.product(TURNS, VIEWS):
            view = stretched() if stretch else image
            faces = self._detector.in_middle(view, zoom * turn)
            if faces and max(face.side for face in faces) < SMALL_FACE * max(image.shape):
                faces = distinct(faces + self._detector.in_tiles(view, TILE_ZOOMS[0] * turn))
            if faces:
                mesh = self._choose(view, faces)
                if mesh.presence >= (0 if turn == 1 else SURE_PRESENCE):
                    yield mesh
        view = stretched()
        for zoom, turn in itertools.product(TILE_ZOOMS, TURNS):
            # So many views show faces that are not there, so each must convince the mesh too.
            faces = self._detector.in_tiles(view, zoom * turn)[: 2 * MAX_RIVALS]
            if faces := [each for each in faces if self._fit(view, each).presence >= SURE_PRESENCE]:
                yield self._choose(view, faces)

    def _choose(self, image: Array, faces: list[Detection]) -> Mesh:
        """A smaller face, or a bystander's, never stands in for the main one."""
        size = np.array(image.shape[1::-1])
        # A portrait's subject is large and near the middle.
        main = max(faces, key=lambda face: face.side - _off_centre(face, size))
        is_framed = _is_whole(main, size) and _off_centre(main, size) < 0.3 * main.side
        least = (SIMILAR_SIZE if is_framed else SIMILAR_UNFRAMED) * main.side
        others = [face for face in faces if face is not main and face.side >= least]
        rivals = [face for face in others if not is_framed or _is_whole(face, size)]
        first, *meshes = (self._fit(image, face) for face in [main, *rivals[:MAX_RIVALS]])
        frontal = [each for each in meshes if each.presence >= SURE_PRESENCE and each.is_frontal]
        # The front view on a card beside the profile. A card is framed on neither.
        if frontal and not is_framed and not (first.presence >= 0 and first.is_frontal):
            first = frontal.pop(0)
        return replace(first, bystanders=len(others), rivals=len(frontal))

    def _fit(self, image: Array, face: Detection) -> Mesh:
        mesh = self._fit_upright(image, face)
        if face.side >= SMALL_FACE * max(image.shape):
            return mesh
        # Among the many views of a page, one is often sure of a face that is upside down.
        reach = complex(*(face.eyes[0] - face.eyes[1]))
        turned = self._detector.around(image, face.centre, 1.2 * face.side * reach / abs(reach))
        meshes = [self._fit_upright(image, each) for each in turned[:1]]
        return max([mesh, *meshes], key=lambda each: each.presence)

    def _fit_upright(self, image: Array, face: Detection) -> Mesh:
        mesh = self._fit_once(image, face)
        if mesh.presence < SURE_PRESENCE:
            centre = (mesh.points.min(axis=0) + mesh.points.max(axis=0)) / 2
            mesh = self._fit_once(image, replace(face, centre=centre))
        return mesh

    def _fit_once(self, image: Array, face: Detection) -> Mesh:
        across = face.eyes[1] - face.eyes[0]
        reach = 0.75 * face.side * across / np.hypot(*across)
        square, matrix = cut_square(image, face.centre, reach, MESH_SIDE)
        outputs, presence = self._mesh.run(square)
        points = outputs.reshape(-1, 3)
        width, height, depth = points[TEMPLES[1]] - points[TEMPLES[0]]
        yaw = float(np.degrees(np.arctan2(depth, np.hypot(width, height))))
        return Mesh(move_back(points[:, :2], matrix), face.logit, float(presence.item()), yaw)


def _off_centre(face: Detection, size: Array) -> float:
    return float(np.hypot(*(face.centre - size / 2)))


def _is_whole(face: Detection, size: Array) -> bool:
    """Whether the frame holds the whole head."""
    return bool((np.abs(face.centre - size / 2) + 0.65 * face.side <= size / 2).all())


def _stretch(image: Array) -> Array:
    return cv2.normalize(image, np.empty_like(image), 0, 255, cv2.NORM_MINMAX)
