"""Each strategy's results over many line-ups."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from sim.analysis.measures import Measures, feat_rates
from sim.analysis.stats.intervals import shifted
from sim.analysis.stats.sums import Floats, Sums, added, pooled


class Standing:
    """Results at tables of one size, a seat at a time. `detailed` adds how the games ended and scored."""

    def __init__(self, n_players: int, detailed: bool) -> None:
        self.n_players = n_players
        self.n_games = 0
        self._detailed = detailed
        #: By measure, then by label. A strategy's `winner_points` are the points of its own wins.
        self.sums: dict[str, dict[str, Sums]] = defaultdict(dict)
        #: The rate and the score of each way of going out, over all strategies.
        self.whole: dict[str, Sums] = {}
        self.scores: dict[str, Floats] = {}
        #: With two players, a row for each strategy and opponent.
        self.meetings: list[dict[str, Any]] = []

    def add(self, lineup: Sequence[str], measures: Measures) -> None:
        """Count a run, whose seats the labels of `lineup` took. A label may repeat."""
        self.n_games += measures.n_games
        game, names = measures.game, ["win_rate", "win_share", "points", "net_points"]
        if self._detailed:
            names += feat_rates(game)
            for way in (outcome for outcome in game.outcomes if outcome not in game.stalemates):
                for name in f"{way}_rate", f"{way}_score":
                    _pool(self.whole, name, measures.whole(name))
        found = {name: measures.by_strategy(name) for name in names}
        for label, seated in zip(lineup, measures.labels, strict=True):
            own = {name: sums[seated] for name, sums in found.items()}
            own["winner_points"] = dataclasses.replace(own["points"], sizes=own["win_rate"].totals)
            for name, sums in own.items():
                _pool(self.sums[name], label, sums)
            self.scores[label] = added(self.scores.get(label, ()), measures.scores[seated])
            if self.n_players == 2:
                row = {"strategy": label, "opponent": lineup[lineup[0] == label], "n_games": measures.n_games}
                for name in "win_rate", "win_share", "net_points":
                    row |= own[name].estimate().columns(name)
                self.meetings.append(row)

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
