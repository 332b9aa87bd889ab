"""The class that every strategy extends, and what a strategy is called in tables and charts."""

from __future__ import annotations

import enum
import functools
import inspect
import numbers
import re
import sys
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Self

from sim.cards.cards import Card, CardSet
from sim.engine import layout as at
from sim.games import DECISIONS, GAMES
from sim.strategy.parameters import REQUIRED, parameters, remember_arguments, set_fields
from sim.strategy.state.code import is_builtin_file
from sim.strategy.state.fingerprint import fingerprint

if TYPE_CHECKING:
    from sim.cards.plays import GoRummy, LayOff, Meld
    from sim.rules.spec import Choice
    from sim.strategy.view import View

_LONGEST_VALUE = 32


class Strategy:
    """A way of playing. Override the decisions you care about; the others are made as `greedy` makes them.

    Annotated fields are parameters, and so are the arguments of an ordinary `__init__`. Each seat starts
    each game with a fresh copy of the instance, so `self` can hold notes for one game.

    >>> class HighCard(Strategy):
    ...     least: int = 0
    ...
    ...     def discard(self, view):
    ...         return view.highest(view.discardable)
    >>> HighCard(least=3)
    HighCard(least=3)
    """

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        # A subclass's __init__ need not call ours, so its arguments are checked and noted here.
        self = super().__new__(cls)
        if args or kwargs:
            remember_arguments(self, args, kwargs)
        return self

    def __init__(self, /, **parameters: Any) -> None:
        set_fields(self, parameters)

    def __repr__(self) -> str:
        return call_text(type(self).__name__, self)

    def start_game(self, view: View) -> None:
        """Called once a game, after the deal. Does nothing by default."""

    def take_discard(self, view: View) -> bool:
        """True to draw the top discard, False to draw from the stock. By default: if it melds or lays off.

        In Gin it also answers the opening offer, where False passes.
        """
        top = view.top_discard
        return top is not None and view.fits(top)

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        """The next play of this turn, or None to stop. Called only while a legal play exists.

        By default: all that can be played, in the way that leaves the fewest points.
        """
        return view.best_play

    def discard(self, view: View) -> Card:
        """One of `view.discardable`. By default: the highest that is in no meld or near-meld.

        Gin and Indian Rummy have defaults of their own.
        """
        legal = view.discardable
        unmelded = legal - view.meldable()
        return view.highest(unmelded - view.near_melds() or unmelded or legal)

    if TYPE_CHECKING:  # A method that only one game calls comes from that game.

        def knock(self, view: View) -> bool: ...
        def draw(self, view: View) -> int: ...
        def drop(self, view: View) -> bool: ...


def in_one_game(number: int, own: Callable[..., Any], usual: Callable[..., Any]) -> Callable[..., Any]:
    """A method that is `own` in the game with this number. Compiled code has only the one that it needs."""

    @functools.wraps(usual)
    def method(self: Strategy, view: View) -> Any:
        return own(self, view) if view._words[at.GAME] == number else usual(self, view)

    return method


for _number, _game in enumerate(GAMES.values()):
    for _decision in _game.decisions.values():
        if _own := _decision.default:
            _usual = getattr(Strategy, _decision.method, None)
            setattr(Strategy, _decision.method, in_one_game(_number, _own, _usual) if _usual else _own)


class Decider(Strategy):
    """The method of each decision calls `decide`. In compiled code its `phase` is then a constant."""

    def decide(self, phase: int, view: View) -> Choice:
        raise NotImplementedError


def _method(phase: int) -> Callable[[Decider, View], Choice]:
    return lambda self, view: self.decide(phase, view)


for _decision in DECISIONS:
    setattr(Decider, _decision.method, _method(_decision.phase))


def label(strategy: Strategy, without: Collection[str] = ()) -> str:
    """A built-in's name or a user's class name, plus any parameters that are not the defaults.

    The parameters in `without` are left out, for a caller that varies them.
    """
    if own_label := vars(type(strategy)).get("__label__"):  # A learned player is named after its file.
        return str(own_label(strategy))
    name = builtin_name(type(strategy)) or type(strategy).__name__
    return call_text(name, strategy, without).removesuffix("()")


def builtin_name(cls: type) -> str | None:
    """`high-card` for the built-in class HighCard; None for a class that is not built in."""
    if cls.__name__.startswith("_") or cls.__qualname__ != cls.__name__ or inspect.isabstract(cls):
        return None
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if file is None or not is_builtin_file(file):
        return None
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", "-", cls.__name__).lower()


def call_text(name: str, strategy: Strategy, without: Collection[str] = ()) -> str:
    """`name(a=1, b=2)`, with the strategy's parameters that are not the defaults."""
    defaults = parameters(type(strategy))
    changed = [
        f"{key}={value_text(value)}"
        for key, value in parameters(strategy).items()
        if key not in without and not _same(value, defaults.get(key, REQUIRED))
    ]
    return f"{name}({', '.join(changed)})"


def value_text(value: Any) -> str:
    """A parameter's value, short and the same in every process: if need be, its type and a hash."""
    if isinstance(value, Strategy):
        return label(value)
    try:
        text = _literal(value)
    except RecursionError:
        text = None
    if text is not None and len(text) <= _LONGEST_VALUE:
        return text
    kind = type(value).__name__
    return f"{'array' if kind == 'ndarray' else kind}:{fingerprint(value)[:6]}"


def without_hashes(text: str) -> str:
    """A label less the hashes that `value_text` put in it, but for those of plain data."""
    return re.sub(r"\b(?!(?:array|list|tuple|dict|str):)(\w+):[0-9a-f]{6}\b", r"\1", text)


def _literal(value: Any) -> str | None:
    if isinstance(value, enum.Enum):
        return value.name
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        value = value.item()
    if value is None or isinstance(value, numbers.Number | str):
        return repr(value)
    if isinstance(value, Card | CardSet):
        return repr(str(value))
    if inspect.isclass(value) or inspect.isfunction(value) or inspect.isbuiltin(value):
        return value.__name__ if value.__name__.isidentifier() else None
    if not isinstance(value, tuple | list | dict) or len(value) > _LONGEST_VALUE:
        return None
    if isinstance(value, dict):
        return "{" + ", ".join(f"{value_text(key)}: {value_text(value[key])}" for key in value) + "}"
    items = ", ".join(map(value_text, value))
    return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"


def _same(value: Any, default: Any) -> bool:
    if value is default or default is REQUIRED:
        return value is default
    if isinstance(value, numbers.Number | str) and isinstance(default, numbers.Number | str):
        return bool(value == default)
    if isinstance(value, tuple | list) and isinstance(default, tuple | list):
        return len(value) == len(default) and all(map(_same, value, default))
    return type(value) is type(default) and fingerprint(value) == fingerprint(default)
