"""The questions about the game: the deal size, the first seat, the house rules, and how games end."""

from __future__ import annotations

import contextlib
import statistics
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sim.analysis.compare.deal_sizes import deal_sizes, even_tables, first_share
from sim.analysis.compare.tournaments import Standing
from sim.analysis.metrics import Measures, metrics_of, win_kind_rates
from sim.analysis.result import listed
from sim.analysis.stats import claims
from sim.analysis.stats.claims import largest_changes, leaders
from sim.analysis.stats.intervals import Estimate, Sums, added, quantile, shifted
from sim.errors import InputError
from sim.report.charts.accessor import score_distribution, seat_advantage
from sim.report.charts.marks import as_number
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table, bar_chart
from sim.report.study.field import Field
from sim.rules.rules import Rules, can_deal, game_of, usual_options
from sim.rules.spec import GameSpec
from sim.text import count

# What each question may cost, in games of compiled heuristics.
_DEAL_SIZE_BUDGET, _SEATS_BUDGET, _HOUSE_RULES_BUDGET = 900_000, 240_000, 360_000
_VERDICTS = {1: "is an advantage", 0: "makes no clear difference", -1: "is a handicap"}


def deal_size(field: Field, pair: tuple[str, str]) -> Section:
    """What does the deal size change?"""
    lineups = [
        pair * (n // 2)
        for n in even_tables(field.game)
        for size in field.game.hand_sizes
        if can_deal(field.rules.replace(hand_size=size), n)
    ]
    n_games = field.size(_DEAL_SIZE_BUDGET, lineups)
    result = deal_sizes(field.lineup(pair), n_games=n_games, **field.options_for("deal sizes").keywords())
    table, bonus = result.table, field.game.bonus
    field.n_played += int(table["n_games"].sum())
    # For each column: what it is called, its unit, and the tables to speak of.
    subjects = {
        "turns": ("the length of a game", "turns", [2]),
        "score": ("the score", "points", sorted({2, int(table["n_players"].max())})),
        "win_share_by_seat": (f"{pair[0]}'s share of the wins against {pair[1]}", "", [2]),
        "first_seat_edge": ("the first seat's edge", "percentage points", [2]),
        f"{bonus}_rate": (f"the {metrics_of(field.game)[f'{bonus}_rate'].words}", "", [2]),
    }
    findings: list[Finding] = []
    for name, (subject, unit, sizes) in subjects.items():
        shapes = [
            f"With {words.players(n)}, {subject} {describe_curve(_curve(table, n, name), unit, not findings)}"
            for n in sizes
        ]
        file = f"deal-size-{name.removesuffix('_by_seat').replace('_', '-')}"
        findings.append(Finding(" ".join(shapes), Chart(file, partial(result.plot, metric=name))))
    return Section(
        "deal-size",
        "What does the deal size change?",
        findings,
        f"{pair[0]} and {pair[1]} each took half of the seats, for {count(n_games)} at each deal size. They "
        "were not tuned for each size. Length and score are those of games in which somebody went out. The "
        "first seat's edge is its share of the wins less an even share.",
        [Table("deal-sizes", table)],
    )


def describe_curve(curve: claims.Curve, unit: str, brief: bool = False) -> str:
    """The shape of a curve over hand sizes, as the rest of a sentence. `brief` gives one value at most."""
    unclear = "shows no clear pattern in these games."
    if len(curve) < 2:
        return unclear
    (start, direction), ends = claims.shape(curve), {sign: claims.extremes(curve, sign) for sign in (1, -1)}

    def value(*sizes: int) -> str:
        return words.amount(statistics.fmean(curve[size].value for size in sizes), unit)

    def at(sizes: list[int]) -> str:
        return f"at {words.spans(sizes, curve, 'or')} cards ({value(*sizes)})"

    moves, last = "rises" if direction > 0 else "falls", value(max(curve))
    if not direction:
        if set(ends[1]) & set(ends[-1]):
            return unclear
        text = f"is highest {at(ends[1])}" + ("" if brief else f" and lowest {at(ends[-1])}")
    elif start == min(curve):
        text = f"{moves} with the deal, from {value(start)} to {last}"
    else:
        text = f"{'is lowest' if direction > 0 else 'peaks'} {at(ends[-direction])} and then {moves}"
        text += "" if brief else f" to {last}"
    if step := claims.zigzag(curve, 3):
        is_exception = 3 in curve and 4 in curve and claims.compared(curve[3], curve[4]) != step
        text += (
            f", with a {'bump' if step > 0 else 'dip'} at each {'larger ' * is_exception}multiple of three"
        )
    return f"{text}."


def _curve(table: pd.DataFrame, n_players: int, name: str) -> claims.Curve:
    rows = table[table["n_players"] == n_players].dropna(subset=name).to_dict("records")
    return {row["hand_size"]: Estimate.read(row, name) for row in rows}


def first_seat(field: Field, pair: tuple[str, str]) -> Section:
    """Copies of the quicker strategy play each other, so that only their seats differ."""
    label = min(pair, key=lambda name: field.costs.get(name, 0))
    lineups = [[label] * n for n in field.table_sizes]
    n_games = field.size(_SEATS_BUDGET, lineups)
    results = [field.measure(lineup, n_games, field.options_for("seats", len(lineup))) for lineup in lineups]
    return seats(
        results, f"Copies of {label} played {count(n_games)} at each table, so only the seats differ."
    )


def seats(results: Sequence[Measures], method: str) -> Section:
    """How much is the first seat worth? Each of `results` is of one table size."""
    tables, findings = {}, []
    for result in results:
        n = len(result.labels)
        tables[n] = table = result.seat_table()
        if not table["n_decided"].iloc[0]:
            findings.append(Finding(f"With {words.players(n)} no game had a winner."))
            continue
        first, last = (Estimate.read(table.iloc[seat], "win_share") for seat in (0, -1))
        shares = [f"it takes {words.amount(first.value)} of the wins"]
        shares += [f"the dealer {words.amount(last.value)}"] * (n > 2)
        verdict = _VERDICTS[shifted(first, -1 / n).sign]
        text = f"With {words.players(n)} the first seat {verdict}: {listed(shares)}."
        draw = partial(seat_advantage, table, result.n_games)
        findings.append(Finding(text, Chart(f"seats-{n}" if findings else "seats", draw)))
    data = pd.concat(tables, names=["n_players"]).reset_index()
    method += " Games without a winner are left out."
    return Section("seats", "How much is the first seat worth?", findings, method, [Table("seats", data)])


def variants(rules: Rules) -> dict[tuple[str, object], Rules]:
    """The rules with one option changed. A house rule that is already in force is taken back instead."""
    found = {}
    for name, values in game_of(rules).house_rules.items():
        for value in values:
            changed = usual_options(game_of(rules))[name] if getattr(rules, name) == value else value
            with contextlib.suppress(InputError):  # The other rules may forbid it: one deck for four jokers.
                if can_deal(variant := rules.replace(**{name: changed}), 2):
                    found[name, changed] = variant
    return found


def house_rules(field: Field, pair: tuple[str, str]) -> Section:
    """Which house rule changes the game most?"""
    tried, measures = variants(field.rules), metrics_of(field.game)
    n_games = field.size(_HOUSE_RULES_BUDGET, [pair] * (len(tried) + 1))
    names = ["score", "turns", f"{field.game.bonus}_rate", "stalemate_rate"]

    def play(rules: Rules) -> dict[str, Sums]:
        result = field.measure(pair, n_games, field.options_for("house rules").but(rules=rules))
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

    # The answer is about the score or the length, whichever has the larger relative change.
    order = sorted(names[:2], key=lambda name: -table[f"{name}_change"].abs().max() / (base[name].value or 1))
    findings = []
    for name in (*order, names[2], "win_share"):
        title, unit, column = measures[name].words, measures[name].unit, f"{name}_change"
        subject = f"{pair[0]}'s {title}" if name == "win_share" else f"the {title}"
        changes = table.filter(like=column).sort_values(column, ascending=False, kind="stable")
        meaning = f"Change in {unit or 'percentage points'}"
        file = f"house-rules-{name.replace('_', '-')}"
        chart = bar_chart(file, changes * (1 if unit else 100), column, title.capitalize(), meaning)
        by_rule = {said: result[name] for said, result in results.items()}
        findings.append(Finding(largest_effect(by_rule, base[name], subject, unit), chart))
    return Section(
        "house-rules",
        "Which house rule changes the game most?",
        findings,
        f"{pair[0]} played {count(n_games)} against {pair[1]} under the rules of this study, and as "
        f"many, from the same seed, with each of {len(tried)} rules changed alone. The strategies follow "
        "each rule but were not tuned for it. The table gives each rule as --rule takes it.",
        [Table("house-rules", table)],
    )


def largest_effect(results: Mapping[str, Sums], base: Sums, subject: str, unit: str) -> str:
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


def endings(result: Standing, game: GameSpec) -> Section:
    """How do games end, and what do they score?"""
    standings = result.table()
    rows = {}
    for way, ending in game.endings.items():
        if way not in game.stalemates:
            rate, score = (result.whole[f"{way}_{name}"].estimate() for name in ("rate", "score"))
            name = ending.words + (
                "" if way in game.win_kinds or not game.holding else f" without {game.bonus}"
            )
            rows[name] = rate.columns("rate") | score.columns("score")
    ways = pd.DataFrame.from_dict(rows, orient="index").rename_axis("ending")
    seen = ways[ways["rate"] > 0].sort_values("rate", ascending=False, kind="stable")
    scores = {label: result.scores[label] for label in standings.index}
    findings = [Finding("Nobody went out in these games.")]
    if len(seen):
        rates = listed(
            [f"{ending} in {words.amount(rate)}" for ending, rate in seen["rate"].iloc[:2].items()]
        )
        means = [
            f"{words.amount(score, 'points')} if they {ending}" for ending, score in seen["score"].items()
        ]
        findings = [
            Finding(
                f"With {words.players(result.n_players)}, the winner {rates} of the games.",
                bar_chart("endings", ways, "rate", "How games end", "Share of the games"),
            ),
            Finding(
                f"On average the winner scored {listed(means)}.",
                bar_chart("ending-scores", ways, "score", "Score by ending", "Mean points", as_number),
            ),
        ]
    if (counts := added(*scores.values())).any():
        text = f"Half of all wins scored {quantile(counts, 0.5):,} points or less."
        winners = {label: sums for label, sums in result.sums["winner_points"].items() if sums.n}
        if len(largest := leaders(winners)) < len(winners):
            mean = words.amount(winners[largest[0]].value, "points")
            text += f" The largest on average are those of {listed(largest)}, at {mean}."
        draw = partial(score_distribution, scores, result.n_games)
        findings.append(Finding(text, Chart("scores", draw)))

    columns = {"strategy": "Strategy", "win_rate": "Games won"}
    columns |= {name: f"Won by {way}" for name, way in zip(win_kind_rates(game), game.win_kinds, strict=True)}
    columns |= {"winner_points": "Points a win"}
    scorers = (
        "Every seat scores. A win with less than 0 is drawn at 0."
        if game.all_score
        else "Only a game's winner scores."
    )
    histogram = pd.DataFrame(
        [(label, score, int(row[score])) for label, row in scores.items() for score in np.flatnonzero(row)],
        columns=["strategy", "points", "n_wins"],
    )
    return Section(
        "scores",
        "How do games end, and what do they score?",
        findings,
        f"These are the games of the round robin, over all strategies. {scorers} Each "
        "row of winning scores is scaled to its own peak, and its median carries no interval.",
        [
            Table("wins", standings, "How each strategy wins", columns),
            Table("endings", ways),
            Table("scores", histogram),
        ],
    )
