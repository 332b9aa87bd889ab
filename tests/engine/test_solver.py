import random

import pytest

from sim import Rules, Strategy, deadwood, position
from tests.engine.support import crowded_situation, dealt, table_text, texts, view_of
from tests.referee import melds, search
from tests.runs.support import random_rules

EITHER, WRAP = {"aces": "either"}, {"aces": "wrap"}
JOKERS = {"jokers": 2}

KNOWN_FAULTS = {
    "lay-offs chain": [
        ("Ts 9s 2c", ["Js Qs Ks"], {}, 2),
        ("Ah 2h 3h 7h 8h Th", ["4h 5h 6h"], {}, 10),
        ("Ks As 2s", ["Ts Js Qs"], WRAP, 0),
        ("X1 8h", ["4h 5h 6h"], JOKERS, 0),
    ],
    "a card fits two melds": [
        ("7h 8h", ["7c 7d 7s", "4h 5h 6h"], {}, 0),
        ("7h 8h", ["4h 5h 6h", "7c 7d 7s"], {}, 0),
        ("7h 6h", ["7c 7d 7s", "8h 9h Th"], {}, 0),
        ("X1 9h 7h", ["Kc Kd Ks", "4h 5h 6h"], JOKERS, 0),
    ],
    "a set is not a run": [
        ("6h", ["5c 5d 5h"], {}, 6),
        ("4c 6d", ["5c 5d 5h"], {}, 10),
        ("5c", ["5h 6h 7h"], {}, 5),
        ("6h", ["5c 5h X1"], JOKERS, 6),
        ("5s", ["5c 5d 5h X1"], JOKERS, 5),
    ],
    "melds overlap, and the longest is not the best": [
        ("3c 4c 5c 6c 7c 7d 7s Kh", [], {}, 10),
        ("7c 7d 7h 7s 8s 9s", [], {}, 0),
        ("7h 8h 9h 9c 9d", [], {}, 15),
        ("7h 7c 7d", ["4h 5h 6h"], {}, 0),
    ],
    "the ace is low and counts 1": [
        ("Qs Ks As", [], {}, 21),
        ("As 2s 3s", [], {}, 0),
        ("As", ["Js Qs Ks"], {}, 1),
        ("Ks", ["As 2s 3s"], {}, 10),
        ("Qc Kc Ad 2d", [], WRAP, 23),
        ("Ks As 2s", [], EITHER, 13),
        ("Qs Ks As 2s 3s", [], EITHER, 5),
        ("2s", ["Qs Ks As"], EITHER, 2),
    ],
    "a joker is no meld by itself, and holds its place": [
        ("X1 X2 7h", [], JOKERS, 37),
        ("X1 Ah 2h 2c 2d 2s", [], JOKERS, 0),
        ("X1 X2 7h 7c", [], JOKERS, 0),
        ("X1 X2 4h 7h", [], JOKERS, 0),
        ("8h", ["7h X1=8h 9h"], JOKERS, 8),
        ("X1", ["Ah 2h 3h 4h 5h 6h 7h 8h 9h Th Jh Qh Kh"], JOKERS | WRAP, 15),
    ],
}


@pytest.mark.parametrize("kind", KNOWN_FAULTS)
def test_faults_that_other_programs_have_shipped(kind):
    for hand, table, options, points in KNOWN_FAULTS[kind]:
        rules = Rules(**options)
        assert deadwood(hand, table, rules) == points, (hand, table)
        assert search.deadwood(hand.split(), [frozenset(meld.split()) for meld in table], rules) == points


@pytest.mark.parametrize("first", ["7c 7d 7s", "4h 5h 6h"])
def test_greedy_goes_out_with_a_card_that_fits_two_melds(first):
    second = ({"7c 7d 7s", "4h 5h 6h"} - {first}).pop()
    game = dealt(f"{first} 7h", f"{second} Kd", upcard="2c", stock="Qc Qd 8h")
    for meld, discard in [(first, "Qc"), (second, "Qd")]:
        game.step(False)
        game.step(next(play for play in game.view().melds(meld)))
        game.step(game.view().highest(discard))
    game.step(False)
    while game.phase == "play":
        game.step(Strategy().play(game.view()))
    assert (game.outcome, game.winner, game.points) == ("out", 0, 10)


@pytest.mark.parametrize("jokers", [0, 1, 2])
@pytest.mark.parametrize("aces", ["low", "either", "wrap"])
def test_the_solver_agrees_with_brute_force(aces, jokers):
    rng = random.Random(f"{aces} {jokers}")
    for _ in range(120):
        rules = random_rules(rng, aces=aces, jokers=jokers)
        hand, table = crowded_situation(rng, rules, most=(12, 10, 7)[jokers])
        fewest = search.deadwood(hand, table, rules)
        assert deadwood(hand, table_text(table), rules) == fewest, (hand, table, rules)
        left = texts(view_of(hand, table, rules).unmatched())
        assert left <= hand
        assert melds.points(left, rules) == fewest


@pytest.mark.parametrize("aces", ["low", "either", "wrap"])
def test_the_largest_hand_is_solved_alike_with_its_suits_swapped(aces):
    rng = random.Random(aces)
    rules = Rules(aces=aces, jokers=2, hand_size=25)
    for _ in range(20):
        hand = " ".join([*rng.sample(melds.deck(Rules()), 24), "X1", "X2"])
        swapped = hand.translate(str.maketrans("cdhs", "hscd"))
        assert (
            deadwood(hand, rules=rules)
            == deadwood(swapped, rules=rules)
            < position(hand, rules=rules).points()
        )


@pytest.mark.parametrize("options", [JOKERS, JOKERS | WRAP, EITHER, {"jokers": 1, "card_points": {"2-5": 0}}])
def test_what_is_left_does_not_depend_on_what_was_asked_before(options):
    rng, rules = random.Random(1), Rules(**options)
    cards = [card for card in melds.deck(rules) if card[0] in "QKA2345X"]
    hand, view = rng.sample(cards, 10), position("2c", rules=rules)
    for _ in range(400):
        hand.append(rng.choice([card for card in cards if card not in hand]))
        for _ in range(2):
            text = " ".join(hand)
            assert view.unmatched(text) == position("2c", rules=rules).unmatched(text), text
            if len(hand) == 11:
                hand.remove(rng.choice(hand))
