"""The composite builder's engine, with no server."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketchid.face.composite import paper
from sketchid.face.composite.drawn import draw_references
from sketchid.face.composite.learn import learn
from sketchid.face.composite.model import LEVEL_STEPS, UNIT, FaceModel
from sketchid.face.composite.names import PARTS, SHOWN, SLIDERS, WORN
from sketchid.face.composite.sitting import MAX_STEPS, PRESETS, Sitting, Step
from sketchid.face.errors import ModelError, StepError

STEPS = st.one_of(
    st.builds(Step, st.just("pick"), st.just(""), st.integers(1, SHOWN)),
    st.builds(Step, st.sampled_from(["lock", "unlock"]), st.sampled_from(list(PARTS))),
    st.builds(Step, st.just("adjust"), st.sampled_from(SLIDERS), st.integers(-10, 10)),
    st.sampled_from([Step(kind, name) for kind, names in WORN.items() for name in names]),
)


@pytest.fixture(scope="module")
def references():
    return draw_references()


@pytest.fixture(scope="module")
def faces(references):
    return learn(references)


@settings(max_examples=25)
@given(
    st.sampled_from(list(PRESETS)), st.integers(1, 2**32 - 1), st.lists(STEPS, max_size=8), STEPS
)
def test_a_sitting_replays_and_any_step_is_undone(faces, preset, seed, steps, mistake):
    sitting = Sitting.replay(faces, preset, seed, steps)
    again = Sitting.replay(FaceModel.loads(faces.dumps()), preset, seed, steps)
    undone = again.after(mistake).after(Step("undo"))
    assert (undone.shown == sitting.shown).all()
    assert (undone.picture() == sitting.picture()).all()
    assert (undone.locked, len(undone.picked())) == (sitting.locked, sitting.picks)
    # A face is drawn alike alone and among others.
    last = sitting.after(Step("pick", value=SHOWN))
    assert (last.picture() == sitting.draw(sitting.shown)[-1]).all()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_locked_part_stays_while_the_others_change(faces, preset):
    sitting = Sitting.replay(faces, preset, 1, [Step("pick", value=5), Step("lock", "nose")])
    nose, is_nose = sitting.chosen[faces.parts == "nose"], faces.parts == "nose"
    for value in 16, 9, 15:
        assert (sitting.shown[:, is_nose] == nose).all()
        sitting = sitting.after(Step("pick", value=value))
    assert np.ptp(sitting.shown[:, ~is_nose], axis=0).any()
    for part in PARTS:
        sitting = sitting.after(Step("lock", part))
    assert (sitting.after(Step("pick", value=16)).shown == sitting.chosen).all()


def test_hair_and_sliders_change_the_picture_and_never_the_genes(faces):
    start = Sitting.replay(faces, "default", 2)
    steps = [Step(kind, name) for kind, names in WORN.items() for name in names[1:]]
    steps += [Step("adjust", name, value) for name in SLIDERS for value in (-10, 10)]
    changed = [start, *map(start.after, steps)]
    assert len({each.picture().tobytes() for each in changed}) == len(changed)
    assert all((each.shown == start.shown).all() for each in changed)


def test_the_papers_preset_keeps_its_elite_and_stalls_where_the_default_does_not(faces):
    variety = {}
    for preset in PRESETS:
        sitting = Sitting.replay(faces, preset, 3, [Step("pick", value=1)] * 10)
        variety[preset] = len(np.unique(sitting.shown, axis=0))
    assert (variety["paper"] <= 2, variety["default"]) == (True, SHOWN)
    first = Sitting.replay(faces, "paper", 3)
    old, new = first.generation.population, first.after(Step("pick", value=7)).generation.population
    nearest = old[np.argsort(np.abs(old - old[6]).sum(axis=1), kind="stable")[: paper.ELITE]]
    assert len(new) == 100
    assert {*map(tuple, nearest)} <= {*map(tuple, new)}


def test_the_default_comes_nearer_than_the_paper(faces):
    """By a measure that the model does not have. bench/composite.py judges by the pictures."""
    rng, errors = np.random.default_rng(0), dict.fromkeys(PRESETS, 0.0)
    for seed in range(8):
        target = (16 * rng.normal(size=len(faces.parts))).clip(*faces.bounds)
        for preset in PRESETS:
            sitting = Sitting.replay(faces, preset, seed)
            for _ in range(10):
                moves = np.tensordot(sitting.shown - target, faces.points[1:-3], 1)
                gaps = np.abs(moves).sum(axis=(1, 2))
                sitting = sitting.after(Step("pick", value=gaps.argmin() + 1))
            errors[preset] += gaps.min()
    assert errors["default"] < 0.75 * errors["paper"]


@pytest.mark.parametrize(
    ("preset", "digest"), [("default", "c265bc8d3a0a20ba"), ("paper", "63517d354f4e7503")]
)
def test_a_sitting_of_format_1_gives_the_same_pixels_for_ever(faces, preset, digest):
    """On a model of seeded numbers, since a learned one may differ between processors."""
    rng = np.random.RandomState(0)
    fixed = replace(
        faces,
        points=np.vstack(
            [[[[300_000, 500_000], [420_000, 900_000]]], rng.randint(-99, 99, (15, 2, 2))]
        ),
        textures=np.vstack(
            [[np.full((320, 128, 3), 16_000)], rng.randint(-30, 30, (15, 320, 128, 3))]
        ),
        triangles=np.array([[0, 1, 9], [1, 9, 10]], np.int32),
        parts=np.repeat(list(PARTS), 2),
        bounds=np.repeat([[-40], [40]], 12, axis=1),
        metric=np.diag(np.arange(1, 13) / 78),
        layers=rng.randint(0, 90, faces.layers.shape).astype(np.uint8),
        strands=rng.randint(0, 256, faces.strands.shape).astype(np.uint8),
    )
    steps = [Step("beard", "full"), Step("adjust", "age", 4), Step("lock", "eyes")]
    steps += [Step("pick", value=value) for value in (3, 16, 2, 9, 1, 7)]
    picture = Sitting.replay(fixed, preset, 7, steps).picture()
    assert hashlib.sha256(picture.tobytes()).hexdigest()[:16] == digest


def test_a_mark_that_one_reference_alone_has_gets_no_gene(references):
    textures, mark = references.textures.copy(), np.s_[190:215, 70:95]
    textures[0][mark] = 0, 255, 0
    marked = learn(replace(references, textures=textures))
    # After the mean and the skin, and before the sliders.
    steps = marked.textures[3:-3, *mark].mean(axis=(1, 2)) / LEVEL_STEPS
    assert 3 * UNIT * np.abs(steps[:, 1] - steps[:, 0]).max() < 25


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Step("pick"), "1 to 16"),
        (Step("pick", value=17), "1 to 16"),
        (Step("undo"), "nothing to undo"),
        (Step("lock", "ears"), "use one of skin, shape"),
        (Step("adjust", "age", 11), "-10 to 10"),
        (Step("hair", "mullet"), "use one of short"),
        (Step("search"), "use one of pick"),
    ],
)
def test_a_wrong_step_is_told_the_right_ones(faces, step, cause):
    with pytest.raises(StepError, match=cause):
        Sitting.replay(faces, "default", 1, [step])


def test_limits(faces):
    with pytest.raises(StepError, match="up to 1,000 steps"):
        Sitting.replay(faces, "default", 1, [Step("lock", "eyes")] * (MAX_STEPS + 1))
    for damaged in b"junk", replace(faces, triangles=faces.triangles + 500).dumps():
        with pytest.raises(ModelError, match="train-composites"):
            FaceModel.loads(damaged)
