"""Plays one strategy's games while asking another what it would do in each position."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import joblib

from sim.cards.plays import LayOff, Meld
from sim.rules.rules import game_of
from sim.runs.chunks import play_chunk
from sim.runs.plan import Plan
from sim.runs.progress import progress_bar
from sim.strategy.base import METHODS, Strategy
from sim.strategy.replies import ENCODERS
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


def watch(plan: Plan, b: Strategy, n_games: int, progress: bool | None) -> Notes:
    """Play the first games of `plan`, with `b` looking over the shoulder of the plan's first strategy."""
    copiers = Copier(plan.strategies[0]), Copier(b)
    notes = _watch(plan, copiers, n_games, progress)
    if [copier for copier in copiers if copier.tampered() and copier.stop_sharing()]:
        notes = _watch(plan, copiers, n_games, progress)
    return notes


def _watch(plan: Plan, copiers: tuple[Copier, Copier], n_games: int, progress: bool | None) -> Notes:
    notes = Notes()
    current: _Game
    game = 0

    # The player copies a strategy's attributes for each game, so the notes live in this closure instead.
    class Watched(Strategy):
        def start_game(self, view: View) -> None:
            nonlocal current
            current = _Game(game, copiers[0].fresh(), copiers[1].fresh(), view)

        def take_discard(self, view: View) -> Any:
            return current.decide("draw", view)

        def play(self, view: View) -> Any:
            return current.decide("play", view)

        def discard(self, view: View) -> Any:
            return current.decide("discard", view)

        def knock(self, view: View) -> Any:
            return current.decide("knock", view)

    watched = dataclasses.replace(plan, strategies=(Watched(), *plan.strategies[1:]), compile=False)
    with progress_bar(n_games, "games", progress) as advance:
        for game in range(n_games):
            play_chunk(watched, game, game + 1)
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

    def decide(self, decision: str, view: View) -> Any:
        """a's choice. b gets a copy of the view, so its use of `rng` cannot change a's game."""
        position, method = view.copy(), game_of(view.rules).decisions[decision]
        choice = getattr(self._a, method)(view)
        try:
            other = _legal(decision, position, getattr(self._b, method)(position.copy()))
        except Exception as error:
            reason = " ".join(f"{type(error).__name__}: {error}".split())
            self._notes.failures.append(f"game {self._number}, turn {view.turn}, {decision}: {reason}")
            return choice
        try:
            own = _legal(decision, position, choice)
        except (TypeError, ValueError):
            return choice  # The engine refuses it, and names the broken rule.
        differs = not _same(own, other)
        self._notes.choices.append((self._number, decision, (view.turn - 1) // view.n_players + 1, differs))
        shown_before = any(example.decision == decision for example in self._notes.examples)
        if differs and not shown_before:
            words = _in_words(decision, position, own), _in_words(decision, position, other)
            self._notes.examples.append(Example(self._number, decision, position, *words))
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


def _legal(decision: str, view: View, choice: Any) -> Any:
    """`choice` as `view.plays` would spell it. One of the wrong type, or against the rules, raises."""
    ENCODERS[METHODS.index(game_of(view.rules).decisions[decision])](view.copy(), choice)
    if decision == "draw":
        legal = not choice or view.top_discard is not None
    elif decision == "discard":
        legal = choice in view.discardable
    elif decision == "knock":
        legal = True  # Nobody is asked who may not knock.
    else:
        if isinstance(choice, LayOff) and isinstance(choice.meld, Meld):
            number = [meld.cards for meld in view.table].index(choice.meld.cards)
            told = choice.stands_for if choice.stands_for != choice.card else None
            choice = LayOff(choice.card, number, told)
        legal = choice is None or _outline(choice) in map(_outline, view.plays)
    if not legal:
        raise ValueError(f"{choice!r} is not legal here")
    return choice


def _outline(play: Any) -> tuple[Any, ...]:
    """A play without what its jokers stand for."""
    return type(play), getattr(play, "cards", None), getattr(play, "meld", None)


def _same(one: Any, other: Any) -> bool:
    """Whether two choices agree. A joker left to the default agrees with any stand-in."""
    if isinstance(one, Meld | LayOff) and not ("=" in repr(one) and "=" in repr(other)):
        return _outline(one) == _outline(other)
    return bool(one == other)


def _in_words(decision: str, view: View, choice: Any) -> str:
    if decision == "draw":
        return f"takes {view.top_discard}" if choice else "passes" if view.opening else "draws from the stock"
    if decision == "knock":
        return "knocks" if choice else "plays on"
    if decision == "discard":
        return f"discards {choice}"
    if isinstance(choice, Meld):
        return f"melds {choice}"
    if isinstance(choice, LayOff):
        card = f"{choice.card}={choice.stands_for}" if choice.stands_for != choice.card else choice.card
        return f"lays off {card} on {view.table[choice.meld]}"  # type: ignore[index]
    return "plays nothing" if choice is None else "goes rummy"
