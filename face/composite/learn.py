"""Learn a model of faces: the principal components of each part's shape and texture."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.composite.mannequin import COLOURS, Mannequin
from sketchid.face.composite.model import LEVEL_STEPS, POINT_STEPS, UNIT, FaceModel
from sketchid.face.composite.names import PARTS, SLIDER_END, SLIDERS, WORN
from sketchid.face.composite.references import References, cheeks, hull, inside, left_half
from sketchid.face.composite.warp import EYES, both_sides, mesh, triangulate
from sketchid.face.eigen import Eigen
from sketchid.face.filters import blur
from sketchid.face.geometry import move, similarity

FEATURES = ("brows", "eyes", "nose", "mouth")
# A component that owes more than this to one person would show that person, and is left out.
GREATEST_SHARE = 0.25
# Against a part's shape. Much of a texture's variance is only the light.
TEXTURE_WEIGHT = 0.6
# What proportions, colouring and edges count for in the likeness of two faces.
LIKENESS_WEIGHTS = (0.6, 0.28, 0.12)


def learn(references: References) -> FaceModel:
    shapes, parts = references.shapes, references.parts
    mean, textures = shapes.mean(axis=0), _on_drawn_heads(references)
    offsets, rest = shapes - mean, textures - (texture := textures.mean(axis=0))

    # Skin colours the whole face. Each other part explains what is left, within its own area.
    tones = _scores(PARTS["skin"], cheeks(rest))
    axes = {"skin": (np.zeros((tones.shape[1], *mean.shape)), _axes(tones, rest))}
    genes = [tones]
    rest -= np.tensordot(tones, axes["skin"][1], 1)
    for part, area in _areas(mean, parts).items():
        moves, levels = _moves_of(part, offsets, parts), rest * area[..., None]
        scores = _scores(PARTS[part], moves, levels[:, ::2, ::2])
        axes[part] = _axes(scores, moves), _axes(scores, levels)
        genes.append(scores)

    mannequin = Mannequin(references.looks)
    layers, sliders = mannequin.layers(), _sliders(mean, parts, left_half(mannequin.ageing()))

    def rows(first: Array, which: int, steps: int) -> Array:
        steps_of = [each[which] / UNIT for each in axes.values()]
        return np.rint(steps * np.vstack([[first], *steps_of, sliders[which] / SLIDER_END]))

    model = FaceModel(
        points=rows(mean, 0, POINT_STEPS).astype(np.int32),
        textures=rows(texture + 0.5, 1, LEVEL_STEPS).astype(np.int16),
        triangles=triangulate(mesh(mean)),
        parts=np.array([part for part, (each, _) in axes.items() for _ in each]),
        bounds=np.rint(UNIT * np.percentile(np.hstack(genes), [1, 99], axis=0)).astype(np.int32),
        metric=np.empty(0),
        layer_names=np.array(list(layers)),
        layers=np.array(list(layers.values())),
        colours=np.array(COLOURS),
        strands=mannequin.strands(),
        references=np.array(references.digests, "U64"),
    )
    return replace(model, metric=_metric(model))


def _on_drawn_heads(references: References) -> Array:
    """Each face, on a head of its own colour. A drawing is linear in that."""
    dark, light = (
        left_half(Mannequin(replace(references.looks, skin=np.full(3, level))).picture())
        for level in (50, 200)
    )
    ends = cheeks(np.array([dark, light], np.float32))
    shares = (cheeks(references.textures) - ends[0]) / (ends[1] - ends[0])
    heads = dark + (light - dark.astype(np.float32)) * shares[:, None, None]
    own = inside(references.shapes.mean(axis=0), references.parts)
    return heads + (references.textures - heads) * own[..., None]


def _scores(most: int, *blocks: Array) -> Array:
    """(people, components), each with a variance of 1, the greatest component first."""
    flat = [block.reshape(len(block), -1) for block in blocks]
    weighted = zip(flat, (1, TEXTURE_WEIGHT), strict=False)
    samples = np.hstack([each * (weight / np.linalg.norm(each)) for each, weight in weighted])
    eigen = Eigen.fit(samples, most)
    scores = (eigen.project(samples) / np.sqrt(eigen.variances))[:, ::-1].astype(np.float32)
    return scores[:, np.square(scores).max(axis=0) <= GREATEST_SHARE * len(scores)]


def _axes(scores: Array, samples: Array) -> Array:
    """What a standard deviation of each component adds."""
    return np.tensordot(scores.T, samples, 1) / len(scores)


def _moves_of(part: str, offsets: Array, parts: Array) -> Array:
    """A feature has its own form. How high it lies belongs to the shape of the whole."""
    heights = np.zeros_like(offsets)
    for feature in "nose", "mouth":
        own = parts == feature
        heights[:, own, 1] = offsets[:, own, 1].mean(axis=1, keepdims=True)
    return (offsets - heights) * (parts == part)[:, None] + heights * (part == "shape")


def _areas(mean: Array, parts: Array) -> dict[str, Array]:
    """Each part's share of each pixel of a texture."""
    areas = {}
    for feature in FEATURES:
        area = cv2.dilate(hull(mean[parts == feature]), np.ones((9, 9), np.uint8))
        areas[feature] = left_half(blur(np.maximum(area, area[:, ::-1]), 2))
    total = sum(areas.values())
    shared = {feature: area / np.maximum(total, 1) for feature, area in areas.items()}
    return {"shape": 1 - np.minimum(total, 1)} | shared


def _sliders(mean: Array, parts: Array, wrinkles: Array) -> tuple[Array, Array]:
    """What each of SLIDERS adds at its end, to the points and to the texture."""
    across, down = (mean - EYES.mean(axis=0)).T
    is_edge, chin = parts == "shape", down.max()
    jowls = is_edge * np.exp(-np.square((down / chin - 0.72) / 0.35))
    lips = (parts == "mouth") * (down - down[parts == "mouth"].mean())
    moves = {
        "age": (0.04 * across * jowls, 3 * jowls + 1.5 * (parts == "brows") - 0.25 * lips),
        "weight": (0.22 * across * jowls, 6 * jowls),
        "width": (across * np.where(is_edge, 0.13, 0.06 * (parts != "eyes")), 0 * down),
    }
    points = np.array([np.column_stack(moves[name]) for name in SLIDERS])
    return points, np.array([wrinkles * (name == "age") for name in SLIDERS])


def _metric(model: FaceModel) -> Array:
    """From what each gene does to a face's proportions, to its colouring and to its edges."""
    genes, bare = len(model.parts), dict.fromkeys(WORN, 0)
    more, less = (
        np.array(model.draw(step * np.eye(genes), np.zeros(len(SLIDERS)), bare), np.float32)
        for step in (UNIT, -UNIT)
    )
    corners, *moves = model.points[: 1 + genes] / POINT_STEPS
    face = hull(outline := both_sides(corners)) > 0
    whole = np.array([both_sides(each) for each in corners + moves])
    # Nobody remembers how large a face was, or where.
    effects: list[Any] = [
        [move(each, similarity(each, outline)) - outline for each in whole],
        [blur(change, 6)[face] for change in more - less],
        [(blur(change, 2) - blur(change, 8))[face] for change in (more - less).mean(axis=3)],
    ]
    rows = [np.reshape(each, (genes, -1)).astype(float) for each in effects]
    weighted = zip(rows, LIKENESS_WEIGHTS, strict=True)
    return np.sum([weight * (e @ e.T) / np.square(e).sum() for e, weight in weighted], axis=0)
