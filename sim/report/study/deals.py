"""What does the deal size change?"""

from __future__ import annotations

import functools
import statistics

import pandas as pd

from sim.analysis.compare.deal_sizes import HAND_SIZES, deal_sizes, even_tables
from sim.analysis.stats import curves
from sim.analysis.stats.intervals import Estimate
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table
from sim.report.study.field import Field, can_deal
from sim.text import count

_BUDGET = 1_500_000


def study(field: Field, pair: tuple[str, str]) -> Section:
    lineups = [
        pair * (n // 2)
        for n in even_tables(field.game)
        for size in HAND_SIZES
        if can_deal(field.rules.replace(hand_size=size), n)
    ]
    n_games = field.size(_BUDGET, lineups)
    result = deal_sizes(field.lineup(pair), n_games=n_games, **field.options_for("deal sizes").keywords())
    table, bonus = result.table, field.game.bonus
    field.n_played += int(table["n_games"].sum())
    # For each column: what it is called, its unit, and the tables to speak of.
    subjects = {
        "turns": ("the length of a game", "turns", [2]),
        "score": ("the score", "points", sorted({2, int(table["n_players"].max())})),
        "win_share_by_seat": (f"{pair[0]}'s share of the wins against {pair[1]}", "", [2]),
        "first_seat_edge": ("the first seat's edge", "percentage points", [2]),
        f"{bonus}_rate": (f"the {bonus} rate", "", [2]),
    }
    findings: list[Finding] = []
    for name, (subject, unit, sizes) in subjects.items():
        shapes = [
            f"With {words.players(n)}, {subject} {describe(_curve(table, n, name), unit, not findings)}"
            for n in sizes
        ]
        file = f"deal-size-{name.removesuffix('_by_seat').replace('_', '-')}"
        findings.append(Finding(" ".join(shapes), Chart(file, functools.partial(result.plot, metric=name))))
    return Section(
        "deal-size",
        "What does the deal size change?",
        findings,
        f"{pair[0]} and {pair[1]} each took half of the seats, for {count(n_games)} at each deal size. They "
        "were not tuned for each size. Length and score are those of games in which somebody went out. The "
        "first seat's edge is its share of the wins less an even share.",
        [Table("deal-sizes", table)],
    )


def describe(curve: curves.Curve, unit: str, brief: bool = False) -> str:
    """The shape of a curve over hand sizes, as the rest of a sentence. `brief` gives one value at most."""
    unclear = "shows no clear pattern in these games."
    if len(curve) < 2:
        return unclear
    (start, direction), ends = curves.shape(curve), {sign: curves.extremes(curve, sign) for sign in (1, -1)}

    def value(*sizes: int) -> str:
        return words.amount(statistics.fmean(curve[size].value for size in sizes), unit)

    def at(sizes: list[int]) -> str:
        return f"at {words.spans(sizes, curve, 'or')} cards ({value(*sizes)})"

    moves, last = "rises" if direction > 0 else "falls", value(max(curve))
    if not direction:
        if set(ends[1]) & set(ends[-1]):
            return unclear
        text = f"is highest {at(ends[1])}" + ("" if brief else f" and lowest {at(ends[-1])}")
    elif start == min(curve):
        text = f"{moves} with the deal, from {value(start)} to {last}"
    else:
        text = f"{'is lowest' if direction > 0 else 'peaks'} {at(ends[-direction])} and then {moves}"
        text += "" if brief else f" to {last}"
    if step := curves.zigzag(curve, 3):
        is_exception = 3 in curve and 4 in curve and curves.compared(curve[3], curve[4]) != step
        text += (
            f", with a {'bump' if step > 0 else 'dip'} at each {'larger ' * is_exception}multiple of three"
        )
    return f"{text}."


def _curve(table: pd.DataFrame, n_players: int, name: str) -> curves.Curve:
    rows = table[table["n_players"] == n_players].dropna(subset=name).to_dict("records")
    return {row["hand_size"]: Estimate.read(row, name) for row in rows}
