import pytest

import sim
from sim.analysis.result import with_interval
from sim.analysis.stats.intervals import Estimate


@pytest.mark.parametrize(
    ("estimate", "name", "text"),
    [
        ((0.521, 0.513, 0.529), "win_rate", "52.1% (51.3 to 52.9)"),
        ((0.5, 0.4998, 0.5002), "win_rate", "50.00% (49.98 to 50.02)"),
        ((0.1, 0.0003, 0.2), "win_rate_gain", "+10.00% (+0.03 to +20.00)"),
        ((-0.01, -1, 1), "net_points", "+0.0 (-1.0 to +1.0)"),
        ((1500.2, 1480, 1520), "rating", "1500 (1480 to 1520)"),
        ((float("nan"), 0, 1), "turns", "-"),
    ],
)
def test_an_estimate_gets_the_decimals_that_it_needs(estimate, name, text):
    assert with_interval(Estimate(*estimate), name) == text


def test_a_wide_result_fits_80_columns_and_loses_no_column():
    text = str(sim.sweep(["greedy", "high-card"], {"n_players": [2, 4], "jokers": [0]}, n_games=40, seed=1))
    assert max(map(len, text.splitlines())) < 80
    assert {"win_rate", "net_points", "rummy_rate", "turns", "stalemate_rate"} <= set(text.split())
