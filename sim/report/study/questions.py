"""A game's own questions: what a choice gains, or what a seat nets, by some facts about its position."""

from __future__ import annotations

import numpy as np
import pandas as pd

from sim.analysis.aim import Aim
from sim.analysis.result import listed
from sim.analysis.review.bench import Bench, Played
from sim.analysis.review.forks import OWN_TURNS, play_forks
from sim.analysis.review.rules import Rule
from sim.analysis.stats.intervals import Estimate, mean_interval
from sim.report.study import words
from sim.report.study.content import Finding, Section, Table, bar_chart
from sim.report.study.field import Field
from sim.rules.spec import Question
from sim.text import count

_BUDGET = 1_200_000
#: Every decision of the games is held in memory.
_MOST_GAMES = 60_000
#: A feature has at most so many levels, and this share of its values at either end joins the next level.
_LEVELS, _TAIL = 10, 0.005


def answer(field: Field, question: Question) -> Section | None:
    """None if the decision never comes up under these rules."""
    label = field.game.strongest if question.remedies else field.game.baseline
    n_games, strategy = min(field.size(_BUDGET, [[label] * 2]), _MOST_GAMES), field.strategy(label)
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
        means = {
            str(name): mean_interval(values[levels == name], deals[levels == name])
            for name in levels.categories
        }
        table = pd.DataFrame(
            [one.columns("points") for one in means.values()], pd.Index(list(means), name="level")
        )
        tables[feature] = table.assign(n_positions=levels.value_counts().to_numpy())
        text = (
            _where_it_pays(means, axis)
            if rules
            else _worth_of_each(rows[feature].to_numpy(float), values, deals)
        )
        unit = "Net points gained" if rules else "Net points a game"
        title = f"{question.name.capitalize()}, by {axis.lower()}" if rules else axis
        chart = bar_chart(f"{question.name}-{feature.replace('_', '-')}", table, "points", title, unit)
        findings.append(Finding(f"{question.subject} {text}.", chart))
    return Section(
        question.name,
        question.words,
        findings,
        method,
        [Table(question.name, pd.concat(tables, names=["by"]))],
    )


def _levels(values: pd.Series) -> pd.Categorical[str]:
    """Whole numbers in even steps, named as a person would say them."""
    if values.dtype == bool:
        return pd.Categorical.from_codes(
            values.astype(int), pd.Index(["no", "yes"])
        ).remove_unused_categories()
    low, high = (int(end) for end in np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest"))
    step = next(size for size in (1, 2, 5, 10, 20, 50, 10**6) if high // size - low // size < _LEVELS)
    starts = range(low // step * step, high + 1, step)
    names = [f"{start} to {start + step - 1}" if step > 1 else str(start) for start in starts]
    if len(names) > 1:
        names[0] = f"{starts[1] - 1} or less" if values.min() < starts[0] else names[0]
        names[-1] = f"{starts[-1]} or more" if values.max() >= starts[-1] + step else names[-1]
    codes = ((values - starts[0]) // step).clip(0, len(names) - 1)
    return pd.Categorical.from_codes(
        codes, pd.Index([name.replace("-", "−") for name in names])
    ).remove_unused_categories()


def _where_it_pays(means: dict[str, Estimate], axis: str) -> str:
    """Neighbouring levels with one verdict are named together."""
    spans: list[tuple[int, list[str]]] = []
    for name, mean in means.items():
        if spans and spans[-1][0] == mean.sign and name not in ("no", "yes"):
            spans[-1][1].append(name)
        else:
            spans.append((mean.sign, [name]))
    clauses = [
        f"{verb} at {listed([_joined(names) for each, names in spans if each == sign])}"
        for sign, verb in ((1, "gains points"), (-1, "loses points"), (0, "makes no clear difference"))
        if any(each == sign for each, _ in spans)
    ]
    is_flag, verb = "yes" in means or "no" in means, clauses[0].partition(" at ")[0]
    if len(clauses) == 1:
        return f"{verb} {'with or without a' if is_flag else 'whatever the'} {axis.lower()}"
    if is_flag:
        return listed(clauses).replace(" at yes", f" with a {axis.lower()}").replace(" at no", " without")
    return f"depends on the {axis.lower()}: it {'; it '.join(clauses)}"


def _joined(names: list[str]) -> str:
    """Such as "0 to 19" for "0 to 9" and "10 to 19"."""
    first, last = names[0].split(), names[-1].split()
    if len(names) == 1:
        return names[0]
    if first[-1] == "less":
        return f"{last[-1]} or less"
    return f"{first[0]} or more" if last[-1] == "more" else f"{first[0]} to {last[-1]}"


def _worth_of_each(amounts: np.ndarray, values: np.ndarray, deals: np.ndarray) -> str:
    """The slope of the least-squares line."""
    spread = (amounts - amounts.mean()) / (amounts.var() or 1)
    slope = mean_interval(spread * (values - values.mean()), deals)
    return f"is worth {words.cell(slope, False).replace('(', 'net points a game (95% interval ')}"
