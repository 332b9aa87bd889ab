"""What does the better of two strategies do that the other does not?"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Unpack

import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.habits import EARLY_TURNS, Habits
from sim.analysis.measures import Measures
from sim.analysis.result import Look
from sim.analysis.stats.sums import Sums
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas
from sim.report.charts.lettering import as_number, as_percent
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table, bar_chart, line_chart
from sim.report.study.field import Field
from sim.text import count

_BUDGET = 200_000
# Every decision of these games is held in memory.
_MOST_GAMES = 20_000
# A turn with fewer decisions than this is left out of the charts by turn.
_FEWEST = 30
# Losses that are cheaper by this share say more than any one habit, and so open the answer.
_TELLING = 0.25
_TURN = ("turn", "Its own turn")


def study(field: Field, rivals: tuple[str, str]) -> Section:
    better, other = rivals
    n_games = min(field.size(_BUDGET, [[label, other] for label in rivals]), _MOST_GAMES)
    habits, losses = {}, {}
    for label in rivals:
        run = field.run([label, other], n_games, field.options_for("habits"), record=True)
        habits[label], result = Habits(run, label), Measures(run)
        paid, lost = (result.by_strategy(name)[run.labels[1]] for name in ("points", "win_rate"))
        losses[label] = dataclasses.replace(paid, sizes=lost.totals)
    rates, holding, points = (
        {label: getattr(one, name) for label, one in habits.items()}
        for name in ("rates", "holding", "points")
    )
    all_rates = _table(rates, "habit", "rate", 0)
    by_turn = _table(holding, "turn", "holding_rate", _FEWEST), _table(points, "turn", "held_points", _FEWEST)
    paying = pd.DataFrame(
        [losses[label].estimate().columns("paid") for label in rivals], pd.Index(rivals, name="strategy")
    )

    def draw(ax: Axes, **look: Unpack[Look]) -> Axes:
        canvas = Canvas(ax, look, grid="x")
        for (label, colour), offset in zip(
            canvas.palette.strategies(rivals).items(), (-0.2, 0.2), strict=True
        ):
            rows = all_rates[all_rates["strategy"] == label].set_index("habit")
            marks.bars(canvas, rows, "rate", as_percent, [colour], offset=offset, height=0.38)
            canvas.keys[label] = ax.containers[-2][0]
        return canvas.finish("Habits", x="Share of its chances")

    findings = [Finding(answer(rates), Chart("habits", draw))]
    for sums, table, verbs, title, y in (
        (
            holding,
            by_turn[0],
            ("holds back more often", "holds back less often"),
            "Holding back",
            "Share of its chances",
        ),
        (points, by_turn[1], ("holds more points", "holds fewer points"), "Points in hand", "Mean points"),
    ):
        if len(table):
            column = table.columns[2]
            chart = line_chart(
                f"habits-{column.replace('_', '-')}", table, title, _TURN, (column, y), "strategy", None
            )
            findings.append(Finding(_by_turn(sums, verbs), chart))
    if (gap := losses[better].minus(losses[other])).sign:
        mine, theirs = (words.amount(losses[label].value, "points") for label in rivals)
        how = "cheaply" if gap.sign < 0 else "dearly"
        chart = bar_chart("habits-losses", paying, "paid", "What a loss costs", "Mean points paid", as_number)
        findings.append(
            Finding(f"{better} loses more {how}: a loss costs it {mine}, and costs {other} {theirs}.", chart)
        )
        if gap.value < -_TELLING * losses[other].value:
            findings = [*findings[:0:-1], findings[0]]
    return Section(
        "habits",
        f"What does {better} do that {other} does not?",
        findings,
        f"Each played {count(n_games)} against {other}, from the same seed, and run.decisions listed its "
        f"choices. Its first {EARLY_TURNS} turns count as early. A habit's rate depends on the positions "
        "that the strategy gets into. It shows how the two differ, and not which difference makes the "
        "better player.",
        [
            Table("habits", all_rates),
            Table("habits-by-turn", pd.merge(*by_turn, how="outer")),
            Table("losses", paying),
        ],
    )


def answer(rates: Mapping[str, Mapping[str, Sums]]) -> str:
    """The habit in which the first of two strategies differs most from the second."""
    (better, own), (other, others) = rates.items()
    gaps = {habit: own[habit].minus(others[habit]) for habit in own}
    # The largest of several gaps is seldom small by chance, so it must clear twice its margin.
    clear = [habit for habit, gap in gaps.items() if gap.sign and abs(gap.value) > gap.high - gap.low]
    if not clear:
        return "These games show no clear difference in their habits."
    habit = max(clear, key=lambda name: abs(gaps[name].value))
    mine, theirs = (words.amount(sums[habit].value) for sums in (own, others))
    return f"The widest gap in habits: {better} {habit} at {mine} of its chances, and {other} at {theirs}."


def _by_turn(sums: Mapping[str, Mapping[int, Sums]], verbs: tuple[str, str]) -> str:
    (better, own), (other, others) = sums.items()
    signs = {
        turn: own[turn].minus(others[turn]).sign
        for turn in own
        if min(own[turn].n, others[turn].n) >= _FEWEST
    }
    claims = [
        f"{verb} in turn{'s' * (len(turns) > 1)} {words.spans(turns, own)}"
        for verb, sign in zip(verbs, (1, -1), strict=True)
        if (turns := [turn for turn in signs if signs[turn] == sign])
    ]
    if not claims:
        return f"In no turn is it clear that {better} {verbs[0]} than {other}, or the reverse."
    return f"Beside {other}, {better} {', and '.join(claims)}."


def _table(sums: Mapping[str, Mapping], key: str, name: str, fewest: int) -> pd.DataFrame:
    rows = [
        (label, value, *one.estimate())
        for label in sums
        for value, one in sums[label].items()
        if one.n >= fewest
    ]
    return pd.DataFrame(rows, columns=["strategy", key, name, f"{name}_low", f"{name}_high"])
