"""Plays one strategy's games while asking another what it would do in each position."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import joblib

from sim.analysis.wrappers import Decider
from sim.games import PHASES
from sim.play.notation import action_text, check_choice, choice_text
from sim.rules.decision import Decision
from sim.rules.rules import game_of
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Plan
from sim.runs.progress import progress_bar
from sim.strategy.base import Strategy
from sim.strategy.state.copies import Copier
from sim.strategy.view import View

# Hashing a strategy can be slow, so only the first games are checked for notes kept on `self`.
_GAMES_CHECKED_FOR_STATE = 20
_EXAMPLES_OF_A_DECISION = 20


class Example(NamedTuple):
    """A position in which two strategies choose differently, with each one's choice in words."""

    game: int
    decision: str
    view: View
    a: str
    b: str


@dataclasses.dataclass
class Notes:
    """What was seen. A row of `choices` is (game, decision, the seat's own turn, whether b differs)."""

    choices: list[tuple[int, str, int, bool]] = dataclasses.field(default_factory=list)
    examples: list[Example] = dataclasses.field(default_factory=list)
    failures: list[str] = dataclasses.field(default_factory=list)
    stateful: bool = False


def shadow(plan: Plan, b: Strategy, n_games: int, progress: bool | None) -> Notes:
    """Play the first games of `plan`, with `b` looking over the shoulder of the plan's first strategy."""
    copiers = Copier(plan.strategies[0]), Copier(b)
    notes = _shadow(plan, copiers, n_games, progress)
    if [copier for copier in copiers if copier.tampered() and copier.stop_sharing()]:
        notes = _shadow(plan, copiers, n_games, progress)
    return notes


def _shadow(plan: Plan, copiers: tuple[Copier, Copier], n_games: int, progress: bool | None) -> Notes:
    notes = Notes()
    current: _Game
    game, decisions = 0, game_of(plan.rules).decisions

    # The player copies a strategy's attributes for each game, so the notes live in this closure instead.
    class Shadowed(Decider):
        def start_game(self, view: View) -> None:
            nonlocal current
            current = _Game(game, copiers[0].fresh(), copiers[1].fresh(), view)

        def decide(self, phase: int, view: View) -> Any:
            return current.decide(decisions[PHASES[phase]], view)

    shadowed = dataclasses.replace(plan, strategies=(Shadowed(), *plan.strategies[1:]), compile=False)
    driver = BatchDriver(shadowed)
    with progress_bar(n_games, "games", progress) as advance:
        for game in range(n_games):
            driver.play(game, game + 1)
            current.add_to(notes)
            advance(1)
    return notes


class _Game:
    """One game of a's. One instance of b is shown all of it, so that what b remembers stays current."""

    def __init__(self, number: int, a: Strategy, b: Strategy, view: View) -> None:
        self._number, self._a, self._b = number, a, b
        self._notes = Notes()
        b.start_game(view.copy())
        a.start_game(view)
        self._state = self._hash() if number < _GAMES_CHECKED_FOR_STATE else None

    def decide(self, decision: Decision, view: View) -> Any:
        """a's choice. b gets a copy of the view, so its use of `rng` cannot change a's game."""
        position, method, kind = view.copy(), decision.method, decision.name
        choice = getattr(self._a, method)(view)
        try:
            other = _legal(decision, position, getattr(self._b, method)(position.copy()))
        except Exception as error:
            reason = " ".join(f"{type(error).__name__}: {error}".split())
            self._notes.failures.append(f"game {self._number}, turn {view.turn}, {kind}: {reason}")
            return choice
        try:
            own = _legal(decision, position, choice)
        except (TypeError, ValueError):
            return choice  # The engine refuses it, and names the broken rule.
        differs = own != other  # A joker that is left to the default agrees with any stand-in.
        self._notes.choices.append((self._number, kind, (view.turn - 1) // view.n_players + 1, differs))
        shown_before = any(example.decision == kind for example in self._notes.examples)
        if differs and not shown_before:
            words = _in_words(position, own), _in_words(position, other)
            self._notes.examples.append(Example(self._number, kind, position, *words))
        return choice

    def add_to(self, notes: Notes) -> None:
        notes.choices += self._notes.choices
        notes.failures += self._notes.failures
        for example in self._notes.examples:
            if sum(one.decision == example.decision for one in notes.examples) < _EXAMPLES_OF_A_DECISION:
                notes.examples.append(example)
        notes.stateful |= self._state is not None and self._state != self._hash()

    def _hash(self) -> object:
        try:
            return joblib.hash((vars(self._a), vars(self._b)))
        except Exception:
            return object()  # What cannot be compared counts as changed.


def _legal(decision: Decision, view: View, choice: Any) -> Any:
    """`choice` as the View would spell it. One of the wrong type, or against the rules, raises."""
    spelt = decision.decode(view, decision.encode(view, choice))
    check_choice(view, choice)
    return spelt


def _in_words(view: View, choice: Any) -> str:
    """Such as "takes 7h"."""
    if choice is None:
        return "plays nothing"
    verb, space, rest = action_text(choice_text(view, choice)).partition(" ")
    return verb + ("es" if verb.endswith(("s", "o")) else "s") + space + rest
