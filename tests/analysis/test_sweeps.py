import numpy as np
import pytest

import sim
from tests.analysis.players import Idle, Lazy


def test_each_cell_is_the_run_with_the_same_seed():
    result = sim.sweep(
        ["greedy", "random"],
        {"Hand-Size": np.array([5, 8])},
        n_games=301,
        metric="win_rate",
        seed=4,
        rules="jokers",
    )
    assert len(result.table) == 4 and result.skipped.empty
    for size, rows in result.table.groupby("hand_size"):
        rules = sim.Rules(hand_size=size, jokers=2)
        run = sim.simulate(["greedy", "random"], 301, seed=4, rules=rules, record=False)
        summary, games, cell = run.summary(), run.games, rows.iloc[0]
        assert rows[summary.columns].to_numpy(float) == pytest.approx(summary.to_numpy(float))
        assert cell.winner_points == pytest.approx(games.points[games.winner.notna()].mean())
        assert cell.any_rummy_rate == pytest.approx(summary.rummy_rate.sum())
        assert cell.first_seat_win_rate == pytest.approx(run.players.query("seat == 0").won.mean())


def test_games_that_hit_the_turn_limit_are_left_out_of_the_length():
    cell = sim.sweep(["greedy"] * 2, {"max_turns": [20]}, n_games=400, metric="win_rate", seed=1).cells.iloc[
        0
    ]
    games = sim.simulate(["greedy"] * 2, 400, seed=1, rules={"max_turns": 20}, duplicate=False).games
    assert cell.turns == pytest.approx(games.turns[games.outcome != "turn_limit"].mean())
    assert cell.turns < games.turns.mean() and cell.stalemate_rate > 0.1


def test_the_line_up_repeats_and_impossible_cells_are_reported():
    result = sim.sweep(
        ["greedy", "random"], {"n_players": [2, 6, 7], "hand_size": [None, 10]}, n_games=120, seed=1
    )
    assert result.cells[["n_players", "hand_size"]].to_numpy().tolist() == [[2, None], [2, 10], [6, None]]
    assert len(result.skipped) == 3 and "Skipped n_players=6, hand_size=10: " in str(result)
    six = result.table[result.table.n_players == 6]
    assert list(six.strategy) == ["greedy", "random"]
    assert 3 * six.win_rate.sum() + six.stalemate_rate.iloc[0] == pytest.approx(1)


@pytest.mark.parametrize("key", ["wait", "Lazy.wait", "Lazy(wait=3).wait"])
def test_a_parameter_is_swept(key):
    table = sim.sweep([Lazy(wait=3), "greedy"], {key: [0, 40]}, n_games=200, seed=1).table
    prompt, late = table[table.strategy != "greedy"].net_points
    assert prompt == 0 and late < -3


def test_measure_gives_the_rows():
    def longest(run):
        return run.games.groupby("n_players").turns.max().to_frame("longest")

    table = sim.sweep(["greedy"], {"n_players": [2, 3]}, n_games=50, seed=1, measure=longest).table
    assert list(table.columns) == ["n_players", "longest"] and len(table) == 2


def test_a_cell_that_nobody_wins_says_so():
    text = str(sim.sweep([Idle, Idle], {"max_turns": [5]}, n_games=3, seed=1))
    assert "mean of no games" in text and "nan" not in text.lower()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "grid must be a dict"),
        ({"hand_sise": [5]}, "Did you mean 'hand_size'"),
        ({"hand_size": 5}, "a list of values"),
        ({"aces": "low"}, "a list of values"),
        ({"hand_size": []}, "no values"),
        ({"hand_size": [5], "hand-size": [6]}, "twice"),
        ({"hand_size": [40]}, "No cell .* too large"),
        ({"wait": [1]}, "write 'Lazy#1.wait' or 'Lazy#2.wait'"),
    ],
)
def test_bad_input(grid, message):
    with pytest.raises(sim.InputError, match=message):
        sim.sweep([Lazy, Lazy], grid)


class Two(sim.Strategy):
    a: int = 0
    b: int = 0
    bare = 3


@pytest.mark.parametrize(
    ("lineup", "key", "labels"),
    [
        ([Two(a=2, b=1), "greedy"], "a", ["Two(b=1)", "greedy"]),
        ([Two(a=2), Two(a=3)], "Two(a=2).a", ["Two", "Two(a=3)"]),
        ([Two(a=2), Two], "Two(a=2).a", ["Two#2", "Two"]),
        ([Two(a=2), Two(a=2)], "Two(a=2)#1.a", ["Two#1", "Two(a=2)#2"]),
        ({"Two(a=2)": Two(a=2), "other": "greedy"}, "a", ["Two(a=2)", "other"]),
    ],
)
def test_a_generated_label_leaves_out_what_is_swept(lineup, key, labels):
    assert list(sim.sweep(lineup, {key: [9]}, n_games=2, compile=False).table.strategy) == labels


@pytest.mark.parametrize("key", ["bare", "Two.bare"])
def test_an_unannotated_attribute_gets_the_hint(key):
    with pytest.raises(sim.InputError, match="annotate it: `bare: int = 3`"):
        sim.sweep([Two, "greedy"], {key: [1]})


def test_a_sweep_of_gin_counts_its_endings():
    result = sim.sweep(
        ["gin-baseline"] * 2, {"knock_limit": [0, 10, "upcard"]}, n_games=100, rules="gin", seed=1
    )
    gin_only, usual, _ = result.cells.to_dict("records")
    assert gin_only["any_knock_rate"] == 0 and usual["any_gin_rate"] < 0.5 < usual["any_knock_rate"]
    assert "undercut" in repr(result) and "rummy" not in repr(result)
