"""`check_strategy`: is a strategy legal, repeatable, compiled and fast?"""

from __future__ import annotations

import dataclasses
import math
import time
import warnings

import pandas as pd

from sim.analysis.playing import resolve_field, warn_once
from sim.analysis.result import Result, listed
from sim.compiler import compile_strategy, obstacles_beside
from sim.errors import CompileWarning, StrategyError, whole_number
from sim.loading.names import StrategyLike, label, resolve
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, RulesLike, can_deal
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Options
from sim.runs.runner import Runner
from sim.runs.simulation import progress_bar
from sim.runs.tables import build_tables
from sim.strategy.base import Strategy
from sim.strategy.state.code import own_traceback
from sim.text import count

_GAMES = 3_000
#: Unless a number of games was asked for, no new round starts after this many seconds.
_PATIENCE = 20.0
#: Games at each table in one round: few at first, in case the strategy is slow.
_FIRST_ROUND, _LARGEST_ROUND = 6, 120
#: A timed batch grows until it takes this long.
_TIMED_SECONDS = 0.1
#: `random` leads to odd positions that sensible opponents never make.
_OPPONENTS = ("greedy", "random", "greedy", "random", "greedy")


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Check(Result):
    """The result of `check_strategy`.

    Attributes:
        table: a row for each player count: `n_players`, `n_games`, `legal`, `agree`.
        error: the first illegal choice or exception, if there was one.
        difference: where the two modes first played differently, and the likely cause.
        compiled: for each method, whether it runs as native code.
        reasons: why its own methods do not, if so: each obstacle that was found.
        flaw: why it is not repeatable, or why its random numbers are the same in every game, if so.
        speed: games a second against `greedy` on one core, `compiled` and `interpreted`. Empty on error.
        n_asked: the games that were to be played in each mode.
    """

    label: str
    error: StrategyError | None
    difference: str | None
    compiled: dict[str, bool]
    reasons: list[str]
    flaw: str | None
    speed: dict[str, float]
    n_asked: int

    @property
    def legal(self) -> bool:
        """Whether every choice was legal and nothing was raised."""
        return self.error is None

    @property
    def agree(self) -> bool:
        """Whether compiled and interpreted play gave the same moves in every game compared."""
        return self.difference is None

    @property
    def ok(self) -> bool:
        """Whether its results can be trusted. A strategy that does not compile is slower, but still ok."""
        return self.legal and self.agree and not self.flaw

    def __bool__(self) -> bool:
        return self.ok

    def _title(self) -> str:
        return f"{self.label} {'passed' if self.ok else 'FAILED'} the check"

    def _sentences(self) -> list[str]:
        native = listed([method for method, is_compiled in self.compiled.items() if is_compiled]) or "nothing"
        lines = [f"Legal: {self._legality()}"]
        if self.legal or self.difference:
            agreement = "yes, in every move." if self.agree else f"NO. {self.difference}"
            lines.append(f"Modes agree: {agreement}")
        if self.flaw and self.agree:
            lines.append(f"Can be trusted: NO. {self.flaw}")
        lines += [f"Compiled: {'every method' if all(self.compiled.values()) else native}.", *self.reasons]
        if self.speed:
            usual, interpreted = (f"{float(f'{speed:.2g}'):,.10g}" for speed in self.speed.values())
            lines.append(
                f"Speed: {usual} games a second against greedy on one core; "
                f"{interpreted} with both interpreted."
            )
        return lines

    def _legality(self) -> str:
        if not self.legal:
            failing = self.table["n_players"][~self.table["legal"]]
            return f"NO. It failed with {listed(list(map(str, failing)))} players; the first fault is below."
        played = self.table[self.table["n_games"] > 0]
        n_games, counts = int(played["n_games"].sum()), listed(list(map(str, played["n_players"])))
        cut = f" It is slow, so not all {self.n_asked:,} were played." * (self.ok and n_games < self.n_asked)
        return f"yes, in {count(n_games)} with {counts} players.{cut}"

    def _verbatim(self) -> list[str]:
        return [] if self.error is None else list(filter(None, [str(self.error), own_traceback(self.error)]))


@warn_once()
def check_strategy(
    strategy: StrategyLike,
    *,
    n_games: int | None = None,
    seed: int | None = None,
    rules: RulesLike = None,
    progress: bool | None = None,
) -> Check:
    """Play a strategy at every player count, compiled and interpreted, and report on it.

    A fault in play is reported, not raised: see the result's `ok` and `error`. By default 3,000 games are
    played in each mode, or fewer if that would take much over 20 seconds.

    >>> check_strategy("greedy", n_games=50).ok
    True
    """
    subject, options = resolve(strategy), Options(seed=seed, rules=rules)
    total = _GAMES if n_games is None else whole_number("n_games", n_games, 1)
    # Rules that cannot deal to the fewest players are refused by that table's plan.
    sizes = [n for n in range(MIN_PLAYERS, MAX_PLAYERS + 1) if n == MIN_PLAYERS or can_deal(options.rules, n)]
    tables = [_Table(subject, n, options) for n in sizes]
    runner, variant = tables[0].native, tables[0].native.plan.variant
    with warnings.catch_warnings(action="ignore", category=CompileWarning):  # The result says the same.
        for table in tables[:2]:
            table.native.prepare()
        _play_rounds(tables, total, _PATIENCE if n_games is None else math.inf, progress)
        speed = {} if any(table.error for table in tables) else tables[0].speed()
        runner.conclude()

    program = compile_strategy(subject, variant)
    reason = program.fallback or runner.replay_warnings.get(0)
    others = obstacles_beside(program.fallback, subject, variant) if program.fallback else []
    interpreted = variant.game.methods if runner.is_mostly_replayed(0) else program.interpreted
    rows = [(table.n_players, table.n_games, not table.error, not table.difference) for table in tables]
    return Check(
        label=label(subject),
        seed=options.seed,
        table=pd.DataFrame(rows, columns=["n_players", "n_games", "legal", "agree"]),
        error=next((table.error for table in tables if table.error), None),
        difference=next((table.difference for table in tables if table.difference), None),
        compiled={method: method not in interpreted for method in variant.game.methods},
        reasons=[str(reason), *[each.told("Another obstacle is") for each in others]] if reason else [],
        flaw=runner.faults.get(label(subject)),
        speed=speed,
        n_asked=total,
    )


class _Table:
    """The games at one player count, played in both modes."""

    def __init__(self, subject: Strategy, n_players: int, options: Options) -> None:
        opponents = resolve_field(_OPPONENTS[: n_players - 1], "field", [label(subject)])
        plan = options.plan({label(subject): subject, **opponents}, record=True, duplicate=False)
        self.native, self.interpreted = Runner(plan), Runner(dataclasses.replace(plan, compile=False))
        self.n_players, self.n_games = n_players, 0
        self.error: StrategyError | None = None
        self.difference: str | None = None

    def play(self, games: range) -> None:
        """Play these games, and note the first fault or difference."""
        try:
            interpreted = _moves(self.interpreted, games)
            if where := _first_difference(interpreted, _moves(self.native, games)):
                self.difference = self._diagnosis(where, _moves(self.interpreted, games).equals(interpreted))
            self.n_games = games.stop
        except StrategyError as error:
            self.error, self.n_games = error, (error.game or 0) + 1

    def speed(self) -> dict[str, float]:
        """Games a second in each mode, on one core, unless one of those games has a fault."""
        try:
            return {"compiled": _speed(self.native), "interpreted": _speed(self.interpreted)}
        except StrategyError as error:
            self.error = error
            return {}

    def _diagnosis(self, where: str, is_repeatable: bool) -> str:
        plan, place = self.native.plan, f"{where} with {self.n_players} players"
        if is_repeatable and not compile_strategy(plan.strategies[0], plan.variant).fallback:
            return (
                f"Compiled and interpreted play differ, first in {place}. "
                "The fault is the compiler's, so please report it. Until then, use compile=False."
            )
        return (
            f"The same seed gave different games, first in {place}. "
            "Take random numbers from view.rng, and keep notes on self, not in a global or on the class."
        )


def _play_rounds(tables: list[_Table], total: int, seconds: float, progress: bool | None) -> None:
    """Shares `total` games evenly among the tables, in rounds of growing size, until a fault or the time."""
    done, deadline = 0, time.monotonic() + seconds
    with progress_bar(total, "games", progress) as advance:
        while done * len(tables) < total:
            done += min(max(done, _FIRST_ROUND), _LARGEST_ROUND)
            for place, table in enumerate(tables):
                share = len(range(place, total, len(tables)))
                if games := range(table.n_games, min(done, share)):
                    table.play(games)
                    advance(len(games))
            if any(table.error or table.difference for table in tables) or time.monotonic() > deadline:
                return


def _moves(runner: Runner, games: range) -> pd.DataFrame:
    chunk = runner.play(games.start, games.stop)
    runner.note(chunk)
    return build_tables(runner.plan, [chunk])["moves"]


def _first_difference(one: pd.DataFrame, other: pd.DataFrame) -> str | None:
    if one.equals(other):
        return None
    shorter = min(len(one), len(other))
    unlike = one.head(shorter).compare(other.head(shorter)).index
    row = one.iloc[unlike[0] if len(unlike) else shorter - 1]
    return f"game {row['game']}, turn {row['turn']}"


def _speed(runner: Runner) -> float:
    driver, size = BatchDriver(dataclasses.replace(runner.plan, record=False)), 4
    driver.play(0, 1)
    while True:
        began = time.perf_counter()
        driver.play(0, size)
        if (seconds := time.perf_counter() - began) >= _TIMED_SECONDS:
            return size / seconds
        size *= 3
