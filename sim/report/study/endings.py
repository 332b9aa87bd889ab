"""How do games end, and what do they score?"""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd

from sim.analysis.measures import feat_rates
from sim.analysis.result import listed
from sim.analysis.standings import Standing
from sim.analysis.stats.sums import added, leaders, quantile
from sim.report.charts.lettering import as_number
from sim.report.charts.standings import score_distribution
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table, bar_chart
from sim.rules.spec import GameSpec


def section(result: Standing, game: GameSpec, of_run: bool = False) -> Section:
    standings = result.table()
    rows = {
        ending.words + ("" if way in game.feats else f" without {game.bonus}"): result.whole[f"{way}_rate"]
        .estimate()
        .columns("rate")
        | result.whole[f"{way}_score"].estimate().columns("score")
        for way, ending in game.endings.items()
        if way not in game.stalemates
    }
    ways = pd.DataFrame.from_dict(rows, orient="index").rename_axis("ending")
    seen = ways[ways["rate"] > 0].sort_values("rate", ascending=False, kind="stable")
    scores = {label: result.scores[label] for label in standings.index}
    findings = [Finding("Nobody went out in these games.")]
    if len(seen):
        rates = listed(
            [f"{ending} in {words.amount(rate)}" for ending, rate in seen["rate"].iloc[:2].items()]
        )
        means = [
            f"{words.amount(score, 'points')} if they {ending}" for ending, score in seen["score"].items()
        ]
        findings = [
            Finding(
                f"With {words.players(result.n_players)}, the winner {rates} of the games.",
                bar_chart("endings", ways, "rate", "How games end", "Share of the games"),
            ),
            Finding(
                f"On average the winner scored {listed(means)}.",
                bar_chart("ending-scores", ways, "score", "Score by ending", "Mean points", as_number),
            ),
        ]
    if (counts := added(*scores.values())).any():
        text = f"Half of all wins scored {quantile(counts, 0.5):,} points or less."
        winners = {label: sums for label, sums in result.sums["winner_points"].items() if sums.n}
        if len(largest := leaders(winners)) < len(winners):
            mean = words.amount(winners[largest[0]].value, "points")
            text += f" The largest on average are those of {listed(largest)}, at {mean}."
        draw = functools.partial(score_distribution, scores, result.n_games)
        findings.append(Finding(text, Chart("scores", draw)))

    columns = {"strategy": "Strategy", "win_rate": "Games won"}
    columns |= {name: f"Won by {feat}" for name, feat in zip(feat_rates(game), game.feats, strict=True)}
    columns |= {"winner_points": "Points a win"}
    histogram = pd.DataFrame(
        [(label, score, int(row[score])) for label, row in scores.items() for score in np.flatnonzero(row)],
        columns=["strategy", "points", "n_wins"],
    )
    return Section(
        "scores",
        "How do games end, and what do they score?",
        findings,
        "These are the games of the first question, over all strategies. Only a game's winner scores. Each "
        "row of winning scores is scaled to its own peak, and its median carries no interval.",
        [
            Table("wins", standings, "How each strategy wins", columns),
            Table("endings", ways),
            Table("scores", histogram),
            *([_rummy_table(result)] if of_run and "rummy" in game.feats else []),
        ],
    )


def _rummy_table(result: Standing) -> Table:
    """Programs read this from the report on a run. In a study, `rummy.csv` is the table of waits."""
    sums = {"going rummy": result.whole["rummy_score"], "going out otherwise": result.whole["out_score"]}
    rows = {name: {"n_games": each.n} | each.estimate().columns("score") for name, each in sums.items()}
    return Table("rummy", pd.DataFrame.from_dict(rows, orient="index").rename_axis("ending"))
