"""Asks about positions that no game has. Each must get an answer or an InputError, and never crash.

python -m tests.analysis.odd_positions SEED N_POSITIONS
"""

import collections
import faulthandler
import math
import random
import sys
import warnings

import sim
from sim.rules.rules import game_of
from sim.strategy.notation import legal_choices
from sim.strategy.setup import deck_of

#: Rules and players. They are few and short, since each needs sample games before its first answer.
TABLES = [
    (sim.Rules(max_turns=40), 2),
    (sim.Rules(max_turns=40, jokers=2, aces="wrap", stock_out="turn_over", discard_to_go_out=True), 4),
    (sim.Rules(max_turns=40, decks=2, jokers=4), 3),
    (sim.Rules(max_turns=40, game="gin"), 2),
    (sim.Rules(max_turns=40, game="500"), 2),
    (sim.Rules(max_turns=40, game="500", decks=2), 3),
    (sim.Rules(max_turns=40, game="indian"), 3),
]
RUNS = [
    sim.CardSet(" ".join(rank + suit for rank in "A23456789TJQK"[first : first + 3]))
    for suit in "cdhs"
    for first in (0, 3, 6, 9)
]


def odd_position(rng, rules, n_players):
    """The arguments of `position`. Each place tends to have no cards, a few, or nearly all that are left."""
    game, free = game_of(rules), deck_of(rules, n_players)
    said = {"rules": rules, "n_players": n_players, "seat": rng.randrange(n_players)}
    if game.cuts:
        said["wild"] = rng.choice(list(free))
        free -= said["wild"]
    if game.has_plays:
        runs = RUNS * rules.n_decks(n_players)
        said["table"] = rng.sample(runs, rng.choice([0, 1, 4, len(runs) - 1, len(runs)]))
        free = free.difference(*said["table"])
    # In order, the cards make the most melds.
    cards = sorted(free, key=lambda card: card._index if rng.random() < 0.5 else rng.random())
    if rng.random() < 0.5:
        cards.sort(key=lambda card: card._index)

    def some(usual, most=200):
        size = rng.choice([0, 1, 2, *[usual] * 4, usual + 1, 21, 22, 25, 30, len(cards) - rng.randrange(4)])
        return [cards.pop() for _ in range(min(size, most, len(cards)))]

    deal = rules.deal_size(n_players)
    said["hand"] = some(deal)
    # It takes seconds to imagine a larger hand from two decks.
    most = 25 if rules.n_decks(n_players) == 2 else 200
    others = {seat: some(deal, most) for seat in range(n_players) if seat != said["seat"]}
    said["discard_pile"] = some(1)
    maybe = {
        "hand_sizes": {seat: len(hand) for seat, hand in others.items()},
        "known": {seat: hand[: rng.choice([1, 200])] for seat, hand in others.items()},
        "phase": rng.choice(list(game.decisions)),
        "turn": rng.choice([1, 2, 9, rules.max_turns]),
    }
    rare = {
        "taken": rng.choice(said["hand"] or [None]),
        "melded_this_turn": True,
        "has_played": True,
        "discarded": {0: "Ac Kd X1"},
        "scores": {0: 1_000_000},
        **{
            "gin": {"opening": True, "knock_limit": 100},
            "500": {"owed": rng.choice(said["hand"] or [None])},
            "indian": {"dropped": {rng.randrange(n_players): True}},
        }.get(game.name, {}),
    }
    said |= {name: value for name, value in maybe.items() if rng.random() < 0.6}
    return said | {name: value for name, value in rare.items() if rng.random() < 0.1}


def questions(rng, view, rollouts):
    choices = [*legal_choices(view), True, False, None, 2, sim.GoRummy(), sim.Card("Ac")]
    choices = choices[:-6] * 6 + choices[-6:]

    def what_if():
        some = None if len(choices) < 30 else rng.sample(choices, 2)
        table = sim.what_if(
            view, choices=some, strategy="greedy", n_games=3, metric="net_points", n_jobs=1
        ).table
        assert table.win_rate.between(0, 1).all() and table.net_points.notna().all()

    def beliefs():
        table = sim.beliefs(view, opponents="greedy").table
        assert math.isclose(table["stock"].sum(), view.stock_size, abs_tol=1e-6)

    def roll_out():
        value = rollouts.value(view, rng.choice(choices), 4, 1, draws=rng.choice([None, 0, 5]))
        assert 0 <= value.win_rate <= 1 and abs(value.net_points) < 10_000

    return what_if, beliefs, roll_out


def main(seed, n_positions):
    rng, rollouts, answers = random.Random(seed), sim.Rollouts("greedy"), collections.Counter()
    for number in range(n_positions):
        said = odd_position(rng, *TABLES[number * len(TABLES) // n_positions])
        print(said, file=sys.stderr, flush=True)
        try:
            view = sim.position(**said)
        except sim.InputError:
            continue
        repr(view)
        for ask in questions(rng, view, rollouts):
            try:
                ask()
                answers[view.rules.game, ask.__name__] += 1
            except sim.InputError:
                pass
    print(len(answers), min(answers.values()))


if __name__ == "__main__":
    faulthandler.enable()
    warnings.simplefilter("ignore", sim.SimWarning)
    main(*map(int, sys.argv[1:]))
