"""Basic Rummy: its description. `sim.games.basic` plays it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.rules import phrases
from sim.rules.spec import ACTIONS, GameSpec
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules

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


def _sections(rules: Rules) -> dict[str, str]:
    return {
        "Cards": phrases.cards(rules),
        "Deal": _deal(rules),
        "Turn": "Draw from the stock or the discard pile, play if you wish, then discard.",
        "Melds": _melds(rules),
        "Lay-offs": _lay_offs(rules),
        "Discard": _discard(rules),
        "Stock": _STOCK_OUT[rules.stock_out],
        "Going out": _going_out(rules),
        "Going rummy": _going_rummy(rules),
        "Stalemate": "A game also ends when nothing can ever be played again, or after "
        f"{count(rules.max_turns, 'turn')}. {_STALEMATE[rules.stalemate]}",
    }


def _deal(rules: Rules) -> str:
    if rules.hand_size is None:
        hands = "10 cards each to two players, 7 to three or four, 6 to five or six"
    else:
        hands = f"{count(rules.hand_size, 'card')} to each player"
    return f"{hands}. The next card starts the discard pile. The player at the dealer's left goes first."


def _melds(rules: Rules) -> str:
    limit = "Any number of melds a turn" if rules.multiple_melds else "At most one meld a turn"
    text = f"{limit}. {phrases.melds(rules)}"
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


BASIC = GameSpec(
    name="basic",
    title="Basic Rummy",
    standard_deal={2: 10, 3: 7, 4: 7, 5: 6, 6: 6},
    decisions={"draw": "take_discard", "play": "play", "discard": "discard"},
    actions=ACTIONS,
    endings={
        "out": "went out",
        "rummy": "went rummy",
        "blocked": "nothing more could be played",
        "turn_limit": "the turn limit was reached",
    },
    stalemates=("blocked", "turn_limit"),
    feats=("rummy",),
    bonus="rummy",
    options=(
        "hand_size", "max_turns", "rummy_multiplier", "multiple_melds", "lay_off_needs_meld",
        "discard_to_go_out", "allow_rediscard", "stock_out", "stalemate", "aces", "ace_points", "jokers",
        "joker_points", "card_points",
    ),
    presets={
        "basic": {},
        "block": {"stock_out": "block", "stalemate": "lowest_hand"},
        "high-aces": {"aces": "either", "ace_points": 11},
        "jokers": {"jokers": 2},
        "relaxed": {"multiple_melds": True, "allow_rediscard": True, "stock_out": "turn_over"},
        "round-the-corner": {"aces": "wrap", "ace_points": 15},
        "strict": {"lay_off_needs_meld": True, "discard_to_go_out": True},
    },
    house_rules={
        "jokers": (2,),
        "aces": ("either", "wrap"),
        "ace_points": (15,),
        "multiple_melds": (True,),
        "lay_off_needs_meld": (True,),
        "discard_to_go_out": (True,),
        "allow_rediscard": (True,),
        "stock_out": ("turn_over", "block"),
        "stalemate": ("lowest_hand",),
        "rummy_multiplier": (1,),
    },
    sections=_sections,
    field=("counter", "defensive", "expert", "greedy", "high-card", "hoarder", "master", "random", "search"),
    baseline="greedy",
    holder="hoarder",
    strongest="expert",
    instead={"gin-baseline": "greedy", "gin-seeker": "hoarder", "gin-expert": "expert"},
)  # fmt: skip
