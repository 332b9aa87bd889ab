"""The referee can fail: it refuses doctored tables, and games played under other rules."""

import ast
import random
from pathlib import Path

import pytest

from sim import Rules, Strategy
from sim.runs.plan import MatchRules
from tests.referee import Foul, check_tables
from tests.runs.support import AnyChoice, NeverPlays, play

RULES = Rules(jokers=2, hand_size=14)
MATCH = MatchRules(games=2)


@pytest.fixture(scope="module")
def tables():
    tables = play([Strategy, AnyChoice, AnyChoice], 2, rules=RULES, match=MATCH)
    check(tables)
    return {name: table.astype(object) for name, table in tables.items()}


def check(tables):
    check_tables(tables, RULES, duplicate=True, match=MATCH)


def test_it_imports_nothing_from_the_product():
    for file in set(Path(__file__).parent.glob("*.py")) - {Path(__file__)}:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", node.names[0].name)
                assert module.startswith("tests.referee") or module in (
                    "functools",
                    "itertools",
                    "pandas",
                    "pyspiel",
                )


@pytest.mark.parametrize("name", ["games", "players", "moves", "matches"])
def test_any_changed_cell_is_a_foul(tables, name):
    rng = random.Random(name)
    table = tables[name]
    for column in table:
        for row in rng.sample(range(len(table)), 2):
            value = table.at[row, column]
            others = [other for other in table[column].dropna().unique() if str(other) != str(value)]
            doctored = table.copy()
            doctored.at[row, column] = rng.choice(others) if others else value * 2 + value or 1
            with pytest.raises(Foul):
                check(tables | {name: doctored})


@pytest.mark.parametrize(
    "action", ["deal", "upcard", "draw_stock", "draw_discard", "meld", "lay_off", "discard", "reshuffle"]
)
def test_a_lost_or_repeated_move_is_a_foul(tables, action):
    moves = tables["moves"]
    row = moves.index[moves.action == action][-1]
    for doctored in (moves.drop(row), moves.loc[sorted([*moves.index, row])]):
        with pytest.raises(Foul):
            check(tables | {"moves": doctored})


@pytest.mark.parametrize(
    ("played", "judged", "foul"),
    [
        ({"hand_size": 9}, {}, "upcard where only"),
        ({"max_turns": 5}, {}, "stop before the game is over"),
        ({}, {"max_turns": 5}, "after the game ended as turn_limit"),
        ({"hand_size": 3, "rummy_multiplier": 3}, {"hand_size": 3}, "points should be"),
        ({"multiple_melds": True}, {}, "at most one meld"),
        ({}, {"lay_off_needs_meld": True}, "needs an own meld"),
        ({}, {"discard_to_go_out": True}, "only a discard"),
        ({"allow_rediscard": True}, {}, "taken from the pile"),
        ({"stock_out": "turn_over", "hand_size": 24}, {"hand_size": 24}, "where only .'reshuffle'."),
        ({"stock_out": "block", "hand_size": 24}, {"hand_size": 24}, "where only .'reshuffle'."),
        ({"hand_size": 24}, {"stock_out": "block", "hand_size": 24}, "reshuffle where only"),
        ({"max_turns": 5, "stalemate": "lowest_hand"}, {"max_turns": 5}, "winner should be None"),
        ({"aces": "either"}, {}, "not a meld|does not fit"),
        ({"aces": "wrap"}, {"aces": "either"}, "not a meld|does not fit"),
        ({"ace_points": 11}, {}, "points should be"),
        ({"jokers": 1}, {}, "X1 is not in the stock"),
        ({"jokers": 1, "joker_points": 0}, {"jokers": 1}, "points should be"),
    ],
)
def test_a_game_under_other_rules_is_a_foul(played, judged, foul):
    tables = play([Strategy, AnyChoice], 30, rules=Rules(**played), duplicate=False)
    with pytest.raises(Foul, match=foul):
        check_tables(tables, Rules(**judged), duplicate=False)


@pytest.mark.parametrize(
    ("strict", "foul"), [(True, "stop before the game is over"), (False, "ended as blocked")]
)
def test_a_game_is_blocked_neither_early_nor_late(strict, foul):
    rules = Rules(hand_size=2, max_turns=10, discard_to_go_out=strict)
    tables = play([NeverPlays] * 2, 1, rules=rules)
    with pytest.raises(Foul, match=foul):
        check_tables(tables, rules.replace(discard_to_go_out=not strict), duplicate=True)


@pytest.mark.parametrize(("target", "foul"), [(20, "goes on after its end"), (1000, "stops before its end")])
def test_a_match_ends_neither_early_nor_late(target, foul):
    tables = play([Strategy] * 2, 2, match=MatchRules(target=200))
    with pytest.raises(Foul, match=foul):
        check_tables(tables, Rules(), duplicate=True, match=MatchRules(target=target))
