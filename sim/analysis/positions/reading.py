"""Reads the hidden hands: the chance of each unseen card being in each hand or in the stock.

`sim.engine.clues` says how the odds are learnt.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sim.engine import clues
from sim.engine.log import NO_CARDS
from sim.errors import InputError
from sim.native import K
from sim.native.memory import address
from sim.rules.rules import Rules
from sim.strategy.notation import NO_WAY
from sim.strategy.view import View

_BITS = np.arange(64)
_MOST_STEPS, _CLOSE_ENOUGH = 60, 1e-10


def _blank_work(rules: Rules) -> NDArray[np.int64]:
    work = np.zeros(clues.WORK_WORDS, np.int64)
    odds = (np.arange(2 * clues.REACH * clues.STEPS) + 0.5) / clues.STEPS - clues.REACH
    work[clues.CHANCES : clues.PARTNERS] = np.rint(clues.CERTAIN / (1 + np.exp(-odds)))
    rank, card = _BITS[:, None] % 16, _BITS[:, None]
    ranks = rank + np.array([-2, -1, -1, 1, 1, 2])
    runs = np.where((ranks == ranks % 13) | (rules.aces != "low"), card - rank + ranks % 13, NO_CARDS)
    sets = (card + 16 * np.array([1, 2, 2, 3, 3, 1])) % 64
    work[clues.PARTNERS : clues.STATE] = np.where(rank < 13, np.hstack([runs, sets]), NO_CARDS).ravel()
    return work


class Reader:
    """What has been learnt of each opponent, from the next seat on. Those of one name share weights."""

    def __init__(self, names: Sequence[str], rules: Rules) -> None:
        own = {name: np.zeros(clues.WEIGHT_WORDS, np.int64) for name in names}
        self.weights, self.work = [own[name] for name in names], _blank_work(rules)

    def chances(self, view: View) -> NDArray[np.float64]:
        """A row for each seat and then the stock, and a column for each card's bit: one copy's chance."""
        n_players, work = view.n_players, self.work.copy()  # Threads share a Reader.
        odds = np.zeros((n_players + 1, 64))
        for step, weights in enumerate(self.weights, 1):
            seat = (view.seat + step) % n_players
            K.read_hand(view._at, address(work), address(weights), seat)
            odds[seat] = np.exp(work[clues.ODDS : clues.CLUES] / clues.LOGIT)
        odds[-1] = 1
        places = [(cards._bits, cards._twins) for cards in (*view.maybe_held, view.maybe_in_stock)]
        odds = odds[:, None] * (np.array(places)[..., None] >> _BITS & 1)
        sizes = [*(K.hidden_in_hand(view._at, seat) for seat in range(n_players)), view.stock_size]
        chances = _balanced(odds.reshape(len(odds), -1), np.array(sizes), view).reshape(odds.shape)
        return chances.sum(axis=1) / (1 + (view.unseen._twins >> _BITS & 1))


def _balanced(odds: NDArray[np.float64], sizes: NDArray[np.int64], view: View) -> NDArray[np.float64]:
    """Scales each place's odds, by Newton's method, until its chances add up to its size."""
    for _ in range(_MOST_STEPS):
        chances = odds / np.maximum(odds.sum(axis=0), np.finfo(float).tiny)
        totals = chances.sum(axis=1)
        if np.abs(sizes - totals).max() < _CLOSE_ENOUGH:
            return chances
        slopes = np.diag(totals + _CLOSE_ENOUGH) - chances @ chances.T
        step = np.linalg.solve(slopes, sizes - totals)
        odds = chances * np.exp(step / max(np.abs(step).max(), 1))[:, None]
    raise InputError(NO_WAY)
