"""Does holding out for rummy, or for gin, pay?"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from sim.analysis.compare.sweeps import first_share
from sim.analysis.result import listed
from sim.analysis.stats import claims
from sim.analysis.stats.intervals import Estimate, columns_of, pooled
from sim.analysis.wrappers import Overruled
from sim.loading.names import resolve
from sim.report.study import words
from sim.report.study.content import Finding, Section, Table, bar_chart, line_chart
from sim.report.study.field import Field
from sim.rules.spec import GameSpec
from sim.strategy.base import Strategy
from sim.strategy.view import View
from sim.text import count

_BUDGETS = {"worth": 400_000, "opponents": 1_000_000, "tables": 400_000}
_PATIENCES = (2, 4, 6, 9, 14, 20)


class Waiting(Overruled):
    """Draws and discards as `base` does. For `patience` turns it holds out, and after that it never does."""

    def __init__(self, base: Strategy, game: GameSpec, patience: int) -> None:
        super().__init__(base)
        assert game.holding
        self.overrule({game.decisions[game.holding.kind].phase: game.holding.choose})
        self.patience = patience

    def in_force(self, view: View) -> int:
        return view.turn <= self.patience * view.n_players


def study(field: Field, rivals: tuple[str, str]) -> Section:
    assert field.game.holding
    game, verb = field.game, field.game.holding.verb
    waiters = {turns: Waiting(resolve(game.holder), game, turns) for turns in (0, *_PATIENCES)}
    worth = _worth(field, list(dict.fromkeys([*rivals, game.holder])))
    by_opponent = _by_opponent(field, waiters, list(dict.fromkeys([*rivals, game.baseline])))
    by_table = _by_table(field, waiters)

    # A strategy that never holds out cannot show what that is worth, so the next one answers.
    gains = {str(label): Estimate.read(row, "net_points") for label, row in worth.iterrows()}
    label, gain = min(gains.items(), key=lambda item: item[1].value == 0)
    verdict = {1: "Yes", -1: "No", 0: "Not clearly"}[gain.sign]
    figure = words.amount(gain, "points a game", "+")
    answer = f"{verdict}: {label} nets {figure} against a copy of itself that must {verb} as soon as it can."
    longest = by_table[by_table["patience"] == _PATIENCES[-1]].iloc[0]
    gained, net = ("gain", "Net points gained a game"), ("net_points", "Net points a game")
    share = "win_share", "Share of the wins"
    lines = partial(line_chart, x=("patience", "Turns of waiting, at most"), by="n_players", even=0)
    findings = [
        Finding(answer, bar_chart("holding-worth", worth, "net_points", "What holding out is worth", net[1])),
        Finding(
            _waits(by_opponent, "strategy", "gain"),
            lines("holding-by-opponent", by_opponent, "A fixed wait, by opponent", gained, by="strategy"),
        ),
        Finding(
            f"With two players, one who waits up to {_PATIENCES[-1]} turns takes "
            f"{words.amount(Estimate.read(longest, 'win_share'))} of the wins against one who never waits."
            if pd.notna(longest["win_share"])
            else "With two players, no game had a winner.",
            lines(f"{game.bonus}-wins", by_table, "Wins from a fixed wait", share, even=0.5),
        ),
        Finding(
            _waits(by_table, "n_players", "net_points"),
            lines(f"{game.bonus}-net-points", by_table, "Points from a fixed wait", net),
        ),
    ]
    return Section(
        game.bonus,
        f"Does holding out for {game.bonus} pay, and when?",
        findings,
        f"Each bar is {count(int(worth['n_games'].iloc[0]))} of a strategy against its copy, which "
        f"must {verb} at once. A fixed wait is that of a player who draws and discards as "
        f"{game.holder} does, and for that many of its turns will {verb} only for {game.bonus}. "
        "By opponent, its gain is over not waiting, on the same "
        f"{count(int(by_opponent['n_games'].iloc[0]))}. In the last two charts, "
        f"half of the seats wait and half do not, for {count(int(longest['n_games']))} a point.",
        [
            Table("holding-worth", worth),
            Table("holding-by-opponent", by_opponent),
            Table(game.bonus, by_table),
        ],
    )


def _worth(field: Field, labels: list[str]) -> pd.DataFrame:
    """What each strategy nets against itself when the copy may not hold out."""
    n_games, rows = field.size(_BUDGETS["worth"], [[label, label] for label in labels]), {}
    for label in labels:
        hasty = Waiting(field.strategy(label), field.game, 0)
        result = field.measure([label, hasty], n_games, field.options_for("holding"))
        rows[label] = {"n_games": n_games} | columns_of(
            {"net_points": result.by_strategy("net_points")[label]}
        )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")


def _by_opponent(field: Field, waiters: Mapping[int, Strategy], opponents: list[str]) -> pd.DataFrame:
    n_games = field.size(_BUDGETS["opponents"], [["", label] for label in opponents for _ in waiters])
    rows = []
    for label in opponents:
        results = {
            turns: field.measure([label, one], n_games, field.options_for("waits"))
            for turns, one in waiters.items()
        }
        # With two players, what the opponent loses the waiter gains.
        nets = {turns: result.by_strategy("net_points")[label] for turns, result in results.items()}
        for turns in _PATIENCES:
            row = {"strategy": label, "patience": turns, "n_games": n_games}
            rows.append(row | nets[0].minus(nets[turns]).columns("gain"))
    return pd.DataFrame(rows)


def _by_table(field: Field, waiters: Mapping[int, Strategy]) -> pd.DataFrame:
    cells = [(n, turns) for n in field.table_sizes for turns in _PATIENCES]
    n_games, rate = field.size(_BUDGETS["tables"], [[""] * n for n, _ in cells]), f"{field.game.bonus}_rate"
    rows = []
    for n, turns in cells:
        result = field.measure(
            [waiters[turns], waiters[0]] * (n // 2), n_games, field.options_for("waits", n)
        )
        nets = pooled(list(result.by_strategy("net_points").values())[::2])
        sums = {"win_share": first_share(result), "net_points": nets, rate: result.whole(rate)}
        rows.append({"n_players": n, "patience": turns, "n_games": n_games} | columns_of(sums))
    return pd.DataFrame(rows)


def _waits(table: pd.DataFrame, by: str, column: str) -> str:
    """Which waits gain points and which lose them, for each opponent or each table size."""
    groups: dict[str, list[Any]] = {}
    for key, rows in table.groupby(by, sort=False):
        gains = {row["patience"]: Estimate.read(row, column) for row in rows.to_dict("records")}
        groups.setdefault(effect_of_waits(gains), []).append(key)
    return " ".join(
        f"Against {listed(keys)}, {effect}."
        if by == "strategy"
        else f"With {words.players(*keys)}, {effect}."
        for effect, keys in groups.items()
    )


def effect_of_waits(gains: claims.Curve) -> str:
    """In words, from the gain at each patience."""
    good, bad = ([turns for turns in gains if gains[turns].sign == sign] for sign in (1, -1))
    best = [turns for turns in claims.extremes(gains, 1) if turns in good]
    effects = []
    if good:
        most = f", most at {words.spans(best, gains, 'or')}" if 0 < len(best) <= len(good) / 2 else ""
        effects.append(f"a wait of {words.spans(good, gains, 'or')} turns gains points{most}")
    if bad:
        effects.append(f"a wait of {words.spans(bad, gains, 'or')} turns loses points")
    return ", and ".join(effects) or "no wait makes a clear difference"
