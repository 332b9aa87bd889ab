import pickle
import random
import shutil

import numpy as np
import pandas as pd
import pytest

import sim
from sim.runs.saved import parts
from tests.runs.parallel.support import LINEUP, Lowest, assert_same, small_parts


@pytest.fixture(scope="module")
def whole():
    return sim.play_matches(LINEUP, 30, match_games=5, seed=1)


@pytest.fixture(scope="module")
def folder(whole, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        small_parts(patch)
        return whole.save(tmp_path_factory.mktemp("run"))


@pytest.fixture(params=["memory", "folder"])
def run(request, whole, folder):
    return whole if request.param == "memory" else sim.load(folder)


@pytest.mark.parametrize(
    ("games", "numbers"),
    [
        (np.int32(7), [7]),
        (range(30, 90), range(30, 90)),
        (range(149, 0, -50), [49, 99, 149]),
        (slice(-2, None), [148, 149]),
        (slice(None, None, 7), range(0, 150, 7)),
        ([120, 3, 3, 41], [3, 41, 120]),
        ({5, 6}, [5, 6]),
        (pd.Series([80, 1]), [1, 80]),
        ([], []),
        (np.arange(150) % 70 == 1, [1, 71, 141]),
        (pd.Series(np.arange(150) < 2).iloc[::-1], [0, 1]),
        (pd.Series([None, True] + [False] * 148, dtype="boolean"), [1]),
    ],
)
def test_games_and_columns_are_selected(run, whole, games, numbers):
    for table, columns in [("games", ["winner", "game"]), ("moves", ["cards", "meld"])]:
        frame = getattr(whole, table)
        expected = frame.loc[frame.game.isin(numbers), columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(run.read(table, games, columns), expected)
    assert list(run.read("matches", games).match) == sorted({game // 5 for game in numbers})


@pytest.mark.parametrize("table", ["games", "players", "moves", "matches"])
def test_parts_join_into_the_table(run, whole, table, monkeypatch):
    small_parts(monkeypatch)
    pieces = list(run.parts(table))
    assert len(pieces) == 4
    pd.testing.assert_frame_equal(pd.concat(pieces, ignore_index=True), getattr(whole, table))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("move",), "Did you mean 'moves'"),
        ((["moves"],), "There is no table"),
        (("moves", None, ["card"]), "Did you mean 'cards'"),
        (("moves", None, []), "columns is empty"),
        (("moves", 150), "no game 150: this run has games 0 to 149"),
        (("moves", [-1, 3]), "no game -1"),
        (("moves", range(10**12)), "no game"),
        (("moves", [1.5]), "games must be"),
        (("moves", [True, False]), "2 values for 150 games"),
        (("moves", pd.Series(True, index=range(1, 151))), "index is not that of run.games"),
        (("moves", "3"), "games must be"),
    ],
)
def test_a_bad_selection_is_refused(run, arguments, message):
    with pytest.raises(sim.InputError, match=message):
        run.read(*arguments)


def test_a_game_is_read_anew_after_an_edit_of_its_frame_or_another_run_in_its_folder(tmp_path):
    for seed in (1, 2):
        fresh = sim.simulate(["greedy", "random"], 10, seed=seed)
        saved = sim.load(fresh.save(tmp_path / "run"))
        edited = saved.game_moves(3)
        edited.loc[:, ["turn", "meld"]] = 0
        edited.loc[:, "action"] = "discard"
        assert saved.game_moves(3).equals(fresh.game_moves(3))
        shutil.rmtree(tmp_path / "run")


def test_a_saved_run_opens_only_the_files_that_it_needs(folder, whole, monkeypatch):
    parts._footer.cache_clear()
    opened, checked_bytes = [], parts.checked_bytes
    monkeypatch.setattr("sim.runs.run._CHECK_AT_ONCE", 0)
    monkeypatch.setattr(parts, "checked_bytes", lambda *args: opened.append(args[2]) or checked_bytes(*args))
    run = sim.load(folder)
    assert not opened
    pd.testing.assert_frame_equal(run.summary(), whole.summary(), check_exact=True)
    assert "moves" not in opened
    assert run.game_moves(77).equals(whole.game_moves(77))
    assert run.game_moves(78).equals(whole.game_moves(78))
    assert opened.count("moves") == 1


def test_absent_tables_say_how_to_get_them():
    run = sim.simulate(LINEUP, 4, record=False)
    with pytest.raises(sim.InputError, match="record=True") as caught:
        len(run.moves)
    assert caught.type.__name__ == "MissingTableError"
    with pytest.raises(sim.InputError, match="play_matches"):
        run.parts("matches")
    assert not hasattr(run, "matches")


def test_moves_are_built_once_asked_for_and_then_held_once():
    run = sim.simulate(LINEUP, 50, seed=1)
    run.summary()
    assert "moves" not in run._source._tables
    assert run.moves is run.moves
    assert not run._source._chunks


def test_work_on_a_table_does_not_reach_the_saved_run(tmp_path):
    run = sim.simulate(LINEUP, 50, seed=1)
    run.games["long"] = run.games.turns > 20
    run.players.pop("points")
    assert "long" in run.games
    assert_same(sim.load(run.save(tmp_path)), sim.simulate(LINEUP, 50, seed=1))


def test_a_loaded_table_can_be_edited(folder):
    games = sim.load(folder).read("games", range(3))
    games.loc[0, ["points", "winner_seat"]] = 99
    assert list(games.loc[0, ["points", "winner_seat"]]) == [99, 99]


def test_a_run_can_be_pickled(run, whole):
    assert_same(pickle.loads(pickle.dumps(run)), whole)


@pytest.mark.parametrize("play", [sim.simulate, sim.play_matches])
def test_an_unrecorded_game_is_played_again(tmp_path, play):
    recorded, bare = play(LINEUP, 20, seed=1), play(LINEUP, 20, seed=1, record=False)
    for run in (bare, sim.load(bare.save(tmp_path))):
        for game in (0, 7, run.n_games - 1):
            pd.testing.assert_frame_equal(run.game_moves(game), recorded.game_moves(game))


def test_playing_again_needs_the_users_own_classes(tmp_path):
    lineup = [Lowest, "greedy"]
    sim.simulate(lineup, 4, seed=1, record=False, out=tmp_path)
    with pytest.raises(sim.InputError, match=r"load\(path, lineup="):
        sim.load(tmp_path).game_moves(3)
    with pytest.raises(sim.InputError, match="would not play the run's games again"):
        sim.load(tmp_path, lineup=LINEUP)
    assert sim.load(tmp_path, lineup).game_moves(3).equals(sim.simulate(lineup, 4, seed=1).game_moves(3))


@pytest.mark.filterwarnings("ignore::sim.SimWarning")
def test_a_game_that_goes_otherwise_is_not_passed_off():
    class Dicey(sim.Strategy):
        def discard(self, view):
            return random.choice(list(view.discardable))

    random.seed(1)
    run = sim.simulate([Dicey, "greedy"], 2, seed=1, record=False, compile=False, n_jobs=1)
    with pytest.raises(sim.InputError, match="not repeatable"):
        run.game_moves(0)


def test_the_text_form_gives_the_setup_and_the_intervals():
    run = sim.play_matches({"<b>ü</b>": "greedy", "b": "random"}, 10, target=50, seed=4, rules={"jokers": 1})
    lines = repr(run).splitlines()
    assert lines[:3] == [
        f"Run of 10 matches to 50 points ({run.n_games} games)",
        "2 players, 10 cards each, seed 4",
        "Rules: jokers=1",
    ]
    assert max(map(len, lines)) <= 80
    row = run.summary().iloc[0]
    assert lines[4].startswith("<b>ü</b>")
    assert f"{row.win_rate:.1%} [{row.win_rate_low:.1%}, {row.win_rate_high:.1%}]" in lines[4]


LIMIT = 1


class Limited(sim.Strategy):
    def take_discard(self, view):
        return len(view.hand) < LIMIT


def test_a_changed_global_is_to_be_changed_back(monkeypatch):
    run = sim.simulate([Limited, "greedy"], 2, record=False, compile=False)
    monkeypatch.setitem(globals(), "LIMIT", 2)
    with pytest.raises(sim.InputError, match=r"has changed\. Change it back"):
        run.replay(0)


@pytest.mark.parametrize("copy_on_write", [True, False])
def test_editing_a_table_does_not_change_the_run(monkeypatch, tmp_path, copy_on_write):
    if not copy_on_write:  # As on pandas 2, where any edit writes to the column's own memory.
        monkeypatch.setattr("sim.runs.sources.COPY_ON_WRITE", False)
    run, untouched = (sim.simulate(LINEUP, 20, seed=1) for _ in range(2))
    for frame in run.read("players"), run.players:
        if copy_on_write:
            frame.loc[:, "net_points"] = 0
        else:
            frame["net_points"].array[:] = 0
    assert run.summary().equals(untouched.summary())
    assert_same(sim.load(run.save(tmp_path)), untouched)


def test_a_label_is_printed_on_one_line_and_must_be_whole_characters():
    run = sim.simulate({"two\nlines": "greedy", "b": "random"}, 4)
    assert repr(run).splitlines()[2].startswith(r"two\nlines ")
    with pytest.raises(sim.InputError, match="half a character"):
        sim.simulate({"caf\udce9": "greedy", "b": "random"}, 4)
