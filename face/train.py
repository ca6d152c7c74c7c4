"""Train a model on photo and sketch pairs, or on photos alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sketchid.face import discriminants
from sketchid.face.align import Face, MeanShape
from sketchid.face.arrays import Array
from sketchid.face.augment import warped, with_feature_of, with_hair_of
from sketchid.face.embedding import EMBEDDING, Embedding
from sketchid.face.errors import ModelError
from sketchid.face.kinds import Kind
from sketchid.face.matchers import MATCHERS, Describe
from sketchid.face.model import Model, TrainedMatcher
from sketchid.face.occlusion import covers
from sketchid.face.occlusion.parts import CoverFinder
from sketchid.face.parallel import Track, map_parallel, untracked
from sketchid.face.person import Person
from sketchid.face.pseudo_sketches import STYLES, pseudo_sketch
from sketchid.face.recipes import RECIPES, Recipe
from sketchid.face.regions import scores as region_scores
from sketchid.face.regions.layout import REGIONS, Layout
from sketchid.face.regions.names import Cutting
from sketchid.face.regions.scores import RegionScale
from sketchid.face.subspace import Subspace
from sketchid.face.weights import Weights

MIN_PEOPLE = 16
# How often one of a person's drawings has someone else's feature, and another their hair.
WRONG_FEATURE, WRONG_HAIR = 0.5, 0.6
# An embedding's share of the fusion. It has never seen a drawing.
EMBEDDING_WEIGHTS = {Kind.SKETCH: 0.0, Kind.PHOTO: 0.8}
EMBEDDING_DIMENSIONS = range(32, 257, 32)
# The regions' scales and the finder of covers learn from no more than these.
FEW_PEOPLE = 400
OUTFITS: list[list[covers.Cover]] = [
    [],
    [covers.sunglasses],
    [covers.scarf],
    [covers.mask],
    [covers.sunglasses, covers.scarf],
]


def train(
    people: Sequence[Person],
    weights: Weights,
    recipe: Recipe,
    embedding: Embedding | None = None,
    track: Track = untracked,
) -> Model:
    """The people are aligned in the recipe's frame, and have chips if there is an embedding."""
    different = len({person.photo.image.tobytes() for person in people})
    if different < MIN_PEOPLE:
        raise ModelError(
            f"training needs at least {MIN_PEOPLE} different usable photos and got {different};"
            " add more (a thousand or so give a good model)"
        )
    embedded = {EMBEDDING: _fit_embedding(embedding, people, track)} if embedding else {}
    shares = {kind: 1 - EMBEDDING_WEIGHTS[kind] * bool(embedding) for kind in Kind}
    views = _views(people, recipe, track)
    shape = MeanShape(np.mean([photo.points for photo, *_ in views], axis=0))
    matchers = {}
    for name, (dimensions, weight) in recipe.matchers.items():
        descriptors = _describe(MATCHERS[name], views, shape, f"Matcher {name}", track)
        space = discriminants.fit(descriptors, dimensions, recipe.projection)
        fusion = {kind: weight * share for kind, share in shares.items()}
        matchers[name] = _calibrated(fusion, space, descriptors[:, 0])
        del descriptors  # before the next are made
    trained_on = frozenset(each for person in people for each in person.fingerprints)
    few = views[: len(people)][:: -(-len(people) // FEW_PEOPLE)]
    aids = {each: _fit_regions(few, each) for each in Cutting}, _fit_covers(few)
    return Model(
        recipe.name, weights, recipe.frame, shape, matchers | embedded, embedding, trained_on, *aids
    )


def train_like(model: Model, people: Sequence[Person], track: Track = untracked) -> Model:
    """With the model's recipe, detector and embedding, on people whom its extractor found."""
    recipe = replace(RECIPES[model.recipe], frame=model.frame)
    return train(people, model.weights, recipe, model.embedding, track)


def _views(people: Sequence[Person], recipe: Recipe, track: Track) -> list[list[Face]]:
    """For each person, the photo and then drawings. A mirrored person counts as one more."""

    def drawing(person: Person, style: int, rng: np.random.Generator) -> Face:
        return person.sketch or pseudo_sketch(person.photo, style, rng)

    def draw(number: int) -> list[Face]:
        rng, person = np.random.default_rng(number), people[number % len(people)]
        if not recipe.warps:
            return [person.photo, drawing(person, number, rng)]
        first, second, third = (drawing(person, number + n, rng) for n in range(len(STYLES)))
        if recipe.mistakes:
            stranger = drawing(people[int(rng.integers(len(people)))], number + 1, rng)
            if rng.random() < WRONG_FEATURE:
                second = with_feature_of(second, stranger, rng)
            if rng.random() < WRONG_HAIR:
                third = with_hair_of(third, stranger, rng)
        first = first if person.sketch else warped(first, rng)
        views = [person.photo, first, warped(second, rng), warped(third, rng)]
        return [face.mirrored() for face in views] if number >= len(people) else views

    return map_parallel(draw, range(len(people) * (1 + recipe.warps)), "Drawing", track)


def _describe(
    describe: Describe, views: list[list[Face]], shape: MeanShape, title: str, track: Track
) -> Array:
    """(people, views, patches, bins)."""
    patches = describe(views[0][0], shape).shape
    descriptors = np.empty((len(views), len(views[0]), *patches), np.uint8)

    def fill(index: int) -> None:
        descriptors[index] = [describe(face, shape) for face in views[index]]

    map_parallel(fill, range(len(views)), title, track)
    return descriptors


def _fit_regions(views: list[list[Face]], cutting: Cutting) -> dict[str, RegionScale]:
    photos, drawings = (
        map_parallel(
            lambda face: region_scores.describe(Layout.of(face, cutting)),
            [each[at] for each in views],
        )
        for at in (0, 1)
    )
    return {
        name: RegionScale.fit([each[name] for each in photos], [each[name] for each in drawings])
        for name in REGIONS
    }


def _fit_covers(views: list[list[Face]]) -> CoverFinder:
    def dress(number: int) -> tuple[Face, set[str]]:
        rng, face, parts = (
            np.random.default_rng(number),
            views[number // len(OUTFITS)][0],
            set[str](),
        )
        # A cover misleads the landmarks a little, so it is not drawn just where they are.
        eyes = face.eyes + rng.normal(0, 1.5, (2, 2))
        for cover in OUTFITS[number % len(OUTFITS)]:
            image, hidden = covers.draw(face.image, eyes, cover, rng)
            face, parts = replace(face, image=image), parts | hidden
        return face, parts

    dressed = map_parallel(dress, range(len(views) * len(OUTFITS)))
    return CoverFinder.fit([face for face, _ in dressed], [parts for _, parts in dressed])


def _fit_embedding(embedding: Embedding, people: Sequence[Person], track: Track) -> TrainedMatcher:
    chips = [person.photo.chip for person in people if person.photo.chip is not None]
    vectors = np.array(map_parallel(embedding.describe, chips, "Embedding", track))
    fitting = [count for count in EMBEDDING_DIMENSIONS if count <= vectors.shape[2]]
    if not fitting or vectors.shape[2] > 4096 or not vectors.std(axis=0).max() > 1e-6:
        raise ModelError(
            "the embedding must give each face its own vector of 32 to 4,096 numbers; use another"
        )
    space = discriminants.fit_principal(vectors[:, 0], fitting[-1])
    return _calibrated(EMBEDDING_WEIGHTS, space, vectors)


def _calibrated(weights: dict[Kind, float], space: Subspace, photos: Array) -> TrainedMatcher:
    vectors = np.array([space.project(photo) for photo in photos])
    return TrainedMatcher(weights, space, vectors.mean(axis=0), np.cov(vectors.T))
