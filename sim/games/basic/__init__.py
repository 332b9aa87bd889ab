"""Basic Rummy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.cards.plays import GoRummy
from sim.games import common
from sim.games.basic import planner, turn
from sim.native.kernel import overrides_in
from sim.rules.spec import Choice, Ending, GameSpec, Holding
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules
    from sim.strategy.view import View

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
    hands = common.describe_hands(rules, "10 cards each to two players, 7 to three or four, 6 to five or six")
    limit = "Any number of melds a turn" if rules.multiple_melds else "At most one meld a turn"
    when = "only after" if rules.lay_off_needs_meld else "with or without"
    copy = " or the hand holds its other copy" * (rules.decks == 2)
    discard = f"Any card but the one just taken from the discard pile, unless it is the only card left{copy}."
    if rules.allow_rediscard:
        discard = "Any card, even the one just taken from the discard pile."
    how = "which only a discard may do" if rules.discard_to_go_out else "by a meld, a lay-off or a discard"
    times = rules.rummy_multiplier
    bonus = {1: "earns no bonus", 2: "doubles the score"}.get(times, f"multiplies the score by {times}")
    lifted = "" if rules.multiple_melds else " The one-meld limit is lifted for that turn."
    return {
        "Cards": common.describe_cards(rules),
        "Deal": f"{hands}. The next card starts the discard pile. The player at the dealer's left goes "
        "first.",
        "Turn": "Draw from the stock or the discard pile, play if you wish, then discard.",
        "Melds": f"{limit}. {common.describe_melds(rules)}",
        "Lay-offs": f"Add any number of cards to anyone's melds, {when} a meld of your own.",
        "Discard": discard,
        "Stock": _STOCK_OUT[rules.stock_out],
        "Going out": f"The first to empty their hand, {how}, wins and scores the points left in the other "
        "hands.",
        "Going rummy": f"Going out in one turn, with no card played to the table before it, {bonus}.{lifted}",
        "Stalemate": "A game also ends when nothing can ever be played again, or after "
        f"{count(rules.max_turns, 'turn')}. {_STALEMATE[rules.stalemate]}",
    }


def _rummy_bonus(rules: Rules) -> str:
    times = rules.rummy_multiplier
    return "doubled for going rummy" if times == 2 else f"times {times} for going rummy"


def _hold_for_rummy(view: View, choice: Choice, holds: int) -> Choice:
    if view.can_go_rummy:
        return GoRummy()
    return None if holds else view.best_play


GAME = GameSpec(
    name="basic",
    title="Basic Rummy",
    standard_deal={2: 10, 3: 7, 4: 7, 5: 6, 6: 6},
    options=common.options(
        "rummy_multiplier multiple_melds lay_off_needs_meld discard_to_go_out allow_rediscard stock_out "
        "stalemate aces ace_points decks jokers joker_points card_points"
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
    kernels=overrides_in(turn, planner),
    decisions=common.in_order(common.DRAW, common.PLAY, common.DISCARD),
    actions=common.ACTIONS,
    endings={
        "out": Ending(
            "went out without rummy", "{winner} goes out and scores {points}.", by="going out without rummy"
        ),
        "rummy": Ending("went rummy", "{winner} goes rummy and scores {points}.", _rummy_bonus),
        "blocked": Ending("nothing more could be played", "The game is blocked. {verdict}"),
        "turn_limit": common.TURN_LIMIT,
    },
    faults={
        **common.FAULTS,
        turn.SECOND_MELD: "Only one meld may be put down in a turn, unless going rummy.",
        turn.PLAYED_EARLIER: "Only a player who played no card to the table in an earlier turn may go rummy.",
        turn.CANNOT_EMPTY_HAND: "Rummy may be declared only if melds, lay-offs and at most one discard can "
        "empty the hand now.",
    },
    encoding=common.usual_encoding(),
    sections=_sections,
    progress=lambda view: ("table", " | ".join(map(str, view.table)) or "empty"),
    stalemates=("blocked", "turn_limit"),
    win_kinds=("rummy",),
    bonus="rummy",
    holding=Holding(
        "play", "meld", "can_meld and not (can_go_rummy or has_played or played_this_turn)", _hold_for_rummy
    ),
    house_rules={
        "jokers": (2,),
        "decks": (2,),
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
    field=("counter", "defensive", "expert", "greedy", "high-card", "hoarder", "master", "random", "search"),
    holder="hoarder",
    strongest="expert",
    plain_play="take the discard if it melds or lays off, put down all that you can, and discard your "
    "highest card that has no partner.",
)
