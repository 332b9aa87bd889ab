"""Strategies that make every decision in one method, and so serve any game."""

import copy
from collections.abc import Callable, Mapping

from sim.engine import layout as at
from sim.games import METHOD_AT
from sim.rules.spec import Choice
from sim.strategy.base import Decider, Strategy
from sim.strategy.parameters import attributes
from sim.strategy.view import View

#: From the view, a strategy's own choice and a number, to the choice that is made.
Overruler = Callable[[View, Choice, int], Choice]


class Wrapper(Decider):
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

    def decide(self, phase: int, view: View) -> Choice:
        return getattr(self.base, METHOD_AT[view._words[at.GAME]][phase])(view)


def _let_be(view: View, choice: Choice, in_force: int) -> Choice:
    return choice


class Overruled(Wrapper):
    """Asks `base` first, so that its notes and random numbers go on as usual, and may then overrule it."""

    def overrule(self, by_phase: Mapping[int, Overruler]) -> None:
        self.overrulers = tuple(by_phase.get(phase, _let_be) for phase in range(at.OVER))

    def in_force(self, view: View) -> int:
        """The number that the overruler is given."""
        raise NotImplementedError

    def decide(self, phase: int, view: View) -> Choice:
        return self.overrulers[phase](view, super().decide(phase, view), self.in_force(view))


class Ablation(Wrapper):
    """Plays as `base`, but leaves the decisions of one phase to `other`.

    With `ask_both`, the strategy that does not decide is asked too, so that notes it keeps stay current.
    """

    def __init__(self, base: Strategy, other: Strategy, phase: int, ask_both: bool) -> None:
        super().__init__(base)
        self.other, self.phase, self.ask_both = Wrapper(other), phase, ask_both

    def start_game(self, view: View) -> None:
        self.base.start_game(view)
        self.other.start_game(view)

    def decide(self, phase: int, view: View) -> Choice:
        if phase == self.phase:
            if self.ask_both:
                super().decide(phase, view)
            return self.other.decide(phase, view)
        if self.ask_both:
            self.other.decide(phase, view)
        return super().decide(phase, view)
