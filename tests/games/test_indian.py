"""Indian Rummy: its solver against brute force, its referee, and what is its own in a View."""

import random
from collections import Counter

import pytest

import sim
from sim import Rules, Strategy
from tests.referee import indian as referee
from tests.referee.melds import RANKS, deck
from tests.runs.support import refereed

INDIAN = Rules(game="indian")


@pytest.mark.parametrize(
    ("hand", "wild", "points", "if_lone_is_free"),
    [
        ("3s 4s 5s 6s 7s Th Jh Qh Kd Kc Kh 2d 5c", 9, 7, 7),
        ("3s 4s 5s 7h 8h 9d Kh Kd Kc Qd 5c 2h Ts", 9, 27, 27),
        ("3s 4s 5s 4h 4d 4c 6h 6d 6c 8d Tc Jh Ks", 9, 80, 68),
        ("As 2s 3s 4h 5h X1 7s 7h 7d Ks Kh Kd Kc", 2, 0, 0),
        ("Kh Ah 2h 5s 6s 7s 9c 9d 9h Kc Qd Js Tc", 8, 80, 80),
    ],
)
def test_known_hands(hand, wild, points, if_lone_is_free):
    assert sim.deadwood(hand, rules="indian", wild=wild) == points
    assert sim.deadwood(hand, rules=INDIAN.replace(lone_sequence_free=True), wild=wild) == if_lone_is_free


def random_hand(rng, rules, wild, size):
    """From a few ranks or suits, and with many jokers, so that cards are doubled and groups contend."""
    first, suits = rng.randrange(13), rng.sample("cdhs", rng.randint(1, 4))
    ranks = (RANKS * 2)[first : first + rng.choice([4, 6, 9, 13])]
    jokers = [card for card in deck(rules) if referee.is_wild(card, wild)]
    jokers.remove(wild + "c")  # That one was cut.
    others = [card for card in deck(rules) if card not in jokers and card[0] != wild]
    others.sort(key=lambda card: (card[0] not in ranks or card[1] not in suits, rng.random()))
    n_jokers = min(rng.choice([0, 0, 1, 1, 2, 3, 4, 6]), size)
    return rng.sample(jokers, n_jokers) + others[: size - n_jokers]


@pytest.mark.parametrize("seed", range(2))
def test_points_and_distance_are_those_of_brute_force(seed, n_hands=60):
    rng, seen = random.Random(seed), Counter()
    for _ in range(n_hands):
        size, wild = rng.choice([13, 13, 13, 10, 7, 4]), rng.choice(RANKS)
        rules = INDIAN.replace(
            hand_size=size, jokers=4, max_points=130, lone_sequence_free=rng.random() < 0.3
        )
        hand = random_hand(rng, rules, wild, size + rng.choice([0, 0, 1]))
        view = sim.position(" ".join(hand), rules=rules, wild=wild + "c")
        assert view.deadwood() == referee.hand_points(hand, wild, rules), (view, rules)
        assert view.distance() == referee.distance(hand, wild, size, rules), (view, rules)
        assert view.deadwood() == min(view.points(view.unmatched()), 130) and view.unmatched() <= view.hand
        if len(hand) == size:
            assert (view.distance() == 0) == (view.deadwood() == 0)
        seen[view.distance()] += 1
    assert len(seen) >= 4


class Whimsical(Strategy):
    """Plays well enough to declare, and leaves the rest to chance."""

    def drop(self, view):
        return view.rng.random() < 0.03

    def take_discard(self, view):
        return 1 in view.draws and (view.rng.random() < 0.2 or super().take_discard(view))

    def discard(self, view):
        return view.rng.choice(view.discardable) if view.rng.random() < 0.2 else super().discard(view)


def test_the_referee_passes_games_under_random_rules(n_runs=14):
    rng, seen = random.Random(1), Counter()
    for seed in range(n_runs):
        n_players, decks = rng.randint(2, 6), rng.choice([1, 2, 2, 2])
        most = min((52 * decks - 4) // n_players, 13)
        rules = INDIAN.replace(
            decks=decks,
            jokers=rng.randint(0, 2 * decks),
            hand_size=rng.choice([most, most, rng.randint(3, most)]),
            max_turns=rng.choice([8, 60, 60]),
            drops=rng.choice([None, (20, 40), (5, 77)]),
            max_points=rng.choice([30, 80, 130]),
            lone_sequence_free=rng.random() < 0.3,
            card_points=rng.choice([None, None, {"A": 1, "Qs": 40}]),
        )
        lineup = [rng.choice([Whimsical, Whimsical, "greedy", "indian-expert"]) for _ in range(n_players)]
        tables = refereed(lineup, 3, rules=rules, seed=seed, compile=True, duplicate=False)
        seen.update([*tables["games"].outcome, *tables["moves"].action])
    assert all(
        seen[one] for one in ["declared", "dropped", "turn_limit", "reshuffle", "drop", "draw_discard"]
    )


def test_two_default_players_finish_and_declare_when_they_can():
    run = sim.simulate(["greedy", "greedy"], 2_000, seed=1, rules="indian")
    assert (run.games.outcome == "declared").mean() >= 0.99
    features = {
        "could": lambda view: view.deadwood(view.hand - view.best_discard) == 0,
        "did": lambda view, choice: view.deadwood(view.hand - choice) == 0,
    }
    discards = run.decisions("discard", features=features)
    assert discards.could.sum() > 1_900 and discards.could.equals(discards.did)
    draws = run.decisions(
        "draw",
        features={"ends": lambda view: 1 in view.draws and not view.distance(view.hand + view.top_discard)},
    )
    assert draws.ends.any() and draws.took[draws.ends].all()


def test_a_printed_joker_that_is_cut_makes_the_aces_wild():
    run = sim.simulate(["greedy", "greedy"], 2, seed=1, rules="indian", deal={"cut": "X2"})
    view = run.replay(0).view(28)
    assert (view.wild, str(view.cut), view.points("Ah")) == (1, "X2", 0)
    assert view.unseen.count("X2") == 0 and len(view.unseen) == 106 - 13 - 2


def test_only_the_first_upcard_may_be_taken_as_a_joker():
    game = sim.Game(3, rules="indian", seed=1)
    view = sim.position(
        "9d 2c 3c 4c 5h 6h 7h Ks Kd Kh 2s 4s Jd",
        moves="upcard 9s; cut 9c; drop",
        n_players=3,
        rules="indian",
        phase="draw",
    )
    assert view.draws == (0, 1) and view.dropped == (True, False, False) and view.next_seat == 2
    later = sim.position(
        view.hand, moves="upcard 2d; cut 9c; stock, discard 9s", rules="indian", phase="draw"
    )
    assert later.draws == (0,)
    with pytest.raises(sim.InputError, match="joker that a player discarded"):
        sim.what_if(later, choices=[True])
    game.step("drop")
    game.step("stock")
    game.step(game.view().best_discard)
    game.step("drop")
    assert (game.outcome, game.net_points) == ("dropped", (-20, 40, -20))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Rules(game="indian", aces="low"), "aces is a rule of Basic Rummy"),
        (lambda: Rules(drops=None), "drops is a rule of Indian Rummy"),
        (lambda: Rules(game="indian", drops=20), "two numbers"),
        (lambda: Rules(game="indian", max_points=131), "from 1 to 130"),
        (lambda: Rules(game="indian", hand_size=22), "from 1 to 21"),
        (lambda: Rules(game="indian", card_points={"X": 5}), "jokers count 0"),
        (lambda: Rules(game="indian", hand_size=18).deal_size(6), "too large for 6 players"),
        (lambda: Rules(game="indian", decks=1).deal_size(4), "hand_size 13 is too large .* or decks=2"),
        (lambda: sim.deadwood("2c 3c", rules="indian"), "needs wild"),
        (lambda: sim.deadwood("2c 3c", wild=9), "Basic Rummy has no wild rank"),
        (lambda: sim.deadwood("2c 3c", rules="indian", wild=14), "from 1 .* to 13"),
        (lambda: sim.simulate(["expert", "greedy"], 1, rules="indian"), "Try 'indian-expert'"),
    ],
)
def test_what_the_game_lacks_is_refused_by_name(call, words):
    with pytest.raises(sim.InputError, match=words):
        call()


@pytest.mark.parametrize("text", ["25,50", "25 50", "[25, 50]", "(25, 50)", "25/50", [25, 50]])
def test_the_costs_of_a_drop_are_read_as_people_type_them(text):
    assert Rules.from_dict({"game": "Indian", "drops": text}).drops == (25, 50)
    assert Rules.from_dict({"game": "indian", "drops": "none"}).drops is None
