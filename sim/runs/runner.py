"""All that changes while a plan is played: what is found out about its strategies, and the code in use."""

from __future__ import annotations

import functools
import platform
import struct
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from sim.compiler import compile_strategy
from sim.compiler.opcodes import IS_KNOWN_PYTHON
from sim.compiler.program import is_never_compiled
from sim.engine import layout as at
from sim.engine.batch import RESULT_TURNS
from sim.errors import CompileWarning, SimWarning, users_level
from sim.games import PHASE_OF
from sim.loading.methods import warn_of_uncalled
from sim.native import cache, library
from sim.rules.rules import game_of
from sim.runs import preflight
from sim.runs.chunks import BatchDriver, Chunk
from sim.runs.plan import Plan
from sim.strategy.base import Strategy
from sim.strategy.program import Program
from sim.strategy.state.fingerprint import reached

if TYPE_CHECKING:
    from sim.compiler.specialization import Source

#: This many replays, if they are also one game in twenty, cost enough to warn of.
_MANY_REPLAYS = 20
_EXAMPLES = 3
#: Seconds of one core's play: below the first we do not look in the cache, and from the second we compile.
_WORTH_A_LOOK, _WORTH_COMPILING = 0.05, 2.0
#: A strategy that takes longer than this over a turn, or has more code, would gain nothing.
_SLOWEST_TURN, _LONGEST_TEXT = 1e-6, 200_000
#: Besides the rules, these words stay as they are throughout a run.
_FIXED_IN_A_RUN = (
    at.TARGET,
    at.MATCH_CAP,
    at.MATCH_IS_FIXED,
    at.DUPLICATE,
    at.STACKED_SIZE,
    at.SNAPSHOTS,
    at.ALL_GIVEN,
    at.PAUSE_AFTER_GAME,
)


class Runner:
    """Plays a plan: `prepare`, then `play` and `note` each chunk, and `conclude`.

    Only `play` may be called from several threads. A strategy is known by its label or its number.
    """

    def __init__(self, plan: Plan, interpreted: Iterable[str] = (), is_in_worker: bool = False) -> None:
        self.plan, self._is_in_worker = plan, is_in_worker
        #: Why a strategy's results cannot be trusted.
        self.faults: dict[str, str] = {}
        #: What the user was told of a strategy whose compiled code often gave up.
        self.replay_warnings: dict[int, str] = {}
        #: The turn loop compiled with this line-up and these rules, once that is found worthwhile.
        self.specialised: Callable[[int], int] | None = None
        #: The labels that are interpreted even if they compile.
        self.interpreted = set(interpreted)
        #: Every driver that has played, and those that are not in use. They are kept from chunk to chunk.
        self._drivers: list[BatchDriver] = []
        self._idle: list[BatchDriver] = []
        #: The trial of each strategy that does not compile.
        self._trials: dict[int, preflight.Repeatability] = {}
        #: Whether any strategy is, or holds, another program.
        self.has_programs = False
        self._n_games = 0
        #: The unit of each game that a strategy's compiled code gave up.
        self._replays: list[list[int]] = [[] for _ in plan.labels]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process only plays, and compiles for itself."""
        return Runner, (self.plan, self.interpreted, True)

    def prepare(self) -> dict[str, bool]:
        """Compile the strategies and give each its trial, with any warnings. Says which are compiled."""
        plan = self.plan
        warn_of_uncalled(plan.strategies, game_of(plan.rules))
        library.engine()
        if plan.compile and not IS_KNOWN_PYTHON:
            _warn_of_this_python()
        for number, (label, strategy) in enumerate(zip(plan.labels, plan.strategies, strict=True)):
            if not (plan.compile and self._compiles(label, strategy)):
                is_program = any(isinstance(one, Program) for one in reached(strategy))
                self.has_programs |= is_program
                trial = self._trials[number] = preflight.repeatability(plan, strategy, is_program)
                if trial.fault:
                    self._note_fault(label, trial.fault)
        return self.compiled

    def play(self, start: int, stop: int, halt: threading.Event | None = None) -> Chunk:
        """A chunk, played in the calling thread."""
        try:
            driver = self._idle.pop()
        except IndexError:
            self._drivers.append(driver := BatchDriver(self.plan, self.interpreted))
        driver.specialised, chunk = self.specialised, None
        try:
            chunk = driver.play(start, stop, halt)
        finally:
            if not chunk or self._is_in_worker:  # A worker is never told that a run is over.
                driver.links.close()
        self._idle.append(driver)  # One that an error left in mid-game is never used again.
        return chunk

    def close(self) -> None:
        """Shuts down the programs. They are started again if play goes on."""
        for driver in self._drivers:
            driver.links.close()

    def note(self, chunk: Chunk) -> None:
        """Count the games of the chunk that compiled code gave up."""
        self._n_games += chunk.n_games
        for number, units in chunk.replays.items():
            self._replays[number] += units
            if len(self._replays[number]) >= max(_MANY_REPLAYS, self._n_games // _MANY_REPLAYS):
                self._warn_of_replays(number)

    def specialise_if_worthwhile(self, chunk: Chunk, seconds: float, seconds_left: float) -> None:
        """Compile the turn loop together with the line-up and rules, if the run is long enough.

        That takes a second or so, and saves about a quarter of the time. The games are the same either way.
        This judges by a chunk that this process has played. Runs of one line-up add up, across processes too.
        """
        is_quick = seconds < _SLOWEST_TURN * chunk.results[:, RESULT_TURNS].sum()
        is_wanted = is_quick and seconds_left >= _WORTH_A_LOOK and not self.specialised
        if not (is_wanted and self._drivers and (parts := self._loop_parts(self._drivers[0]))):
            return
        key = library.key_for("specialised", repr(parts))
        if cache.read(key) is None:
            (played,) = struct.unpack("d", cache.read(f"{key}-seconds") or bytes(8))
            if played + seconds_left < _WORTH_COMPILING:
                cache.write(f"{key}-seconds", struct.pack("d", played + seconds_left))
                return
        self.specialised = _specialised_loop(key, *parts)

    def conclude(self) -> None:
        """Warn of what only the games of the run could show."""
        for number in filter(self.is_mostly_replayed, range(self.plan.n_players)):
            self._warn_of_replays(number)
        for number, trial in self._trials.items():
            label = self.plan.labels[number]
            if label not in self.faults and trial.has_drifted(self.plan.strategies[number]):
                self._note_fault(label, preflight.UNREPEATABLE)

    @property
    def compiled(self) -> dict[str, bool]:
        """Which strategies are compiled, and have run as such in most games so far."""
        return {
            label: number not in self._trials and not self.is_mostly_replayed(number)
            for number, label in enumerate(self.plan.labels)
        }

    @property
    def unrepeatable(self) -> dict[str, str]:
        """Each strategy whose games the seed was found not to decide, with a sentence that says so."""
        return {label: fault for label, fault in self.faults.items() if fault != preflight.REWOUND}

    def is_mostly_replayed(self, number: int) -> bool:
        return 2 * len(self._replays[number]) > self._n_games

    def _compiles(self, label: str, strategy: Strategy) -> bool:
        program = compile_strategy(strategy, self.plan.variant)
        if not program.fallback:
            preflight.differential_test(self.plan, strategy, program)
        fallback = program.fallback or program.translation.fallback
        if fallback and not is_never_compiled(strategy):
            _warn(f"{label}: {fallback}", CompileWarning)
        if fallback and fallback.rewrite == preflight.OUR_FAULT:  # A worker's compiler would not refuse it.
            self.interpreted.add(label)
        return not fallback

    def _note_fault(self, label: str, fault: str) -> None:
        self.faults[label] = fault
        _warn(f"{label}: {fault}", SimWarning)

    def _warn_of_replays(self, number: int) -> None:
        if number not in self.replay_warnings:
            units = [] if self.has_programs else self._replays[number][:_EXAMPLES]
            cause = preflight.cause_of_replays(self.plan, number, units)
            text = self.replay_warnings[number] = (
                f"Compiled code gave up in many games, because of {cause}. Those were played again in the "
                "interpreter: they are right, but roughly 100 times slower."
            )
            _warn(f"{self.plan.labels[number]}: {text}", CompileWarning)

    def _loop_parts(self, driver: BatchDriver) -> tuple[dict[int, int], list[Source]] | None:
        """The words that are fixed and the strategies' code, unless one is interpreted or too large."""
        sources: list[Source] = []
        for seat in driver.seats.values():
            if not (seat.native and seat.is_native) or len(seat.native.text) > _LONGEST_TEXT:
                return None
            used = {PHASE_OF[name]: name for name in seat.native.methods} | {at.RESET: "reset"}
            sources.append((seat.native.fixed_code(), used))
        fixed = {word: driver.words[word] for word in (*range(at.FIXED_WORDS), *_FIXED_IN_A_RUN)}
        fixed |= {at.PAUSE_EACH_GAME: 0, at.HISTORY_ROOM: driver.history_room}
        return fixed | ({} if self.plan.record else {at.LOG: 0}), sources


def _specialised_loop(key: str, fixed: dict[int, int], sources: list[Source]) -> Callable[[int], int]:
    def compiled() -> bytes:
        from sim.compiler.specialization import specialise

        return specialise(fixed, sources, library.engine().bitcode)

    return library.function_at(library.load(key, compiled).address("specialised"), 1)


@functools.cache
def _warn_of_this_python() -> None:
    _warn(
        f"This rummy-sim cannot compile strategies on {platform.python_implementation()} "
        f"{platform.python_version()}, so all are interpreted: the same games, roughly 100 times slower. "
        "Upgrade rummy-sim, or use an older Python.",
        CompileWarning,
    )


def _warn(text: str, category: type[Warning]) -> None:
    warnings.warn(text, category, stacklevel=users_level())
