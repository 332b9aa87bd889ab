import numpy as np
import pandas as pd
import pytest

import sim
from sim.analysis.aim import Aim
from sim.analysis.compare.comparison import _verdict
from sim.analysis.metrics import METRICS
from sim.analysis.stats.intervals import Estimate
from tests.analysis.players import Idle, KeepsHigh


def test_a_clear_winner_is_named_early_whichever_comes_first():
    result = sim.compare("random", "greedy", metric="win_rate", seed=1)
    assert (result.winner, result.n_games, result.stopped_early) == ("greedy", 400, True)
    assert result.interval[0] < result.difference < result.interval[1] < 0
    assert result.verdict.startswith("greedy beats random on win rate by ") and "-" not in result.verdict
    assert "overstate" in str(result) and "allow for stopping early" in str(result) and result.n_looks == 13
    assert sim.compare("greedy", "random", seed=1).winner == "greedy"


@pytest.mark.parametrize("metric", ["win_rate", "net_points"])
def test_a_fixed_test_plays_the_games_of_simulate(metric):
    result = sim.compare("greedy", "high-card", n_games=1001, metric=metric, seed=2, rules={"hand_size": 7})
    run = sim.simulate(["greedy", "high-card"], 1001, seed=2, rules=sim.Rules(hand_size=7), record=False)
    pd.testing.assert_frame_equal(result.run.games, run.games)
    assert result.difference == pytest.approx(-run.summary()[metric].diff().iloc[1])
    assert result.n_games == 1001 and not result.stopped_early


def test_a_sequential_interval_is_wider_than_a_fixed_one_on_the_same_games():
    sequential = sim.compare("greedy", "high-card", metric="win_rate", seed=3, n_jobs=2)
    fixed = sim.compare(
        "greedy", "high-card", metric="win_rate", seed=3, n_games=sequential.n_games, n_jobs=1
    )
    assert sequential.difference == fixed.difference
    assert np.ptp(sequential.interval) > 1.3 * np.ptp(fixed.interval)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("field", [None, ["greedy", "greedy"]])
def test_self_play_ends_within_the_margin(metric, field):
    result = sim.compare("greedy", "greedy", metric=metric, field=field, seed=1)
    assert (result.winner, result.difference) == (None, 0)
    assert -result.margin <= result.interval[0] < 0 < result.interval[1] <= result.margin
    assert "greedy#1 and greedy#2 are within " in result.verdict
    assert result.run.n_players == (3 if field else 2)


def test_the_cap_is_stated():
    result = sim.compare("greedy", "greedy", metric="win_rate", margin=0, max_games=901, seed=1)
    assert (
        result.n_games == 901 and "cannot be told apart on win rate in the cap of 901 games" in result.verdict
    )


def test_with_a_field_both_get_the_same_seats_and_cards():
    result = sim.compare(
        "greedy", KeepsHigh, field=["greedy", "random"], n_games=300, metric="win_rate", seed=1, record=True
    )
    dealt = [
        run.moves[(run.moves.action == "deal") & (run.moves.strategy == label)][["game", "seat", "cards"]]
        for label, run in result.runs.items()
    ]
    assert len(dealt[0]) == 300 * 7 and dealt[0].to_numpy().tolist() == dealt[1].to_numpy().tolist()
    assert list(result.run.labels) == ["greedy", "greedy#2", "random"] and result.winner == "greedy"


@pytest.mark.parametrize(("a", "b"), [("greedy", "random"), (Idle, Idle)])
@pytest.mark.parametrize("n_games", [1, 2, 5])
def test_a_few_games_name_no_winner(a, b, n_games):
    result = sim.compare(a, b, n_games=n_games, seed=1, rules={"max_turns": 60})
    assert result.winner is None and np.ptp(result.interval) > 1
    assert np.isfinite(result.table.to_numpy()).all() and "nan" not in str(result)


@pytest.mark.parametrize(
    ("wins", "points", "ending"),
    [
        ((0.1, 0.05, 0.15), (2, 1, 3), "over 9 games."),
        (
            (0.1, 0.05, 0.15),
            (-2, -3, -1),
            ", but b is ahead on net points by 2.0 points a game (95% interval 1.0 to 3.0).",
        ),
        (
            (0.1, 0.05, 0.15),
            (-1, -3, 1),
            ", but b may be ahead on net points, by 1.0 points a game (95% interval -1.0 to 3.0).",
        ),
        (
            (0, -0.1, 0.1),
            (2, 1, 3),
            ", but a is ahead on net points by 2.0 points a game (95% interval 1.0 to 3.0).",
        ),
    ],
)
def test_the_verdict_says_when_the_other_metric_disagrees(wins, points, ending):
    gaps = {"win_rate": Estimate(*wins), "net_points": Estimate(*points)}
    assert _verdict(Aim(METRICS["win_rate"], None), ("a", "b"), gaps, 0.01, "9 games").endswith(ending)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "wins"}, "'win_rate' or 'net_points'"),
        ({"n_games": 0}, "n_games must be"),
        ({"max_games": 1.5}, "max_games must be"),
        ({"margin": -1}, "margin must be"),
        ({"margin": float("nan")}, "margin must be"),
        ({"margin": 2}, "write 0.01 for 1%"),
        ({"field": []}, "1 to 5 opponents"),
        ({"field": ["greedy"] * 6}, "1 to 5 opponents"),
        ({"field": {"greedy", "random"}}, "no order"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.compare("greedy", "random", **options)
