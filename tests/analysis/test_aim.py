"""Every analysis judges by the match, unless it is told otherwise."""

import numpy as np
import pytest

import sim
import strategies
from sim.analysis.equity import Equity, by_strategy, equity_of
from sim.analysis.playing import one_by_one, starts_of
from sim.cli.app import execute
from sim.runs.plan import MatchRules, Options
from sim.runs.simulation import play
from tests.analysis.players import Idle
from tests.report.charts.layout import faults

pytestmark = pytest.mark.usefixtures("quick_to_compile")

QUICK = {"seed": 1, "n_jobs": 1}
TEN = "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs"
TWO_DEADWOOD = "3h 4h 5h 7c 7d 7s 9s Ts Js 2d"


def words(result):
    return " ".join(str(result).split())


def test_the_winner_of_the_matches_wins_though_it_loses_the_games():
    result = sim.compare("gin-baseline", "gin-seeker", rules="gin", n_games=20_000, **QUICK)
    run = sim.play_matches(
        ["gin-baseline", "gin-seeker"], result.n_matches, rules="gin", record=False, **QUICK
    )
    shares, games = run.summary().match_win_rate, run.summary().win_rate
    assert result.run.games.equals(run.games) and 20_000 <= result.n_games < 20_400
    assert result.winner == shares.idxmax() != games.idxmax()
    assert result.difference == pytest.approx(shares.iloc[0] - shares.iloc[1])
    assert f"gin-seeker wins {shares.max():.1%} of the matches to 100" in result.verdict
    assert f"Of the games in those matches, gin-seeker wins {games.min():.1%}" in result.verdict
    ranked = sim.tournament(["gin-baseline", "gin-seeker"], rules="gin", n_games=20_000, **QUICK)
    assert list(ranked.table.index) == ["gin-seeker", "gin-baseline"]
    assert ranked.head_to_head.iloc[0, 1] == pytest.approx(shares.max())
    assert "on win rate, gin-baseline leads" in words(ranked)


def test_in_a_tournament_each_opponent_counts_alike():
    result = sim.tournament(["expert", "greedy", "hoarder"], n_games=3000, **QUICK)
    assert list(result.table.match_win_rate) == pytest.approx(
        list(result.head_to_head.mean(axis=1)), abs=0.002
    )


@pytest.mark.parametrize(("metric", "first"), [("win_rate", "gin-baseline"), ("net_points", "gin-seeker")])
def test_the_other_metrics_rank_single_games(metric, first):
    table = sim.tournament(["gin-baseline", "gin-seeker"], rules="gin", metric=metric, **QUICK).table
    assert table["rank"].to_dict()[first] == 1 and set(table["rank"]) == {1, 2}
    assert "match_win_rate" not in table and set(table.n_games) == {10_000}


def test_each_analysis_takes_a_target_and_names_it():
    options = {"target": 30, "n_games": 300, **QUICK}
    for result in (
        sim.compare("greedy", "hoarder", field="counter", **options),
        sim.tournament(["greedy", "counter"], **options),
        sim.sweep(["greedy", "counter"], {"hand_size": [5, 7]}, **options),
        sim.explain("high-card", "counter", n_watched=5, **options),
        sim.tune("hoarder", {"patience": (0, 9)}, against="counter", n_trials=2, **options),
        sim.skill_and_luck("greedy", "counter", **options),
        sim.what_if(
            sim.position(TEN, top_discard="9h"), strategy="greedy", opponents="counter", n_games=50, target=30
        ),
    ):
        lead = " ".join(result._sentences()[:2])
        assert result.metric == "match_win_rate" and " to 30" in lead and "counter" in lead, lead
        assert faults(result.plot()) == []


def test_matches_that_never_end_are_cut_short():
    result = sim.explain("greedy", Idle, n_games=400, n_watched=1, rules={"max_turns": 30}, **QUICK)
    assert result.worth.match_win_rate_gain["play"] < -0.9


def test_a_chart_of_matches_needs_matches():
    with pytest.raises(sim.InputError, match="single games, so it has no match win rate"):
        sim.compare("greedy", "random", metric="win_rate", **QUICK).plot(metric="match_win_rate")


@pytest.mark.parametrize("match", [None, MatchRules(60)])
def test_a_game_played_by_itself_is_the_game_of_the_match(match):
    class ByScore(sim.Strategy):
        def take_discard(self, view):
            return view.scores[view.seat] % 3 != 1 and view.target != 61 and super().take_discard(view)

    options = Options(**QUICK)
    plan = options.plan([ByScore(), "greedy", "random"], match=match)
    run = play(plan, 60, options)
    games = np.arange(run.n_games)[::-2]
    again = play(one_by_one(plan, starts_of(run)[games]), len(games), options)
    assert (by_strategy(again, "net_points") == by_strategy(run, "net_points")[games]).all()


def test_equity_is_exact_where_it_can_be_worked_out():
    """Each game gives 10 points to the first player, three times in four, or else to the second."""
    points = np.tile([[10, 0], [10, 0], [10, 0], [0, 10]], (500, 1))
    table = Equity(np.zeros_like(points), points, 20)
    chances = table.chance(np.array([[10, 10], [10, 0], [0, 10], [0, 0], [20, 10], [19, 25]]))
    assert chances == pytest.approx([3 / 4, 15 / 16, 9 / 16, 27 / 32, 1, 0], abs=0.01)
    # With one game left a tie wins nothing.
    last = Equity(np.zeros_like(points), points, None, games_left=1)
    assert last.chance(np.array([[0, 0], [0, 10], [11, 0]])) == pytest.approx([3 / 4, 0, 1])


class Desperate(sim.Strategy):
    """Gives up when it is far behind, which the results of all its games together do not show."""

    def play(self, view):
        return None if view.scores[view.next_seat] > 70 > view.scores[view.seat] else view.best_play


@pytest.mark.parametrize("lineup", [[Desperate(), strategies.Greedy()], [strategies.Counter()] * 3])
def test_predicted_chances_come_true_in_each_fifth(lineup):
    table = equity_of(lineup, 100, None, Options(**QUICK))
    run = sim.play_matches(lineup, 8000, record=False, **QUICK)
    chances = table.chance(by_strategy(run, "score"))
    won = (run.matches.winner == run.labels[0]).to_numpy()[run.games.match]
    for fifth in np.array_split(np.argsort(chances, kind="stable"), 5):
        assert chances[fifth].mean() == pytest.approx(won[fifth].mean(), abs=0.03)


def test_a_knock_that_wins_the_match_is_the_best_choice():
    def advice(**given):
        view = sim.position(TWO_DEADWOOD, top_discard="Kc", turn=5, phase="knock", rules="gin", **given)
        return sim.what_if(view, strategy="gin-expert", n_games=1000, seed=1)

    ahead = advice(scores=[98, 90])
    assert ahead.best is True and ahead.table.match_win_rate[0] > 0.98 and ahead.table.loss_low[1] > 0
    assert "of matches to 100 against gin-expert" in ahead.verdict and "from 98 to 90" in ahead.verdict
    assert advice().best is False and advice(scores=[98, 90], target=500).best is False


def test_a_reviewed_replay_finds_no_fault_with_a_knock_that_wins_the_match():
    run = sim.play_matches(["gin-baseline"] * 2, 8, scores=[99, 99], rules="gin", **QUICK)
    replay = run.replay(run.games.query("outcome == 'knock'").turns.idxmin())
    options = {"strategy": "gin-expert", "n_games": 60, "seed": 1}
    for_match, for_points = (replay.reviewed(metric=one, **options) for one in (None, "net_points"))
    assert for_match.costs.iloc[-1].loss_low <= 0 and for_match.costs.iloc[-1].match_win_rate > 0.8
    assert "chance to win a match to 100" in str(for_match) and "chance to win the match" in for_match.html
    assert "match_win_rate" not in for_points.costs and "Costs are net points" in str(for_points)


def test_the_last_game_of_a_match_of_fixed_length_is_judged_by_the_totals():
    run = sim.play_matches(["greedy"] * 2, 1, match_games=1, **QUICK)
    table = run.replay(0).what_if(21, strategy="greedy", n_games=200, seed=1).table
    assert table.match_win_rate.equals(table.win_rate)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_starting_hand_is_worth_what_it_makes_when_it_is_dealt(seat):
    """One card each, so that real deals of a given hand are common."""
    rules = {"hand_size": 1, "max_turns": 2, "stalemate": "lowest_hand"}
    run = sim.simulate(["random"] * 2, 100_000, rules=rules, duplicate=False, **QUICK)
    dealt = run.moves.query("action == 'deal' and seat == @seat and card_rank == 1").game
    real = run.players.query("seat == @seat").set_index("game").loc[dealt]
    advice = sim.what_if(sim.position("As", seat=seat, rules=rules), strategy="random", seed=1)
    assert len(advice.table) == 1 and advice.best is None and "With this starting hand" in advice.verdict
    assert advice.table.win_rate[0] == pytest.approx(real.won.mean(), abs=0.02) and real.won.mean() > 0.55
    assert advice.table.net_points[0] == pytest.approx(real.net_points.mean(), abs=0.2)
    assert faults(advice.plot()) == []


@pytest.mark.parametrize(
    ("said", "options", "message"),
    [
        ({"turn": 7}, {}, "has yet to draw"),
        ({"scores": [100, 3]}, {}, "With a score of 100, a match to 100 is over"),
        ({"scores": [60, 3], "target": 200}, {"target": 50}, "a match to 50 is over"),
        ({}, {"target": 5000}, "a target of up to 2,000"),
        ({}, {"target": 0}, "target must be"),
    ],
)
def test_a_position_that_has_no_answer_is_refused(said, options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.what_if(sim.position(TEN, **said), strategy="greedy", **options)


@pytest.mark.parametrize("typed", ["90,40", "90-40", "90 to 40", "[90, 40]"])
def test_advise_takes_the_scores_from_the_seat_that_asks(typed, capsys):
    own = ["--pile", "9h", "--seat", "1", "--strategy", "greedy", "--games", "20", "--seed", "1"]
    assert execute(["advise", TEN, *own, "--scores", typed, "--target", "150"]) == 0
    view = sim.position(TEN, top_discard="9h", seat=1, scores=[40, 90])
    assert (
        capsys.readouterr().out == f"{sim.what_if(view, strategy='greedy', n_games=20, target=150, seed=1)}\n"
    )
    assert execute(["advise", TEN, "--scores", "90"]) == execute(["advise", TEN, "--scores", "lots"]) == 2
