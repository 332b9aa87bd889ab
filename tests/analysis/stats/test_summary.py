import itertools
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sim.analysis.metrics import Measures
from sim.analysis.stats.intervals import mean_interval, rate_interval, stake_of
from sim.rules.rules import Rules
from tests.analysis.stats import models

LABELS = ["z", "a", "m"]


def made_up(n_games, chances=(0.5, 0.3, 0.15)):
    return models.tables(LABELS, *models.play(np.random.default_rng(1), chances, n_games, luck=0.4))


def summarise(games, players, cuts=(), matches=None, duplicate=True):
    def parts(table, columns):
        if table == "matches":
            return [matches]
        rows, each = (games, 1) if table == "games" else (players, 3)
        return [rows.iloc[each * a : each * b] for a, b in itertools.pairwise([0, *cuts, len(games)])]

    run = SimpleNamespace(labels=LABELS, n_players=3, n_games=len(games), rules=Rules(), parts=parts)
    run.duplicate, run.match_rules = duplicate, None if matches is None else True
    return Measures(run).summary()


def test_the_summary_holds_the_means_and_their_intervals_by_deal():
    games, players = made_up(1000)  # The last deal has one game.
    summary = summarise(games, players)
    assert list(summary.index) == LABELS
    scale = stake_of(games.points, 3)
    for label, own in players.groupby("strategy", observed=True):
        expected = {
            "n_games": 1000,
            **rate_interval(own.won, own.deal).columns("win_rate"),
            **mean_interval(own.points, own.deal, scale=scale).columns("points"),
            **mean_interval(own.net_points, own.deal, scale=scale).columns("net_points"),
            "rummy_rate": ((games.winner == label) & (games.outcome == "rummy")).mean(),
            "stalemate_rate": games.winner.isna().mean(),
        }
        assert summary.loc[label].to_dict() == pytest.approx(expected)
        assert summary.loc[label, "net_points"] == pytest.approx(own.net_points.mean())


def test_the_summary_does_not_depend_on_the_cuts():
    games, players = made_up(120_001)
    cut = summarise(games, players, [1, 2, 2, 4, 500, 60_001, 120_000])
    pd.testing.assert_frame_equal(cut, summarise(games, players), check_exact=True)


@pytest.mark.parametrize("chances", [(1, 0, 0), (0, 0, 0), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("n_games", [1, 2, 3, 7, 300])
def test_tiny_and_one_sided_runs_get_finite_intervals_with_a_width(n_games, chances):
    summary = summarise(*made_up(n_games, chances))
    assert np.isfinite(summary.to_numpy()).all()
    for name in "win_rate", "points", "net_points":
        low, high = summary[f"{name}_low"], summary[f"{name}_high"]
        assert summary[name].between(low, high).all()
        assert (high - low > 1 / n_games / 2).all()
    assert (summary.points_low >= 0).all() and (summary.win_rate_high <= 1).all()


@pytest.mark.parametrize("duplicate", [True, False])
def test_matches_take_their_group_as_the_unit(duplicate):
    games, players = made_up(500)
    games["match"], players["match"] = games.game // 5, players.game // 5
    matches = games.groupby("match").tail(1)[["match", "winner"]]
    row = summarise(games, players, [7, 251], matches, duplicate).loc["a"]
    per_unit, own = 3 if duplicate else 1, players[players.strategy == "a"]
    expected = {
        "n_matches": 100,
        **rate_interval(own.won, own.match // per_unit).columns("win_rate"),
        **rate_interval(matches.winner == "a", matches.match // per_unit).columns("match_win_rate"),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_a_run_that_has_finished_nothing_has_a_summary_without_figures():
    games, players = (table.iloc[:0].assign(match=0) for table in made_up(3))
    summary = summarise(games, players, matches=games)
    assert list(summary.n_games) == [0, 0, 0] and "n_matches" not in summary
    assert summary[["win_rate", "net_points", "rummy_rate", "stalemate_rate"]].isna().all(axis=None)


def test_a_summary_does_not_import_scipy():
    code = "from tests.analysis.stats.test_summary import *\n"
    code += "summarise(*made_up(50)); print('scipy' in sys.modules)"
    root = __file__.rpartition("tests")[0]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "False"
