"""The class that every strategy extends."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from sim.engine import layout as at
from sim.games import GAMES, PHASE_OF
from sim.strategy.labels import call_text
from sim.strategy.parameters import remember_arguments, set_fields

if TYPE_CHECKING:
    from sim.cards.cards import Card
    from sim.cards.plays import GoRummy, LayOff, Meld
    from sim.rules.spec import Choice
    from sim.strategy.view import View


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


for _name, _phase in PHASE_OF.items():
    if _phase != at.START:
        setattr(Decider, _name, _method(_phase))
