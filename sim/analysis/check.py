"""`check_strategy`: is a strategy legal, repeatable, compiled and fast?"""

from __future__ import annotations

import dataclasses
import time
import warnings
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sim import report
from sim.analysis.playing import resolve_field, warn_once
from sim.analysis.result import Result, listed
from sim.compiler import compile_strategy, obstacles_beside
from sim.errors import CompileWarning, StrategyError, whole_number
from sim.loading.names import label, resolve
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, Rules, RulesLike, as_rules, can_deal
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Options, Plan, checked_seed
from sim.runs.runner import Runner
from sim.runs.simulation import progress_bar
from sim.runs.tables import build_tables
from sim.strategy.base import Strategy
from sim.strategy.state.code import own_traceback

_GAMES = 3_000
#: Unless a number of games was asked for, no new round starts after this many seconds.
_PATIENCE = 20.0
#: Games at each table in one round: few at first, in case the strategy is slow.
_FIRST_ROUND, _LARGEST_ROUND = 6, 120
#: A timed batch grows until it takes this long.
_TIMED_SECONDS = 0.1
#: `random` leads to odd positions that sensible opponents never make.
_OPPONENTS = ("greedy", "random", "greedy", "random", "greedy")


@dataclasses.dataclass(repr=False, eq=False, kw_only=True)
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
    seed: int
    table: pd.DataFrame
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

    def __repr__(self) -> str:
        return "\n\n".join([super().__repr__(), *self._fault()])

    def _repr_html_(self) -> str:
        return report.result_html(self._heading(), [*self._sentences(), *self._fault()])

    def _title(self) -> str:
        return f"{self.label} {'passed' if self.ok else 'FAILED'} the check"

    def _sentences(self) -> list[str]:
        native = [method for method, is_compiled in self.compiled.items() if is_compiled]
        lines = [f"Legal: {self._legality()}"]
        if self.legal or self.difference:
            lines.append(
                f"Modes agree: {f'NO. {self.difference}' if self.difference else 'yes, in every move.'}"
            )
        if self.flaw and not self.difference:
            lines.append(f"Can be trusted: NO. {self.flaw}")
        lines += [
            f"Compiled: {'every method' if all(self.compiled.values()) else listed(native) or 'nothing'}."
        ]
        lines += self.reasons
        if self.speed:
            usual, interpreted = (f"{float(f'{speed:.2g}'):,.10g}" for speed in self.speed.values())
            lines.append(
                f"Speed: {usual} games a second against greedy on one core; "
                f"{interpreted} with both interpreted."
            )
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        return {}

    def _legality(self) -> str:
        if not self.legal:
            failing = self.table["n_players"][~self.table["legal"]]
            return f"NO. It failed with {listed(list(map(str, failing)))} players; the first fault is below."
        played = self.table[self.table["n_games"] > 0]
        n_games, counts = int(played["n_games"].sum()), listed(list(map(str, played["n_players"])))
        cut = f" It is slow, so not all {self.n_asked:,} were played." * (self.ok and n_games < self.n_asked)
        return f"yes, in {n_games:,} game{'s' * (n_games != 1)} with {counts} players.{cut}"

    def _fault(self) -> list[str]:
        return [] if self.error is None else list(filter(None, [str(self.error), own_traceback(self.error)]))


@warn_once()
def check_strategy(
    strategy: str | type[Strategy] | Strategy,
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
    subject = resolve(strategy)
    total = _GAMES if n_games is None else whole_number("n_games", n_games, 1)
    tables = _tables(subject, checked_seed(seed), as_rules(rules))
    first, runner = tables[0].plan, tables[0].native
    with warnings.catch_warnings(action="ignore", category=CompileWarning):  # The result says the same.
        for table in tables[:2]:
            table.native.prepare()

    deadline = time.monotonic() + _PATIENCE
    with progress_bar(total, "games", progress) as advance:
        for batches in _rounds(tables, total):
            for table, count in batches:
                table.play(count)
                advance(count)
            if any(table.has_failed for table in tables) or (n_games is None and time.monotonic() > deadline):
                break

    error = next((table.error for table in tables if table.error), None)
    speed = {}
    if error is None:
        try:
            speed = tables[0].speed()
        except StrategyError as late:
            error = tables[0].error = late
    with warnings.catch_warnings(action="ignore", category=CompileWarning):
        runner.conclude()
    program = compile_strategy(subject, first.variant)
    reason = program.fallback or runner.replay_warnings.get(0)
    others = obstacles_beside(program.fallback, subject, first.variant) if program.fallback else []
    interpreted = first.variant.game.methods if runner.is_mostly_replayed(0) else program.interpreted
    return Check(
        label=label(subject),
        seed=first.seed,
        table=pd.DataFrame([table.row() for table in tables]),
        error=error,
        difference=next((table.difference for table in tables if table.difference), None),
        compiled={method: method not in interpreted for method in first.variant.game.methods},
        reasons=[str(reason), *[each.told("Another obstacle is") for each in others]] if reason else [],
        flaw=runner.faults.get(first.labels[0]),
        speed=speed,
        n_asked=total,
    )


class _Table:
    """The games at one player count, played in both modes."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.native, self.interpreted = Runner(plan), Runner(dataclasses.replace(plan, compile=False))
        self.n_games = 0
        self.error: StrategyError | None = None
        self.difference: str | None = None

    @property
    def has_failed(self) -> bool:
        return bool(self.error or self.difference)

    def play(self, count: int) -> None:
        """Play the next `count` games, and note the first fault or difference."""
        games = range(self.n_games, self.n_games + count)
        try:
            interpreted = _moves(self.interpreted, games)
            if where := _first_difference(interpreted, _moves(self.native, games)):
                self.difference = self._diagnosis(where, _moves(self.interpreted, games).equals(interpreted))
        except StrategyError as error:
            self.error = error
            self.n_games = (error.game or 0) + 1
        else:
            self.n_games += count

    def speed(self) -> dict[str, float]:
        """Games a second in each mode, on one core."""
        plans = {"compiled": self.plan, "interpreted": self.interpreted.plan}
        return {
            mode: _games_a_second(dataclasses.replace(plan, record=False)) for mode, plan in plans.items()
        }

    def row(self) -> dict[str, Any]:
        return {
            "n_players": self.plan.n_players,
            "n_games": self.n_games,
            "legal": self.error is None,
            "agree": self.difference is None,
        }

    def _diagnosis(self, where: str, is_repeatable: bool) -> str:
        place = f"{where} with {self.plan.n_players} players"
        if is_repeatable and not compile_strategy(self.plan.strategies[0], self.plan.variant).fallback:
            return (
                f"Compiled and interpreted play differ, first in {place}. "
                "The fault is the compiler's, so please report it. Until then, use compile=False."
            )
        return (
            f"The same seed gave different games, first in {place}. "
            "Take random numbers from view.rng, and keep notes on self, not in a global or on the class."
        )


def _tables(subject: Strategy, seed: int, rules: Rules) -> list[_Table]:
    """A table for each player count that the rules allow."""
    rules.deal_size(MIN_PLAYERS)
    name, options = label(subject), Options(seed=seed, rules=rules)
    sizes = [n for n in range(MIN_PLAYERS, MAX_PLAYERS + 1) if can_deal(rules, n)]
    lineups = [{name: subject} | resolve_field(_OPPONENTS[: n - 1], "field", [name]) for n in sizes]
    return [_Table(options.plan(lineup, record=True, duplicate=False)) for lineup in lineups]


def _rounds(tables: list[_Table], total: int) -> Iterator[list[tuple[_Table, int]]]:
    """Rounds of growing size, which share `total` games evenly among the tables."""
    shares = [len(range(place, total, len(tables))) for place in range(len(tables))]
    done = 0
    while done < shares[0]:
        size = min(max(done, _FIRST_ROUND), _LARGEST_ROUND)
        yield [
            (table, min(size, share - done))
            for table, share in zip(tables, shares, strict=True)
            if share > done
        ]
        done += size


def _moves(runner: Runner, games: range) -> pd.DataFrame:
    chunk = runner.play(games.start, games.stop)
    with warnings.catch_warnings(action="ignore", category=CompileWarning):
        runner.note(chunk)
    return build_tables(runner.plan, [chunk])["moves"]


def _first_difference(one: pd.DataFrame, other: pd.DataFrame) -> str | None:
    if one.equals(other):
        return None
    shorter = min(len(one), len(other))
    unlike = one.head(shorter).compare(other.head(shorter)).index
    row = one.iloc[unlike[0] if len(unlike) else shorter - 1]
    return f"game {row['game']}, turn {row['turn']}"


def _games_a_second(plan: Plan) -> float:
    driver = BatchDriver(plan)
    driver.play(0, 1)
    count = 4
    while True:
        began = time.perf_counter()
        driver.play(0, count)
        seconds = time.perf_counter() - began
        if seconds >= _TIMED_SECONDS:
            return count / seconds
        count *= 3
