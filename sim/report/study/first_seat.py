"""How much is the first seat worth?"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import pandas as pd

from sim.analysis.measures import Measures
from sim.analysis.result import listed
from sim.analysis.stats.intervals import shifted
from sim.report.charts.standings import seat_advantage
from sim.report.study import words
from sim.report.study.content import Chart, Section, Table, line_chart
from sim.report.study.field import Field
from sim.text import count

_BUDGET = 360_000


def study(field: Field, pair: tuple[str, str]) -> Section:
    """Copies of the quicker strategy play each other, so that only their seats differ."""
    label = min(pair, key=lambda name: field.costs.get(name, 0))
    lineups = [[label] * n for n in field.table_sizes]
    n_games = field.size(_BUDGET, lineups)
    results = [field.play(lineup, n_games, field.seed_for("seats", len(lineup))) for lineup in lineups]
    method = f"Copies of {label} played {count(n_games)} at each table size, so only the seats differ."
    return section(results, method, n_games * len(results), f", all playing as {label},")


def section(results: Sequence[Measures], method: str, n_played: int = 0, who: str = "") -> Section:
    tables = {len(result.seats): result.seat_table() for result in results}
    findings, edges, shown = [], {}, []
    for result in results:
        n, first, last = len(result.seats), result.seats[0], result.seats[-1]
        if not first.n:
            findings.append(f"With {words.players(n)} no game had a winner.")
            continue
        edges[n] = shifted(first.rate(), -1 / n)
        verdict = {1: "more than", 0: "not clearly different from", -1: "less than"}[edges[n].sign]
        findings.append(
            f"With {words.players(n)} the first seat takes {words.percent(first.rate())} of the wins, which "
            f"is {verdict} an even share of {1 / n:.1%}."
        )
        shown.append(
            {
                "Table": words.players(n),
                "First seat": words.percent(first.rate()),
                "Dealer": words.percent(last.rate()),
                "Gap, in percentage points": words.signed(first.minus(last), factor=100),
            }
        )
    answer = "No game had a winner, so these games cannot say."
    if edges:
        n, edge = next(iter(edges.items()))
        verdict = {1: "is an advantage", 0: "makes no clear difference", -1: "is a handicap"}[edge.sign]
        answer = (
            f"With {words.players(n)}{who} it {verdict}: {words.edge(edge)} on an even share of the wins."
        )
        if larger := [
            f"{words.signed(edges[k], factor=100)} with {words.players(k)}" for k in edges if k != n
        ]:
            answer += f" That figure is {listed(larger)}."

    n_games = sum(result.n_games for result in results)
    data = pd.concat(tables, names=["n_players"]).reset_index()
    if len(tables) > 1:
        chart = line_chart(
            "seats", data, ("seat", "win_share", "n_players"), ("Seats", "Seat", "Share of the wins"), None
        )
    else:
        (table,) = tables.values()
        chart = Chart("seats", functools.partial(seat_advantage, table, n_games))
    return Section(
        "seats",
        "How much is the first seat worth?",
        answer,
        findings,
        f"{method} Games without a winner are left out.",
        [chart],
        [Table("seats", data, "Share of the wins", pd.DataFrame(shown) if shown else None)],
        n_played,
    )
