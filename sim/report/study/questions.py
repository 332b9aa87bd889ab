"""A game's own questions: what a choice gains by some facts about its position, and whether to hold out."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.aim import Aim
from sim.analysis.compare.deal_sizes import first_share
from sim.analysis.result import listed
from sim.analysis.review.bench import Bench, Played
from sim.analysis.review.forks import OWN_TURNS, play_forks
from sim.analysis.review.rules import Rule
from sim.analysis.stats import claims
from sim.analysis.stats.intervals import Estimate, columns_of, mean_interval, pooled
from sim.analysis.wrappers import Overruled
from sim.loading.names import resolve
from sim.report.study import words
from sim.report.study.content import Finding, Section, Table, bar_chart, line_chart
from sim.report.study.field import Field
from sim.rules.spec import GameSpec, Question
from sim.strategy.base import Strategy
from sim.strategy.view import View
from sim.text import count

_BUDGETS = {"question": 1_200_000, "worth": 400_000, "opponents": 1_000_000, "tables": 400_000}
_PATIENCES = (2, 4, 6, 9, 14, 20)
#: Every decision of the games is held in memory.
_MOST_GAMES = 60_000
#: A feature has at most so many levels, and this share of its values at either end joins the next level.
_LEVELS, _TAIL = 10, 0.005


def answer(field: Field, question: Question) -> Section | None:
    """None if the decision never comes up under these rules."""
    label = field.game.strongest if question.remedies else field.game.baseline
    strategy = field.strategy(label)
    n_games = min(field.size(_BUDGETS["question"], [[label] * 2]), _MOST_GAMES)
    aim, options = Aim.of("net_points", None, field.rules), field.options_for(question.name)
    played = Played(Bench("it", strategy, {"other": strategy}, aim, n_games, options), strategy)
    rows = played.run.decisions(question.kind).query(
        f"strategy == 'it' and turn <= {2 * OWN_TURNS} and ({question.where})"
    )
    if len(rows) < 2:
        return None
    values, rules = rows["net_points"].to_numpy(float), list(map(Rule, question.remedies))
    method = f"{label} played {count(n_games)} against itself."
    if rules:
        forks = [rows[["turn", "turn", "held"]].assign(rule=place).to_numpy() for place in range(2)]
        values = np.subtract(*(play_forks(played, rules, rows["game"].to_numpy(), one) for one in forks))
        method += (
            f" From each of {len(rows):,} positions the game was played on twice with the same cards to "
            f"come: once to {rules[0].remedy.words}, and once to {rules[1].remedy.words}. The bars are the "
            "mean difference."
        )
    field.n_played += n_games + len(rules) * len(rows)
    findings, tables, deals = [], {}, rows["deal"].to_numpy()
    for feature, axis in question.by.items():
        levels = _levels(rows[feature])
        chosen = {str(name): levels == name for name in levels.categories}
        means = {name: mean_interval(values[here], deals[here]) for name, here in chosen.items()}
        sizes = levels.value_counts().tolist()
        if rules:
            text = _where_it_pays(means, axis.lower())
        else:
            means["each one more"] = slope = _slope(rows[feature].to_numpy(float), values, deals)
            text, sizes = f"is worth {words.amount(slope, 'net points a game', '+')}", [*sizes, len(rows)]
        table = pd.DataFrame([one.columns("points") for one in means.values()], list(means))
        tables[feature] = table.assign(n_positions=sizes)
        unit = "Net points gained" if rules else "Net points a game"
        title = f"{question.name.capitalize()}, by {axis.lower()}" if rules else axis
        chart = bar_chart(f"{question.name}-{feature.replace('_', '-')}", table, "points", title, unit)
        findings.append(Finding(f"{question.subject} {text}.", chart))
    data = Table(question.name, pd.concat(tables, names=["by", "level"]))
    return Section(question.name, question.words, findings, method, [data])


def _levels(values: pd.Series) -> pd.Categorical[str]:
    """Whole numbers in even steps, named as a person would say them."""
    if values.dtype == bool:
        return pd.Categorical(np.where(values, "yes", "no"))
    low, high = (int(end) for end in np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest"))
    step = next(size for size in (1, 2, 5, 10, 20, 50, 10**6) if high // size - low // size < _LEVELS)
    starts = range(low // step * step, high + 1, step)
    spans = [(max(start, values.min()), min(start + step - 1, values.max())) for start in starts]
    names = [f"{first} to {last}" if last > first else str(first) for first, last in spans]
    if len(names) > 1:
        names[0] = f"{starts[1] - 1} or fewer" if values.min() < starts[0] else names[0]
        names[-1] = f"{starts[-1]} or more" if values.max() >= starts[-1] + step else names[-1]
    codes = ((values - starts[0]) // step).clip(0, len(names) - 1)
    return pd.Categorical.from_codes(codes, pd.Index(names).str.replace("-", "−")).remove_unused_categories()


def _where_it_pays(means: dict[str, Estimate], noun: str) -> str:
    """Neighbouring levels with one verdict are named together. Then come the figures of the two ends."""
    spans = [(sign, list(names)) for sign, names in itertools.groupby(means, lambda name: means[name].sign)]
    nouns = iter([noun])  # Only the first clause has it.
    clauses = [
        f"{verb} {' or '.join(places)}"
        for sign, verb in ((1, "gains points"), (-1, "loses points"))
        if (places := [_with(names, next(nouns, "")) for each, names in spans if each == sign])
    ]
    first, *others = means
    ends = [f"{words.amount(means[first], 'net points', '+')} {_with([first], next(nouns, ''))}"]
    ends += [
        f"{words.amount(means[last], 'net points', '+', brief=True)} {_with([last])}" for last in others[-1:]
    ]
    return f"{', and '.join(clauses) or 'makes no clear difference'}. It is worth {', and '.join(ends)}"


def _with(names: list[str], noun: str = "") -> str:
    """Such as "with 0 to 19 cards", for the levels "0 to 9" and "10 to 19"."""
    if names[0] in ("no", "yes"):
        word = " or ".join("with" if name == "yes" else "without" for name in reversed(names))
        return f"{word} a {noun}" if noun else f"{word} one"
    low, high = names[0].split()[0], names[-1].split()[-1]
    is_open = names[0].endswith("fewer"), high == "more"
    spans = {(1, 1): "any number of", (1, 0): f"{high} or fewer", (0, 1): f"{low} or more"}
    span = names[0] if len(names) == 1 else spans.get(is_open, f"{low} to {high}")
    return f"with {span} {noun}".rstrip()


def _slope(amounts: np.ndarray, values: np.ndarray, deals: np.ndarray) -> Estimate:
    """That of the least-squares line."""
    spread = (amounts - amounts.mean()) / (amounts.var() or 1)
    return mean_interval(spread * (values - values.mean()), deals)


class Waiting(Overruled):
    """Draws and discards as `base` does. For `patience` turns it holds out, and after that it never does."""

    def __init__(self, base: Strategy, game: GameSpec, patience: int) -> None:
        super().__init__(base)
        assert game.holding
        self.overrule({game.decisions[game.holding.kind].phase: game.holding.choose})
        self.patience = patience

    def in_force(self, view: View) -> int:
        return view.turn <= self.patience * view.n_players


def holding_out(field: Field, rivals: tuple[str, str]) -> Section:
    """Does holding out for rummy, or for gin, pay?"""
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
        nets = field.measure([label, hasty], n_games, "holding").by_strategy("net_points")
        rows[label] = {"n_games": n_games} | nets[label].estimate().columns("net_points")
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")


def _by_opponent(field: Field, waiters: Mapping[int, Strategy], opponents: list[str]) -> pd.DataFrame:
    n_games = field.size(_BUDGETS["opponents"], [["", label] for label in opponents for _ in waiters])
    rows = []
    for label in opponents:
        results = {turns: field.measure([label, one], n_games, "waits") for turns, one in waiters.items()}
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
        result = field.measure([waiters[turns], waiters[0]] * (n // 2), n_games, "waits", n)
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
    if by == "strategy":
        return " ".join(f"Against {listed(keys)}, {effect}." for effect, keys in groups.items())
    return " ".join(f"With {words.players(*keys)}, {effect}." for effect, keys in groups.items())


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
