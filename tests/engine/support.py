"""Situations for the engine: set up card by card, or drawn at random with many melds in reach."""

import functools
import warnings

from sim import Card, InputError, LayOff, Meld, Rules, SimWarning, position
from sim.runs.replay import Record, Steps
from tests.referee import melds, search
from tests.stacked import Game


def dealt(*hands, upcard, stock="", **options):
    """A game with these hands, in which `stock` lists the next cards to be drawn."""
    rounds = zip(*(hand.split() for hand in hands), strict=True)
    deal = [card for cards in rounds for card in cards]
    game = Game(len(hands), Rules(hand_size=len(hands[0].split()), **options), deck=[*deal, upcard])
    game.stack(stock)
    return game


def take_turn(game, *choices, take=False):
    """Draws, then makes each choice; text is a discard."""
    game.step(take)
    for choice in choices:
        game.step(Card(choice) if isinstance(choice, str) else choice)


def accepts(game, choice):
    try:
        game.step(choice)
    except InputError:
        return False
    return True


def as_text(play):
    """A meld or lay-off in the referee's terms."""
    if isinstance(play, Meld):
        return frozenset(str(play).split()), None
    card = str(play.card) if play.stands_for == play.card else f"{play.card}={play.stands_for}"
    return frozenset([card]), play.meld


def as_play(cards, number):
    """The reverse of `as_text`."""
    text = " ".join(sorted(cards))
    return Meld(text) if number is None else LayOff(text, number)


def texts(cards):
    return {str(card) for card in cards}


@functools.lru_cache(maxsize=500)
def _melds_that_leave_two(free, aces):
    """In order: all of them, and those without a joker."""
    options = sorted(sorted(meld) for meld in melds.melds_in(free, aces) if len(meld) <= len(free) - 2)
    return options, [meld for meld in options if not any(map(melds.is_joker, meld))]


def crowded_situation(rng, rules, most=7):
    """A hand and a table from a few neighbouring ranks, often around the ace, so that melds overlap."""
    width, suits = rng.choice([(4, 4), (5, 3), (7, 2), (8, 3), (13, 1)])
    first = rng.choice([rng.randrange(13), 13 - width // 2])
    ranks, suits = (melds.RANKS * 3)[first : first + width], rng.sample(melds.SUITS, suits)
    free = frozenset(c for c in melds.deck(rules) if melds.is_joker(c) or (c[0] in ranks and c[1] in suits))
    table = ()
    for _ in range(rng.randrange(4)):
        options, naturals = _melds_that_leave_two(free, rules.aces)
        if options := naturals if rng.random() < 0.75 else options:
            free, table = search.after(free, table, (frozenset(rng.choice(options)), None))
    return frozenset(rng.sample(sorted(free), rng.randint(1, min(most, len(free))))), table


def table_text(table):
    return [" ".join(sorted(meld)) for meld in table]


def view_of(hand, table, rules, *, has_meld=False, melded_now=False, played_before=False):
    """The solver must be right for any cards, also those that no deal could leave."""
    with warnings.catch_warnings(action="ignore", category=SimWarning):
        return position(
            sorted(hand),
            table_text(table),
            rules=rules,
            has_melded=has_meld,
            melded_this_turn=melded_now,
            has_played=played_before,
        )


def steps_of(tables, rules, game=0):
    """One game of some tables, replayed on the engine."""
    rows = (tables[name].query(f"game == {game}") for name in ("games", "players", "moves"))
    return Steps.of(Record(rules, *rows))
