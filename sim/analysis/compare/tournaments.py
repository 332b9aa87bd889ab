"""Round robins: `tournament`, which rates the strategies, and the standings over many line-ups."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult
from sim.analysis.metrics import Measures, Scores, win_kind_rates
from sim.analysis.playing import SCORE_BYTES, warn_once
from sim.analysis.result import Look, listed, readable, with_interval
from sim.analysis.stats import ratings
from sim.analysis.stats.intervals import Estimate, Sums, columns_of, pooled, shifted
from sim.errors import InputError, whole_number
from sim.loading.names import Lineup, resolve_lineup
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import Options, Shared, plays
from sim.runs.simulation import play_games, progress_bar
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TABLES = 100_000


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Tournament(AimedResult):
    """The result of `tournament`.

    `table` has each strategy's rank, rating and metrics, best first by `metric`. `pairs` has a row for each
    strategy and opponent, and `head_to_head` its `win_share` as a matrix. Those and the ratings count matches
    if that is the aim, and else games. In each of `cycles`, every strategy beats the next, and the last beats
    the first. `n_games` counts all tables.
    """

    n_players: int
    n_games: int
    pairs: pd.DataFrame
    cycles: list[tuple[str, ...]]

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
        aim, first = self._aim, self.table.iloc[0]
        figure = with_interval(Estimate.read(first, self.metric), self.metric)
        does = f"wins {figure} of its {aim.matches if aim.is_match else 'games'}"
        lines = [
            f"{first.name} {f'nets {figure} points a game' if aim.metric.unit else does} against "
            f"{listed(list(self.table.index[1:]))}. {aim.of_games}, it wins {first['win_rate']:.1%} and nets "
            f"{first['net_points']:+z.1f} points a game."
        ]
        for rank, tier in self.table.groupby("rank"):
            if len(tier) > 1:
                names = listed(list(tier.index))
                lines.append(f"{names} share rank {rank}: these games do not settle their order.")
            elif rank == 1:
                lines.append(f"{tier.index[0]} is ranked highest, clear of all the others.")
        for other in aim.metrics[1:]:
            best = str(self.table[other.name].idxmax())
            if self.table[f"{other.name}_low"].loc[best] > first[f"{other.name}_high"]:
                lines.append(f"The ranks go by {aim.metric.words}: on {other.words}, {best} leads.")
        for cycle in self.cycles:
            chain = ", which beats ".join([*cycle[1:], cycle[0]])
            lines.append(f"A cycle, which ratings cannot show: {cycle[0]} beats {chain}.")
        rate, unit = ("match_win_rate", "match") if aim.is_match else ("win_rate", "game")
        if winless := list(self.table.index[self.table[rate] == 0]):
            lines.append(f"{listed(winless)} won no {unit}, and may be any distance below the rating shown.")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        shares = self.head_to_head.map(lambda share: "-" if math.isnan(share) else f"{share:.1%}")
        shares.columns = pd.Index([f"vs {number + 1}" for number in range(len(shares))])
        shares.index = pd.Index([f"{n}. {label}" for n, label in enumerate(shares.index, 1)], name="strategy")
        units = "matches" if self._aim.is_match else "games"
        return {
            "Standings, with 95% intervals": readable(self.table.drop(columns="n_games")),
            f"Head to head: the row's share of the {units} that either won": shares.reset_index(),
        }


@plays()
@warn_once()
def tournament(
    strategies: Lineup,
    n_players: int = 2,
    *,
    n_games: int = 10_000,
    metric: str | None = None,
    target: int | None = None,
    **shared: Unpack[Shared],
) -> Tournament:
    """Seat every choice of `n_players` of the strategies for `n_games`, all on the same deals, and rate them.

    `metric` and `target` are as in `compare`. By default the games are played in whole matches.

    >>> tournament(["random", "greedy"], n_games=200, seed=1).table.index[0]
    'greedy'
    """
    options = Options(**shared)
    aim, entrants = Aim.of(metric, target, options.rules), resolve_lineup(strategies)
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
    for i in range(n):
        plan = options.plan({labels[i - k]: entrants[labels[i - k]] for k in range(n_players)})
    deal_bytes = 4 * n * n + 32 * n  # What `wins` and `sums` keep.
    n_games = fitting("n_games", n_games, game_bytes(plan) + SCORE_BYTES + deal_bytes / n_players)

    # Tables share their deals, so a deal stays the unit across them.
    wins = np.zeros((-(-n_games // n_players), n, n), dtype=np.int32)
    sums, rated_by = [Scores() for _ in labels], "match_win_rate" if aim.is_match else "win_rate"
    with progress_bar(n_tables * n_games, "games", options.progress) as advance:
        for table in itertools.combinations(range(n), n_players):
            plan = aim.plan(options, {labels[i]: entrants[labels[i]] for i in table})
            run = play_games(plan, n_games, options.quiet)
            for i in table:
                scores = Scores.of(run, labels[i])
                for name, more in scores.items():
                    # Each table counts alike, though one with short matches plays more of them.
                    weight = run.n_games / more.n
                    weighted = Sums(weight * more.totals, weight * more.sizes, more.scale, more.bounds)
                    _pool(sums[i], name, weighted)
                won = scores[rated_by].totals.astype(np.int32)
                for j in set(table) - {i}:
                    wins[: len(won), i, j] += won
            advance(n_games)
    wins = wins[: max(len(own[rated_by].totals) for own in sums)]

    # All get the largest stake of any table as the scale of their net points.
    stake = max(own["net_points"].scale for own in sums)
    for own in sums:
        own["net_points"] = dataclasses.replace(own["net_points"], scale=stake)

    def share(i: int, j: int) -> Sums:
        """The share that i won of the games, or matches, at shared tables that i or j won."""
        return Sums(wins[:, i, j].astype(float), (wins[:, i, j] + wins[:, j, i]).astype(float))

    beats, alpha = np.zeros((n, n), dtype=bool), ratings.pair_alpha(n)
    for i, j in itertools.permutations(range(n), 2):
        beats[i, j] = share(i, j).estimate(alpha).low > 0.5
    ranked = rated = ratings.rate(wins, options.seed, beats)
    if aim.metric.unit:  # Net points take the place of the ratings, for the order and the ranks.
        above = [[own.minus(other, "net_points", alpha).low > 0 for other in sums] for own in sums]
        nets = [own["net_points"].value for own in sums]
        ranked = rated._replace(value=np.array(nets), above=np.array(above))
    order = np.argsort(-ranked.value, kind="stable").tolist()
    places = pd.DataFrame({"rank": ratings.ranks(ranked), **Estimate._make(rated[:3]).columns("rating")})
    results = pd.DataFrame([{"n_games": own["win_rate"].n, **columns_of(own)} for own in sums])
    pairs = [
        {
            "strategy": labels[i],
            "opponent": labels[j],
            "wins": int(wins[:, i, j].sum()),
            "losses": int(wins[:, j, i].sum()),
            **share(i, j).estimate().columns("win_share"),
            "beats": beats[i, j],
            "rated_above": rated.above[i, j],
        }
        for i, j in itertools.permutations(order, 2)
    ]
    return Tournament(
        _aim=aim,
        n_players=n_players,
        n_games=int(results["n_games"].sum()) // n_players,
        table=places.join(results).set_axis(pd.Index(labels, name="strategy")).iloc[order],
        pairs=pd.DataFrame(pairs),
        cycles=[tuple(labels[i] for i in cycle) for cycle in ratings.cycles(beats)],
        seed=options.seed,
    )


class Standing:
    """Results at tables of one size, a seat at a time. `detailed` adds how the games ended and scored."""

    def __init__(self, n_players: int, detailed: bool) -> None:
        self.n_players = n_players
        self.n_games = 0
        self._detailed = detailed
        #: By metric, then by label. A strategy's `winner_points` are the points of its own wins.
        self.sums: dict[str, dict[str, Sums]] = defaultdict(dict)
        #: The rate and the score of each way of going out, over all strategies.
        self.whole: dict[str, Sums] = {}
        #: As in `Measures`.
        self.scores = pd.DataFrame()
        #: With two players, a row for each strategy and opponent.
        self.meetings: list[dict[str, Any]] = []

    def add(self, lineup: Sequence[str], measures: Measures) -> None:
        """Count a run, whose seats the labels of `lineup` took. A label may repeat, unless `detailed`."""
        self.n_games += measures.n_games
        game, names = measures.game, ["win_rate", "win_share", "points", "net_points", "winner_points"]
        if self._detailed:
            self.scores = self.scores.add(measures.scores, fill_value=0).fillna(0).astype(int)
            names += win_kind_rates(game)
            for way in (outcome for outcome in game.outcomes if outcome not in game.stalemates):
                for name in f"{way}_rate", f"{way}_score":
                    _pool(self.whole, name, measures.whole(name))
        found = {name: measures.by_strategy(name) for name in names}
        for label, seated in zip(lineup, measures.labels, strict=True):
            own = {name: sums[seated] for name, sums in found.items()}
            own["winner_points"] = dataclasses.replace(own["winner_points"], sizes=own["win_rate"].totals)
            for name, sums in own.items():
                _pool(self.sums[name], label, sums)
            if self.n_players == 2:
                row = {"strategy": label, "opponent": lineup[lineup[0] == label], "n_games": measures.n_games}
                shown = {name: own[name] for name in ("win_rate", "win_share", "net_points")}
                self.meetings.append(row | columns_of(shown))

    def table(self) -> pd.DataFrame:
        """A row for each strategy, most wins first. `win_ratio` is 1 for an even share of the wins."""
        rows: dict[str, dict[str, float]] = {}
        for label, wins in self.sums["win_rate"].items():
            rows[label] = {"n_players": self.n_players, "n_games": wins.n}
            for name, sums in self.sums.items():
                estimate = sums[label].estimate()
                if name == "win_share":
                    name, estimate = "win_ratio", shifted(estimate, times=self.n_players)
                rows[label] |= estimate.columns(name)
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")
        return table.sort_values("win_rate", ascending=False, kind="stable")


def _pool(sums: dict[str, Sums], key: str, more: Sums) -> None:
    sums[key] = pooled([sums[key], more]) if key in sums else more
