"""`Option`, which says what one field of `Rules` may be, and the options that the shared kernels read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.cards.points import MOST_POINTS, CardPoints
from sim.errors import InputError, shown, suggestion, whole_number, whole_numbers
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules

#: The engine's word for the one choice of an option that is otherwise a number.
NOT_A_NUMBER = -1


@dataclass(frozen=True)
class Option:
    """A whole number, a choice among words, or with neither a switch."""

    #: Some of its values as a player would say them, and under None a pattern for the others.
    phrases: Mapping[Any, str]
    numbers: tuple[int, int | None] | None = None
    choices: tuple[str, ...] = ()
    #: What None stands for, if it is allowed.
    unset: str = ""

    @property
    def is_switch(self) -> bool:
        return not (self.numbers or self.choices or self.unset)

    @property
    def allowed(self) -> str:
        """Its values, in words."""
        if self.numbers:
            besides = "".join(f", or {choice!r}" for choice in self.choices)
            return whole_numbers(*self.numbers) + besides + f" (None for {self.unset})" * bool(self.unset)
        *others, last = map(repr, self.choices or (True, False))
        return f"{', '.join(others)} or {last}"

    def checked(self, name: str, value: object) -> object:
        """`value` as a plain Python value, if it is allowed."""
        if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
            value = value.item()  # type: ignore[attr-defined]
        if (value is None and self.unset) or (isinstance(value, bool) and self.is_switch):
            return value
        if isinstance(value, str) and self.choices:
            if plain_word(value) in self.choices:
                return plain_word(value)
        elif self.numbers:
            return whole_number(name, value, *self.numbers)
        nearest = suggestion(value, self.choices) if isinstance(value, str) else ""
        raise InputError(f"{name} must be {self.allowed}, not {shown(value)}.{nearest}")

    def word(self, value: Any) -> int:
        """A value as the engine holds it."""
        if isinstance(value, str):
            return NOT_A_NUMBER if self.numbers else self.choices.index(value)
        return int(value or 0)

    def phrase(self, value: object) -> str:
        said = (text for key, text in self.phrases.items() if key is not None and key == value)
        return next(said, "") or self.phrases[None].format(value)


class _PointsOption(Option):
    @property
    def allowed(self) -> str:
        return "points by rank or card, such as {'Qs': 40, '2-9': 5}"

    def checked(self, name: str, value: object) -> object:
        return (CardPoints(value) or None) if isinstance(value, Mapping) else super().checked(name, value)


SHARED = {
    # The player count sets the upper bound: see `Rules.deal_size`.
    "hand_size": Option({None: "hands of {} cards"}, (1, None), unset="the standard deal"),
    "max_turns": Option({None: "at most {} turns"}, (1, 30_000)),  # A turn's number is stored in 16 bits.
    "multiple_melds": Option({True: "several melds a turn", False: "one meld a turn"}),
    "lay_off_needs_meld": Option({True: "meld before laying off", False: "lay off at any time"}),
    "discard_to_go_out": Option({True: "go out by a discard", False: "go out without a discard"}),
    "allow_rediscard": Option({True: "may throw back a card", False: "no throwing back a card"}),
    "stock_out": Option(
        {"shuffle": "pile is reshuffled", "turn_over": "pile is not reshuffled", "block": "no second stock"},
        choices=("shuffle", "turn_over", "block"),
    ),
    "aces": Option(
        {"low": "aces low", "either": "aces high or low", "wrap": "runs round the corner"},
        choices=("low", "either", "wrap"),
    ),
    "ace_points": Option({None: "aces count {}"}, (1, MOST_POINTS)),
    "jokers": Option({0: "no jokers", 1: "one joker", 2: "two jokers"}, (0, 2)),
    "joker_points": Option({None: "jokers count {}"}, (0, MOST_POINTS)),
    "card_points": _PointsOption({None: "cards count {}"}, unset="the usual points"),
}


def shared_options(*names: str) -> dict[str, Option]:
    return {name: SHARED[name] for name in names}


def plain_word(text: str) -> str:
    """A name as we spell it: lower case, with `_` for each run of spaces, dashes or underscores."""
    return "_".join(text.lower().replace("-", " ").replace("_", " ").split())


_ACES = {
    "low": "Aces are low: A-2-3 is a run, but Q-K-A is not.",
    "either": "Aces are low or high: A-2-3 and Q-K-A are runs, but K-A-2 is not.",
    "wrap": "Runs go round the corner: A-2-3, Q-K-A and K-A-2 are all runs.",
}


def describe_cards(rules: Rules) -> str:
    deck = f"52 cards and {count(rules.jokers, 'joker')}" if rules.jokers else "52 cards, no jokers"
    joker = f", a joker {rules.joker_points}" if rules.jokers else ""
    ace = count(rules.ace_points, "point")
    text = f"{deck}. An ace counts {ace}{joker}, a face card 10, any other card its number."
    if not rules.card_points:
        return text
    exceptions = ", ".join(
        f"{key}: {points}" for key, points in CardPoints(rules.card_points).grouped().items()
    )
    return f"{text} The exceptions are {exceptions}."


def describe_melds(rules: Rules) -> str:
    return (
        "A meld is a set (three or four cards of one rank) or a run (three or more cards in sequence in one "
        f"suit). {_ACES[rules.aces]}"
    )
