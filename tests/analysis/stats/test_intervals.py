import math

import numpy as np
import pytest
from scipy import stats

from sim.analysis.stats.intervals import mean_interval, rate_interval, t_quantile


@pytest.mark.parametrize("alpha", [0.05, 0.004])
@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 6, 10, 30, 1000, 10**7])
def test_t_quantile_agrees_with_scipy(degrees, alpha):
    assert t_quantile(degrees, alpha) == pytest.approx(stats.t.isf(alpha / 2, degrees), abs=5e-4)


def test_a_large_sample_gets_the_t_interval_of_its_deal_means():
    values = np.random.default_rng(1).normal(size=(20_000, 1)) + np.random.default_rng(2).normal(
        size=(20_000, 3)
    )
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    _, low, high = mean_interval(values.ravel(), np.arange(60_000) // 3)
    assert (low, high) == pytest.approx(tuple(expected), abs=1e-4)


def test_independent_games_get_the_agresti_coull_interval():
    _, low, high = rate_interval(np.arange(1000) < 100, np.arange(1000))
    assert (low, high) == pytest.approx((0.0828, 0.1202), abs=1e-4)


def test_repeating_each_game_within_its_deal_adds_no_evidence():
    flags = np.random.default_rng(1).random(300) < 0.3
    once = rate_interval(flags, np.arange(300))
    assert rate_interval(np.repeat(flags, 6), np.arange(1800) // 6) == pytest.approx(once, abs=1e-3)


@pytest.mark.parametrize("n_deals", [1, 2, 10, 1000])
def test_a_sample_with_no_spread_allows_for_what_it_may_have_missed(n_deals):
    deals = np.arange(2 * n_deals) // 2
    # An event this common is missed by all the deals one time in twenty.
    missed = 1 - 0.05 ** (1 / n_deals)
    assert rate_interval(np.zeros(2 * n_deals), deals).high >= missed
    assert rate_interval(np.ones(2 * n_deals), deals).low <= 1 - missed
    assert rate_interval(np.arange(2 * n_deals) % 2, deals).high >= 0.5 + missed / 2
    assert mean_interval(np.zeros(2 * n_deals), deals, scale=20).high >= 20 * missed


def test_a_skewed_sample_reaches_further_on_its_long_side():
    values = np.random.default_rng(1).exponential(size=50) ** 2
    mean, low, high = mean_interval(values, np.arange(50))
    assert high - mean > 1.1 * (mean - low)
    assert mean_interval(-values, np.arange(50)) == pytest.approx((-mean, -high, -low))


def test_units_may_have_any_names_in_any_order():
    expected = mean_interval([1, 5, 2, 9], [0, 1, 0, 2])
    for units in [10**12, 5, 10**12, -3], list("abac"):
        assert mean_interval([1, 5, 2, 9], units) == pytest.approx(expected)


def test_no_values_give_no_estimate_and_the_whole_range():
    assert rate_interval([], [])[1:] == (0, 1)
    assert math.isnan(mean_interval([], []).value)
