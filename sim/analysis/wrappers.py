"""The base of the strategies with which an analysis plays a real game again with something changed."""

from __future__ import annotations

import copy

from sim.cards.cards import Card
from sim.cards.plays import Play
from sim.strategy.base import Strategy
from sim.strategy.parameters import attributes
from sim.strategy.view import View


class Wrapper(Strategy):
    """Plays as `base` does. Each game starts from the deal, so `base` keeps its notes as it always does."""

    def __init__(self, base: Strategy) -> None:
        # A list on the class is copied for each game only if the instance has it.
        self.base = copy.copy(base)
        for name, value in attributes(base).items():
            if not hasattr(type(getattr(type(base), name, None)), "__set__"):
                vars(self.base)[name] = value
        if getattr(base, "_ALWAYS_INTERPRETED", False):  # Then the wrapper needs no warning either.
            self._ALWAYS_INTERPRETED = True

    def start_game(self, view: View) -> None:
        self.base.start_game(view)

    def take_discard(self, view: View) -> bool:
        return self.base.take_discard(view)

    def play(self, view: View) -> Play | None:
        return self.base.play(view)

    def discard(self, view: View) -> Card:
        return self.base.discard(view)

    def knock(self, view: View) -> bool:
        return self.base.knock(view)
