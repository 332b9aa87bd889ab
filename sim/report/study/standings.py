"""Which strategy wins most, and which scores most?"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.measures import Measures, Sums, added, pooled
from sim.analysis.result import listed
from sim.analysis.stats.intervals import shifted
from sim.report.charts import standings
from sim.report.study import words
from sim.report.study.content import Chart, Section, Table, line_chart
from sim.report.study.field import Field
from sim.text import count

_BUDGET = 400_000
_MOST_LINEUPS = 35
_SUMS = ("wins", "shares", "points", "net_points")


@dataclasses.dataclass
class Standing:
    """Each strategy's results at tables of one size, a seat at a time, over all its line-ups."""

    n_players: int
    n_games: int = 0
    stake: float = 0.0
    wins: dict[str, Sums] = dataclasses.field(default_factory=dict)
    shares: dict[str, Sums] = dataclasses.field(default_factory=dict)
    points: dict[str, Sums] = dataclasses.field(default_factory=dict)
    net_points: dict[str, Sums] = dataclasses.field(default_factory=dict)
    scores: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    #: Points a win, where `points` are points a game.
    winning_scores: dict[str, Sums] = dataclasses.field(default_factory=dict)
    meetings: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def add(self, lineup: Sequence[str], measures: Measures) -> None:
        self.n_games += measures.n_games
        self.stake = max(self.stake, measures.stake)
        for label, seated in zip(lineup, measures.labels, strict=True):
            for name in _SUMS:
                _pool(getattr(self, name), label, getattr(measures, name)[seated])
            _pool(
                self.winning_scores, label, Sums(measures.points[seated].totals, measures.wins[seated].totals)
            )
            self.scores[label] = added(self.scores.get(label, ()), measures.scores[seated])
            if self.n_players == 2:
                self.meetings.append(
                    {"strategy": label, "opponent": lineup[lineup[0] == label], "n_games": measures.n_games}
                    | measures.wins[seated].rate().columns("win_rate")
                    | measures.shares[seated].rate().columns("win_share")
                    | measures.net_points[seated].mean(measures.stake).columns("net_points")
                )

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """A row for each strategy, most wins first. `win_ratio` is 1 for an even share of the wins."""
        rows = {
            label: {"n_players": self.n_players, "n_games": wins.n}
            | wins.rate().columns("win_rate")
            | shifted(self.shares[label].rate(), times=self.n_players).columns("win_ratio")
            | self.points[label].mean(self.stake, low=0.0).columns("points")
            | self.net_points[label].mean(self.stake).columns("net_points")
            for label, wins in self.wins.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")
        return table.sort_values("win_rate", ascending=False, kind="stable")


def round_robin(field: Field, n_players: int) -> Standing:
    """Play the line-ups of one table size, each on deals of its own."""
    tables = lineups(field, n_players)
    n_games = field.size(_BUDGET, tables)
    standing = Standing(n_players)
    for number, lineup in enumerate(tables):
        standing.add(lineup, field.play(lineup, n_games, field.seed_for("standings", n_players, number)))
    return standing


def lineups(field: Field, n_players: int) -> list[tuple[str, ...]]:
    """Tables at which every strategy gets as many seats: every choice of them, unless those are too many."""
    labels, n = list(field.strategies), len(field.strategies)
    most = n if field.slow() else max(_MOST_LINEUPS, n)
    if n_players == 2 or 0 < math.comb(n, n_players) <= most:
        return list(itertools.combinations(labels, n_players))
    shuffler = random.Random(field.seed_for("tables", n_players))
    circles = [shuffler.sample(range(n), n) for _ in range(most // n if n > n_players else 1)]
    tables = [
        sorted(circle[(start + seat) % n] for seat in range(n_players))
        for circle in circles
        for start in range(n)
    ]
    return [tuple(labels[i] for i in table) for table in (tables[:1] if n_players % n == 0 else tables)]


def section(results: Sequence[Standing], colours: Mapping[str, str], method: str) -> Section:
    """The first of `results` gets the detail, and the others a sentence each."""
    main, *larger = results
    winners, scorers = words.leaders(main.wins), words.leaders(main.points, main.stake)
    richest = words.leaders(main.net_points, main.stake)
    with_players = f"With {words.players(main.n_players)}"
    wins, scores = "wins most", "scores most"
    if len(winners) == 1:
        wins += f", {words.percent(main.wins[winners[0]].rate())} of its games in this field"
    if len(scorers) == 1:
        scores += f", {words.number(main.points[scorers[0]].mean(main.stake, low=0.0), 'points')} a game"
    if len(winners) == 1 and winners == scorers:
        answer = f"{with_players}, {winners[0]} {wins}, and {scores}."
    elif len(winners) > 1 and set(winners) == set(scorers):
        answer = f"{with_players}, {_who(winners, 'wins most, nor which scores most')}."
    else:
        answer = f"{with_players}, {_who(winners, wins)}; {_who(scorers, scores)}."
    findings = [
        f"{with_players}, {_wins(main, winners)}{_lead(main, winners)}.",
        f"On points, {_points(main, scorers)}. Counting those paid too, {_net_points(main, richest)}.",
    ]
    if len(main.meetings) > 2:
        findings.append(_head_to_head(main, winners[0]))
    sizes_won: dict[str, list[int]] = {}
    unsettled = []
    for result in larger:
        best, best_net = words.leaders(result.wins), words.leaders(result.net_points, result.stake)
        findings.append(
            f"With {words.players(result.n_players)}, {_wins(result, best)}; {_net_points(result, best_net)}."
        )
        if len(best) == 1:
            sizes_won.setdefault(best[0], []).append(result.n_players)
        else:
            unsettled.append(result.n_players)
    for label, sizes in sizes_won.items():
        answer += f" With {words.players(*sizes)}, {label} wins most{' too' * ([label] == winners)}."
    if unsettled:
        answer += f" With {words.players(*unsettled)}, no strategy clearly wins most."

    whole = pd.concat([result.table for result in results]).reset_index()
    n_games = sum(result.n_games for result in results)
    n = main.n_players
    charts = [
        Chart(name, functools.partial(standings.ranked, main.table, column, main.n_games, n))
        for name, column in (("win-rates", "win_rate"), ("points", "points"))
    ]
    if larger:
        charts += [
            line_chart(
                f"{name}-by-table-size", whole, ("n_players", column, "strategy"), (y, "Players", y), even
            )
            for name, column, y, even in (
                ("wins", "win_ratio", "Wins", 1),
                ("net-points", "net_points", "Net points", 0),
            )
        ]
    tables = [Table("standings", whole, f"Standings with {words.players(n)}", _shown(main))]
    if len(main.meetings) > 2:
        tables.append(Table("head-to-head", pd.DataFrame(main.meetings)))
    question = "Which strategy wins most, and which scores most?"
    return Section("standings", question, answer, findings, method, charts, tables, n_games)


def method(field: Field, results: Sequence[Standing]) -> str:
    """How the round robin was played."""
    n = len(field.strategies)
    text = f"Every pair of strategies played {count(results[0].n_games // math.comb(n, 2))}."
    for result in results[1:]:
        tables = count(len(lineups(field, result.n_players)), "line-up")
        text += f" With {words.players(result.n_players)}, {count(result.n_games)} were played by {tables}."
    return (
        f"{text} Every strategy had as many seats as any other, and its figures are those of one seat. "
        "They hold against this field: other opponents could change the order."
    )


def _pool(sums: dict[str, Sums], label: str, more: Sums) -> None:
    sums[label] = pooled([sums[label], more]) if label in sums else more


def _who(leaders: list[str], does: str) -> str:
    if len(leaders) == 1:
        return f"{leaders[0]} {does}"
    choice = f"whether {' or '.join(leaders)}" if len(leaders) == 2 else "which strategy"
    return f"these games do not settle {choice} {does}"


def _figures(leaders: list[str], texts: list[str], does: str) -> str:
    if len(leaders) == 1:
        return f"{leaders[0]} {does}, at {texts[0]}"
    each = listed([f"{label} at {text}" for label, text in zip(leaders, texts, strict=True)])
    return f"these games do not settle which {does}: {each}"


def _wins(result: Standing, leaders: list[str]) -> str:
    rates = [words.percent(result.wins[label].rate()) for label in leaders]
    return _figures(leaders, rates, "wins the largest share of its games")


def _points(result: Standing, leaders: list[str]) -> str:
    means = [words.number(result.points[label].mean(result.stake, low=0.0)) for label in leaders]
    return _figures(leaders, means, "scores most a game")


def _net_points(result: Standing, leaders: list[str]) -> str:
    means = [words.signed(result.net_points[label].mean(result.stake)) for label in leaders]
    return _figures(leaders, means, "has the most net points a game")


def _lead(result: Standing, leaders: list[str]) -> str:
    if len(leaders) > 1:
        return ""
    first, second = result.table.index[:2]
    return f". Its lead over {second} is {words.edge(result.wins[first].minus(result.wins[second]))}"


def _head_to_head(result: Standing, label: str) -> str:
    """A round robin can be won by routing the weak, so this says whom the leader really beats."""
    opponents: dict[str, list[str]] = {"beats": [], "loses to": [], "is too close to call against": []}
    for row in result.meetings:
        if row["strategy"] == label:
            low, high = row["win_share_low"], row["win_share_high"]
            verb = "beats" if low > 0.5 else "loses to" if high < 0.5 else "is too close to call against"
            opponents[verb].append(row["opponent"])
    if len(opponents["beats"]) == len(result.wins) - 1:
        return f"Head to head, {label} wins more games than each of the others."
    clauses = [f"{verb} {listed(names)}" for verb, names in opponents.items() if names]
    return f"Head to head, counting wins, {label} {'; it '.join(clauses)}."


def _shown(result: Standing) -> pd.DataFrame:
    rows = [
        {
            "Strategy": label,
            "Win rate": words.percent(result.wins[label].rate()),
            "Points a game": words.number(result.points[label].mean(result.stake, low=0.0)),
            "Net points a game": words.signed(result.net_points[label].mean(result.stake)),
        }
        for label in result.table.index
    ]
    return pd.DataFrame(rows)
