"""Which house rule changes the game most?"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from sim.analysis.deal_sizes import first_share
from sim.analysis.measures import Measures, Sums, contrast
from sim.analysis.result import listed
from sim.game.rules import OPTIONS, Rules
from sim.report.charts import lettering
from sim.report.study import words
from sim.report.study.content import Chart, Section, Table, bar_chart
from sim.report.study.field import Field, can_deal
from sim.text import count

_BUDGET = 650_000
_CHANGES: tuple[tuple[str, Any], ...] = (
    ("jokers", 2),
    ("aces", "either"),
    ("aces", "wrap"),
    ("ace_points", 15),
    ("multiple_melds", True),
    ("lay_off_needs_meld", True),
    ("discard_to_go_out", True),
    ("allow_rediscard", True),
    ("stock_out", "turn_over"),
    ("stock_out", "block"),
    ("stalemate", "lowest_hand"),
    ("rummy_multiplier", 1),
)


class _Measure(NamedTuple):
    name: str
    meaning: str
    unit: str
    factor: int


_POINTS = "percentage points"
_MEASURES = {
    "turns": _Measure("game length", "turns until somebody goes out", "turns", 1),
    "score": _Measure("score", "points for going out", "points", 1),
    "rummy_rate": _Measure("rummy rate", "games that end in rummy", _POINTS, 100),
    "stalemate_rate": _Measure("stalemate rate", "games in which nobody goes out", _POINTS, 100),
    "win_share": _Measure("split of the wins", "the leader's share", _POINTS, 100),
}


def variants(rules: Rules) -> dict[str, Rules]:
    """The rules with one option changed. A house rule that is already in force is taken back instead."""
    found = {}
    for name, value in _CHANGES:
        changed = OPTIONS[name] if getattr(rules, name) == value else value
        variant = rules.replace(**{name: changed})
        if can_deal(variant, 2):
            found[words.setting(name, changed)] = variant
    return found


def study(field: Field, pair: tuple[str, str]) -> Section:
    options = variants(field.rules)
    n_games = field.size(_BUDGET, [pair] * (len(options) + 1))
    seed = field.seed_for("house rules")
    usual = field.play(pair, n_games, seed)
    base = _sums(usual)
    results = {name: _sums(field.play(pair, n_games, seed, rules)) for name, rules in options.items()}
    scales = dict.fromkeys(_MEASURES, 1.0) | {"turns": usual.length, "score": usual.stake}

    rows: dict[str, dict[str, float]] = {name: {"n_games": n_games} for name in results}
    findings: list[str] = []
    movers: dict[str, list[str]] = {}
    for key, measure in _MEASURES.items():
        moved = {name: sums[key].minus(base[key], scales[key]) for name, sums in results.items()}
        for name, estimate in moved.items():
            rows[name] |= {key: results[name][key].value} | estimate.columns(f"{key}_change")
        top = largest_changes({name: sums[key] for name, sums in results.items()}, base[key], scales[key])
        texts = [f"{name}, by {words.signed(moved[name], measure.unit, measure.factor)}" for name in top]
        subject = (
            f"the share of the wins that go to {pair[0]}" if key == "win_share" else f"the {measure.name}"
        )
        if not top:
            findings.append(f"These games single out no rule as changing {subject} most.")
        elif len(top) == 1:
            change = words.signed(moved[top[0]], measure.unit, measure.factor)
            movers.setdefault(top[0], []).append(f"the {measure.name}, by {change}")
            usually = lettering.as_percent if measure.factor == 100 else lettering.as_number
            findings.append(
                words.sentence(
                    f"{subject}, {usually(base[key].value)} at the outset, changes most with {texts[0]}"
                )
            )
        else:
            findings.append(
                f"The largest change seen in {subject} comes with {texts[0]}, but these games do not set it "
                f"apart from that of {listed(top[1:])}."
            )

    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("rule")
    total = n_games * (len(options) + 1)
    return Section(
        "house-rules",
        "Which house rule changes the game most?",
        answer(movers, pair),
        findings,
        f"{pair[0]} played {count(n_games)} against {pair[1]} under the rules of this study, and as "
        f"many, from the same seed, with each of {len(options)} options changed alone. The strategies follow "
        "each rule but were not tuned for it.",
        [_chart(table, key, total) for key in ("turns", "score", "rummy_rate", "win_share")],
        [Table("house-rules", table)],
        total,
    )


def largest_changes(results: Mapping[str, Sums], base: Sums, scale: float) -> list[str]:
    """The result furthest from `base`, then all that are not clearly nearer; none if it may not differ."""
    gaps = {name: sums.value - base.value for name, sums in results.items() if sums.n and base.n}
    order = sorted(gaps, key=lambda name: -abs(gaps[name]))
    if not order:
        return []
    first, *others = order
    # The largest of many changes is seldom small even if nothing changes, so it must clear twice its margin.
    change = results[first].minus(base, scale)
    if abs(change.value) <= change.high - change.low:
        return []

    def is_clearly_less(name: str) -> bool:
        a, b = (1 if gaps[key] > 0 else -1 for key in (first, name))
        return contrast([(a, results[first]), (-b, results[name]), (b - a, base)], scale).sign > 0

    return [first, *(name for name in others if not is_clearly_less(name))]


def _sums(measures: Measures) -> dict[str, Sums]:
    sums = (measures.turns, measures.score, measures.rummies, measures.stalemates, first_share(measures))
    return dict(zip(_MEASURES, sums, strict=True))


def answer(movers: dict[str, list[str]], pair: tuple[str, str]) -> str:
    """In words, from what each rule changes more than any other rule does."""
    games = f"In two-player games of {pair[0]} against {pair[1]}"
    if not movers:
        return f"{games}, no rule stands out on any of five measures."
    ranked = sorted(movers.items(), key=lambda item: -len(item[1]))
    claims = [f"{name} for {', and '.join(changes)}" for name, changes in ranked]
    verdict = "it depends on the measure" if len(claims) > 1 else "one rule stands out"
    n_open = len(_MEASURES) - sum(map(len, movers.values()))
    rest = f" On {n_open} of the five measures, no rule stands out." if n_open else ""
    return f"{games}, {verdict}: {'; '.join(claims)}.{rest}"


def _chart(table: pd.DataFrame, key: str, n_games: int) -> Chart:
    measure = _MEASURES[key]
    meaning = f"Change in {measure.meaning}" + (f" ({measure.unit})" if measure.factor > 1 else "")
    scaled = table.filter(like=f"{key}_change") * measure.factor
    name = f"house-rules-{key.replace('_', '-')}"
    return bar_chart(name, scaled, f"{key}_change", measure.name.capitalize(), meaning, lettering.as_signed)
