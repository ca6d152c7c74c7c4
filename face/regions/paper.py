"""The paper's own scores: eigen-regions, and a linear SVM for each enrolled face."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from sklearn.svm import SVC

from sketchid.face.arrays import Array
from sketchid.face.eigen import Eigen
from sketchid.face.errors import ModelError
from sketchid.face.regions.layout import Layout

COMPONENTS = 200
FEWEST_REFERENCES, MOST_REFERENCES = 16, 500


def pixels(layout: Layout) -> dict[str, Array]:
    """Each region, equalized and masked."""
    cuts = layout.cut(layout.face.image)
    return {name: cv2.equalizeHist(cut)[_oval(*cut.shape)] for name, cut in cuts.items()}


class EigenRegion:
    """Of one region's reference pixels, half give the components and half are the impostors."""

    def __init__(self, references: Sequence[Array]) -> None:
        if len(references) < FEWEST_REFERENCES:
            raise ModelError(
                f"the paper's method needs photos of at least {FEWEST_REFERENCES} other people, and"
                f" got {len(references)}; add more"
            )
        self._eigen = Eigen.fit(np.array(references[0::2]), COMPONENTS)
        self._impostors = self._project(references[1::2])

    def scores(self, enrolled: Sequence[Array], probes: Sequence[Array]) -> Array:
        """(enrolled, probes): distances from the plane between that face and the impostors."""
        labels, asked, rows = [0] * len(self._impostors) + [1], self._project(probes), []
        for client in self._project(enrolled):
            samples = np.vstack([self._impostors, client])
            machine = SVC(kernel="linear", class_weight="balanced").fit(samples, labels)
            normal = machine.coef_[0]
            rows.append((asked @ normal + machine.intercept_) / max(np.linalg.norm(normal), 1e-9))
        return np.array(rows)

    def _project(self, samples: Sequence[Array]) -> Array:
        return self._eigen.project(np.array(samples)) / np.sqrt(self._eigen.variances.mean())


@cache
def _oval(height: int, width: int) -> Array:
    """The paper's masks are only drawn, so each here just leaves out the corners."""
    down, across = np.ix_(np.linspace(-1, 1, height), np.linspace(-1, 1, width))
    return np.abs(down) ** 3 + np.abs(across) ** 3 <= 1
