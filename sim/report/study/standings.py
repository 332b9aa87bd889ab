"""Which strategy wins most, and which scores most?"""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Sequence

import pandas as pd

from sim.analysis.result import listed
from sim.analysis.standings import Standing
from sim.analysis.stats.intervals import Estimate
from sim.analysis.stats.sums import leaders
from sim.report.charts.standings import ranked
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table, line_chart
from sim.report.study.field import Field
from sim.text import count

_BUDGETS = {2: 1_200_000, 4: 800_000, 6: 800_000}
_MOST_LINEUPS = 35
#: What the leaders of a measure do.
_FEATS = {"win_rate": "win{s} most games", "net_points": "net{s} most points"}


def round_robin(field: Field, n_players: int) -> Standing:
    """Play the line-ups of one table size, each on deals of its own."""
    tables = lineups(field, n_players)
    n_games = field.size(_BUDGETS[n_players], tables)
    standing = Standing(n_players, detailed=n_players == 2)
    for number, lineup in enumerate(tables):
        standing.add(
            lineup, field.measure(lineup, n_games, field.options_for("standings", n_players, number))
        )
    return standing


def lineups(field: Field, n_players: int) -> list[tuple[str, ...]]:
    """Tables at which every strategy gets as many seats: every choice of them, unless those are too many."""
    labels, n = list(field.strategies), len(field.strategies)
    most = n if field.slow() else max(_MOST_LINEUPS, n)
    if n_players == 2 or 0 < math.comb(n, n_players) <= most:
        return list(itertools.combinations(labels, n_players))
    shuffler = random.Random(field.options_for("tables", n_players).seed)
    circles = [shuffler.sample(range(n), n) for _ in range(most // n if n > n_players else 1)]
    tables = [
        sorted(circle[(start + seat) % n] for seat in range(n_players))
        for circle in circles
        for start in range(n)
    ]
    return [tuple(labels[i] for i in table) for table in (tables[:1] if n_players % n == 0 else tables)]


def section(results: Sequence[Standing], method: str) -> Section:
    """The first of `results` gets the detail, and the others a sentence for wins and one for points."""
    main, *larger = results
    whole = pd.concat([result.table() for result in results]).reset_index()
    table = main.table()
    wins, points = (
        Chart(name, functools.partial(ranked, table, column, main.n_games, main.n_players))
        for name, column in (("win-rates", "win_rate"), ("net-points", "net_points"))
    )
    winners, richest = (leaders(main.sums[name]) for name in _FEATS)
    rate, net = table["win_rate"].max(), words.amount(table["net_points"].max(), "points", "+")
    first = who(main, "win_rate") + (f" ({words.amount(rate)})" if len(winners) < len(table) else "")
    second = who(main, "net_points") + (f" ({net} a game)" if len(richest) < len(table) else "")
    link = ", and " if {*winners} & {*richest} else ", but "
    if len(winners) == 1 and winners == richest:
        link, second = " and", second.removeprefix(winners[0])
    findings = [
        Finding(f"With {words.players(main.n_players)}, {first}{link}{second}.", wins),
        Finding(
            f"Net points are those scored less those paid. {_head_to_head(main, richest[0])}".strip(), points
        ),
    ]
    for name, file, y, even in (
        ("win_rate", "wins", ("win_ratio", "Wins, over an even share"), 1),
        ("net_points", "net-points", ("net_points", "Net points a game"), 0),
    ):
        sizes: dict[str, list[int]] = {}
        for result in larger:
            sizes.setdefault(who(result, name), []).append(result.n_players)
        if sizes:
            title = f"{file.replace('-', ' ').capitalize()} by table size"
            chart = line_chart(
                f"{file}-by-table-size", whole, title, ("n_players", "Players"), y, "strategy", even
            )
            text = " ".join(f"With {words.players(*counts)}, {claim}." for claim, counts in sizes.items())
            findings.append(Finding(text, chart))
    tables = [Table("standings", whole)]
    if len(main.meetings) > 2:
        tables.append(Table("head-to-head", pd.DataFrame(main.meetings)))
    return Section("standings", "Which strategy wins most, and which scores most?", findings, method, tables)


def who(result: Standing, name: str) -> str:
    """Such as "expert wins most games". Leaders that cannot be told apart are all named."""
    best, feat = leaders(result.sums[name]), _FEATS[name]
    if len(best) == len(result.sums[name]):
        return f"no strategy clearly {feat.format(s='s')}"
    return (
        f"{best[0]} {feat.format(s='s')}" if len(best) == 1 else f"{listed(best)} jointly {feat.format(s='')}"
    )


def method(field: Field, results: Sequence[Standing]) -> str:
    """How the round robin was played."""
    text = (
        f"Every pair of strategies played {count(results[0].n_games // math.comb(len(field.strategies), 2))}."
    )
    for result in results[1:]:
        tables = count(len(lineups(field, result.n_players)), "line-up")
        text += f" With {words.players(result.n_players)}, {tables} played {count(result.n_games)} in all."
    return (
        f"{text} Every strategy had as many seats as any other, and its figures are those of one seat. "
        "They hold against this field: other opponents could change the order."
    )


def _head_to_head(result: Standing, label: str) -> str:
    """A round robin can be won by routing the weak, so this says whom the leader really beats."""
    rows = [row for row in result.meetings if row["strategy"] == label]
    if len(rows) < 2:
        return ""
    opponents: dict[int, list[str]] = {1: [], -1: [], 0: []}
    for row in rows:
        opponents[Estimate.read(row, "net_points").sign].append(row["opponent"])
    if len(opponents[1]) == len(rows):
        return f"Head to head, {label} outscores each of the others."
    verbs = {1: "outscores", -1: "is outscored by", 0: "is too close to call against"}
    clauses = [f"{verbs[sign]} {listed(names)}" for sign, names in opponents.items() if names]
    return f"Head to head, {label} {'; it '.join(clauses)}."
