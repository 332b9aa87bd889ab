"""What sets each of the simple built-ins apart."""

import pytest

from sim import Card, GoRummy, Meld, position
from strategies import Counter, Defensive, Greedy, HighCard, Hoarder, Random

pytestmark = pytest.mark.filterwarnings("ignore:No real game")  # A few cards show each habit.


def test_random_makes_every_legal_choice_and_no_other():
    views = [
        position("4c 5c 6c 7h Kd", ["4h 5h 6h"], top_discard="2s", taken="Kd", seed=n) for n in range(60)
    ]
    assert {Random().take_discard(view) for view in views} == {True, False}
    assert {Random().play(view) for view in views} == {*views[0].plays, None}
    assert {Random().discard(view) for view in views} == set(map(Card, ["4c", "5c", "6c", "7h"]))


def test_random_leaves_an_empty_pile_alone():
    assert not any(Random().take_discard(position("4c Kd", seed=seed)) for seed in range(20))


def test_greedy_takes_only_what_melds_or_lays_off():
    def takes(top):
        return Greedy().take_discard(position("9c 9d Ks", ["4h 5h 6h"], top_discard=top, phase="draw"))

    assert [takes(top) for top in ("9s", "7h", "Kd")] == [True, True, False]


def test_greedy_puts_down_the_meld_that_leaves_the_fewest_points():
    assert Greedy().play(position("2c 3c 4c Kc Kd Ks 9h 6d")) == Meld("Kc Kd Ks")


def test_greedy_keeps_a_pair_that_high_card_breaks():
    view = position("Kc Kd 8h 2s")
    assert Greedy().discard(view) == Card("8h")
    assert HighCard().discard(view) == Card("Kd")


def test_high_card_keeps_a_meld_and_counts_aces_by_the_rules():
    assert HighCard().discard(position("Kc Kd Ks 8h As")) == Card("8h")
    assert HighCard().discard(position("Kc 8h As", rules={"ace_points": 11})) == Card("As")


def test_counter_breaks_the_pair_whose_outs_are_gone():
    assert Counter().discard(position("Kc Kd 3h 3s", discard_pile="3c 3d")).rank == 3
    assert Counter().discard(position("Kc Kd 3h 3s", discard_pile="Kh Ks")).rank == 13


def test_counter_sees_the_out_that_a_high_ace_gives():
    hand, pile = "Qs Ks 5d", "Js"
    assert Counter().discard(position(hand, discard_pile=pile)).suit == "s"
    assert Counter().discard(position(hand, discard_pile=pile, rules={"aces": "either"})) == Card("5d")


def test_defensive_keeps_what_the_next_player_wants():
    def discard(**options):
        return Defensive().discard(position("Kc 8h 2s", n_players=3, **options))

    assert discard(known={1: "Kd"}) == discard(known={1: "Jc"}) == Card("8h")
    assert discard(known={2: "Kd"}) == Card("Kc")
    assert discard(known={1: "Kd 8d 2d"}) == Card("Kc")


def test_defensive_keeps_what_the_next_player_could_lay_off():
    view = position("Kc 8h 2s", ["Tc Jc Qc"], rules={"lay_off_needs_meld": True})
    assert Greedy().discard(view) == Card("Kc")
    assert Defensive().discard(view) == Card("8h")


def test_hoarder_holds_until_its_own_turns_run_out():
    def play(turn, n_players):
        return Hoarder(patience=3).play(position("7h 8h 9h Kc 2d", turn=turn, n_players=n_players))

    assert play(6, 2) is play(12, 4) is None
    assert play(7, 2) == play(13, 4) == Meld("7h 8h 9h")


def test_hoarder_goes_rummy_as_soon_as_it_can():
    assert Hoarder().play(position("7h 8h 9h Kc Kd Ks 2d")) == GoRummy()


def test_hoarder_keeps_its_melds_and_lay_offs():
    assert Hoarder().discard(position("Kc Kd Ks Qh 5d 2s", ["9h Th Jh"])) == Card("5d")


def test_nobody_throws_a_joker_away():
    view = position("X1 Kc 5d", rules={"jokers": 1})
    for cls in (Greedy, HighCard, Counter, Defensive, Hoarder):
        assert cls().discard(view) == Card("Kc")
