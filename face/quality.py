"""What about a face's picture will make its scores less reliable, in words."""

import cv2
import numpy as np

from sketchid.face.align import Face
from sketchid.face.geometry import resample, similarity
from sketchid.face.landmarks import Mesh

FEWEST_EYE_PIXELS = 24
MOST_YAW_DEGREES = 30
LEAST_SHARPNESS = 0.13
# The eyes, nose and mouth, at a size that every usable picture can fill.
PATCH, PATCH_EYES = (56, 64), np.array([[12.0, 16.0], [44.0, 16.0]])


def faults(mesh: Mesh, face: Face) -> list[str]:
    found = []
    if (span := np.hypot(*(mesh.eyes[1] - mesh.eyes[0]))) < FEWEST_EYE_PIXELS:
        found.append(
            f"the face is small, with {span:.0f} pixels between the eyes; use a larger copy"
        )
    elif sharpness(face) < LEAST_SHARPNESS:
        found.append("the face is blurred; use a sharper picture if there is one")
    if abs(mesh.yaw) > MOST_YAW_DEGREES:
        found.append(f"the head is turned about {abs(mesh.yaw):.0f} degrees; use a front view")
    return found


def sharpness(face: Face) -> float:
    """The share of the features' edges that a slight blur takes away, whatever the contrast."""
    patch = resample(face.image, similarity(face.eyes, PATCH_EYES), PATCH).astype(np.float32)
    edges = [
        cv2.norm(cv2.Sobel(each, -1, 1, 0)) + cv2.norm(cv2.Sobel(each, -1, 0, 1))
        for each in (patch, cv2.GaussianBlur(patch, (0, 0), 1))
    ]
    return 1 - edges[1] / max(edges[0], 1e-6)
