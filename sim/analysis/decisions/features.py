"""Features: facts about a position and a choice. They are columns of a table, and the words of a rule.

A standard feature is written as the text of an expression, so that the code that a review prints is the code
that it ran.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sim.cards.cards import SUITS
from sim.checks import shown
from sim.errors import InputError
from sim.play.notation import Choice
from sim.strategy.view import View

#: A function of the view and the choice.
Function = Callable[[View, Choice], Any]
#: The user's own, by name: each a function of the view, or of the view and the choice.
OwnFeatures = Mapping[str, Callable[..., object]]

_RANKS = ("a joker", "an ace", "a 2", "a 3", "a 4", "a 5", "a 6", "a 7", "an 8", "a 9", "a 10")
_RANK_WORDS = dict(enumerate((*_RANKS, "a jack", "a queen", "a king")))
_SUIT_WORDS = dict(zip((*SUITS, ""), ("a club", "a diamond", "a heart", "a spade", "a joker"), strict=True))
_LESS, _FEWER, _LOWER = ("or less", "or more"), ("or fewer", "or more"), ("or lower", "or higher")


@functools.cache
def function_of(code: str) -> Function:
    """One of our own expressions, in `view` and `choice`, as a function."""
    return eval(f"lambda view, choice: {code}", scope(()))


def scope(features: Iterable[Feature]) -> dict[str, Any]:
    """The names that the code of these features needs."""
    given = {
        one.name: one.own.function if isinstance(one.own, _OfView) else one.own for one in features if one.own
    }
    return {"__name__": __name__, "features": given}


@dataclass(frozen=True, eq=False)
class Feature:
    """`subject` and `verb` say it in words, with `{}` for the value. Rules leave alone a feature without."""

    name: str
    code: str
    subject: str = ""
    verb: str = ""
    #: The verb for a flag that is false, or for any other value than `{}`.
    denial: str = ""
    #: The words for "this value and those below" and "and those above". A flag or a label has none.
    ends: tuple[str, ...] = ()
    value_words: Mapping[Any, str] = field(default_factory=dict)
    #: The function of a feature that the user gave.
    own: Function | None = None

    @property
    def function(self) -> Function:
        return self.own or function_of(self.code)


def card_features(prefix: str, card: str, subject: str) -> tuple[Feature, ...]:
    return (
        Feature(f"{prefix}_suit", f"{card}.suit", subject, "is {}", "is not {}", (), _SUIT_WORDS),
        Feature(f"{prefix}_rank", f"{card}.rank", subject, "is {}", "is not {}", _LOWER, _RANK_WORDS),
        Feature(f"{prefix}_points", f"view.points({card})", subject, "has {} points", "", _FEWER),
    )


_OTHERS = "for seat in range(view.n_players) if seat != view.seat"
_SAVED = "view.deadwood() - min(view.deadwood((view.hand | view.top_discard) - card) for card in view.hand)"
_TOP, _OWN = "the top discard", "the card that you would discard"

# Where two features tell the same, a rule takes the earlier.
# fmt: off
_POSITION = (
    Feature("held", "len(view.hand)", "you", "hold {} cards", "", _FEWER),
    Feature("held_points", "view.points()", "you", "hold {} points", "", _FEWER),
    Feature("deadwood", "view.deadwood()", "your deadwood", "is {}", "", _LESS),
    Feature("n_unmatched", "len(view.unmatched())", "you", "have {} unmatched cards", "", _FEWER),
    Feature("n_outs", "len(view.outs() & view.unseen)", "you", "have {} outs", "", _FEWER),
    Feature("stock_size", "view.stock_size", "the stock", "has {} cards", "", _FEWER),
    Feature("top_discard", "view.top_discard"),
    Feature("has_played", "view.has_played[view.seat]",
            "you", "have played to the table before", "have not played to the table before"),
    Feature("opponent_has_played", f"any(view.has_played[seat] {_OTHERS})",
            "", "an opponent has played to the table", "no opponent has played to the table"),
    Feature("opponent_held", f"min(view.hand_sizes[seat] {_OTHERS})",
            "the smallest other hand", "has {} cards", "", _FEWER),
    Feature("next_known", "len(view.known[view.next_seat])",
            "the next player", "holds {} cards from the pile", "", _FEWER),
)
_CHOICE = {
    "draw": (
        Feature("top_fits", "view.fits(view.top_discard)",
                _TOP, "would make or extend a meld", "would neither make nor extend a meld"),
        Feature("top_lays_off", "view.can_lay_off(view.top_discard)",
                _TOP, "can be laid off", "cannot be laid off"),
        Feature("top_pairs", "view.top_discard in view.near_melds(view.unmatched() | view.top_discard)",
                _TOP, "makes a near-meld with your unmatched cards", "has no unmatched partner in your hand"),
        *card_features("top", "view.top_discard", _TOP),
        Feature("top_helps", f"({_SAVED} > 0)",
                _TOP, "would cut your deadwood", "would not cut your deadwood"),
        Feature("top_hurts", f"({_SAVED} < 0)",
                _TOP, "would add to your deadwood", "would not add to your deadwood"),
        Feature("top_saves", f"max({_SAVED}, 0)", _TOP, "would cut your deadwood by {}", "", _LESS),
    ),
    "play": (
        Feature("can_go_rummy", "view.can_go_rummy", "you", "can go rummy", "cannot go rummy"),
        Feature("can_meld", "bool(view.meldable())", "you", "hold a meld", "hold no meld"),
        Feature("can_lay_off", "bool(view.lay_offs())",
                "you", "hold a card that can be laid off", "hold no card that can be laid off"),
        Feature("played_this_turn", "view.played_this_turn",
                "you", "have played in this turn", "have not played in this turn"),
        Feature("playable_points", "view.points() - view.deadwood()",
                "your melds and lay-offs", "come to {} points", "", _FEWER),
    ),
    "discard": (
        Feature("in_meld", "choice in view.meldable()", _OWN, "is in a meld", "is in no meld"),
        Feature("in_near_meld", "choice in view.near_melds()",
                _OWN, "is in a near-meld", "is in no near-meld"),
        Feature("lays_off", "choice in view.lay_offs()", _OWN, "can be laid off", "cannot be laid off"),
        Feature("feeds_next", "bool(view.partners(choice) & view.known[view.next_seat])",
                _OWN, "goes with a card that the next player took",
                "goes with no card that the next player took"),
        *card_features("card", "choice", _OWN),
        Feature("deadwood_after", "view.deadwood(view.hand - choice)",
                _OWN, "leaves deadwood of {}", "", _LESS),
        Feature("outs_after", "len(view.outs(view.hand - choice) & view.unseen)",
                _OWN, "leaves {} outs", "", _FEWER),
    ),
    "knock": (),
}
# fmt: on
#: The walk gives this column itself.
TURN = Feature("turn", "view.turn", "it", "is turn {}", "", ("or earlier", "or later"))


def standard_features(kind: str) -> tuple[Feature, ...]:
    return (*_POSITION, *_CHOICE[kind])


class _OfView:
    """A function of the view alone, as one that also takes the choice."""

    def __init__(self, function: Callable[[View], object]) -> None:
        self.function = function

    def __call__(self, view: View, choice: Choice) -> object:
        return self.function(view)


def own_features(features: OwnFeatures | None, taken: set[str], of_choice: bool = False) -> list[Feature]:
    """The user's features, checked. With `of_choice`, a function that can take the choice is given it."""
    if features is None:
        return []
    if not isinstance(features, Mapping):
        raise InputError(
            "features must be a dict of name to function, such as "
            f"{{'kings': lambda view: len(view.hand.of_rank(13))}}, not {shown(features)}."
        )
    checked = []
    for name, function in features.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"The name of a feature must be text, not {shown(name)}.")
        if name in taken:
            raise InputError(f"There is a standard column {name!r}. Give your feature another name.")
        counts = [count for count in (1, 2) if _accepts(function, count)]
        if not counts:
            raise InputError(
                f"The feature {name!r} must be a function of (view) or of (view, choice), "
                f"not {shown(function)}."
            )
        both = counts[-1 if of_choice else 0] == 2
        code = f"features[{name!r}]({'view, choice' if both else 'view'})"
        own = function if both else _OfView(function)
        checked.append(Feature(name, code, name, "is {}", "is not {}", _LESS, own=own))
    return checked


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions do not say.
        return count == 1
    return True
