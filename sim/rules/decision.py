"""`Decision`: one kind of choice that a game asks of a strategy, and the words for analysing it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.strategy.view import View

#: What a strategy's method returns, such as a bool for a draw, a card to discard, or None to stop playing.
Choice = Any

#: The `ends` of a feature that is a number.
LESS, FEWER, LOWER = ("or less", "or more"), ("or fewer", "or more"), ("or lower", "or higher")


class WrongReply(TypeError):
    """A method returned a value of the wrong type. The message says what it must return."""


@dataclass(frozen=True, eq=False)
class Feature:
    """A fact about a position and a choice: a column of `Run.decisions`, and a word of a review's rules.

    `code` is an expression in `view` and `choice`, so the code that a review prints is the code that it ran.
    `subject` and `verb` say it in words, with `{}` for the value. Rules leave alone a feature without them.
    """

    name: str
    code: str
    subject: str = ""
    verb: str = ""
    #: The verb for a flag that is false, or for any other value than `{}`.
    denial: str = ""
    #: The words for "this value and those below" and "and those above". A flag or a label has none.
    ends: tuple[str, ...] = ()
    value_words: Mapping[Any, str] = field(default_factory=dict)
    #: In place of `code`, the function of a feature that the user gave.
    own: Callable[[View, Choice], Any] | None = None


@dataclass(frozen=True)
class Remedy:
    """A choice that is always legal, for a review to try: in words, and as an expression like a feature's."""

    kind: str
    words: str
    code: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Decision:
    """Games may share a `phase` if they agree on its method and its encoder."""

    #: What `view.phase` says, and the `kind` that `Run.decisions` takes.
    name: str
    phase: int
    method: str
    #: What other card-game libraries call the method, without underscores.
    other_names: tuple[str, ...] = ()
    #: The method of a strategy that does not decide this itself, if `Strategy` has none that suits the game.
    default: Callable[[Any, View], Choice] | None = None
    #: The types that the method may return.
    types: tuple[type, ...]
    #: From a choice to the engine's reply, or WrongReply, and back. Both are compiled with strategies.
    encode: Callable[[View, Choice], int]
    decode: Callable[[View, int], Choice]
    #: All that the seat may do, and one choice in words.
    choices: Callable[[View], list[Choice]]
    text: Callable[[View, Choice], str]
    #: The values of `moves.action` that record it.
    actions: tuple[str, ...] = ()
    #: In `Run.decisions`: the `choice` of each code, unless it names cards, and the column of it as a flag.
    labels: tuple[str, ...] = ()
    flag: str = ""
    features: tuple[Feature, ...]
    remedies: tuple[Remedy, ...]
