import numpy as np
import pytest

from sketchid.face.chance import TAIL, by_chance


@pytest.mark.parametrize("people", [80, 5000])
def test_about_as_many_strangers_reach_a_score_as_it_says(people):
    """With a tail far heavier than a normal curve's."""
    searches = -np.sort(-np.random.default_rng(0).logistic(size=(2000, people)))
    chances = np.array([by_chance(each[: TAIL + 1], people) for each in searches])
    for claimed in 0.1, 1:
        assert (chances <= claimed).sum(axis=1).mean() == pytest.approx(claimed, rel=0.5)
    assert (np.diff(chances) >= 0).all()


def test_it_depends_neither_on_the_lists_length_nor_on_how_high_the_best_is():
    scores = -np.sort(-np.random.default_rng(1).normal(size=5000))
    short = by_chance(scores[: TAIL + 1], 5000)
    assert by_chance(scores, 5000)[: TAIL + 1] == short
    outstanding = by_chance([12, *scores[1 : TAIL + 1]], 5000)
    assert (outstanding[0] < 0.001, outstanding[1:]) == (True, short[1:])


def test_few_or_equal_scores_give_plain_counts():
    assert by_chance([], 0) == []
    assert by_chance([9, 1, 1], 3) == [1, 3, 3]
    assert by_chance([2] * 50, 50) == [50] * 50
