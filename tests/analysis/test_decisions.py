import math

import numpy as np
import pandas as pd
import pytest

import sim
import strategies
from sim.analysis.decisions import table
from sim.analysis.decisions.extractors import function_of
from sim.rules.rules import as_rules, game_of
from sim.strategy.notation import choice_text
from tests.frames import assert_frame_equal

ASKED = []


def facts(view):
    return f"{view.scores} {view.target} {view.games_left} {view.known} {view.discard_pile} {view.table}"


class Spy(sim.Strategy):
    """Writes down each question that the engine really asks, and the standard features as they were then."""

    def __init__(self, inner):
        self.inner = inner

    def note(self, view, choice):
        row = {
            one.name: function_of(one.code)(view, choice)
            for one in game_of(view.rules).decisions[view.phase].features
        }
        text = choice_text(view, choice)
        if view.phase == "draw":
            text = text.split()[0].replace("draw", "stock")
        row |= {"turn": view.turn, "seat": view.seat, "hand": str(view.hand), "choice": text}
        ASKED.append((view.phase, row | {"facts": facts(view), "n_legal": n_legal(view)}))
        return choice

    def take_discard(self, view):
        return self.note(view, self.inner.take_discard(view))

    def play(self, view):
        return self.note(view, self.inner.play(view))

    def discard(self, view):
        return self.note(view, self.inner.discard(view))

    def knock(self, view):
        return self.note(view, self.inner.knock(view))


def n_legal(view):
    return {"play": len(view.plays) + 1, "discard": len(view.discardable)}.get(view.phase, 2)


class Erratic(strategies.Random):
    """Never declares rummy, which the record cannot tell from making its one meld."""

    def play(self, view):
        play = super().play(view)
        return None if isinstance(play, sim.GoRummy) else play

    def knock(self, view):
        return view.rng.random() < 0.5


def plain(value):
    return None if pd.isna(value) else str(value) if isinstance(value, sim.Card) else value


@pytest.mark.parametrize(
    ("rules", "inner", "match"),
    [
        ({}, [strategies.Greedy(), Erratic()], None),
        ({"hand_size": 5}, [strategies.Greedy()] * 2, None),  # Here greedy often goes rummy.
        ({"jokers": 2, "aces": "wrap"}, [Erratic(), strategies.Greedy(), Erratic()], None),
        ({"stock_out": "turn_over", "multiple_melds": True}, [Erratic()] * 5, None),
        ({"stock_out": "block", "lay_off_needs_meld": True}, [Erratic()] * 4, {"match_games": 3}),
        ("gin", [strategies.GinSeeker(), strategies.Greedy()], {"target": 60}),
        ("oklahoma", [Erratic(), strategies.Greedy()], None),
    ],
)
def test_there_is_a_row_for_each_time_a_seat_was_asked(rules, inner, match):
    rules = as_rules({**rules, "max_turns": 90} if isinstance(rules, dict) else rules)
    lineup, options = [Spy(one) for one in inner], {"rules": rules, "seed": 3, "compile": False, "n_jobs": 1}
    ASKED.clear()
    run = sim.play_matches(lineup, 3, **match, **options) if match else sim.simulate(lineup, 12, **options)
    for kind in game_of(rules).decisions:
        asked = [row for phase, row in ASKED if phase == kind]
        found = run.decisions(kind, features={"facts": facts, "n_legal": n_legal}, compile=False)
        assert len(found) == len(asked) > 0
        for name in asked[0]:
            assert [plain(value) for value in found[name]] == [plain(row[name]) for row in asked], name

        each = run.decisions(kind, candidates=True)
        assert len(each) == found.n_legal.sum()
        assert not each.duplicated(["game", "move", "choice"]).any()
        chosen = each[each.chosen].drop(columns="chosen").reset_index(drop=True)
        assert chosen.astype(str).equals(found[chosen.columns].astype(str))


@pytest.fixture(scope="module")
def run():
    return sim.simulate(["hoarder", "high-card"], 300, seed=1, n_jobs=1)


@pytest.mark.parametrize("rules", ["basic", "gin", "turn_over"])
def test_a_row_agrees_with_the_replay_and_the_other_tables(rules):
    run = sim.simulate(
        ["greedy", "random"],
        6,
        seed=2,
        rules={"stock_out": rules, "hand_size": 22} if rules == "turn_over" else rules,
    )
    results = run.players.set_index(["game", "seat"])
    draws, discards = run.decisions("draw"), run.decisions("discard", hand_columns=True)
    for game in range(6):
        replay = run.replay(game)
        moves = replay.moves
        for row in draws[draws.game == game].itertuples():
            view = replay.view(row.move)
            assert moves.action[row.move] == {"take": "draw_discard", "stock": "draw_stock"}.get(
                row.choice, "pass"
            )
            assert plain(row.declined) == (None if row.took else str(view.top_discard))
        for _, row in discards[discards.game == game].iterrows():
            view, result = replay.view(row.move), results.loc[game, row.seat]
            assert (row.hand, row.choice) == (str(view.hand), moves.cards[row.move])
            assert (row.strategy, row.won, row.net_points) == (result.strategy, result.won, result.net_points)
            assert {name[4:] for name in row.index[-52:] if row[name] == 1} == set(row.hand.split())
            assert row.next_took == (moves.action.get(row.move + 1) == "draw_discard")
            dealt = moves.cards[(moves.action == "deal") & (moves.seat == row.seat)]
            assert row.opening_deadwood == replay.view(0).deadwood(" ".join(dealt))
            draw = moves[(moves.turn == row.turn) & moves.action.astype(str).str.startswith("draw")].iloc[0]
            assert row.drawn == draw.cards
            top = str(replay.view(draw.name).top_discard)
            assert plain(row.declined) == (None if draw.action == "draw_discard" else top)


def test_going_rummy_is_one_decision(run):
    plays = run.decisions("play")
    declared = plays[plays.choice == "go rummy"]
    assert len(declared) > 5
    assert declared.can_go_rummy.all()
    assert set(declared.game) <= set(run.games.game[run.games.outcome == "rummy"])


FEATURES = {
    "flag": lambda view: view.stock_size > 20,
    "whole": lambda view: len(view.hand.of_rank(13)) - 1,
    "real": lambda view: view.deadwood() / 3,
    "either": lambda view: 1 if view.turn % 2 else 0.5,
    "gaps": lambda view: view.turn if view.seat else None,
    "card": lambda view: view.taken,
    "text": lambda view: "a rather long label" if view.seat else "short",
    "numpy": lambda view: np.float64(view.turn),
    "choice_rank": lambda view, card: card.rank,
    "huge": lambda view: (view.turn << 62) >> 62,  # Native code gives up on this, row by row.
}


@pytest.mark.filterwarnings("error")
def test_features_are_the_same_compiled_and_interpreted(run):
    found = run.decisions("discard", features=FEATURES)
    assert_frame_equal(found, run.decisions("discard", features=FEATURES, compile=False))
    kinds = "bool int64 float64 float64 float64 category category float64 int64 int64"
    assert [str(found[name].dtype) for name in FEATURES] == kinds.split()
    assert found.real.equals(found.deadwood / 3)
    assert found.choice_rank.equals(found.card_rank)
    assert found.huge.equals(found.turn)
    assert found.gaps.isna().equals(found.seat == 0)
    assert set(found.text[found.seat == 1]) == {"a rather long label"}


def test_a_feature_that_does_not_compile_is_interpreted_with_a_warning(run):
    features = {"gamma": lambda view: math.gamma(len(view.hand)), "loose": lambda view: view.unmatched()}
    with pytest.warns(sim.CompileWarning, match="features: .*interpreter"):
        found = run.decisions("draw", games=range(5), features=features)
    assert found.gamma.tolist() == [math.gamma(held) for held in found.held]
    assert found.loose.astype(str).str.split().str.len().tolist() == found.n_unmatched.tolist()


def test_columns_are_plain_and_categories_are_used(run):
    for found in (
        run.decisions("play", games=3),
        run.decisions("discard", candidates=True, hand_columns=True),
    ):
        for name, values in found.drop(columns="hand").items():
            assert str(values.dtype) in ("int64", "bool", "category"), name
            if values.dtype == "category":
                assert set(values.cat.categories) == set(values.dropna()), name
    assert run.decisions("play", games=[]).dtypes.astype(str).equals(run.decisions("play").dtypes.astype(str))


@pytest.mark.parametrize("play", [sim.simulate, sim.play_matches])
def test_saved_streamed_and_unrecorded_runs_give_the_same_table(play, tmp_path, monkeypatch):
    features = {"score": lambda view: view.scores[view.seat]}

    def table_of(run, **options):
        return run.decisions("discard", features=features, **options)

    lineup, n = ["greedy", "high-card", "random"], 240 if play is sim.simulate else 60
    run = play(lineup, n, seed=4, n_jobs=1)
    whole, some = table_of(run), [1, 2, 7, run.n_games - 2]
    assert whole.score.any() == (play is sim.play_matches)
    others = [
        sim.load(run.save(tmp_path / "saved")),
        play(lineup, n, seed=4, n_jobs=1, out=tmp_path / "streamed"),
        play(lineup, n, seed=4, n_jobs=1, record=False),
        sim.load(play(lineup, n, seed=4, n_jobs=1, record=False, out=tmp_path / "bare").path),
    ]
    monkeypatch.setattr(table, "_PART_ROWS", len(whole) // 2)
    parts = [len(part) for part in run.decision_parts("discard")]
    assert len(parts) > 1 and sum(parts) == len(whole)
    for other in others:
        assert_frame_equal(table_of(other), whole)
        chosen = table_of(other, games=some).astype(str)
        assert chosen.equals(whole[whole.game.isin(some)].reset_index(drop=True).astype(str))


def test_a_table_too_large_to_hold_is_refused(run, monkeypatch):
    monkeypatch.setattr(table, "_SAMPLE_GAMES", 10)
    monkeypatch.setattr(table, "shortage", lambda needed: "too much" if needed > 10**6 else None)
    with pytest.raises(sim.InputError, match=r"need too much.*decision_parts\('discard'\)"):
        run.decisions("discard")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("discards", {}, "Did you mean 'discard'"),
        ("knock", {}, "in Basic Rummy are 'draw', 'play', 'discard', not 'knock'"),
        ("draw", {"games": 300}, "There is no game 300"),
        ("draw", {"candidates": "yes"}, "candidates must be True or False"),
        ("draw", {"features": [len]}, "must be a dict of name to function"),
        ("draw", {"features": {"deadwood": len}}, "There is a standard column 'deadwood'"),
        ("draw", {"features": {"x": 3}}, "'x' must be a function of"),
        ("draw", {"features": {"x": lambda: 3}}, "'x' must be a function of"),
        (
            "draw",
            {"features": {"x": lambda view: 1 // view.seat}},
            "'x' raised ZeroDivisionError in game 0, move 21",
        ),
        ("draw", {"features": {"x": lambda view: [1]}}, r"'x' returned \[1\] .* must return a number"),
        ("draw", {"features": {"x": lambda view: view.seat or "no"}}, "'x' returned both numbers and text"),
    ],
)
def test_bad_requests_name_their_cause(run, kind, options, message):
    with pytest.raises(sim.InputError, match=message):
        run.decisions(kind, **options)


def test_hidden_adds_the_hand_that_the_next_seat_then_draws_to():
    run = sim.simulate(["greedy", "random", "greedy"], 20, seed=1, n_jobs=1)
    rows = run.decisions("draw", hidden=True)
    followed = rows.game == rows.game.shift(-1)
    assert rows.next_hand[followed].equals(rows.hand.shift(-1)[followed])
    assert rows.drop(columns="next_hand").equals(run.decisions("draw"))
    assert next(run.decision_parts("draw", hidden=True)).equals(rows)
