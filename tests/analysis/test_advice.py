import pickle

import numpy as np
import pytest

import sim
from sim import Card, position, what_if
from sim.analysis.positions.determinization import Imagined
from sim.analysis.positions.playouts import loss_of
from sim.cli.app import execute
from sim.runs.plan import Options
from strategies import HighCard
from tests.benchmarks.calibration import predictions
from tests.report.charts.layout import faults

TEN = "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs"
QUICK = {"strategy": "greedy", "n_games": 200, "seed": 1}


@pytest.fixture(scope="module")
def advice():
    return what_if(position(f"{TEN} 9h"), **QUICK)


def test_every_legal_choice_is_ranked_with_intervals(advice):
    table = advice.table
    assert set(table.choice) == {"meld 7h 8h 9h", *TEN.split(), "9h"}
    assert table.loss.is_monotonic_increasing
    assert np.allclose(table.loss, table.match_win_rate[0] - table.match_win_rate)
    for name in ("match_win_rate", "win_rate", "net_points", "loss"):
        assert table[name].between(table[f"{name}_low"], table[f"{name}_high"]).all()
    assert table.set_index("choice").loss_low["8h"] > 0  # It breaks the meld.
    assert "Assumed: This seat has already drawn." in str(advice)
    assert faults(advice.plot()) == []
    assert pickle.loads(pickle.dumps(advice)).table.equals(table)


def test_a_choice_meets_the_same_games_whatever_it_is_tried_with(advice):
    few = what_if(advice.view, choices=["kc", Card("2c"), "7h 8h 9h", "Kc"], **QUICK).table.set_index(
        "choice"
    )
    assert len(few) == 3 and few.win_rate.equals(advice.table.set_index("choice").win_rate[few.index])
    assert not what_if(advice.view, **QUICK | {"seed": 2}).table.equals(advice.table)


def test_it_sees_the_discard_that_lets_the_opponent_out():
    table = ["2s 3s 4s 5s 6s", "9c Tc Jc", "Ac Ad Ah", "3h 4h 5h 6h 7h"]
    view = position("Kc 7d 9d", table, known={1: "Kd Kh"}, hand_sizes={1: 2})
    advice = what_if(view, metric="win_rate", **QUICK)
    last = advice.table.iloc[-1]
    assert (last.choice, last.win_rate) == ("Kc", 0) and last.loss == advice.table.win_rate[0]


def test_the_verdict_says_whether_the_best_can_be_told_from_the_next():
    clear = what_if(position(TEN, top_discard="9h"), **QUICK | {"n_games": 1000})
    assert clear.best is True and clear.verdict.startswith("Best: take 9h. Then greedy wins ")
    assert "The next best, to draw from the stock, costs " in clear.verdict
    alike = what_if(position("Kc Kd 2h 3h 5s 7s 8s 9s Ah 6h Js"), choices="Kc Kd", **QUICK)
    assert "cannot be told from the next best" in alike.verdict and alike.table.loss_high[0] > 0


def test_equal_choices_are_seldom_said_to_differ_though_the_best_was_picked_from_many():
    chance, units = np.random.default_rng(1), np.arange(100)
    trials = chance.normal(size=(100, 10, 100))
    assert sum(loss_of(0, values, units, 1.0).low > 0 for values in trials) <= 5


@pytest.mark.parametrize(
    ("said", "choices"),
    [
        ({"hand": TEN, "top_discard": "9h", "opening": True}, {"take 9h", "pass"}),
        (
            {"hand": "2h 3h 4h 7c 7d 7s Js Qs Ks 5d", "top_discard": "9h", "phase": "knock"},
            {"knock", "play on"},
        ),
        ({"hand": f"{TEN} 9h", "taken": "9h"}, set(TEN.split())),
    ],
)
def test_the_choices_of_gin(said, choices):
    assert set(what_if(position(**said, rules="gin"), **QUICK).table.choice) == choices


@pytest.mark.parametrize(("rules", "lineup"), [("basic", ["expert"] * 2), ("gin", ["gin-seeker"] * 2)])
def test_predictions_come_true(rules, lineup):
    """Hands dealt by chance are about 20 points off. tests/benchmarks/calibration.py is the finer check."""
    rows = predictions(lineup, rules, n_games=250, each=4, n_imagined=30, seed=1)
    assert abs((rows.win_rate - rows.won).mean()) < 0.045
    assert rows.won[rows.win_rate > 0.7].mean() > 0.6 > 0.4 > rows.won[rows.win_rate < 0.3].mean()


class Counts(sim.Strategy):
    """Keeps notes and uses chance, so that it shows any difference in how a game is begun."""

    def start_game(self, view):
        self.turns = len(view.hand)

    def take_discard(self, view):
        self.turns += 1
        return self.turns % 7 == 0 or (view.rng.random() < 0.9 and view.fits(view.top_discard))


def test_the_interpreter_plays_the_same_games(monkeypatch):
    monkeypatch.setattr("sim.analysis.positions.determinization._FEWEST_NOTES", 500)
    monkeypatch.setattr("sim.analysis.positions.determinization._cached_sample", lambda *key: [])
    monkeypatch.setattr("sim.analysis.equity._GAMES", (60,))
    monkeypatch.setattr("sim.analysis.equity._cached_table", lambda *key: [])
    view = position("7h 8h 9h Kc Kd 2c 5s 9d", n_players=3, seat=1, top_discard="As", turn=5)
    tables = [
        what_if(view, strategy=Counts, opponents=["greedy", Counts], n_games=5, seed=1, compile=way).table
        for way in (True, False)
    ]
    assert tables[0].equals(tables[1])


def test_a_strategy_that_does_not_compile_is_warned_of_and_plays(monkeypatch, advice):
    monkeypatch.setattr("sim.analysis.positions.determinization._FEWEST_NOTES", 500)

    monkeypatch.setattr("sim.analysis.equity._GAMES", (60,))
    monkeypatch.setattr("sim.analysis.equity._cached_table", lambda *key: [])

    class Slow(sim.Strategy):
        def discard(self, view):
            return eval("HighCard().discard(view)", {"HighCard": HighCard, "view": view})

    with pytest.warns(sim.CompileWarning, match="Slow"):
        slow = what_if(advice.view, **QUICK | {"opponents": Slow, "n_games": 5})
    assert slow.table.equals(what_if(advice.view, **QUICK | {"opponents": "high-card", "n_games": 5}).table)


@pytest.mark.parametrize("rules", [sim.Rules(jokers=2, aces="wrap"), sim.Rules(hand_size=20)])
def test_imagined_games_are_whole_under_house_rules_and_after_reshuffles(rules):
    run = sim.simulate(["random", "random"], 4, seed=1, rules=rules, n_jobs=1, compile=False)
    replay = run.replay(run.games.reshuffles.idxmax())
    table = Imagined(Options(rules=rules).plan(["greedy", "greedy"]))
    discards = replay.moves.query("action == 'discard'")[:120:3]
    assert replay.view(discards.index[-1]).reshuffles > 0
    for move, card in discards.cards.items():
        winners, points, *_ = table.play(replay.view(move), [Card(card)], 10, move)
        assert ((points > 0) == (winners[..., None] == [0, 1])).all()


def test_a_strategy_that_fails_in_an_imagined_game_is_named():
    class Broken(sim.Strategy):
        def discard(self, view):
            return view.discard_pile[40]

    with pytest.raises(
        sim.StrategyError, match=r"'Broken' failed in an imagined game.\ndiscard\(\) raised Index"
    ):
        what_if(position(TEN, top_discard="9h"), strategy="greedy", opponents=Broken)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"choices": ["As"]}, "As is not in the hand"),
        ({"choices": ["fold"]}, "does not name one of the choices here: meld 7h 8h 9h, 2c"),
        ({"choices": [sim.LayOff("7h", 3)]}, "no such meld"),
        ({"choices": [True]}, "not open in this phase"),
        ({"choices": [3]}, "3 is not a choice"),
        ({"choices": []}, "no choices"),
        ({"opponents": ["greedy", "random"]}, "names 2 for 1 other seat"),
        ({"opponents": "gin-expert"}, "does not play Basic Rummy"),
        ({"n_games": 10**12}, "the limit is"),
        ({"n_games": 0}, "n_games must be"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(sim.InputError, match=message):
        what_if(position(f"{TEN} 9h", phase="play"), **QUICK | given)


def test_a_hand_that_no_deal_gives_is_warned_of():
    with pytest.warns(
        sim.SimWarning, match="hold 13 cards, but a deal of 10 each and the draw would give 21"
    ):
        what_if(position("7h 8h Kc"), **QUICK)


def test_the_command_prints_the_same_advice(advice, capsys):
    assert execute(["advise", f"{TEN} 9h", "--strategy", "greedy", "--games", "200", "--seed", "1"]) == 0
    assert capsys.readouterr().out == f"{advice}\n"
    assert execute(["advise", "7h 7h"]) == 2
    assert "7h cannot be in two places" in capsys.readouterr().err


def test_by_default_master_plays_on_in_every_seat():
    advice = what_if(position(TEN, top_discard="9h"), n_games=300, seed=1)
    assert advice.labels == ("master", "master") and advice.best is True


def test_the_advice_does_not_depend_on_the_threads():
    view = sim.position(
        "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs", moves="upcard 2d; stock, discard 4s; take, discard 9h"
    )
    one, three = (sim.what_if(view, n_games=1500, seed=1, n_jobs=n).table for n in (1, 3))
    assert one.equals(three)
