"""Trial games, played apart from any run, that show whether a strategy's results can be trusted.

New machine code must play them as the interpreter does. An interpreted strategy must play them alike twice;
a compiled one needs no such test, since it can neither change a global nor call a generator.
"""

import contextlib
import random
import statistics
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sim.compiler import Program
from sim.compiler.program import traced_seat
from sim.compiler.refusals import Unsupported, fallback_of
from sim.errors import StrategyError
from sim.native import cache
from sim.native.library import engine
from sim.runs.chunks import BatchDriver, Halted
from sim.runs.plan import MatchRules, Plan
from sim.strategy.base import Strategy
from sim.strategy.parameters import attributes
from sim.strategy.state.copies import Copier
from sim.strategy.state.fingerprint import fingerprint, reached
from sim.strategy.state.private_copy import Escaped, UsedGlobalRandom, private_copy

#: What follows the last move of a game. One that ran out of time has neither.
FINISHED, FAILED = None, "failed"
_SEED = 0
# A trial stops at whichever comes first. Running out of time is a pass, so a slow strategy stays compiled.
_DIFFERENTIAL_GAMES, _DIFFERENTIAL_SECONDS = 24, 0.15
_REPEATED_GAMES, _REPEATED_SECONDS = range(8), 0.1
_MOST_REMEMBERED = 1024
#: What goes wrong for a private copy ends its trial, and never the run.
_COPY_FAILED = (Escaped, Exception)

OUR_FAULT = "write it in a plainer way. The fault is the compiler's, so please report it"
UNREPEATABLE = (
    "The same seed does not give the same games, so its results cannot be repeated. Something outlives a "
    "game or comes from outside it. Keep notes on self, not in a global or on the class, and take random "
    "numbers from view.rng."
)
GLOBAL_RANDOM = (
    "It uses the global random numbers of `random` or `numpy.random`, so the same seed will not give the "
    "same games. Use view.rng instead."
)
REWOUND = (
    "It keeps a random generator on self. Each game starts from a fresh copy of the strategy, so every game "
    "gets the same random numbers, and the results are biased. Use view.rng instead."
)

Moves = list[int | str | None]


class _GaveUp(Exception):
    pass


class Trial(BatchDriver):
    """A strategy against interpreted defaults, under a plan's rules and with a fixed seed."""

    def __init__(self, plan: Plan, strategy: Strategy, compile: bool) -> None:
        labels = tuple(map(str, range(plan.n_players)))
        strategies = (strategy, *(Strategy() for _ in labels[1:]))
        match = MatchRules(plan.starts.target) if plan.starts and plan.starts.target else plan.match
        super().__init__(Plan(labels, strategies, _SEED, plan.rules, False, compile, True, match), labels[1:])

    def fall_back(self) -> None:
        if not self.seats[self.mover].interprets:
            raise _GaveUp
        super().fall_back()

    def games(self, units: Iterable[int], seconds: float) -> Iterator[Moves]:
        """The moves of each game or match, none if compiled code gave up, until one fails or time is up."""
        deadline = _Deadline(seconds)
        for unit in units:
            ending: Moves = [FINISHED]
            try:
                moves = self.play(unit, unit + 1, deadline).moves
            except _GaveUp:
                yield []
                continue
            except (Halted, StrategyError) as stop:
                moves, ending = self.buffers.finish()[1], [] if type(stop) is Halted else [FAILED]
            yield moves.tolist() + ending
            if ending != [FINISHED]:
                return


def first_difference(one: Iterable[Moves], other: Iterable[Moves]) -> int | None:
    """The first game in which two trials differ, as far as both went."""
    for game, pair in enumerate(zip(one, other, strict=False)):
        if any(first != second for first, second in zip(*pair, strict=False)):
            return game
    return None


class _Deadline(threading.Event):
    """Set once this thread has worked for so long. A busy machine does not shorten a trial."""

    def __init__(self, seconds: float) -> None:
        self._end = time.thread_time() + seconds

    def is_set(self) -> bool:
        return time.thread_time() > self._end


def compare_modes(plan: Plan, strategy: Strategy, count: int, seconds: float) -> tuple[int, int | None]:
    """How many trial games were played both ways, and the first that differed.

    Those that compiled code gives up are left out, since in those the strategy might print or log.
    """
    native = dict(enumerate(Trial(plan, strategy, compile=True).games(range(count), seconds)))
    units = [unit for unit, moves in native.items() if moves]
    expected = Trial(plan, strategy, compile=False).games(units, seconds)
    place = first_difference(map(native.__getitem__, units), expected)
    return len(units), None if place is None else units[place]


def differential_test(plan: Plan, strategy: Strategy, program: Program) -> None:
    """Withdraw the strategy's machine code if it plays otherwise. A pass is remembered, on disk too."""
    translation = program.translation
    if translation.is_tried:
        return
    key = "pass-" + fingerprint((engine().key, translation.text, type(strategy)))[:32]
    if cache.read(key) is None:
        n_compared, game = compare_modes(plan, strategy, _DIFFERENTIAL_GAMES, _DIFFERENTIAL_SECONDS)
        if game is not None:
            difference = Unsupported(
                f"a difference between compiled and interpreted play in {'match' if plan.match else 'game'} "
                f"{game} of a trial against greedy, with seed={_SEED} and duplicate=False",
                OUR_FAULT,
            )
            translation.fallback = fallback_of(strategy, None, difference)
        elif not n_compared:
            return  # With other values the code may yet be tried.
        else:
            cache.write(key, b"")
    translation.is_tried = True


class Repeatability(NamedTuple):
    """What the trial of an interpreted strategy showed. Only private copies of it ever play."""

    #: One of the sentences above, or None if all is well.
    fault: str | None
    #: The strategy's fingerprint at the time, the plan whose rules the trial had, and its games.
    fingerprint: str
    plan: Plan
    games: Sequence[Moves] = ()

    def has_drifted(self, strategy: Strategy) -> bool:
        """Whether a run has changed what the strategy reads, so that it plays the trial otherwise."""
        with contextlib.suppress(*_COPY_FAILED):
            if self.games and fingerprint(strategy) != self.fingerprint:
                return first_difference(self.games, _games(self.plan, private_copy(strategy))) is not None
        return False


_remembered: dict[Any, Repeatability] = {}


def repeatability(plan: Plan, strategy: Strategy, is_program: bool = False) -> Repeatability:
    """Play a few games twice. That is not done again while the strategy stays the same.

    Another program would take the games for real ones, and so is trusted.
    """
    table = replace(plan, strategies=())  # It is remembered, and should not keep large strategies alive.
    if is_program or type(strategy).__module__.startswith("sim.loading.shipped"):
        return Repeatability(None, "", table)
    key = fingerprint(strategy), plan.variant
    if (found := _remembered.get(key)) is None:
        fault, games = _play_twice(plan, strategy)
        found = _remembered[key] = Repeatability(fault, key[0], table, games)
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
    return found


def _play_twice(plan: Plan, strategy: Strategy) -> tuple[str | None, list[Moves]]:
    """The fault, or if there is none, the games."""
    try:
        copy = private_copy(strategy)
        games = _games(plan, copy)
        if first_difference(games, _games(plan, copy)) is not None:
            return UNREPEATABLE, []
        return (REWOUND, []) if _rewinds_a_generator(plan, copy) else (None, games)
    except UsedGlobalRandom:
        return GLOBAL_RANDOM, []
    except _COPY_FAILED:
        return None, []


def _games(plan: Plan, copy: Strategy) -> list[Moves]:
    """A failure is left out, since a copy may fail for want of something that only the original has."""
    with np.errstate(all="ignore"):
        games = Trial(plan, copy, compile=False).games(_REPEATED_GAMES, _REPEATED_SECONDS)
        return [[move for move in game if move != FAILED] for game in games]


def _rewinds_a_generator(plan: Plan, strategy: Strategy) -> bool:
    """Whether the numbers drawn in a game depend on where a generator on self stood before it.

    They do not if it is never used, or is seeded anew in each game.
    """
    shared = _generators(strategy)  # Those that no game's copy has to itself are globals.
    if not shared:
        return False

    def own(instance: Strategy) -> list[Any]:
        return [each for each in _generators(instance) if each not in shared]

    def new_states(start: Strategy) -> list[set[str]]:
        trial, before = Trial(plan, start, compile=False), set(map(fingerprint, own(start)))
        played = (game for game in trial.games(_REPEATED_GAMES, _REPEATED_SECONDS) if FINISHED in game)
        return [set(map(fingerprint, own(trial.seats[0].instance))) - before for _ in played]

    original, advanced = Copier(strategy).fresh(), Copier(strategy).fresh()
    for generator in own(advanced):
        generator.random()
    return any(one != other for one, other in zip(new_states(original), new_states(advanced), strict=False))


def _generators(strategy: Strategy) -> list[Any]:
    kinds = (random.Random, np.random.Generator, np.random.RandomState)
    return [each for each in reached(attributes(strategy)) if isinstance(each, kinds)]


def cause_of_replays(plan: Plan, number: int, units: Sequence[int]) -> str:
    """Why the compiled code of strategy `number` most often gives up in these games or matches.

    Private copies play them once more, with code that notes where it gives up.
    """
    strategy, exits = plan.strategies[number], []
    with contextlib.suppress(*_COPY_FAILED):
        copies = tuple(map(private_copy, plan.strategies))
        driver = BatchDriver(replace(plan, strategies=copies, compile=False, record=False))
        seat = driver.seats[number].native = traced_seat(strategy, plan.variant)
        for unit in units:
            driver.play(unit, unit + 1)
            exits.append(tuple(seat.take_exit()))
    place, why = statistics.mode(exits or [(None, None)])
    refusal = Unsupported(why or "an error that `try` catches, or another case left to Python")
    refusal.place = place
    return fallback_of(strategy, None, refusal).cause
