"""How a strategy plays: rates and means over its decisions."""

import numpy as np
import pandas as pd

from sim.analysis.stats.intervals import POSITIVE, SHARE, Sums
from sim.rules.rules import game_of
from sim.runs.run import Run

#: A player's first so many turns count as early.
EARLY_TURNS = 5
_TURNS = range(1, 13)


class Habits:
    """The habits of one strategy in a recorded run of two players."""

    def __init__(self, run: Run, label: str) -> None:
        game = game_of(run.rules)
        self._n_deals = int(run.games["deal"].max()) + 1

        def decisions(kind: str) -> pd.DataFrame:
            return (rows := run.decisions(kind))[rows["strategy"] == label]

        draws, discards = decisions("draw"), decisions("discard")
        fitting, others = draws[draws["top_fits"]], draws[~draws["top_fits"]]
        #: By what it does, in words: how often it does so, of the times when it could.
        self.rates = {
            "takes a discard that melds": self._sums(fitting, fitting["took"]),
            "takes a discard that does not meld": self._sums(others, others["took"]),
            "throws a card of ten points or more": self._sums(discards, discards["card_points"] >= 10),
            "throws a card of a near-meld": self._sums(discards, discards["in_near_meld"]),
            "throws a card that is then taken": self._sums(discards, discards["next_took"]),
        }
        #: By its own turn: how often it holds back, and the points in its hand as the turn starts.
        self.holding: dict[int, Sums] = {}
        self.points = {turn: self._sums(rows, rows["held_points"]) for turn, rows in _by_turn(draws).items()}
        if game.holding:
            kind, verb, has_chance, _ = game.holding
            chances, did = decisions(kind).query(has_chance), game.decisions[kind].flag
            is_early = chances["turn"] <= 2 * EARLY_TURNS
            stages = {
                f"holds back an early {verb}": chances[is_early],
                f"holds back a late {verb}": chances[~is_early],
            }
            self.rates = {habit: self._sums(rows, ~rows[did]) for habit, rows in stages.items()} | self.rates
            self.holding = {turn: self._sums(rows, ~rows[did]) for turn, rows in _by_turn(chances).items()}

    def _sums(self, rows: pd.DataFrame, values: pd.Series) -> Sums:
        totals = np.bincount(rows["deal"], values, self._n_deals).astype(float)
        sizes = np.bincount(rows["deal"], minlength=self._n_deals).astype(float)
        if values.dtype == bool:
            return Sums(totals, sizes, 1.0, SHARE)
        return Sums(totals, sizes, float(totals.sum() / max(len(rows), 1)), POSITIVE)


def _by_turn(rows: pd.DataFrame) -> dict[int, pd.DataFrame]:
    own_turns = (rows["turn"] + 1) // 2
    return {turn: rows[own_turns == turn] for turn in _TURNS}
