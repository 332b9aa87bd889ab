"""A game's own questions: what a choice gains, or what a seat nets, by some facts about its position."""

from __future__ import annotations

import itertools

import numpy as np
import pandas as pd

from sim.analysis.aim import Aim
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
    return Section(
        question.name,
        question.words,
        findings,
        method,
        [Table(question.name, pd.concat(tables, names=["by", "level"]))],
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
    spans = [(max(start, values.min()), min(start + step - 1, values.max())) for start in starts]
    names = [f"{first} to {last}" if last > first else str(first) for first, last in spans]
    if len(names) > 1:
        names[0] = f"{starts[1] - 1} or fewer" if values.min() < starts[0] else names[0]
        names[-1] = f"{starts[-1]} or more" if values.max() >= starts[-1] + step else names[-1]
    codes, names = (
        ((values - starts[0]) // step).clip(0, len(names) - 1),
        [n.replace("-", "−") for n in names],
    )
    return pd.Categorical.from_codes(codes, pd.Index(names)).remove_unused_categories()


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
