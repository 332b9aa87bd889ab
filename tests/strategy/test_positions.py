"""What `position` works out when it is not told."""

import warnings

import pytest

import sim
from sim import position
from sim.runs.replay import Steps, record_of
from sim.strategy.notation import decision_of

TWELVE = ["4h 5h 6h", "9c 9d 9s", "Ac 2c 3c", "Js Qs Ks"]
TEN = "7h 8h Kc Kd 2d 3d 5s 7d Jh Qd"


def test_twelve_melded_cards_came_out_of_the_hands():
    with warnings.catch_warnings(action="error"):
        view = position("7h 8h Kc 2d", TWELVE)
    assert (view.hand_sizes, view.has_played, view.turn, view.stock_size) == ((4, 5), (True, True), 5, 31)
    for words in ("already drawn", "Seat 1 holds 5 cards, has played", "31 cards", "turn 5"):
        assert words in repr(view)


def test_what_was_said_is_kept_and_not_listed():
    view = position("7h 8h Kc 2d", TWELVE, hand_sizes=[4, 9], has_played=[False, True], turn=3, phase="play")
    assert (view.hand_sizes, view.has_played, view.turn) == ((4, 9), (False, True), 3)
    assert not any(words in " ".join(view.assumed) for words in ("holds 9", "played", "It is turn", "drawn"))


def test_the_meld_of_this_turn_is_no_earlier_play():
    view = position("7h 8h Kc Kd 2d 3d 5s 7d", TWELVE[:1], melded_this_turn=True)
    assert (view.hand_sizes, view.has_played, view.turn) == ((8, 10), (False, False), 1)


@pytest.mark.parametrize(("hand", "table"), [(TEN, TWELVE), ("7h 8h", TWELVE[:1])])
def test_a_table_that_no_game_could_have_is_warned_of(hand, table):
    with pytest.warns(sim.SimWarning, match="No real game has this position"):
        view = position(hand, table)
    assert view.hand == sim.CardSet(hand) and "No real game" in repr(view)


@pytest.mark.parametrize("rules", ["basic", "gin"])
def test_the_cards_of_real_positions_give_their_sizes_and_no_later_turn(rules):
    run = sim.simulate(["greedy", "high-card"], 12, seed=1, rules=rules, n_jobs=1, compile=False)
    checked = 0
    for game in run.games.query("reshuffles == 0").game:
        for _, real, _ in Steps.of(record_of(run, range(game, game + 1))).decisions:
            if real.played_this_turn:
                continue
            said = {name: getattr(real, name) for name in ("seat", "phase", "rules", "known", "discard_pile")}
            view = position(real.hand, real.table, **said)
            assert (view.hand_sizes, view.stock_size) == (real.hand_sizes, real.stock_size)
            assert view.has_played == real.has_played and view.turn % 2 == (real.seat + 1) % 2
            assert view.turn <= real.turn + (rules == "gin")  # A seat that passes has had no turn.
            checked += 1
    assert checked > 150


@pytest.mark.parametrize("rules", ["basic", "gin"])
def test_the_number_of_cards_tells_a_draw_from_a_discard(rules):
    assert decision_of(position(TEN, top_discard="9h", rules=rules)) == "draw"
    assert decision_of(position(f"{TEN} As", top_discard="9h", rules=rules)) == "discard"


def test_gin_has_its_own_phases_and_limit():
    assert position(TEN, rules="gin").phase == "discard"
    assert position(TEN, discard_pile="As 9h", rules="oklahoma").knock_limit == 0
    assert position(TEN, rules="oklahoma", knock_limit=4).knock_limit == 4
    assert position(TEN, top_discard="9h", rules="gin", seat=1, opening=True).opening


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ({"rules": "gin", "table": TWELVE[:1]}, "no melds on the table"),
        ({"rules": "gin", "phase": "play"}, "'draw', 'discard' or 'knock'"),
        ({"rules": "gin", "n_players": 3}, "Gin Rummy"),
        ({"rules": "gin", "opening": True}, "upcard alone"),
        ({"rules": "oklahoma"}, "Give knock_limit"),
        ({"phase": "knock"}, "'draw', 'play' or 'discard'"),
        ({"knock_limit": 5}, "knock_limit is for Gin Rummy"),
    ],
)
def test_what_the_game_lacks_is_refused(said, message):
    with pytest.raises(sim.InputError, match=message):
        position(TEN, **said)
