import numpy as np
import pytest

from sim.analysis.stats import ratings
from tests.analysis.stats.simulations import round_robin


def test_odds_of_ten_to_one_are_400_points():
    wins = np.tile(np.array([[0, 10, 100], [1, 0, 10], [1, 1, 0]]), (2000, 1, 1))
    assert ratings.rate(wins, 0).value == pytest.approx([1900, 1500, 1100], abs=0.5)


@pytest.mark.parametrize("n_deals", [1, 5, 3000])
@pytest.mark.parametrize("deal", [[[0, 2], [0, 0]], [[0, 1], [1, 0]], [[0, 0], [0, 0]]])
def test_ratings_are_finite_and_have_a_width_whatever_was_won(deal, n_deals):
    rated = ratings.rate(np.tile(np.array(deal), (n_deals, 1, 1)), 0)
    assert (
        np.isfinite(rated[:3]).all() and (rated.low < rated.value).all() and (rated.value < rated.high).all()
    )
    assert rated.above.any() == (deal[0][1] == 2 and n_deals > 5)


def test_clear_gaps_are_ranked_and_equals_share_a_rank():
    rated = ratings.rate(round_robin(np.random.default_rng(1), [0, 200, 0, -300], 1000), 0)
    assert ratings.ranks(rated).tolist() == [2, 1, 2, 4]


def test_neighbours_that_cannot_be_separated_are_never_ranked_apart():
    value, above = np.array([3.0, 2.0, 1.0]), np.zeros((3, 3), dtype=bool)
    above[0, 2] = True
    assert ratings.ranks(ratings.Ratings(value, value, value, above)).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([(0, 1), (1, 2), (0, 2)], []),
        ([(1, 3), (3, 2), (2, 1), (0, 1)], [(1, 3, 2)]),
        ([(0, 1), (1, 2), (2, 3), (3, 0)], [(0, 1, 2, 3)]),
    ],
)
def test_cycles_of_any_length_are_found_once(edges, expected):
    beats = np.zeros((4, 4), dtype=bool)
    beats[tuple(zip(*edges, strict=True))] = True
    assert ratings.cycles(beats) == expected
