"""One face against another: as a search would score it, and region by region."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sketchid.face.align import PLAN_EYES, PORTRAIT_EYES, SIZE, Face
from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError
from sketchid.face.extract import Found
from sketchid.face.geometry import move, move_back, similarity
from sketchid.face.kinds import Kind
from sketchid.face.model import Model
from sketchid.face.regions.layout import REGIONS, Layout
from sketchid.face.regions.names import LANDMARKS, Cutting
from sketchid.face.regions.scores import describe
from sketchid.face.template import codes_of

_TO_PORTRAIT = similarity(PLAN_EYES, PORTRAIT_EYES + 0.5)
# In the plan. No landmark of any face lies further from the eyes.
FURTHEST = 250


@dataclass(frozen=True)
class Comparison:
    """Higher is more alike. `errors` has each region's equal error rate in training."""

    score: float
    matchers: dict[str, float]
    regions: dict[str, float]
    errors: dict[str, float]


def compare(model: Model, probe: Layout, photo: Layout, kind: Kind = Kind.SKETCH) -> Comparison:
    weights = model.probe(probe.face, kind=kind)
    codes = codes_of([model.template(photo.face)])
    return Comparison(
        weights.fused(weights.dots(codes)).item(),
        {name: z.item() for name, z in weights.z_scores(codes).items()},
        score_regions(model, probe, photo),
        {name: scale.error for name, scale in model.regions[probe.cutting].items()},
    )


def score_regions(model: Model, probe: Layout, photo: Layout) -> dict[str, float]:
    one, other, scales = describe(photo), describe(probe), model.regions[probe.cutting]
    return {name: scales[name].scores([one[name]], [other[name]]).item() for name in REGIONS}


def compare_as_published(probe: Layout, photo: Layout, others: Sequence[Face]) -> dict[str, float]:
    """Each region's score by PCA and SVM, which are learned from other people's faces."""
    from sketchid.face.regions.paper import EigenRegion, pixels  # which is slow to import

    one, other, *references = map(
        pixels, [photo, probe, *(Layout.of(f, probe.cutting) for f in others)]
    )
    return {
        name: EigenRegion([each[name] for each in references])
        .scores([one[name]], [other[name]])
        .item()
        for name in REGIONS
    }


def lay_out(found: Found, cutting: Cutting, placed: Mapping[str, Sequence[float]]) -> Layout:
    """`placed` has landmarks in the pixels of the image, as eye positions are."""
    to_plan = similarity(found.mesh.eyes, PLAN_EYES)
    points = {name: move(found.page.points(at)[0], to_plan) for name, at in placed.items()}
    return Layout.of(found.face, cutting, _checked(points))


def lay_out_portrait(face: Face, cutting: Cutting, placed: Mapping[str, Sequence[float]]) -> Layout:
    """`placed` has landmarks as `on_portrait` gives them."""
    points = {name: move_back(np.multiply(at, SIZE), _TO_PORTRAIT) for name, at in placed.items()}
    return Layout.of(face, cutting, _checked(points))


def on_portrait(points: Array) -> Array:
    """Points of the plan, as shares of a portrait's width and height."""
    return move(points, _TO_PORTRAIT) / SIZE


def corners(layout: Layout, name: str) -> list[float]:
    """A region's left, top, right and bottom, as `on_portrait` gives them."""
    corner, size = layout.box(name)
    return on_portrait(np.array([corner, corner + size])).ravel().tolist()


def _checked(points: dict[str, Array]) -> dict[str, Array]:
    for name, at in points.items():
        if name not in LANDMARKS:
            raise ImageError(f"there is no landmark {name[:40]!r}; use {', '.join(LANDMARKS)}")
        if not np.abs(at).max() <= FURTHEST:
            raise ImageError(f"the landmark {name} is far from the face; check its x and y")
    return points
