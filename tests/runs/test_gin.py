"""Whole games and matches of Gin, checked by the referee, and the classes that may play them."""

import random
import warnings
from collections import Counter

import pytest

import sim
from sim import InputError, Rules, SimWarning, Strategy, StrategyError
from sim.games.gin import GAME
from sim.runs.plan import MatchRules
from tests.engine.support import steps_of
from tests.frames import assert_frame_equal
from tests.referee import Foul, check_run, check_tables
from tests.runs.support import AnyKnock, play, random_card_points, refereed

GIN = Rules(game="gin")


def random_rules(rng):
    return Rules(
        game="gin",
        hand_size=rng.choice([None, None, None, rng.randint(1, 9), 12]),
        max_turns=rng.choice([rng.randint(1, 20), 120, 120, 120]),
        aces=rng.choice(["low", "either", "wrap"]),
        ace_points=rng.choice([1, 1, 15]),
        card_points=random_card_points(rng),
        knock_limit=rng.choice([10, 10, "upcard", rng.randint(0, 10)]),
        gin_bonus=rng.randint(0, 100),
        undercut_bonus=rng.randint(0, 100),
    )


def test_any_legal_choices_under_random_rules():
    rng = random.Random(1)
    seen = Counter()
    for seed in range(24):
        lineup = [rng.choice([AnyKnock, AnyKnock, Strategy]) for _ in range(2)]
        tables = refereed(
            lineup, 4, rules=random_rules(rng), seed=seed, duplicate=seed % 4 == 0, compile=True
        )
        seen.update([*tables["games"].outcome, *tables["moves"].action])
    assert min(seen[event] for event in [*GAME.outcomes, "pass", "lay_off"]) >= 3, seen


@pytest.mark.parametrize("name", GAME.field)
def test_each_built_in_compiles_and_plays_the_same_legal_games_interpreted(name):
    rules, n_games = Rules.preset("oklahoma"), 2 if name == "master" else 8
    compiled, interpreted = (
        sim.simulate([name, "greedy"], n_games, rules=rules, seed=2, n_jobs=1, compile=on)
        for on in (True, False)
    )
    assert all(compiled.compiled.values())
    assert_frame_equal(compiled.moves, interpreted.moves)
    check_run(compiled)


def test_the_expert_wins_most_matches_against_the_baseline():
    run = sim.play_matches(["gin-expert", "gin-baseline"], 600, rules=GIN, seed=11, record=False, n_jobs=1)
    assert run.summary().match_win_rate_low["gin-expert"] > 0.6


def test_the_seeker_knocks_with_deadwood_only_at_the_end_of_the_stock():
    games = play(["gin-seeker"] * 2, 200, rules=GIN, compile=True)["games"]
    knocked = games.outcome.isin(["knock", "undercut"])
    assert games.turns[knocked].min() >= 28 > games.turns[games.outcome == "gin"].median()


def test_compiled_code_counts_cards_as_the_rules_say():
    family = Rules(game="gin", card_points={"2-9": 5, "Qs": 40})

    class Counts(Strategy):
        def discard(self, view):
            own, usual = sim.deadwood(view.hand, view.table, family), sim.deadwood(view.hand, view.table)
            same = sim.deadwood(view.hand, [], view.rules) == view.deadwood()
            return (
                view.highest(view.discardable) if (own + usual + same) % 3 else view.lowest(view.discardable)
            )

    for rules in (GIN, family):
        compiled, interpreted = (
            sim.simulate([Counts] * 2, 4, rules=rules, seed=1, n_jobs=1, compile=on) for on in (True, False)
        )
        assert all(compiled.compiled.values())
        assert_frame_equal(compiled.moves, interpreted.moves)


def test_the_deal_of_a_match_passes_only_after_a_score():
    tables = refereed([AnyKnock] * 2, 4, rules=GIN.replace(max_turns=16), match=MatchRules(100), compile=True)
    assert 5 < tables["games"].winner.isna().sum() < len(tables["games"]) - 5


@pytest.mark.parametrize("hand_size", [18, 24])
def test_the_largest_hands_are_shown_down_with_the_least_deadwood(hand_size):
    rules = GIN.replace(hand_size=hand_size, aces="wrap")
    moves = play([Strategy] * 2, 100, rules=rules, compile=True)["moves"]
    knocks = moves[moves.action == "knock"]
    assert len(knocks) > 20
    for game, seat in zip(knocks.game, knocks.seat, strict=True):
        rows = moves[(moves.game == game) & (moves.seat == seat)]
        melded = " ".join(rows.cards[rows.action == "meld"])
        hand = sim.CardSet()
        for card in rows.cards[~rows.action.isin(["meld", "pass", "upcard"])]:
            hand ^= card
        assert sim.deadwood(hand, rules=rules) == (hand - melded).points == rows.held_points.iloc[-1]


@pytest.mark.parametrize(
    ("played", "foul"),
    [
        ({"gin_bonus": 20}, "points should be"),
        ({"max_turns": 5}, "stop before"),
        ({"aces": "wrap"}, "deadwood|meld|fit"),
    ],
)
def test_the_referee_objects_to_other_rules(played, foul):
    tables = play([AnyKnock] * 2, 40, rules=GIN.replace(**played), compile=True)
    with pytest.raises(Foul, match=foul):
        check_tables(tables, GIN, duplicate=True)


def test_the_tables_have_gins_own_categories():
    tables = play([Strategy] * 2, 2, rules=GIN)
    assert list(tables["games"].outcome.cat.categories) == ["gin", "knock", "undercut", "wall", "turn_limit"]
    assert list(tables["moves"].action.cat.categories[-2:]) == ["pass", "knock"]
    assert len(play([Strategy] * 2, 2)["moves"].action.cat.categories) == 8


def test_each_row_is_given_the_view_from_before_it():
    tables = play([AnyKnock] * 2, 12, rules=GIN, compile=True)
    for game, rows in tables["moves"].groupby("game"):
        for row, view in zip(rows.itertuples(), steps_of(tables, GIN, game).views, strict=True):
            assert view.seat == row.seat
            if row.action in ("pass", "draw_stock", "draw_discard"):
                assert (view.phase, len(view.hand), view.hand_sizes) == ("draw", 10, (10, 10))
                assert row.cards in view.unseen or str(view.top_discard) == row.cards
            elif row.action in ("discard", "knock"):
                assert view.phase == "discard" and row.cards in view.discardable
            elif row.action in ("meld", "lay_off"):
                assert view.hand >= row.cards


def same_games(one, other, rules):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        first, second = (
            sim.simulate({"a": x, "b": "random"}, 6, rules=rules, seed=1, n_jobs=1) for x in (one, other)
        )
    assert_frame_equal(first.moves, second.moves)
    assert all(first.compiled.values())


def test_play_is_never_called_and_need_not_compile():
    class Talks(Strategy):
        def play(self, view):
            raise SystemExit(input())

        def discard(self, view):
            return super().discard(view)

    same_games(Talks, "gin-baseline", GIN)


class Parameter(Strategy):
    knock: int = 3


class Notes(Strategy):
    def start_game(self, view):
        self.knock = 0

    def take_discard(self, view):
        self.knock += 1
        return self.knock > 0 and super().take_discard(view)


class Helper(Strategy):
    def knock(self, card, view):
        return view.fits(card)

    def take_discard(self, view):
        return self.knock(view.top_discard, view)


@pytest.mark.parametrize("strategy", [Parameter(), Notes(), Helper()], ids=repr)
def test_a_knock_that_is_something_else_plays_basic_rummy_and_is_refused_in_gin(strategy):
    runs = [sim.simulate({"a": one, "b": "random"}, 6, seed=1, compile=False) for one in (strategy, "greedy")]
    assert runs[0].moves.equals(runs[1].moves)
    if not isinstance(strategy, Notes):  # It assigns to the name of a method, and so is interpreted.
        same_games(strategy, "greedy", None)
    with pytest.raises(
        sim.SimError, match=r"\.knock .*`def knock\(self, view\):`|knock\(\) raised TypeError"
    ):
        play([strategy] * 2, 5, rules=GIN)


def test_a_misspelt_knock_is_refused_in_gin_alone():
    class Patient(Strategy):
        def should_knock(self, view):
            return False

    with pytest.raises(InputError, match=r"should_knock would never be called. Did you mean 'knock'"):
        play([Patient] * 2, 1, rules=GIN)
    assert len(play([Patient] * 2, 1)["games"]) == 1


def test_a_class_that_decides_nothing_in_this_game_is_warned_of():
    class Holds(Strategy):
        def play(self, view):
            return None

    with pytest.warns(SimWarning, match="Holds.play, so Holds plays exactly as gin-baseline.*in Gin Rummy"):
        sim.simulate([Holds, "greedy"], 2, rules=GIN, n_jobs=1)


@pytest.mark.parametrize("compile", [True, False])
def test_a_knock_must_be_true_or_false(compile):
    class Forgets(Strategy):
        def knock(self, view):
            view.deadwood()

    with pytest.raises(StrategyError, match=r"knock\(\) returned None, but must return True or False"):
        play([Forgets] * 2, 2, rules=GIN, compile=compile)


@pytest.mark.parametrize(
    ("lineup", "rules", "message"),
    [
        (["hoarder", "greedy"], "gin", "'hoarder' does not play Gin Rummy. Try 'gin-seeker'"),
        (["greedy", "search(budget=1)"], "gin", "'search' does not play Gin Rummy. Try 'gin-expert'"),
        (["gin-expert", "greedy"], None, "'gin-expert' does not play Basic Rummy. Try 'expert'"),
        (["greedy"] * 3, "gin", "Gin Rummy is for 2 players, not 3"),
    ],
)
def test_a_line_up_that_does_not_suit_the_game_is_refused(lineup, rules, message):
    with pytest.raises(InputError, match=message):
        sim.simulate(lineup, 2, rules=rules)


def test_compiled_code_reads_the_rules_of_gin():
    class Reads(Strategy):
        def knock(self, view):
            rules = view.rules
            if rules.game != "gin" or view.plays or view.best_play is not None or view.can_go_rummy:
                raise ValueError
            return (rules.knock_limit == "upcard") == (view.knock_limit + rules.gin_bonus + view.turn) % 2

        def take_discard(self, view):
            return view.opening or super().take_discard(view)

    for rules in (GIN, "oklahoma"):
        compiled, interpreted = (
            sim.simulate([Reads] * 2, 10, rules=rules, seed=1, n_jobs=1, compile=on) for on in (True, False)
        )
        assert all(compiled.compiled.values()) and "pass" not in set(compiled.moves.action)
        assert_frame_equal(compiled.moves, interpreted.moves)
