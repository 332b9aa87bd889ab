"""How the scores of a match grow, game by game."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sim.analysis.measures import POSITIVE, Measures, pieces, places
from sim.analysis.stats.intervals import Estimate
from sim.analysis.stats.sums import Sums, added, quantile

if TYPE_CHECKING:
    from sim.runs.run import Run

_BATCHES = 1 << 10
_LONGEST_RACE = 200


def mean_race(run: Run) -> pd.DataFrame:
    """Each label's mean score after 0, 1, 2... games of a match. A match that is over keeps its last score.

    It stops when 19 matches in 20 are over.
    """
    labels = list(run.labels)
    lengths, sizes = np.zeros(1), np.zeros(0)
    for matches, units in pieces(run, "matches", ["n_games"], _BATCHES):
        lengths = added(lengths, np.bincount(matches["n_games"]))
        sizes = added(sizes, np.bincount(units))
    steps = min(quantile(lengths, 0.95), _LONGEST_RACE)
    totals = np.zeros((len(labels), steps + 1, len(sizes)))
    open_match, played = -1, 0
    for games, units in pieces(run, "games", ["winner", "points"], _BATCHES):
        match = games["match"].to_numpy()
        step = np.arange(1, len(match) + 1) - np.searchsorted(match, match) + played * (match == open_match)
        open_match, played = match[-1], step[-1]
        winners = places(games["winner"], labels)
        shown = (winners >= 0) & (step <= steps)
        np.add.at(totals, (winners[shown], step[shown], units[shown]), games["points"].to_numpy()[shown])
    scale = Measures(run).stake
    rows = [
        {"strategy": label, "games": step}
        | (Sums(scores, sizes, scale, POSITIVE).estimate() if step else Estimate(0.0, 0.0, 0.0)).columns(
            "score"
        )
        for label, running in zip(labels, totals.cumsum(axis=1), strict=True)
        for step, scores in enumerate(running)
    ]
    return pd.DataFrame(rows)


def one_race(run: Run, match: int) -> pd.DataFrame:
    """Each label's score after 0, 1, 2... games of one match."""
    found = []
    for games, _ in pieces(run, "games", ["winner", "points"]):
        if games["match"].iloc[0] > match:
            break
        found.append(games[games["match"] == match])
    games = pd.concat(found)
    rows = [
        {"strategy": label, "games": step, "score": score}
        for label in run.labels
        for step, score in enumerate([0, *games["points"].where(games["winner"] == label, 0).cumsum()])
    ]
    return pd.DataFrame(rows)
