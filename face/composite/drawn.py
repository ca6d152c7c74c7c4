"""References who are drawn by code, for the model that needs no photos."""

from dataclasses import replace

import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.composite.mannequin import Mannequin
from sketchid.face.composite.references import Portrait, References, flatten
from sketchid.face.composite.warp import mirrored
from sketchid.face.geometry import move
from sketchid.face.parallel import map_parallel
from sketchid.face.synthetic.anatomy import AVERAGE, Looks, draw_looks, outline
from sketchid.face.synthetic.census import Demographics, draw_demographics

PEOPLE = 120
# Which points of which curves are the landmarks of each part. They lie on the right side.
LANDMARKS = {
    "shape": {"head": [0, 6, 12, 18, 24, 30, 35, 92, 97, 102, 107]},
    "brows": {"brows": [0, 6, 12, 18, 23, 25, 30, 35, 41, 47]},
    "eyes": {"eyes": [0, 7, 15, 23, 31, 38, 44, 50], "lids": [4, 13, 22]},
    "nose": {"bridge": [0, 12, 23], "nose": [0, 12, 23], "tip": [0, 10, 19]},
    "mouth": {"upper lip": [0, 9, 18, 27], "mouth": [10, 19], "lower lip": [5, 10, 19]},
}


def draw_references() -> References:
    # No seed of `sketchid sample` gives these people.
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=[1, 1, 1]))
    people = [_shaven(each, rng) for each in draw_demographics(PEOPLE, rng)]
    shapes, textures = flatten(map_parallel(_portrait, people))
    parts = [part for part, curves in LANDMARKS.items() for each in curves.values() for _ in each]
    return References(shapes, np.array(parts), textures, AVERAGE)


def _shaven(person: Demographics, rng: np.random.Generator) -> Looks:
    looks = draw_looks(person, rng)
    return replace(looks, moustache=False, beard=False, wrinkles=AVERAGE.wrinkles)


def _portrait(looks: Looks) -> Portrait:
    mannequin = Mannequin(looks)
    right = move(_landmarks(looks), mannequin.pose)
    return Portrait(mannequin.picture(), mirrored(right), right)


def _landmarks(looks: Looks) -> Array:
    curves = outline(looks)
    curves["tip"] = curves["nose"][2:]
    chosen = (curves[name][0][at] for part in LANDMARKS.values() for name, at in part.items())
    return np.vstack(list(chosen))
