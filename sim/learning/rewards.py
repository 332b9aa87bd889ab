"""What a game was worth to each seat: its net points, or what it added to the chance of winning the match."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit

#: A player's standing in a match is the inverse square of the points that it needs, plus this many.
_CUSHION = 60
#: How much of what earlier rounds showed is kept at each fit.
_MEMORY = 0.95


def net_points(players: pd.DataFrame, n_players: int) -> np.ndarray:
    """By game and seat."""
    return players["net_points"].to_numpy(float).reshape(-1, n_players)


class MatchOdds:
    """The learner's chance of winning a match at one table, from the scores. It is fitted as play goes on.

    Judging a game by the change in this chance is far less noisy than waiting to see who wins the match.
    """

    def __init__(self, target: int, n_players: int) -> None:
        self._target, self._n_players = target, n_players
        self._weights = np.array([0.0, 1.0])  # of a logistic regression on the log odds of the standings
        self._information = 10 * np.eye(2)

    def gains(self, players: pd.DataFrame, is_learner: np.ndarray) -> np.ndarray:
        """By game and seat. Only the entries of the learner's seats mean anything."""
        shape = (-1, self._n_players)
        points = players["points"].groupby([players["match"], players["strategy"]], observed=True)
        after = points.cumsum().to_numpy().reshape(shape)
        before = after - players["points"].to_numpy().reshape(shape)
        won = points.transform("sum").to_numpy().reshape(shape) >= self._target
        self._fit(self._terms(before)[is_learner], won[is_learner])
        is_over = after.max(axis=1, keepdims=True) >= self._target
        chance = np.where(is_over, won, expit(self._terms(after) @ self._weights))
        return chance - expit(self._terms(before) @ self._weights)

    def _terms(self, scores: np.ndarray) -> np.ndarray:
        standing = (np.maximum(self._target - scores, 0) + _CUSHION) ** -2.0
        log_odds = np.log(standing / (standing.sum(axis=1, keepdims=True) - standing))
        return np.stack([np.ones_like(log_odds), log_odds], axis=-1)

    def _fit(self, terms: np.ndarray, won: np.ndarray) -> None:
        """One Newton step. A chance's variance is taken at its largest, so the step never overshoots."""
        self._information = _MEMORY * self._information + terms.T @ terms / 4 + np.eye(2)
        self._weights += np.linalg.solve(self._information, terms.T @ (won - expit(terms @ self._weights)))
