"""Which house rule changes the game most?"""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from sim.analysis.compare.deal_sizes import first_share
from sim.analysis.measures import measures_of
from sim.analysis.result import listed
from sim.analysis.stats.sums import Sums, largest_changes
from sim.report.study import words
from sim.report.study.content import Finding, Section, Table, bar_chart
from sim.report.study.field import Field, can_deal
from sim.rules.rules import OPTIONS, Rules, game_of
from sim.text import count

_BUDGET = 450_000


def variants(rules: Rules) -> dict[tuple[str, object], Rules]:
    """The rules with one option changed. A house rule that is already in force is taken back instead."""
    found = {}
    for name, values in game_of(rules).house_rules.items():
        for value in values:
            changed = OPTIONS[name] if getattr(rules, name) == value else value
            if can_deal(variant := rules.replace(**{name: changed}), 2):
                found[name, changed] = variant
    return found


def study(field: Field, pair: tuple[str, str]) -> Section:
    tried, measures = variants(field.rules), measures_of(field.game)
    n_games, options = field.size(_BUDGET, [pair] * (len(tried) + 1)), field.options_for("house rules")
    names = ["score", "turns", f"{field.game.bonus}_rate", "stalemate_rate"]

    def play(rules: Rules) -> dict[str, Sums]:
        result = field.measure(pair, n_games, options.but(rules=rules))
        return {name: result.whole(name) for name in names} | {"win_share": first_share(result)}

    base = play(field.rules)
    results = {words.rule(*change): play(rules) for change, rules in tried.items()}
    rows = {
        said: {"rule": f"{name}={str(value).lower()}", "n_games": n_games}
        for said, (name, value) in zip(results, tried, strict=True)
    }
    for said, result in results.items():
        for name, sums in result.items():
            rows[said] |= {name: sums.value} | sums.minus(base[name]).columns(f"{name}_change")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("house_rule")

    # The answer is about the score or the length, whichever moves by more of itself.
    order = sorted(names[:2], key=lambda name: -table[f"{name}_change"].abs().max() / (base[name].value or 1))
    findings = []
    for name in (*order, names[2], "win_share"):
        title, unit, column = measures[name].words, measures[name].unit, f"{name}_change"
        subject = f"{pair[0]}'s {title}" if name == "win_share" else f"the {title}"
        changes = table.filter(like=column).sort_values(column, ascending=False, kind="stable")
        meaning = f"Change in {unit or 'percentage points'}"
        file = f"house-rules-{name.replace('_', '-')}"
        chart = bar_chart(file, changes * (1 if unit else 100), column, title.capitalize(), meaning)
        text = claim({said: result[name] for said, result in results.items()}, base[name], subject, unit)
        findings.append(Finding(text, chart))
    return Section(
        "house-rules",
        "Which house rule changes the game most?",
        findings,
        f"{pair[0]} played {count(n_games)} against {pair[1]} under the rules of this study, and as "
        f"many, from the same seed, with each of {len(tried)} rules changed alone. The strategies follow "
        "each rule but were not tuned for it. The table gives each rule as --rule takes it.",
        [Table("house-rules", table)],
    )


def claim(results: Mapping[str, Sums], base: Sums, subject: str, unit: str) -> str:
    """Which rule moves one measure most. Rules that cannot be told from it are named with it."""
    top = largest_changes(results, base)
    if not top:
        return f"No rule clearly changes {subject} in these games."
    before, after = (words.amount(sums.value, unit) for sums in (base, results[top[0]]))
    change = f"from {before.removesuffix(f' {unit}')} to {after}"
    if len(top) == 1:
        return f"The rule “{top[0]}” changes {subject} most, {change}."
    return (
        f"The rules {listed([f'“{said}”' for said in top])} change {subject} most, by about as much: "
        f"the first takes it {change}."
    )
