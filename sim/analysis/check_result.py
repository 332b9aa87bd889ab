"""What `check_strategy` found, and how that is shown."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from sim import report
from sim.analysis.result import Result, listed
from sim.errors import StrategyError
from sim.strategy.state.code import own_traceback


@dataclass(repr=False, eq=False, kw_only=True)
class Check(Result):
    """The result of `check_strategy`.

    Attributes:
        table: a row for each player count: `n_players`, `n_games`, `legal`, `agree`.
        error: the first illegal choice or exception, if there was one.
        difference: where the two modes first played differently, and the likely cause.
        compiled: for each method, whether it runs as native code.
        reasons: why its own methods do not, if so.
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
