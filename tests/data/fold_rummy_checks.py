"""What a user can do with Fold Rummy. `tests/games/test_new_game.py` runs these where that game exists."""

import numpy as np
import pandas as pd
import pytest

import sim

SHARED = {"rules": "fold", "seed": 1, "n_jobs": 1}


class Timid(sim.Strategy):
    def fold(self, view):
        return view.turn in (5, 6) or super().fold(view)


@pytest.fixture(scope="module")
def run():
    return sim.simulate([Timid(), "greedy"], 200, **SHARED)


def test_simulate_compiles_the_new_method_and_plays_as_the_interpreter_does(run):
    assert all(run.compiled.values())
    folded = run.games[run.games.outcome == "folded"]
    assert len(folded) > 150 and set(folded.winner) == {"greedy"} and set(folded.turns) == {5, 6}
    folds = run.moves[run.moves.action == "fold"]
    assert folds.held.tolist() == folded.points.tolist()
    pd.testing.assert_frame_equal(
        run.moves, sim.simulate([Timid(), "greedy"], 200, compile=False, **SHARED).moves
    )


def test_other_games_never_look_for_it():
    class Counter(sim.Strategy):
        fold: int = 3

    assert all(sim.simulate([Counter(), "greedy"], 10, seed=1, n_jobs=1).compiled.values())
    with pytest.raises(sim.InputError, match=r"Counter\.fold must be a method"):
        sim.simulate([Counter(), "greedy"], 10, **SHARED)


def test_decisions(run):
    folds = run.decisions("fold")
    assert folds.folded.tolist() == ((folds.strategy == "Timid") & (folds.turn > 4)).tolist()
    assert set(folds.choice) == {"fold", "stay in"}
    assert len(run.decisions("fold", candidates=True)) == 2 * len(folds)


def test_what_if():
    view = sim.position("7h 8h 9h Kc Kd Ks 2c", top_discard="4d", rules="fold", phase="fold")
    table = sim.what_if(view, strategy="greedy", n_games=200, seed=1).table.set_index("choice")
    assert list(table.index) == ["stay in", "fold"] and table.net_points["fold"] == -7
    assert sim.Rollouts("greedy").value(view, True, 10, 1).net_points == -7


def test_review_finds_the_leak_and_its_code_runs():
    review = sim.review(Timid(), n_games=2000, n_mistakes=5, **SHARED)
    assert review.leaks.decision[0] == "fold" and "stay in" in review.leaks.rule[0]
    assert "stay in" in set(review.mistakes.better)
    names = {"Timid": Timid}
    exec(review.code, names)
    printed, fixed = (
        sim.simulate([one, "greedy"], 50, **SHARED) for one in (names["FixedTimid"], review.fixed)
    )
    assert printed.games.turns.equals(fixed.games.turns) and fixed.games.turns.max() > 6


def test_explain():
    table = sim.explain(Timid(), "greedy", n_games=200, n_watched=20, **SHARED).table
    assert set(table.decision[table.differ > 0]) == {"fold"}


def test_replay(run):
    replay = run.replay(int(run.games.game[run.games.outcome == "folded"].iloc[0]))
    last = len(replay.moves) - 1
    assert "Timid folds" in str(replay) and "for the fold" in replay.html and "Fold Rummy" in replay.html
    assert replay.view(last).phase == "fold"
    assert (replay.ask(Timid(), last), replay.ask("greedy", last)) == (True, False)
    costs = replay.reviewed(strategy="greedy", n_games=20, seed=1).costs
    assert costs.choice[costs.decision == "fold"].tolist()[-2:] == ["stay in", "fold"]


def test_environments():
    env = sim.env("greedy", rules="fold")
    observation, info = env.reset(seed=1)
    while not info["action_mask"][6]:
        observation, _, _, _, info = env.step(np.flatnonzero(info["action_mask"])[0])
    assert np.flatnonzero(info["action_mask"]).tolist() == [5, 6] and observation[543] == 1
    assert env.step(6)[1:3] == (-7, True)
    folder = sim.Policy(lambda observation, mask: 6 if mask[6] else mask.argmax())
    assert set(sim.simulate([folder, "greedy"], 5, **SHARED).games.outcome) == {"folded"}
