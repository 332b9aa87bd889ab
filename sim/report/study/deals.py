"""What does the deal size change, and are the standard deals good choices?"""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

import pandas as pd

from sim.analysis.deal_sizes import HAND_SIZES, deal_sizes
from sim.analysis.result import listed
from sim.analysis.stats.intervals import Estimate, shifted
from sim.game.rules import STANDARD_DEAL
from sim.report.charts.deals import METRICS
from sim.report.study import words
from sim.report.study.content import Chart, Section, Table
from sim.report.study.field import TABLE_SIZES, Field, can_deal
from sim.text import count

_BUDGET = 1_200_000
_RANGED = ("hand_size", "turns", "score")

# What a good deal size is. The limits are a matter of taste, so the page states them.
_MOST_STALEMATES = 0.05
_LARGEST_EDGE = 0.05
_TURNS_EACH = (4, 15)
# High, since a strategy that holds its melds back ends most games in rummy at any deal size.
_MOST_RUMMIES = 0.9
_TESTS = (
    "We call a deal size good if it passes four tests, whose limits are our own choice, made with "
    "results for the built-in strategies in view. Games finish: at "
    f"most {_MOST_STALEMATES:.0%} end in stalemate. Seats are fair: the first seat's share of the wins is "
    f"within {_LARGEST_EDGE * 100:g} percentage points of an even one. The length is right: each player gets "
    f"{_TURNS_EACH[0]} to {_TURNS_EACH[1]} turns on average. The table matters: at most {_MOST_RUMMIES:.0%} "
    "of the games end in rummy."
)


def study(field: Field, pair: tuple[str, str]) -> Section:
    lineups = [
        pair * (n // 2)
        for n, size in itertools.product(TABLE_SIZES, HAND_SIZES)
        if can_deal(field.rules.replace(hand_size=size), n)
    ]
    n_games = field.size(_BUDGET, lineups)
    result = deal_sizes(
        {label: field.strategy(label) for label in pair},
        n_games=n_games,
        n_players=TABLE_SIZES,
        seed=field.seed_for("deal sizes"),
        rules=field.rules,
        n_jobs=field.n_jobs,
        progress=False,
    )
    table = result.table.assign(verdict=[verdict(row) for row in result.table.to_dict("records")])
    cells = {(row["n_players"], row["hand_size"]): row for row in table.to_dict("records")}
    standard = [cells[n, STANDARD_DEAL[n]] for n in TABLE_SIZES]
    others = [row["verdict"] for (n, size), row in cells.items() if size != STANDARD_DEAL[n]]
    charts = [
        Chart(f"deal-size-{metric.replace('_', '-')}", functools.partial(result.plot, metric=metric))
        for metric in METRICS
    ]
    return Section(
        "deal-size",
        "What does the deal size change, and are 10, 7 and 6 cards good choices?",
        _ranges(table[table["n_players"] == 2].dropna(subset="turns"), pair) + answer(standard, others),
        [
            *_effects([row for (n, _), row in cells.items() if n == 2], pair),
            _TESTS,
            *(_judgement(row, table) for row in standard),
        ],
        f"{pair[0]} and {pair[1]} each took half of the seats, for {count(n_games)} at each deal size. "
        "Length and score are those of games in which somebody went out, so the rare stalemate that runs to "
        "the turn limit does not distort them. A test is passed or failed only if the whole interval is on "
        "one side of its limit. The strategies were not tuned for each deal size.",
        charts,
        [Table("deal-sizes", table, "The standard deals", _shown(standard))],
        int(table["n_games"].sum()),
    )


def outcomes(row: dict[Any, Any]) -> dict[str, bool | None]:
    """For each test, whether a deal size passes it; None if the interval lies across a limit."""
    return {
        "stalemates": _within(_estimate(row, "stalemate_rate"), 0, _MOST_STALEMATES),
        "fair seats": _within(_estimate(row, "first_seat_edge"), -_LARGEST_EDGE, _LARGEST_EDGE),
        "length": _within(_turns_each(row), *_TURNS_EACH),
        "the rummy rate": _within(_estimate(row, "rummy_rate"), 0, _MOST_RUMMIES),
    }


def verdict(row: dict[Any, Any]) -> str:
    results = outcomes(row).values()
    return "fails" if False in results else "open" if None in results else "good"


def _within(estimate: Estimate, low: float, high: float) -> bool | None:
    if low <= estimate.low and estimate.high <= high:
        return True
    return False if estimate.high < low or estimate.low > high else None


def _estimate(row: dict[Any, Any], name: str) -> Estimate:
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


def _turns_each(row: dict[Any, Any]) -> Estimate:
    return shifted(_estimate(row, "turns"), times=1 / row["n_players"])


def _deal(row: dict[Any, Any]) -> str:
    return f"{row['hand_size']} cards for {words.players(row['n_players'])}"


def _tests(row: dict[Any, Any], outcome: bool | None) -> str:
    return listed([name for name, result in outcomes(row).items() if result is outcome])


def _status(row: dict[Any, Any]) -> str:
    if row["verdict"] == "open":
        return f"cannot be judged on {_tests(row, None)} from these games"
    return "passes" if row["verdict"] == "good" else f"fails on {_tests(row, False)}"


def _ranges(rows: pd.DataFrame, pair: tuple[str, str]) -> str:
    if len(rows) < 2:
        return ""
    cards, turns, score = (f"{rows[name].min():.0f} to {rows[name].max():.0f}" for name in _RANGED)
    return (
        f"With two players and hands of {cards} cards, games of {pair[0]} against {pair[1]} averaged "
        f"{turns} turns and {score} points. "
    )


def answer(standard: list[dict[Any, Any]], others: list[str]) -> str:
    """The verdict on the standard deals, and from the `others`' verdicts, how rare a pass is."""
    by = "By our tests of stalemates, fair seats, length and rummy rate"
    verdicts = {row["verdict"] for row in standard}
    n_good, n_open = others.count("good"), others.count("open")
    share = f"{n_good} of the {len(others)} other deals tried"
    unsettled = f" ({n_open} too close to call)" if n_open else ""
    if verdicts == {"good"}:
        rest = f"but so {'is' if n_good == 1 else 'are'}" if n_good else "against"
        return f"{by}, all three standard deals are good, {rest} {share}{unsettled}."
    if verdicts == {"open"}:
        return f"{by}, these games are too few to judge the standard deals."
    each = "; ".join(f"{_deal(row)} {_status(row)}" for row in standard)
    return f"{by}: {each}. {share} {'passes' if n_good == 1 else 'pass'}{unsettled}."


def _judgement(row: dict[Any, Any], table: pd.DataFrame) -> str:
    sizes = table[table["n_players"] == row["n_players"]]
    good, unsettled = (sizes.loc[sizes["verdict"] == name, "hand_size"].tolist() for name in ("good", "open"))
    tried = f"Of the hands of {sizes['hand_size'].min()} to {sizes['hand_size'].max()} cards"
    passes = f"those of {_spans(good)} pass" if good else "none clearly passes"
    undecided = f", and those of {_spans(unsettled)} are too close to call" if unsettled else ""
    return f"Dealing {_deal(row)} {_status(row)}. {tried}, {passes}{undecided}."


def _spans(sizes: list[int]) -> str:
    """Such as "3, 5 to 8 and 10"."""
    runs = [
        [size for _, size in run] for _, run in itertools.groupby(enumerate(sizes), lambda x: x[1] - x[0])
    ]
    return listed(
        [text for run in runs for text in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    )


def _effects(rows: list[dict[Any, Any]], pair: tuple[str, str]) -> list[str]:
    """Each measure at the smallest, the standard and the largest deal for two players."""
    shown = [row for row in rows if row["hand_size"] in (HAND_SIZES[0], STANDARD_DEAL[2], HAND_SIZES[-1])]
    measures = (
        ("win_share", f"the share of the wins that {pair[0]} takes from {pair[1]}", words.percent),
        ("turns", "the number of turns in a game", words.number),
        ("score", "the score for going out", words.number),
        ("rummy_rate", "the share of games that end in rummy", words.percent),
    )
    lines: list[str] = []
    for name, meaning, write in measures:
        known = [row for row in shown if not math.isnan(row[name])]
        if known:
            values = [f"{write(_estimate(row, name))} with {row['hand_size']} cards" for row in known]
            lines.append(
                words.sentence(f"{'' if lines else 'for two players, '}{meaning} is {listed(values)}")
            )
    return lines


def _shown(standard: list[dict[Any, Any]]) -> pd.DataFrame:
    rows = [
        {
            "Deal": _deal(row),
            "Stalemates": words.percent(_estimate(row, "stalemate_rate")),
            "First seat's edge, percentage points": words.signed(
                _estimate(row, "first_seat_edge"), factor=100
            ),
            "Turns for each player": words.number(_turns_each(row)),
            "Rummy rate": words.percent(_estimate(row, "rummy_rate")),
            "Verdict": row["verdict"],
        }
        for row in standard
    ]
    return pd.DataFrame(rows)
