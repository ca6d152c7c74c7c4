"""References from an agency's portraits: one of each person, facing ahead, with no hair."""

import hashlib
from collections.abc import Sequence

import numpy as np

from sketchid.face import images
from sketchid.face.arrays import Array
from sketchid.face.composite.references import Portrait, References, cheeks, flatten, inside
from sketchid.face.composite.warp import EYES, SIZE
from sketchid.face.errors import ImageError, ModelError, Skipped
from sketchid.face.extract import Finder
from sketchid.face.files import File
from sketchid.face.filters import blur
from sketchid.face.geometry import move, resample, similarity
from sketchid.face.parallel import Track, map_parallel, untracked
from sketchid.face.synthetic.anatomy import AVERAGE, Looks

FEWEST_PEOPLE, MOST_PORTRAITS = 50, 2000
MOST_YAW_DEGREES = 15
# Between the lips, in pixels of a composite.
WIDEST_GAP = 6.5
# Portraits whose detail correlates more than this are taken for one person's.
SAME_PERSON = 0.9
# Each landmark's place in the mesh, on the viewer's left and right.
LANDMARKS = {
    "shape": [
        *((10, 10), (67, 297), (54, 284), (162, 389), (234, 454), (132, 361), (58, 288)),
        *((172, 397), (150, 379), (176, 400), (152, 152)),
    ],
    "brows": [(70, 300), (63, 293), (105, 334), (107, 336), (55, 285), (52, 282), (46, 276)],
    "eyes": [(33, 263), (160, 387), (158, 385), (133, 362), (153, 380), (144, 373)],
    "nose": [(188, 412), (209, 429), (64, 294), (98, 327), (4, 4), (2, 2)],
    "mouth": [(61, 291), (40, 270), (37, 267), (0, 0), (81, 311), (13, 13), (91, 321), (17, 17)],
}
PAIRS = [pair for pairs in LANDMARKS.values() for pair in pairs]
PARTS = np.array([part for part, pairs in LANDMARKS.items() for _ in pairs])


def read_references(
    files: Sequence[File], finder: Finder, track: Track = untracked
) -> tuple[References, list[Skipped]]:
    def read(file: File) -> tuple[File, str, Portrait] | Skipped:
        try:
            data = images.read(file)
            return file, hashlib.sha256(data).hexdigest(), _portrait(data, finder)
        except ImageError as error:
            return Skipped(file, str(error))

    if len(files) > MOST_PORTRAITS:
        raise ModelError(f"there are over {MOST_PORTRAITS:,} portraits; keep the best of them")
    found = map_parallel(read, files, "Finding faces", track)
    usable = [each for each in found if not isinstance(each, Skipped)]
    skipped = [each for each in found if isinstance(each, Skipped)]
    _check_count(len(usable), skipped)
    shapes, textures = flatten([portrait for *_, portrait in usable])
    kept = _different(textures, inside(shapes.mean(axis=0), PARTS))
    cause = "it looks too like an earlier portrait; give one of each person"
    skipped += [
        Skipped(each[0], cause) for each, is_kept in zip(usable, kept, strict=True) if not is_kept
    ]
    _check_count(int(kept.sum()), skipped)
    mean, digests = shapes[kept].mean(axis=0), tuple(digest for _, digest, _ in usable)
    shaven = _shaven(textures[kept], mean)
    return References(shapes[kept], PARTS, shaven, _fitted(mean), digests), skipped


def _check_count(count: int, skipped: list[Skipped]) -> None:
    if count < FEWEST_PEOPLE:
        example = (
            f" ({len(skipped):,} skipped, such as {skipped[-1].path}: {skipped[-1].cause})"
            if skipped
            else ""
        )
        raise ModelError(
            f"with portraits of only {count} different people{example}, one of them would show"
            f" through in the composites; give at least {FEWEST_PEOPLE}"
        )


def _portrait(data: bytes, finder: Finder) -> Portrait:
    found = finder.find(data)
    if abs(found.mesh.yaw) > MOST_YAW_DEGREES:
        raise ImageError("the head is turned aside; use a front view")
    matrix = similarity(found.mesh.eyes, EYES)
    points = move(found.mesh.points, matrix)
    if points[14, 1] - points[13, 1] > WIDEST_GAP:
        raise ImageError("the mouth is open; use a portrait with closed lips")
    return Portrait(resample(found.image, matrix, SIZE), *points[np.transpose(PAIRS)])


def _different(textures: Array, face: Array) -> Array:
    """Which are unlike all earlier ones that are kept, in the detail of their features."""
    grey = np.log(textures.mean(axis=3) + 8)
    detail = np.array([(blur(each, 1) - blur(each, 5))[face > 0.9] for each in grey])
    detail /= np.linalg.norm(detail, axis=1, keepdims=True)
    likeness, kept = detail @ detail.T, np.zeros(len(detail), bool)
    for number in range(len(kept)):
        kept[number] = not (likeness[number, kept] > SAME_PERSON).any()
    return kept


def _shaven(textures: Array, mean: Array) -> Array:
    """Without what goes with a dark forehead, lip or chin, since hair is chosen and not bred."""
    brow, lip, chin = (_height(mean, place) for place in (105, 0, 152))
    zones = (brow - 26, brow - 10, 90), (lip - 8, lip - 3, 112), (chin - 16, chin - 4, 112)
    skin = cheeks(textures).mean(axis=1)
    shades = np.column_stack(
        [
            textures[:, int(top) : int(end), left:].mean(axis=(1, 2, 3)) / skin
            for top, end, left in zones
        ]
    )
    darkness = (np.median(shades, axis=0) - shades).clip(0) * skin[:, None]
    causes = np.column_stack([darkness, skin, np.ones(len(skin))])
    effects = np.tensordot(np.linalg.pinv(causes)[: len(zones)].astype(np.float32), textures, 1)
    return textures - np.tensordot(darkness.astype(np.float32), effects, 1)


def _fitted(mean: Array) -> Looks:
    """A drawn head with the mean shape's proportions."""
    scale = 2 * AVERAGE.sizes["eye_x"] / np.ptp(EYES[:, 0])
    at = dict(
        zip((left for left, _ in PAIRS), np.abs(mean - EYES.mean(axis=0)) * scale, strict=True)
    )
    sizes = {"cheek": at[234][0], "jaw": at[58][0] - 3, "chin_width": at[176][0]}
    sizes |= {"nose_y": at[98][1], "nose_width": at[64][0], "mouth_width": at[61][0]}
    sizes |= {"mouth_y": at[13][1] - at[98][1], "chin_y": at[152][1] - at[13][1]}
    return AVERAGE.sized(sizes | {"upper_lip": at[13][1] - at[37][1], "forehead": at[10][1] + 6})


def _height(mean: Array, place: int) -> float:
    return mean[[left for left, _ in PAIRS].index(place), 1]
