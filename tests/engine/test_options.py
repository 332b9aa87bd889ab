"""For each option, one situation in which it changes the result. Then the two ways to be blocked."""

import pytest

from sim import Card, CardSet, GoRummy, LayOff, Meld, Rules
from tests.engine.support import accepts, as_text, dealt, take_turn, texts
from tests.referee import Replay, melds
from tests.stacked import Game

JUNK = "2c 5d 9s Jc Kd Qh 3s"


def junk(n):
    return " ".join(JUNK.split()[:n])


def throw_back(game):
    """A turn that draws from the stock and discards the same card, which it returns."""
    before = game.hands[game.seat]
    game.step(False)
    (card,) = game.hands[game.seat] - before
    game.step(card)
    return card


def test_hand_size():
    assert [len(hand) for hand in Game(3).hands] == [7, 7, 7]
    assert [len(hand) for hand in Game(3, Rules(hand_size=4)).hands] == [4, 4, 4]


@pytest.mark.parametrize(("max_turns", "outcome"), [(1, "turn_limit"), (2, None)])
def test_max_turns(max_turns, outcome):
    game = Game(2, Rules(max_turns=max_turns))
    throw_back(game)
    assert game.outcome == outcome


def test_going_out_on_the_last_turn_counts():
    game = dealt("4h 5h 6h", junk(3), upcard="7h", max_turns=1)
    take_turn(game, Meld("4h 5h 6h 7h"), take=True)
    assert game.outcome == "rummy"


@pytest.mark.parametrize(("times", "net"), [(1, (36, -16, -20)), (2, (72, -32, -40)), (5, (180, -80, -100))])
def test_rummy_multiplier(times, net):
    game = dealt("4h 5h 6h", "2c 5d 9s", "Ac Tc 9d", upcard="Ks", stock="Qs", rummy_multiplier=times)
    take_turn(game, Meld("4h 5h 6h"), "Qs")
    assert (game.outcome, game.net_points) == ("rummy", net)


def test_declaring_rummy_lifts_the_limit_of_one_meld_even_after_the_first():
    game = dealt("4h 5h 6h 8c 8d 8s", "2c 3c 4c Kd Kh Ks", upcard="As", stock="Qs")
    take_turn(game, Meld("4h 5h 6h"))
    assert not accepts(game, Meld("8c 8d 8s"))
    game.step(GoRummy())
    assert (game.outcome, game.points) == ("rummy", 2 * 39)


def test_a_lay_off_in_an_earlier_turn_rules_out_rummy():
    game = dealt("4h 5h 6h Kd Qc", "7h 8c 8d 8s 2d", upcard="As", stock="Js Ts 9c 8h")
    take_turn(game, Meld("4h 5h 6h"), "Js")
    take_turn(game, LayOff("7h", 0), "Ts")
    take_turn(game, "9c")
    take_turn(game, Meld("8c 8d 8h 8s"), "2d")
    assert (game.outcome, game.winner, game.points) == ("out", 1, 20)


@pytest.mark.parametrize("on", [False, True])
def test_multiple_melds(on):
    game = dealt("4h 5h 6h 8c 8d 8s Ah", junk(7), upcard="As", stock="Qs", multiple_melds=on)
    take_turn(game, Meld("4h 5h 6h"))
    assert accepts(game, Meld("8c 8d 8s")) == on


@pytest.mark.parametrize("on", [False, True])
def test_lay_off_needs_meld(on):
    game = dealt("4h 5h 6h Kd Qc", "7h 3h 8c 8d 8s", upcard="As", stock="Js Ts", lay_off_needs_meld=on)
    take_turn(game, Meld("4h 5h 6h"), "Js")
    take_turn(game)
    assert accepts(game, LayOff("7h", 0)) != on
    game.step(Meld("8c 8d 8s"))
    assert accepts(game, LayOff("3h", 0))


@pytest.mark.parametrize("on", [False, True])
def test_discard_to_go_out(on):
    game = dealt("4h 5h 6h", junk(3), upcard="As", stock="7h", discard_to_go_out=on)
    take_turn(game)
    assert accepts(game.copy(), Meld("4h 5h 6h 7h")) != on
    game.step(Meld("4h 5h 6h"))
    assert accepts(game, LayOff("7h", 0)) != on


@pytest.mark.parametrize("on", [False, True])
def test_allow_rediscard(on):
    game = dealt("4h 5h 6h", junk(3), upcard="As", allow_rediscard=on)
    take_turn(game, take=True)
    assert accepts(game, Card("As")) == on


def test_the_card_just_taken_may_be_discarded_if_it_is_the_last():
    game = dealt("4h 5h 6h", junk(3), upcard="As")
    take_turn(game, Meld("4h 5h 6h"), "As", take=True)
    assert game.outcome == "rummy"


def at_the_end_of_the_stock(stock_out):
    """The game once its three stock cards are drawn and thrown back, and the pile that they made."""
    game = Game(2, Rules(hand_size=24, stock_out=stock_out))
    pile = [game.view().top_discard] + [throw_back(game) for _ in range(3)]
    return game, pile


def test_stock_out_shuffle():
    game, pile = at_the_end_of_the_stock("shuffle")
    view = game.view()
    upcard, discard = view.discard_pile
    assert (view.reshuffles, view.stock_size, discard) == (1, 2, pile[3])
    assert view.maybe_in_stock == CardSet(pile[:3]) - upcard


def test_stock_out_turn_over():
    game, pile = at_the_end_of_the_stock("turn_over")
    assert (game.view().stock_size, list(game.view().discard_pile)) == (0, pile)
    drawing = game.copy()
    drawing.step(False)
    assert drawing.view().top_discard is None
    assert [throw_back(game) for _ in range(4)] == pile


def test_stock_out_block():
    game, _ = at_the_end_of_the_stock("block")
    taking = game.copy()
    taking.step(True)
    game.step(False)
    assert (taking.outcome, game.outcome, game.turn) == (None, "blocked", 3)


@pytest.mark.parametrize(
    ("stalemate", "third", "winner", "net"),
    [
        ("void", "9d Td", None, (0, 0, 0)),
        ("lowest_hand", "9d Td", 1, (-15, 29, -14)),
        ("lowest_hand", "Ad 4d", None, (0, 0, 0)),
    ],
)
def test_stalemate(stalemate, third, winner, net):
    game = dealt("Kc Qh", "2c 3h", third, upcard="7s", max_turns=1, stalemate=stalemate)
    throw_back(game)
    assert (game.outcome, game.winner, game.net_points) == ("turn_limit", winner, net)


@pytest.mark.parametrize(("aces", "legal"), [("low", 1), ("either", 2), ("wrap", 3)])
def test_aces(aces, legal):
    game = dealt("Qs Ks As 2s 3s", "2c 5d 9s Jc Kd", upcard="7h", stock="8d", aces=aces)
    take_turn(game)
    runs = ["As 2s 3s", "Qs Ks As", "Ks As 2s"]
    assert [run for run in runs if accepts(game.copy(), Meld(run))] == runs[:legal]


@pytest.mark.parametrize(
    ("options", "points"), [({}, 1 + 15 + 2), ({"ace_points": 11}, 11 + 15 + 2), ({"joker_points": 0}, 1 + 2)]
)
def test_ace_points_and_joker_points(options, points):
    game = dealt("4h 5h 6h", "Ac X1 2d", upcard="Ks", stock="Qs", jokers=1, rummy_multiplier=1, **options)
    take_turn(game, Meld("4h 5h 6h"), "Qs")
    assert game.points == points


@pytest.mark.parametrize("jokers", [0, 1, 2])
def test_jokers(jokers):
    view = Game(2, Rules(jokers=jokers)).view()
    assert view.hand | view.unseen | view.discard_pile == CardSet(melds.deck(Rules(jokers=jokers)))


@pytest.mark.parametrize(
    ("meld", "left", "options", "outcome"),
    [
        ("7c 7d 7h 7s", 1, {}, "blocked"),
        ("7c 7d 7h 7s", 1, {"max_turns": 2}, "blocked"),
        ("7c 7d 7h 7s", 1, {"jokers": 1}, "blocked"),
        ("7c 8c 9c Tc", 1, {}, None),
        ("7c 7d 7h 7s", 2, {}, None),
        ("7c 7d 7h 7s", 2, {"discard_to_go_out": True}, "blocked"),
        ("7c 7d 7h 7s", 3, {"discard_to_go_out": True}, None),
    ],
)
def test_blocked_because_no_hand_is_large_enough_to_meld(meld, left, options, outcome):
    spare = [" ".join(cards[:left]) for cards in (["Kc", "Jd", "2h"], ["Kd", "Jh", "2s"])]
    hands = [f"{meld} {spare[0]}", f"4c 4d 4h 4s {spare[1]}"]
    game = dealt(*hands, upcard="As", stock="Qs Qh", **options)
    take_turn(game, Meld(meld), "Qs")
    assert game.outcome is None
    take_turn(game, Meld("4c 4d 4h 4s"), "Qh")
    assert game.outcome == outcome


@pytest.mark.parametrize(("kings", "outcome"), [("Kc Kd Kh Ks", "blocked"), ("Kc Kd Kh", None), ("", None)])
def test_blocked_because_the_cards_off_the_table_hold_no_meld(kings, outcome):
    # These melds and the kings close each other's ends, and leave only 2 3 6 7 T J of hearts and spades.
    first = ["Ac 2c 3c", "5c 6c 7c", "9c Tc Jc", "2d 3d 4d", "6d 7d 8d", "Td Jd Qd", "Ad Ah As"]
    second = ["4c 4h 4s", "5d 5h 5s", "8c 8h 8s", "9d 9h 9s", "Qc Qh Qs"]
    hands = [" ".join([*first, "2h 3h 6h"]), " ".join([*second, "Kc Kd Kh Ks 7h Th Jh 2s 3s"])]
    game = dealt(*hands, upcard="6s", stock="7s Ts", multiple_melds=True)
    take_turn(game, *map(Meld, first), "7s")
    take_turn(game, *map(Meld, filter(None, [*second, kings])), "Ts")
    assert game.outcome == outcome

    referee = Replay(2, game.rules)
    referee.hands, referee.stock, referee.pile = list(map(texts, game.hands)), {"Js"}, ["6s", "7s", "Ts"]
    referee.table = [as_text(meld)[0] for meld in game.view().table]
    assert referee.is_blocked() == (outcome == "blocked")
