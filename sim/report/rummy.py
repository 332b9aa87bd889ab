"""Does playing for rummy pay?"""

from __future__ import annotations

import functools

import pandas as pd

from sim.analysis.result import listed
from sim.charts import marks, rummies, style
from sim.charts.measures import Measures, Sums, pooled
from sim.report import words
from sim.report.content import Chart, Section, Table
from sim.report.deal_sizes import first_share
from sim.report.field import Field
from sim.stats.intervals import Estimate

_BUDGET = 240_000
_QUESTION = "Does playing for rummy pay?"
_HOLDER, _PLAYER = "hoarder", "greedy"


def study(field: Field, pair: tuple[str, str]) -> Section:
    """Always the built-in hoarder against greedy, whatever `pair` is: they differ in holding melds back."""
    field = field.of_built_ins()
    lineups = {n: [_HOLDER, _PLAYER] * (n // 2) for n in field.table_sizes}
    n_games = field.size(_BUDGET, lineups.values())
    rows, findings, signs = {}, [], {}
    for n, lineup in lineups.items():
        result = field.play(lineup, n_games, field.seed_for("rummy", n))
        share = first_share(result).rate()
        net = pooled(result.net_points[label] for label in result.labels[::2]).mean(result.stake)
        rummy_rate = result.rummies.rate()
        rows[n] = {"n_games": n_games} | share.columns("win_share") | net.columns("net_points")
        rows[n] |= rummy_rate.columns("rummy_rate")
        signs[n] = words.shifted(share, -0.5).sign, net.sign
        findings.append(
            f"With {words.players(n)}, {_HOLDER} takes {words.percent(share)} of the wins, and each of its "
            f"seats nets {words.signed(net, 'points')} a game. Rummy ends {words.percent(rummy_rate)} of the games."
        )
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("n_players")
    total, height = n_games * len(rows), marks.row_size(rows)[1]
    return Section(
        "rummy",
        _QUESTION,
        answer(signs),
        findings,
        f"{_HOLDER} holds its melds back in the hope of going rummy, and {_PLAYER} plays them at once. Each "
        f"took half of the seats, for {style.count(n_games)} at each table size. This tests one way of playing "
        "for rummy. Holding melds also denies the others their lay-offs, and the figures include that.",
        [
            Chart(f"rummy-{name}", functools.partial(rummies.holding, table, column, _HOLDER, total), height)
            for name, column in (("wins", "win_share"), ("net-points", "net_points"))
        ],
        [Table("rummy", table)],
        total,
    )


def answer(signs: dict[int, tuple[int, int]]) -> str:
    """In words, from each player count's signs of the gain in wins and in net points."""
    groups: dict[tuple[int, int], list[int]] = {}
    for n, key in signs.items():
        groups.setdefault(key, []).append(n)
    sentences = []
    for (wins, points), counts in groups.items():
        effects = {1: "gains", 0: "has no clear effect on", -1: "loses"}
        if wins == points:
            effect = f"{effects[wins]} {'both wins and' if wins else 'wins or'} points"
        else:
            effect = f"{effects[wins]} wins {'but' if wins else 'and'} {effects[points]} points"
        subject = "it" if sentences else "holding melds back"
        sentences.append(f"With {words.players(*counts)}, {subject} {effect}.")
    return " ".join(sentences)


def of_run(measures: Measures) -> Section:
    """What going rummy was worth in a run. That cannot show whether aiming for it pays."""
    kinds: dict[str, Sums] = {
        "going rummy": measures.rummy_score,
        "going out otherwise": measures.plain_score,
    }
    means: dict[str, Estimate] = {name: sums.mean(measures.stake, low=0.0) for name, sums in kinds.items()}
    worth = [f"{name} scores {words.number(means[name], 'points')}" for name in kinds if kinds[name].n]
    table = pd.DataFrame.from_dict(
        {name: {"n_games": kinds[name].n} | mean.columns("score") for name, mean in means.items()},
        orient="index",
    ).rename_axis("ending")
    draw = functools.partial(rummies.endings, table, measures.n_games)
    return Section(
        "rummy",
        "How often does a game end in rummy, and what is that worth?",
        f"Rummy ends {words.percent(measures.rummies.rate())} of the games.",
        [f"On average, {listed(worth)}."] if worth else [],
        "This says what a rummy was worth when it came. It does not show that playing for one pays, since "
        "the failed attempts cannot be told from other losses.",
        [Chart("rummy", draw, marks.row_size(kinds)[1])],
        [Table("rummy", table)],
    )
