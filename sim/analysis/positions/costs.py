"""What each decision of one game cost, judged by what its seat could know."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.analysis.positions.advice import table_for
from sim.analysis.stats.intervals import Estimate, mean_interval, rate_interval, stake_of
from sim.analysis.warning import warn_once
from sim.play.notation import choice_text, legal_choices
from sim.rules.decision import Choice
from sim.runs.options import Options
from sim.runs.progress import progress_bar
from sim.strategy.base import Strategy
from sim.strategy.view import View


@warn_once()
def costs_of(
    decisions: Sequence[tuple[int, View, Choice]],
    strategy: Strategy,
    opponents: Sequence[Strategy],
    n_games: int,
    options: Options,
) -> pd.DataFrame:
    """A row for each decision. `strategy` plays on for its seat, and `opponents`, by seat, for the others.

    Every legal choice gets `n_games`. If another then looks better than the one made, those two are measured
    again in twice as many fresh games, so a `loss` owes nothing to the luck that picked `better`.
    """
    tables = [
        table_for(strategy, [*opponents[seat + 1 :], *opponents[:seat]], options)
        for seat in range(len(opponents))
    ]
    seeds = np.random.default_rng(options.seed).integers(2**63, size=(len(decisions), 2)).tolist()
    rows = []
    with progress_bar(len(decisions), "decisions", options.progress) as advance:
        for (move, view, made), (first, second) in zip(decisions, seeds, strict=True):
            choices = [made, *(choice for choice in legal_choices(view) if choice != made)]
            won, points, units = tables[view.seat].play(view, choices, n_games, first)
            best, loss = int(points.mean(axis=1).argmax()), Estimate(0.0, 0.0, 0.0)
            if best:
                again = tables[view.seat].play(view, [choices[best], made], 2 * n_games, second)
                stake = stake_of(again.net_points.ravel(), view.n_players)
                loss = mean_interval(again.net_points[0] - again.net_points[1], again.units, scale=stake)
            rows.append(
                {
                    "move": move,
                    "turn": view.turn,
                    "seat": view.seat,
                    "decision": view.phase,
                    "choice": choice_text(view, made),
                    "better": choice_text(view, choices[best]),
                    **loss.columns("loss"),
                    **rate_interval(won[0], units).columns("win_rate"),
                }
            )
            advance(1)
    return pd.DataFrame(rows)
