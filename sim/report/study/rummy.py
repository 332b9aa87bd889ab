"""Does playing for rummy pay?"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from sim.analysis.deal_sizes import first_share
from sim.analysis.measures import Measures, Sums, pooled
from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate, shifted
from sim.report.charts import lettering
from sim.report.study import words
from sim.report.study.content import Section, Table, bar_chart, line_chart
from sim.report.study.field import Field
from sim.text import count

_BUDGET = 720_000
#: How many of its own turns a hoarder waits for a rummy. The answer in short is for `_SHORT` and `_LONG`.
_PATIENCES = (2, 4, 6, 9, 14, 20)
_SHORT, _LONG = 6, 20
_MORE = {1: "more", -1: "fewer"}


def study(field: Field, pair: tuple[str, str]) -> Section:
    """Whatever `pair` is, hoarders play hoarders with no patience, so that only the holding differs."""
    field = field.of_built_ins()
    lineups = {
        (n, patience): [f"hoarder(patience={patience})", "hoarder(patience=0)"] * (n // 2)
        for n in field.table_sizes
        for patience in _PATIENCES
    }
    n_games = field.size(_BUDGET, lineups.values())
    cells = {}
    for (n, patience), lineup in lineups.items():
        result = field.play(lineup, n_games, field.seed_for("rummy", n))
        cells[n, patience] = _Holding(
            first_share(result).rate(),
            pooled(result.net_points[label] for label in result.labels[::2]).mean(result.stake),
            result.rummies.rate(),
        )
    table = pd.DataFrame(
        {"n_players": n, "patience": patience, "n_games": n_games}
        | cell.win_share.columns("win_share")
        | cell.net_points.columns("net_points")
        | cell.rummy_rate.columns("rummy_rate")
        for (n, patience), cell in cells.items()
    )
    signs = {key: (shifted(cell.win_share, -0.5).sign, cell.net_points.sign) for key, cell in cells.items()}
    return Section(
        "rummy",
        "Does playing for rummy pay?",
        f"{answer(signs)} {_shares(field.table_sizes[0], cells)}",
        [_finding(n, cells) for n in field.table_sizes],
        "Half of the seats held their melds back for some turns of their own in the hope of going rummy, as "
        "hoarder does. The others were the same strategy with no patience, so that only the holding differs. "
        f"Each point is {count(n_games)}. Holding melds also denies the others their lay-offs, which "
        "counts here too, and a cleverer rule for when to give up could do better.",
        [
            line_chart(
                f"rummy-{name}",
                table,
                ("patience", column, "n_players"),
                ("Holding melds", "Turns waited, at most", column),
                None,
            )
            for name, column in (("wins", "win_share"), ("net-points", "net_points"))
        ],
        [Table("rummy", table)],
        n_games * len(cells),
    )


class _Holding(NamedTuple):
    win_share: Estimate
    net_points: Estimate
    rummy_rate: Estimate


def answer(signs: Mapping[tuple[int, int], tuple[int, int]]) -> str:
    """In words, from the signs of the gains in wins and in net points, by player count and patience."""
    sentences = []
    for start, patience in (("Holding melds back for", _SHORT), ("Waiting", _LONG)):
        gains: dict[tuple[int, ...], list[str]] = {}
        for (place, what), (sign, more) in itertools.product(enumerate(("wins", "points")), _MORE.items()):
            if counts := tuple(
                n for n, turns in signs if turns == patience and signs[n, turns][place] == sign
            ):
                gains.setdefault(counts, []).append(f"{more} {what}")
        effects = [f"{' and '.join(found)} with {words.players(*counts)}" for counts, found in gains.items()]
        effect = f"brings {'; '.join(effects)}" if effects else "makes no clear difference"
        sentences.append(f"{start} up to {patience} turns {effect}.")
    return " ".join(sentences)


def _shares(n: int, cells: Mapping[tuple[int, int], _Holding]) -> str:
    short, long = (words.percent(cells[n, patience].win_share) for patience in (_SHORT, _LONG))
    return (
        f"With {words.players(n)}, a hoarder that waits {_SHORT} turns takes {short} of the wins from one "
        f"that never waits; at {_LONG} turns, {long}."
    )


def _finding(n: int, cells: Mapping[tuple[int, int], _Holding]) -> str:
    short, long = cells[n, _SHORT], cells[n, _LONG]
    return (
        f"With {words.players(n)}, those who wait up to {_SHORT} turns take {words.percent(short.win_share)} "
        f"of the wins and each net {words.signed(short.net_points, 'points')} a game. If they wait up to "
        f"{_LONG}, they take {words.percent(long.win_share)} and net {words.signed(long.net_points)}, and "
        f"rummy ends {words.percent(long.rummy_rate)} of the games."
    )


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
    return Section(
        "rummy",
        "How often does a game end in rummy, and what is that worth?",
        f"Rummy ends {words.percent(measures.rummies.rate())} of the games.",
        [f"On average, {listed(worth)}."] if worth else [],
        "This says what a rummy was worth when it came. It does not show that playing for one pays, since "
        "the failed attempts cannot be told from other losses.",
        [bar_chart("rummy", table, "score", "Score by ending", "Mean points", lettering.as_number)],
        [Table("rummy", table)],
    )
