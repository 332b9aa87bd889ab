"""Game k depends on the seed, k, the rules and the line-up, and on nothing else."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from scipy.stats import chi2_contingency, chisquare

import sim
from sim import Rules, Strategy
from sim.runs.plan import MatchRules
from sim.runs.tables import build_tables
from tests.runs.support import AnyChoice, NeverPlays, make_plan, play, play_chunk

LINEUP = ["greedy", "random", "counter"]
HOUSE = Rules(jokers=2, aces="wrap", hand_size=9, max_turns=100)
DEAL_ONLY = Rules(max_turns=1, hand_size=2)
#: With fixed seeds a test of evenness passes or fails for good, so the bar can be this low.
UNLIKELY = 1e-4

any_kind_of_run = pytest.mark.parametrize(
    "options",
    [{}, {"rules": HOUSE, "duplicate": False}, {"match": MatchRules(target=60)}],
    ids=["games", "house rules", "matches"],
)


def assert_same(tables, others):
    for name, table in tables.items():
        assert table.equals(others[name]), name


def cards(moves, *actions):
    return moves[moves.action.isin(actions)].groupby("game").cards.apply(list).tolist()


@any_kind_of_run
def test_compiling_and_recording_change_nothing(options):
    recorded = play(LINEUP, 30, compile=True, **options)
    assert_same(play(LINEUP, 30, compile=False, **options), recorded)
    unrecorded = play(LINEUP, 30, compile=True, record=False, **options)
    assert "moves" not in unrecorded
    assert_same(unrecorded, recorded)


@any_kind_of_run
def test_chunks_and_their_order_change_nothing(options):
    plan = make_plan(LINEUP, seed=1, **options)
    backwards = [play_chunk(plan, start, stop) for start, stop in [(11, 30), (1, 11), (0, 1)]]
    assert_same(build_tables(plan, backwards[::-1]), play(LINEUP, 30, compile=True, **options))


@any_kind_of_run
def test_a_shorter_run_is_the_start_of_a_longer_one(options):
    short, long = (play(LINEUP, n, compile=True, **options) for n in (7, 40))
    assert_same(short, {name: long[name].iloc[: len(short[name])] for name in short})


@pytest.mark.parametrize(("compile", "n_games"), [(True, 5000), (False, 300)])
def test_workers_change_nothing_and_get_the_rules(compile, n_games):
    one, two = (sim.simulate(LINEUP, n_games, seed=3, rules=HOUSE, n_jobs=n, compile=compile) for n in (1, 2))
    for table in ("games", "players", "moves"):
        assert getattr(one, table).equals(getattr(two, table)), table
    assert set(two.games.hand_size) == {9}
    assert set(two.moves[two.moves.action == "deal"].groupby(["game", "seat"]).size()) == {9}


def test_workers_change_no_match():
    one, two = (sim.play_matches(LINEUP, 500, seed=3, n_jobs=n) for n in (1, 2))
    for table in ("matches", "games", "players", "moves"):
        assert getattr(one, table).equals(getattr(two, table)), table


PICKS_FROM_A_SET = """
import sim

class PicksFromASet(sim.Strategy):
    def discard(self, view):
        return next(iter(set(view.discardable)))

print(*sim.simulate([PicksFromASet] * 2, 2, seed=1, rules="jokers", n_jobs=1, compile=False).moves.cards)
"""


def test_the_hash_seed_changes_nothing(capsys):
    other = {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    printed = subprocess.check_output([sys.executable, "-c", PICKS_FROM_A_SET], env=os.environ | other)
    exec(PICKS_FROM_A_SET, {"__name__": __name__})
    assert printed.decode().split() == capsys.readouterr().out.split() != []


def test_every_seed_has_deals_of_its_own():
    seeds = [0, 1, 2, 2**32, 2**32 + 1, 2**63, 2**64, 2**64 + 1, 2**200]
    runs = [play([Strategy] * 2, 20, seed=seed, rules=Rules(max_turns=1), duplicate=False) for seed in seeds]
    deals = [tuple(deal) for tables in runs for deal in cards(tables["moves"], "deal")]
    assert len(set(deals)) == 20 * len(seeds)


def test_two_line_ups_get_the_same_cards_and_seats():
    a, b = (play({"a": first, "b": "greedy", "c": "random"}, 30) for first in (AnyChoice, NeverPlays))
    assert cards(a["moves"], "deal", "upcard") == cards(b["moves"], "deal", "upcard")
    assert a["players"].strategy.equals(b["players"].strategy)
    assert not a["games"].turns.equals(b["games"].turns)


class WastesNumbers(NeverPlays):
    def discard(self, view):
        view.rng.random()
        return super().discard(view)


def test_random_numbers_shift_neither_the_cards_nor_those_of_another_seat():
    rules = Rules(hand_size=20, max_turns=60)
    plain, wasteful = (play({"a": a, "b": AnyChoice}, 10, rules=rules) for a in (NeverPlays, WastesNumbers))
    assert plain["games"].reshuffles.sum() > 10
    assert_same(plain, wasteful)


NUMBERS = []


class NotesANumber(Strategy):
    def start_game(self, view):
        NUMBERS.append((view.rng.random(), view.lowest().rank))


def test_each_seat_of_each_deal_has_its_own_numbers_which_say_nothing_of_the_cards():
    NUMBERS.clear()
    play([NotesANumber] * 3, 2000, rules=Rules(hand_size=1, max_turns=1), duplicate=False)
    numbers, ranks = map(pd.Series, zip(*NUMBERS, strict=True))
    assert numbers.nunique() == 6000
    assert chi2_contingency(pd.crosstab((numbers * 13).astype(int), ranks)).pvalue > UNLIKELY


@pytest.mark.parametrize("jokers", [0, 2])
def test_every_card_is_as_likely_in_every_place_of_the_deal(jokers):
    rules = Rules(jokers=jokers, max_turns=1)
    moves = play([NeverPlays] * 2, 10_000, rules=rules, duplicate=False, compile=True)["moves"]
    drawn = moves[moves.action != "discard"].cards.astype(str).to_numpy().reshape(10_000, 22)
    for place in drawn.T:
        counts = pd.Series(place).value_counts()
        assert len(counts) == 52 + jokers
        assert chisquare(counts).pvalue > UNLIKELY
    assert chi2_contingency(pd.crosstab(drawn[:-1, 0], drawn[1:, 0])).pvalue > UNLIKELY


def test_a_reshuffle_turns_up_any_card_of_the_pile_as_often():
    rules = Rules(hand_size=24, max_turns=3)
    moves = play([NeverPlays] * 2, 3000, rules=rules, duplicate=False, compile=True)["moves"]
    games = cards(moves, "upcard", "discard", "reshuffle")
    counts = pd.Series([game.index(game[3]) for game in games]).value_counts()
    assert sorted(counts.index) == [0, 1, 2]
    assert chisquare(counts).pvalue > UNLIKELY


@pytest.mark.parametrize("match", [None, MatchRules(games=1)], ids=["games", "matches"])
@pytest.mark.parametrize("duplicate", [False, True])
def test_every_seating_is_as_likely(duplicate, match):
    lineup = dict.fromkeys("abcd", Strategy)
    players = play(lineup, 12_000, rules=DEAL_ONLY, duplicate=duplicate, match=match, compile=True)["players"]
    seatings = players.strategy.cat.codes.to_numpy().reshape(-1, 4)[:: 4 if duplicate else 1]
    counts = pd.DataFrame(seatings).value_counts()
    assert len(counts) == 24
    assert chisquare(counts).pvalue > UNLIKELY
