"""How a strategy plays: rates and means over its decisions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sim.analysis.stats.intervals import POSITIVE, SHARE, Sums
from sim.rules.rules import game_of

if TYPE_CHECKING:
    from sim.runs.run import Run

#: A player's first so many turns count as early.
EARLY_TURNS = 5
_TURNS = range(1, 13)


class Habits:
    """The habits of one strategy in a recorded run of two players."""

    def __init__(self, run: Run, label: str) -> None:
        game = game_of(run.rules)
        kind, verb, has_chance, _ = game.holding
        did = game.decisions[kind].flag
        self._n_deals = int(run.games["deal"].max()) + 1
        draws, discards, chances = (
            rows[rows["strategy"] == label] for rows in map(run.decisions, ("draw", "discard", kind))
        )
        chances = chances.query(has_chance)
        is_early = chances["turn"] <= 2 * EARLY_TURNS
        early, late = chances[is_early], chances[~is_early]
        fitting, others = draws[draws["top_fits"]], draws[~draws["top_fits"]]
        #: By what it does, in words: how often it does so, of the times when it could.
        self.rates = {
            f"holds back an early {verb}": self._sums(early, ~early[did]),
            f"holds back a late {verb}": self._sums(late, ~late[did]),
            "takes a discard that melds": self._sums(fitting, fitting["took"]),
            "takes a discard that does not meld": self._sums(others, others["took"]),
            "throws a card of ten points or more": self._sums(discards, discards["card_points"] >= 10),
            "throws a card of a near-meld": self._sums(discards, discards["in_near_meld"]),
            "throws a card that is then taken": self._sums(discards, discards["next_took"]),
        }
        #: By its own turn: how often it holds back, and the points in its hand as the turn starts.
        self.holding = {turn: self._sums(rows, ~rows[did]) for turn, rows in _by_turn(chances).items()}
        self.points = {turn: self._sums(rows, rows["held_points"]) for turn, rows in _by_turn(draws).items()}

    def _sums(self, rows: pd.DataFrame, values: pd.Series) -> Sums:
        totals = np.bincount(rows["deal"], values, self._n_deals).astype(float)
        sizes = np.bincount(rows["deal"], minlength=self._n_deals).astype(float)
        if values.dtype == bool:
            return Sums(totals, sizes, 1.0, SHARE)
        return Sums(totals, sizes, float(totals.sum() / max(len(rows), 1)), POSITIVE)


def _by_turn(rows: pd.DataFrame) -> dict[int, pd.DataFrame]:
    own_turns = (rows["turn"] + 1) // 2
    return {turn: rows[own_turns == turn] for turn in _TURNS}
