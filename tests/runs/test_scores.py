"""Matches that start from given scores, and the running score in the tables."""

import pandas as pd
import pytest

import sim
from sim.cli.app import execute

LINEUP = {"a": "greedy", "b": "counter", "c": "hoarder"}
SCORES = {"a": 190, "b": 40, "c": 0}
OPTIONS = {"target": 200, "scores": SCORES.values(), "seed": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def run():
    return sim.play_matches(LINEUP, 60, **OPTIONS)


def test_the_running_score_starts_as_given_and_ends_the_match(run):
    for match, rows in run.players.groupby("match"):
        totals = dict(SCORES)
        for _, game in rows.groupby("game"):
            assert max(totals.values()) < 200
            for row in game.itertuples():
                assert row.score == totals[row.strategy]
                totals[row.strategy] += row.points
        assert totals[run.matches.winner[match]] >= 200
    assert "from 190 to 40 to 0" in str(run)
    assert [line.get_ydata()[0] for line in run.plot.score_race().lines[:3]] == [190, 40, 0]


def test_strategies_and_decisions_see_that_score(run):
    rows = run.decisions("draw", features={"seen": lambda view: view.scores[view.seat]})
    rows = rows.merge(run.players[["game", "seat", "score"]], on=["game", "seat"], suffixes=("", "_before"))
    assert (rows.score == rows.seen).all() and (rows.score == rows.score_before).all()
    assert (rows.opponent_score[rows.strategy != "a"] >= 190).all()
    assert "score" not in sim.simulate(LINEUP, 3, seed=1).players

    class Checks(sim.Strategy):
        def start_game(self, view):
            assert view.scores[view.seat] == 7 and sum(view.scores) == 9

    assert sim.play_matches([Checks, "greedy"], 4, match_games=1, scores=[7, 2], compile=False).n_games == 4


def test_any_games_and_parts_have_the_same_scores(run, monkeypatch):
    games = [run.n_games - 1, 5, 6, 40]
    expected = run.players[run.players.game.isin(games)].reset_index(drop=True)
    pd.testing.assert_frame_equal(run.read("players", games), expected)
    assert run.read("players", [], ["score"]).empty
    monkeypatch.setattr("sim.runs.saved.writer.MAX_PART_GAMES", run.n_games // 7)
    assert list(pd.concat(run.parts("players", ["score"])).score) == list(run.players.score)


def test_such_a_run_saves_resumes_and_replays(run, tmp_path):
    sim.play_matches(LINEUP, 30, out=tmp_path, record=False, **OPTIONS)
    with pytest.raises(sim.InputError, match=r"with scores=\[190, 40, 0\] \(--scores 190,40,0\)"):
        sim.play_matches(LINEUP, 60, out=tmp_path, resume=True, record=False, **OPTIONS | {"scores": None})
    sim.play_matches(LINEUP, 60, out=tmp_path, resume=True, record=False, **OPTIONS)
    loaded = sim.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.players, run.players)
    assert str(loaded.replay(run.n_games - 1)) == str(run.replay(run.n_games - 1))


@pytest.mark.parametrize(
    ("typed", "rules", "scores"), [("0-99", "basic", [0, 99]), ("5,-20", "500", [5, -20])]
)
def test_the_command_takes_scores(capsys, typed, rules, scores):
    options = ["--matches", "4", "--scores", typed, "--rules", rules, "--seed", "1"]
    assert execute(["match", "greedy", "greedy", *options]) == 0
    run = sim.play_matches(["greedy", "greedy"], 4, scores=scores, rules=rules, seed=1)
    assert capsys.readouterr().out == f"{run}\n"


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([90], "one for each of the 2 players, not 1"),
        ([], "one for each of the 2 players, not 0"),
        ([100, 0], "a match to 100 is over"),
        ([-1, 0], "A score must be"),
        ([1.5, 0], "A score must be"),
        ("90, 40", "must be a list in the order of the line-up"),
        ({"greedy": 90}, "must be a list in the order of the line-up"),
    ],
)
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(sim.InputError, match=message):
        sim.play_matches(["greedy", "random"], 2, scores=scores)
