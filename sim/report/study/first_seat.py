"""How much is the first seat worth?"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import pandas as pd

from sim.analysis.measures import Measures
from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate, shifted
from sim.report.charts.standings import seat_advantage
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table
from sim.report.study.field import Field
from sim.text import count

_BUDGET = 240_000
_VERDICTS = {1: "is an advantage", 0: "makes no clear difference", -1: "is a handicap"}


def study(field: Field, pair: tuple[str, str]) -> Section:
    """Copies of the quicker strategy play each other, so that only their seats differ."""
    label = min(pair, key=lambda name: field.costs.get(name, 0))
    lineups = [[label] * n for n in field.table_sizes]
    n_games = field.size(_BUDGET, lineups)
    results = [field.measure(lineup, n_games, field.options_for("seats", len(lineup))) for lineup in lineups]
    return section(
        results, f"Copies of {label} played {count(n_games)} at each table, so only the seats differ."
    )


def section(results: Sequence[Measures], method: str) -> Section:
    tables, findings = {}, []
    for result in results:
        n = len(result.labels)
        tables[n] = table = result.seat_table()
        if not table["n_decided"].iloc[0]:
            findings.append(Finding(f"With {words.players(n)} no game had a winner."))
            continue
        first, last = (Estimate.read(table.iloc[seat], "win_share") for seat in (0, -1))
        shares = [f"it takes {words.amount(first.value)} of the wins"]
        shares += [f"the dealer {words.amount(last.value)}"] * (n > 2)
        verdict = _VERDICTS[shifted(first, -1 / n).sign]
        text = f"With {words.players(n)} the first seat {verdict}: {listed(shares)}."
        draw = functools.partial(seat_advantage, table, result.n_games)
        findings.append(Finding(text, Chart(f"seats-{n}" if findings else "seats", draw)))
    data = pd.concat(tables, names=["n_players"]).reset_index()
    method += " Games without a winner are left out."
    return Section("seats", "How much is the first seat worth?", findings, method, [Table("seats", data)])
