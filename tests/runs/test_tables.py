import pandas as pd
import pytest

from sim import Rules
from sim.runs.plan import MatchRules
from tests.runs.support import play

COLUMNS = {
    "games": "game deal n_players hand_size outcome winner winner_seat points turns reshuffles",
    "players": "game deal seat strategy won points net_points hand_points",
    "moves": "game turn seat strategy action cards card_rank card_suit card_points meld held held_points",
}


def test_the_columns_are_those_promised():
    tables = play(["greedy"] * 2, 2)
    assert {name: " ".join(table.columns) for name, table in tables.items()} == COLUMNS


def test_columns_are_signed_integers_flags_or_categories_and_points_have_32_bits():
    for table in play(["greedy"] * 2, 2, match=MatchRules(100)).values():
        for name, dtype in table.dtypes.items():
            assert isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "ib", name
            assert not name.endswith(("points", "margin")) or dtype.itemsize >= 4, name


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({}, 28),
        ({"jokers": 1, "aces": "wrap"}, 28),
        ({"jokers": 2, "aces": "either"}, 28),
        ({"jokers": 2, "aces": "wrap"}, 30),  # Too many possible melds for a 16-bit category.
    ],
)
def test_the_bytes_that_each_further_move_takes(options, most):
    few, many = (play(["greedy"] * 2, n, rules=Rules(**options), compile=True)["moves"] for n in (10, 1000))
    growth = many.memory_usage(deep=True).sum() - few.memory_usage(deep=True).sum()
    assert growth / (len(many) - len(few)) <= most


def test_everyday_arithmetic_on_the_small_columns_is_right():
    moves = play(["greedy"] * 2, 5)["moves"]
    wide = moves[["held", "card_rank", "meld"]].astype("Int64")
    assert (moves.held * 13).tolist() == (wide.held * 13).tolist()
    assert (moves.card_rank * moves.held).max() == (wide.card_rank * wide.held).max() > 127
    assert (moves.meld * 100 + moves.card_rank % 2).sum() == (wide.meld * 100 + wide.card_rank % 2).sum()
    assert moves.card_rank.isna().equals(moves.action == "meld")
    assert moves.meld.notna().equals(moves.action.isin(["meld", "lay_off"]))
