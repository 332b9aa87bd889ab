"""Small, seeded versions of tests/benchmarks/coverage.py."""

import pytest

from sim.analysis.compare.comparison import looks
from tests.analysis.stats.simulations import compare_rates, rating_rates, summary_coverage


@pytest.mark.parametrize(
    ("chances", "n_games", "correlation"),
    [((0.55, 0.445), 1001, {"luck": 0.5}), ((0.4, 0.3, 0.3), 900, {"streak": 0.5})],
)
def test_ordinary_intervals_cover_93_to_97_percent(chances, n_games, correlation):
    coverage = summary_coverage(chances, n_games, 1500, **correlation)
    assert ((coverage >= 0.93) & (coverage <= 0.97)).all(), coverage


@pytest.mark.parametrize(
    ("chances", "n_games"), [((0.5, 0.5), 1), ((0.5, 0.5), 11), ((0.98, 0.02), 20), ((0.005, 0.995), 400)]
)
def test_intervals_cover_with_few_deals_and_extreme_rates(chances, n_games):
    assert summary_coverage(chances, n_games, 1500, streak=0.3).min() >= 0.93


@pytest.mark.parametrize("metric", ["win_rate", "net_points"])
def test_looking_repeatedly_names_a_winner_among_equals_at_most_5_percent_of_the_time(metric):
    _, winners = compare_rates((0.5, 0.5), metric, 3200, 2000, sequential=True, luck=0.5)
    assert winners <= 0.05


def test_a_real_edge_is_found_and_its_interval_holds_after_stopping():
    coverage, winners = compare_rates((0.53, 0.47), "win_rate", 50_000, 300, sequential=True, luck=0.5)
    assert coverage >= 0.93 and winners >= 0.99


def test_looks_are_whole_deals_and_end_at_the_cap():
    assert looks(2000, 3) == [600, 1200, 2000]
    assert looks(7, 2) == [7]


def test_ratings_cover_and_keep_equals_together():
    coverage, mistakes = rating_rates([0, 0, 100], 100, 200)
    assert 0.93 <= coverage <= 0.97 and mistakes <= 0.05
