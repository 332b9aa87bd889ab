"""`tournament`: a round robin with ratings."""

from __future__ import annotations

import dataclasses
import itertools
import math
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.metrics import Scores
from sim.analysis.result import Look, Result, listed, readable
from sim.analysis.seating import SCORE_BYTES
from sim.analysis.stats import ratings
from sim.analysis.stats.intervals import Estimate, Units
from sim.analysis.warning import warn_once
from sim.checks import whole_number
from sim.errors import InputError
from sim.loading.lineup import Lineup, resolve_lineup
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS
from sim.runs.budget import fitting, game_bytes
from sim.runs.options import Options, Shared, plays
from sim.runs.progress import progress_bar
from sim.runs.run import Run
from sim.runs.simulation import play
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TABLES = 100_000


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Tournament(Result):
    """The result of `tournament`.

    `table` has each strategy's rank, rating, win rate and net points, best first. `pairs` has a row for each
    strategy and opponent, and `head_to_head` its `win_share` as a matrix. In each of `cycles`, every strategy
    beats the next, and the last beats the first. `n_games` counts all tables.
    """

    n_players: int
    n_games: int
    table: pd.DataFrame
    pairs: pd.DataFrame
    cycles: list[tuple[str, ...]]
    seed: int

    @property
    def head_to_head(self) -> pd.DataFrame:
        shares = self.pairs.pivot(index="strategy", columns="opponent", values="win_share")
        return shares.reindex(index=self.table.index, columns=self.table.index.rename("opponent"))

    def plot(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The head-to-head results as a heat map."""
        return report.plot_head_to_head(self, ax, **look)

    def plot_ratings(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The ratings with their intervals."""
        return report.plot_ratings(self, ax, **look)

    def _title(self) -> str:
        return f"Round robin of {len(self.table)} strategies, {self.n_players} players, {count(self.n_games)}"

    def _sentences(self) -> list[str]:
        lines = []
        for rank, tier in self.table.groupby("rank"):
            if len(tier) > 1:
                names = listed(list(tier.index))
                lines.append(f"{names} share rank {rank}: these games do not settle their order.")
            elif rank == 1:
                lines.append(f"{tier.index[0]} is rated highest, clear of all the others.")
        richest = str(self.table["net_points"].idxmax())
        if self.table["net_points_low"].loc[richest] > self.table["net_points_high"].iloc[0]:
            lines.append(f"Ratings count wins only: {richest} has the most net points.")
        for cycle in self.cycles:
            chain = ", which beats ".join([*cycle[1:], cycle[0]])
            lines.append(f"A cycle, which ratings cannot show: {cycle[0]} beats {chain}.")
        if winless := list(self.table.index[self.table["win_rate"] == 0]):
            lines.append(f"{listed(winless)} won no game, and may be any distance below the rating shown.")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        shares = self.head_to_head.map(lambda share: "-" if math.isnan(share) else f"{share:.1%}")
        numbers = range(1, len(shares) + 1)
        shares.columns = pd.Index([f"vs {number}" for number in numbers])
        shares.insert(
            0, "strategy", [f"{n}. {label}" for n, label in zip(numbers, shares.index, strict=True)]
        )
        return {
            "Standings, with 95% intervals": readable(self.table.drop(columns="n_games")),
            "Head to head: the row's share of the games that either won": shares.reset_index(drop=True),
        }


@plays()
@warn_once()
def tournament(
    strategies: Lineup,
    n_players: int = 2,
    *,
    n_games: int = 10_000,
    **shared: Unpack[Shared],
) -> Tournament:
    """Seat every choice of `n_players` of the strategies for `n_games`, all on the same deals, and rate them.

    >>> tournament(["random", "greedy"], n_games=200, seed=1).table.index[0]
    'greedy'
    """
    options = Options.of(**shared)
    entrants = resolve_lineup(strategies)
    n_players = whole_number("n_players", n_players, MIN_PLAYERS, MAX_PLAYERS)
    if len(entrants) < n_players:
        raise InputError(
            f"A tournament of {n_players} players needs {n_players} strategies or more, not {len(entrants)}: "
            "add some, or name one twice."
        )
    labels, n = list(entrants), len(entrants)
    n_tables = fitting("The number of tables", math.comb(n, n_players), most=_MOST_TABLES)
    fitting("The number of pairs of strategies", math.comb(n, 2), ratings.PAIR_BYTES)
    # Each strategy is seated once now, so that one that cannot play this game is refused before any does.
    plans = [
        options.plan({labels[i - k]: entrants[labels[i - k]] for k in range(n_players)}) for i in range(n)
    ]
    deal_bytes = 4 * n * n + 24 * n  # What `_Results` keeps.
    n_games = fitting("n_games", n_games, game_bytes(plans[0]) + SCORE_BYTES + deal_bytes / n_players)

    results = _Results(labels, -(-n_games // n_players))
    with progress_bar(n_tables * n_games, "games", options.progress) as advance:
        for table in itertools.combinations(entrants.items(), n_players):
            results.add(play(options.plan(dict(table)), n_games, options.quiet))
            advance(n_games)

    beats = np.zeros((n, n), dtype=bool)
    for i, j in itertools.permutations(range(n), 2):
        beats[i, j] = results.meetings(i, j).rate(ratings.pair_alpha(n)).low > 0.5
    rated = ratings.rate(results.wins, options.seed, beats)
    order = np.argsort(-rated.value, kind="stable").tolist()
    ranks = ratings.ranks(rated)
    standings = [
        {
            "rank": ranks[i],
            **Estimate(rated.value[i], rated.low[i], rated.high[i]).columns("rating"),
            **results.overall(i),
        }
        for i in order
    ]
    pairs = []
    for i, j in itertools.permutations(order, 2):
        pairs.append(
            {
                "strategy": labels[i],
                "opponent": labels[j],
                "wins": int(results.wins[:, i, j].sum()),
                "losses": int(results.wins[:, j, i].sum()),
                **results.meetings(i, j).rate().columns("win_share"),
                "beats": beats[i, j],
                "rated_above": rated.above[i, j],
            }
        )
    return Tournament(
        n_players=n_players,
        n_games=n_tables * n_games,
        table=pd.DataFrame(standings, index=pd.Index([labels[i] for i in order], name="strategy")),
        pairs=pd.DataFrame(pairs),
        cycles=[tuple(labels[i] for i in cycle) for cycle in ratings.cycles(beats)],
        seed=options.seed,
    )


class _Results:
    """Each deal's sums over all tables. Tables share their deals, so a deal stays the unit across them."""

    def __init__(self, labels: list[str], n_deals: int) -> None:
        n = len(labels)
        self._places = {label: place for place, label in enumerate(labels)}
        self.wins = np.zeros((n_deals, n, n), dtype=np.int32)
        self._games, self._won, self._net_points = np.zeros((3, n, n_deals))
        self._stake = 0.0

    def add(self, run: Run) -> None:
        for label in run.labels:
            scores, i = Scores.of(run, label), self._places[label]
            won = np.bincount(scores.deals, weights=scores.values["win_rate"])
            self._games[i] += np.bincount(scores.deals)
            self._won[i] += won
            self._net_points[i] += np.bincount(scores.deals, weights=scores.values["net_points"])
            self._stake = max(self._stake, scores.stake)
            for other in set(run.labels) - {label}:
                self.wins[:, i, self._places[other]] += won.astype(np.int32)

    def overall(self, i: int) -> dict[str, float]:
        games, once = self._games[i], np.ones(len(self.wins))
        return {
            "n_games": int(games.sum()),
            **Units(self._won[i], games, once).rate().columns("win_rate"),
            **Units(self._net_points[i], games, once).mean(self._stake).columns("net_points"),
        }

    def meetings(self, i: int, j: int) -> Units:
        """The games at shared tables that i or j won, with i's wins as the totals."""
        wins, losses = self.wins[:, i, j].astype(float), self.wins[:, j, i].astype(float)
        return Units(wins, wins + losses, (wins + losses > 0).astype(float))
