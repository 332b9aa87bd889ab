"""The questions about the game: the deal size, the first seat, the house rules, and how games end."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sim.analysis.compare.deal_sizes import deal_sizes, even_tables, first_share
from sim.analysis.compare.tournaments import Standing
from sim.analysis.metrics import Measures, metrics_of
from sim.analysis.result import listed
from sim.analysis.stats import claims
from sim.analysis.stats.claims import largest_changes
from sim.analysis.stats.intervals import Estimate, Sums, columns_of, shifted
from sim.errors import InputError
from sim.report.charts.accessor import median_scores, score_distribution
from sim.report.charts.marks import as_number
from sim.report.study import words
from sim.report.study.content import Chart, Finding, Section, Table, bar_chart
from sim.report.study.field import Field
from sim.rules.rules import Rules, can_deal, game_of, usual_options
from sim.rules.spec import GameSpec
from sim.runs.run import Run
from sim.text import count

# What each question may cost, in games of compiled heuristics.
_DEAL_SIZE_BUDGET, _SEATS_BUDGET, _HOUSE_RULES_BUDGET = 540_000, 150_000, 270_000
_VERDICTS = {1: "is an advantage", 0: "makes no clear difference", -1: "is a handicap"}


def _budget(usual: int, field: Field) -> int:
    """A slow game gets somewhat more, or so few of it would be played that they settled nothing."""
    return round(usual * field.game.effort**0.2)


def deal_size(field: Field, pair: tuple[str, str]) -> Section:
    """What does the deal size change?"""
    lineups = [
        pair * (n // 2)
        for n in even_tables(field.game)
        for size in field.game.hand_sizes
        if can_deal(field.rules.replace(hand_size=size), n)
    ]
    n_games = field.size(_budget(_DEAL_SIZE_BUDGET, field), lineups)
    lineup = {label: field.strategy(label) for label in pair}
    result = deal_sizes(lineup, n_games=n_games, **field.options_for("deal sizes").keywords())
    table, bonus, n_played = result.table, field.game.bonus, int(result.table["n_games"].sum())
    field.n_played += n_played
    # For each column: what it is called, and its unit.
    subjects = {
        "turns": ("the length of a game", "turns"),
        "score": ("the winner's score", "points"),
        "win_share_by_seat": (f"{pair[0]}'s share of the wins", ""),
        "first_seat_edge": ("the first seat's edge", "percentage points"),
        f"{bonus}_rate": (f"the {metrics_of(field.game)[f'{bonus}_rate'].words}", ""),
    }
    findings, who = [], f"{pair[0]} against {pair[1]}"
    for name, (subject, unit) in subjects.items():
        # A larger table gets a sentence too if the deal size matters far more there.
        swings, shapes = table.groupby("n_players")[name].agg(np.ptp).fillna(0), list[str]()
        for n in (2, *swings[swings > 2 * swings[2]].nlargest(1).index):
            rows = table[table["n_players"] == n].dropna(subset=name).to_dict("records")
            curve = {row["hand_size"]: Estimate.read(row, name) for row in rows}
            seated = words.players(n) + f" ({who})" * (not shapes)
            shapes.append(f"With {seated}, {subject} {describe_curve(curve, unit)}")
        # The next question measures the same edge with another line-up.
        title = f"First seat's edge, {who} ({count(n_played)})" if name == "first_seat_edge" else None
        file = f"deal-size-{name.removesuffix('_by_seat').replace('_', '-')}"
        findings.append(
            Finding(" ".join(shapes), Chart(file, partial(result.plot, metric=name, title=title)))
        )
    return Section(
        "deal-size",
        "What does the deal size change?",
        findings,
        f"{pair[0]} and {pair[1]} each took half of the seats, for {count(n_games)} at each deal size. They "
        "were not tuned for each size. Length and score leave stalemates out. The first seat's "
        "edge is its share of the wins less an even share.",
        [Table("deal-sizes", table)],
    )


def describe_curve(curve: claims.Curve, unit: str) -> str:
    """The course of a curve over hand sizes, as the rest of a sentence. Each figure is one of its points."""
    if not (course := claims.course(curve)):
        return "shows no clear pattern in these games."
    steps = [f"is {words.amount(curve[course[0]], unit)} at {course[0]} cards"]
    for before, size in itertools.pairwise(course):
        verb = "rises" if curve[size].value > curve[before].value else "falls"
        steps.append(f"{verb} to {words.amount(curve[size].value, unit, brief=True)} at {size}")
    turns = [
        f"{verb} at {listed(sizes)}"
        for verb, sign in (("dips", -1), ("peaks", 1))
        if (sizes := [str(size) for size in claims.turning_points(curve, sign) if size not in course])
    ]
    return f"{listed(steps)}." + f" It also {', and '.join(turns)}." * bool(turns)


def first_seat(field: Field, pair: tuple[str, str]) -> Section:
    """Copies of the quicker strategy play each other, so that only their seats differ."""
    label = min(pair, key=lambda name: field.costs.get(name, 0))
    lineups = [[label] * n for n in field.table_sizes]
    n_games = field.size(_budget(_SEATS_BUDGET, field), lineups)
    runs = [field.run(lineup, n_games, field.options_for("seats", len(lineup))) for lineup in lineups]
    method = (
        f"Copies of {label} played {count(n_games)} at each table, so only the seats differ. The edge "
        f"depends on who plays: the charts of deal sizes are of {pair[0]} against {pair[1]}."
    )
    return seats(runs, f"copies of {label}", method)


def seats(runs: Sequence[Run], who: str, method: str) -> Section:
    """How much is the first seat worth? Each of `runs` is of one table size. `who` is such as "players"."""
    tables, findings = {}, []
    for run in runs:
        n, lineup = run.n_players, f"{words.NUMBERS[run.n_players]} {who}"
        tables[n] = table = Measures(run).seat_table()
        if not table["n_decided"].iloc[0]:
            findings.append(Finding(f"With {lineup}, no game had a winner."))
            continue
        first, last = (Estimate.read(table.iloc[seat], "win_share") for seat in (0, -1))
        shares = [f"it takes {words.amount(first)} of the wins"]
        shares += [f"the dealer {words.amount(last.value)}"] * (n > 2)
        text = f"With {lineup}, the first seat {_VERDICTS[shifted(first, -1 / n).sign]}: {listed(shares)}."
        draw = partial(run.plot.seats, title=f"Seat advantage, {n} {who} ({count(run.n_games)})")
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
    n_games = field.size(_budget(_HOUSE_RULES_BUDGET, field), [pair] * (len(tried) + 1))
    names = ["score", "turns", f"{field.game.bonus}_rate", "stalemate_rate"]

    def play(rules: Rules) -> dict[str, Sums]:
        result = Measures(field.run(pair, n_games, field.options_for("house rules").but(rules=rules)))
        return {name: result.whole(name) for name in names} | {"win_share": first_share(result)}

    base = play(field.rules)
    results, rows = {}, {}
    for (option, value), rules in tried.items():
        said = words.rule(option, value)
        results[said], rows[said] = play(rules), {"rule": f"{option}={value}".lower(), "n_games": n_games}
        for name, sums in results[said].items():
            rows[said] |= {name: sums.value} | sums.minus(base[name]).columns(f"{name}_change")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("house_rule")

    # The answer is about the score or the length, whichever has the larger relative change.
    order = sorted(names[:2], key=lambda name: -table[f"{name}_change"].abs().max() / (base[name].value or 1))
    findings, owners = [], {"score": "the winner's ", "win_share": f"{pair[0]}'s "}
    for name in (*order, names[2], "win_share"):
        title, unit, column = measures[name].words, measures[name].unit, f"{name}_change"
        subject = owners.get(name, "the ") + title
        changes = table.filter(like=column).sort_values(column, ascending=False, kind="stable")
        meaning = (unit or "percentage points").capitalize()
        meaning += f", from {words.amount(base[name].value, unit, brief=True)}"
        file = f"house-rules-{name.replace('_', '-')}"
        chart = bar_chart(file, changes * (1 if unit else 100), column, f"Change in {subject}", meaning)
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
    change = words.amount(results[top[0]].minus(base), unit or "percentage points", "+")
    if len(top) == 1:
        return f"The rule “{top[0]}” changes {subject} most, by {change}."
    return (
        f"The rules {listed([f'“{said}”' for said in top])} change {subject} most, and are too close to "
        f"rank. The first changes it by {change}."
    )


def endings(result: Standing, game: GameSpec) -> Section:
    """How do games end, and what do they score?"""
    standings, ways = result.table(), [way for way in game.outcomes if way not in game.stalemates]
    table = pd.DataFrame(
        [columns_of({name: result.whole[f"{way}_{name}"] for name in ("rate", "score")}) for way in ways],
        pd.Index([game.endings[way].words for way in ways], name="ending"),
    )
    bars = table.set_axis([game.endings[way].by or way for way in ways])
    seen = bars[bars["rate"] > 0].sort_values("rate", ascending=False, kind="stable")
    findings = [Finding("Nobody went out in these games.")]
    if len(seen):
        (way, top), *rest = seen.iterrows()
        rates = [f"{words.amount(Estimate.read(top, 'rate'))} of the games end by {way}"]
        rates += [f"{words.amount(row['rate'])} by {other}" for other, row in rest]
        means = [f"{words.amount(top['score'], 'points')} when a game ends by {way}"]
        means += [f"{words.amount(row['score'], 'points', brief=True)} by {other}" for other, row in rest]
        findings = [
            Finding(
                f"With {words.players(result.n_players)}, over all strategies, {listed(rates)}.",
                bar_chart("endings", bars, "rate", "How games end", "Share of the games"),
            ),
            Finding(
                f"On average the winner scores {listed(means)}.",
                bar_chart("ending-scores", bars, "score", "Score by ending", "Mean points", as_number),
            ),
        ]
    scores = result.scores[standings.index]
    standings = standings.assign(median_points=median_scores(scores))
    if len(medians := standings["median_points"].dropna().sort_values(kind="stable")):
        ends = [f"{medians[label]:,.0f} points for {label}" for label in medians.index[[-1, 0]].unique()]
        text = f"A typical win, the median, scores {' and '.join(ends)}.".replace(" -", " −")
        findings.append(Finding(text, Chart("scores", partial(score_distribution, scores, result.n_games))))

    # Where every seat scores, the winner need not be the one who ended the game.
    kinds = {f"{way}_rate": f"Won by {game.endings[way].by or way}" for way in game.win_kinds}
    columns = {} if game.all_score else {"win_rate": "Games won"} | kinds
    histogram = scores.reset_index(names="points").melt("points", var_name="strategy", value_name="n_wins")
    return Section(
        "scores",
        "How do games end, and what do they score?",
        findings,
        f"These are the games of the standings, over all strategies. "
        f"{'Every seat scores' if game.all_score else 'Only the winner scores'}. Each row of winning scores "
        "is scaled to its own peak, and its median carries no interval.",
        [
            Table("wins-by-ending", standings, "How each strategy wins", columns),
            Table("endings", table),
            Table("scores", histogram.query("n_wins > 0")[["strategy", "points", "n_wins"]]),
        ],
    )
