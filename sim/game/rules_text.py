"""The rules in force, in plain words."""

from __future__ import annotations

import textwrap

from sim.game.rules import Rules, changed_options

_WIDTH = 79

_ACES = {
    "low": "Aces are low: A-2-3 is a run, but Q-K-A is not.",
    "either": "Aces are low or high: A-2-3 and Q-K-A are runs, but K-A-2 is not.",
    "wrap": "Runs go round the corner: A-2-3, Q-K-A and K-A-2 are all runs.",
}
_STOCK_OUT = {
    "shuffle": "When the last stock card is drawn, the whole discard pile is shuffled into a new stock and "
    "one card of it is turned up.",
    "turn_over": "An empty stock stays empty until someone draws from it. The discard pile is then turned "
    "over unshuffled, and that player gets its oldest card.",
    "block": "The stock is never renewed. Drawing from the empty stock ends the game as blocked.",
}
_STALEMATE = {
    "void": "Nobody then wins or scores.",
    "lowest_hand": "The single lowest hand then wins, and each other player pays it the difference. "
    "A tie is void.",
}


def describe(rules: Rules) -> str:
    """A title that lists the changed options, then a paragraph for each part of the game."""
    changes = ", ".join(f"{name}={value}" for name, value in changed_options(rules).items())
    title = textwrap.fill(f"Basic Rummy with {changes}" if changes else "Basic Rummy", _WIDTH)
    paragraphs = [
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"{topic + ':':<13}",
            subsequent_indent=" " * 13,
            break_on_hyphens=False,
        )
        for topic, text in sections(rules).items()
    ]
    return "\n".join([title, "", *paragraphs])


def sections(rules: Rules) -> dict[str, str]:
    """The sentences on each part of the game, by topic."""
    return {
        "Cards": _cards(rules),
        "Deal": _deal(rules),
        "Turn": "Draw from the stock or the discard pile, play if you wish, then discard.",
        "Melds": _melds(rules),
        "Lay-offs": _lay_offs(rules),
        "Discard": _discard(rules),
        "Stock": _STOCK_OUT[rules.stock_out],
        "Going out": _going_out(rules),
        "Going rummy": _going_rummy(rules),
        "Stalemate": "A game also ends when nothing can ever be played again, or after "
        f"{_count(rules.max_turns, 'turn')}. {_STALEMATE[rules.stalemate]}",
    }


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _cards(rules: Rules) -> str:
    deck = f"52 cards and {_count(rules.jokers, 'joker')}" if rules.jokers else "52 cards, no jokers"
    joker = f", a joker {rules.joker_points}" if rules.jokers else ""
    ace = _count(rules.ace_points, "point")
    return f"{deck}. An ace counts {ace}{joker}, a face card 10, any other card its number."


def _deal(rules: Rules) -> str:
    if rules.hand_size is None:
        hands = "10 cards each to two players, 7 to three or four, 6 to five or six"
    else:
        hands = f"{_count(rules.hand_size, 'card')} to each player"
    return f"{hands}. The next card starts the discard pile. The player at the dealer's left goes first."


def _melds(rules: Rules) -> str:
    limit = "Any number of melds a turn" if rules.multiple_melds else "At most one meld a turn"
    text = (
        f"{limit}. A meld is a set (three or four cards of one rank) or a run (three or more cards in "
        f"sequence in one suit). {_ACES[rules.aces]}"
    )
    if rules.jokers:
        text += " A joker is wild and is never swapped out; a new meld needs two natural cards."
    return text


def _lay_offs(rules: Rules) -> str:
    when = (
        "only after a meld of your own" if rules.lay_off_needs_meld else "with or without a meld of your own"
    )
    return f"Add any number of cards to anyone's melds, {when}."


def _discard(rules: Rules) -> str:
    if rules.allow_rediscard:
        return "Any card, even the one just taken from the discard pile."
    return "Any card but the one just taken from the discard pile, unless it is the only card left."


def _going_out(rules: Rules) -> str:
    how = "which only a discard may do" if rules.discard_to_go_out else "by a meld, a lay-off or a discard"
    return f"The first to empty their hand, {how}, wins and scores the points left in the other hands."


def _going_rummy(rules: Rules) -> str:
    times = rules.rummy_multiplier
    score = {1: "earns no bonus", 2: "doubles the score"}.get(times, f"multiplies the score by {times}")
    lifted = "" if rules.multiple_melds else " The one-meld limit is lifted for that turn."
    return f"Going out in one turn, with no card played to the table before it, {score}.{lifted}"
