"""Whole games: compiled and interpreted strategies give the same move tables."""

import pytest

import sim
from sim.games.basic import GAME as BASIC
from sim.loading.names import builtins
from tests.compiler.harness import assert_same_games
from tests.compiler.users import USERS

HOUSE_RULES = sim.Rules(jokers=2, aces="wrap", multiple_melds=True, stock_out="turn_over", max_turns=60)


@pytest.mark.parametrize("cls", USERS, ids=lambda cls: cls.__name__)
def test_strategies_as_users_write_them(cls):
    assert_same_games(cls(), n_games=24, rules=sim.Rules(max_turns=80), optimise=True)
    assert_same_games(cls(), n_games=8, rules=HOUSE_RULES, others=["greedy"])


@pytest.mark.parametrize("name", sorted({*BASIC.field, *BASIC.guests} - {"search"}))
def test_built_in_strategies(name):
    assert_same_games(builtins()[name](), rules=HOUSE_RULES, optimise=True)
