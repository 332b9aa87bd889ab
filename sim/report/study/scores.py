"""How are scores distributed?"""

from __future__ import annotations

import functools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from sim.analysis.measures import added, pooled, quantile
from sim.report.charts.standings import score_distribution
from sim.report.study import words
from sim.report.study.content import Chart, Section, Table
from sim.report.study.standings import Standing
from sim.text import count


def section(result: Standing, colours: Mapping[str, str]) -> Section:
    scores = {label: result.scores[label] for label in result.table.index}
    winners = {label: result.winning_scores[label] for label in scores if scores[label].any()}
    means = {label: sums.mean(result.stake, low=0.0) for label, sums in winners.items()}
    answer, findings = "Nobody won a game, so there are no scores.", []
    if winners:
        counts = added(*scores.values())
        mean = pooled(winners.values()).mean(result.stake, low=0.0)
        answer = (
            f"With {words.players(result.n_players)}, over all the strategies, the median win scored "
            f"{quantile(counts, 0.5):,} and the largest {np.flatnonzero(counts)[-1]:,}. "
            f"The mean is {words.number(mean, 'points')}."
        )
        findings.append(
            f"Of the {count(int(counts.sum()), 'win')} in these games, at least nine in ten scored "
            f"{quantile(counts, 0.9):,} or less."
        )
    if len(winners) > 1:
        largest = words.leaders(winners, result.stake)
        if len(largest) == 1:
            worth = words.number(means[largest[0]], "points")
            findings.append(f"The largest wins on average are those of {largest[0]}, at {worth}.")
        else:
            findings.append("These games do not settle whose wins are largest on average.")

    shown = [
        {
            "Strategy": label,
            "Wins": f"{winners[label].n:,}",
            "Mean score": words.number(mean),
            "Median": f"{quantile(scores[label], 0.5):,}",
            "90th percentile": f"{quantile(scores[label], 0.9):,}",
        }
        for label, mean in means.items()
    ]
    data = pd.DataFrame(
        [(label, score, int(row[score])) for label, row in scores.items() for score in np.flatnonzero(row)],
        columns=["strategy", "points", "n_wins"],
    )
    draw = functools.partial(score_distribution, scores, result.n_games)
    return Section(
        "scores",
        "How are scores distributed?",
        answer,
        findings,
        "Only a game's winner scores, so these are the scores of wins, from the games of the standings. "
        "Each row of the chart is scaled to its own peak, and its upright line is the median. "
        "Medians and percentiles describe these games, and carry no interval.",
        [Chart("scores", draw)],
        [Table("scores", data, "Points scored in a win", pd.DataFrame(shown) if shown else None)],
    )
