"""The chart of each analysis's result, apart from the sweeps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from sim.analysis.compare.luck import RESULTS, SkillAndLuck
from sim.analysis.metrics import METRICS, Metric
from sim.analysis.result import Look
from sim.cards.cards import RANKS, SUITS
from sim.errors import InputError, shown
from sim.report.charts import marks
from sim.report.charts.canvas import NEUTRAL, Canvas, inches, label, letters
from sim.report.charts.marks import INTERVALS, as_number, as_percent, as_signed
from sim.text import count

if TYPE_CHECKING:
    from sim.analysis.compare.comparison import Comparison
    from sim.analysis.compare.explanation import Explanation
    from sim.analysis.compare.tournaments import Tournament
    from sim.analysis.compare.tuning import Tuning
    from sim.analysis.positions.advice import Advice
    from sim.analysis.positions.beliefs import Beliefs
    from sim.analysis.review.api import Review
    from sim.learning.learner import Learning


def plot_comparison(result: Comparison, metric: Metric, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """The difference with its interval, against zero and the margin."""
    canvas = Canvas(ax, look, grid="x")
    ax, canvas.height = canvas.ax, 8 * inches("medium")
    value, low, high = result.table.loc[metric.name].filter(like="difference").to_numpy(float) * metric.factor
    margin = result.margin * metric.factor if metric.name == result.metric else 0.0
    reach = 1.25 * max(abs(low), abs(high), margin)
    first, second = canvas.palette.strategies(result.labels).values()
    if margin:
        ax.axvspan(-margin, margin, color=NEUTRAL, alpha=0.18, linewidth=0)
    marks.reference(canvas, x=0)
    colour = first if low > 0 else second if high < 0 else canvas.ink
    ax.errorbar([value], [0], xerr=[[value - low], [high - value]], fmt="o", color=colour, capsize=5, lw=2)
    marks.notes(canvas, [0], [as_signed(value)])
    width = letters(0.4 * canvas.width, "small")
    for x, side, name in (0.99, "right", result.labels[0]), (0.01, "left", result.labels[1]):
        text = f"{label(name, width)}\n" + ("ahead →" if side == "right" else "← ahead")
        ax.text(x, 0.04, text, ha=side, transform=ax.transAxes, size="small")
    ax.set(xlim=(-reach, reach), ylim=(-1.6, 0.6), yticks=[])
    ax.spines["left"].set_visible(False)
    meaning = f"{metric.gap_unit.capitalize()}, with 95% interval"
    if margin:
        meaning += ". Shaded: the margin."
    return canvas.finish(f"Difference in {metric.words}", result.n_games, x=meaning)


def plot_head_to_head(result: Tournament, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """A heat map of each row's share of the wins against each column."""
    canvas = Canvas(ax, look, grid=None)
    labels, values = list(result.head_to_head.index), result.head_to_head.to_numpy(dtype=float)
    texts = np.full(values.shape, "", dtype=object)
    for pair in result.pairs.to_dict("records"):
        cell = labels.index(pair["strategy"]), labels.index(pair["opponent"])
        texts[cell] = f"{values[cell]:.0%}\n±{50 * (pair['win_share_high'] - pair['win_share_low']):.1f}"
    reach = max(np.abs(np.nan_to_num(values, nan=0.5) - 0.5).max(), 0.1)
    marks.heat_map(canvas, values, texts, "RdBu", (0.5 - reach, 0.5 + reach))
    canvas.rows([f"{name} ({number})" for number, name in enumerate(labels, 1)], lines=1.8)
    canvas.ax.set_xticks(range(len(labels)), [f"({number + 1})" for number in range(len(labels))])
    meaning = "Opponent's number. ± is the 95% interval."
    title = f"The row's share of the {'matches' if result.metric == 'match_win_rate' else 'wins'}"
    return canvas.finish(title, result.n_games, x=meaning)


def plot_ratings(result: Tournament, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """Ratings with their intervals, and a line between ranks."""
    canvas, table = Canvas(ax, look, grid="x"), result.table
    ratings, lows, highs = marks.estimates(table, "rating")
    colours = canvas.palette.strategies(table.index).values()
    # Dots, not bars: a rating's distance from zero means nothing.
    for row, (rating, low, high, colour) in enumerate(zip(ratings, lows, highs, colours, strict=True)):
        canvas.ax.errorbar(rating, row, xerr=[[rating - low], [high - rating]], fmt="o", c=colour, capsize=3)
    canvas.rows(table.index)
    texts = ["no data" if np.isnan(rating) else f"{rating:z.0f}".replace("-", "−") for rating in ratings]
    marks.notes(canvas, range(len(table)), texts)
    for row in np.flatnonzero(np.diff(table["rank"])).tolist():
        marks.reference(canvas, y=row + 0.5)
    return canvas.finish("Ratings", result.n_games, x=f"Elo, {INTERVALS}. Dashes part the ranks.")


def plot_differences(result: Explanation, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """How often b would choose otherwise."""
    canvas, table = Canvas(ax, look, grid="x"), result.table
    rows = [f"{decision}, {stage}" for decision, stage in zip(table["decision"], table["stage"], strict=True)]
    colours = canvas.palette.series(table["stage"])
    marks.bars(canvas, table.set_axis(rows), "rate", as_percent, [colours[stage] for stage in table["stage"]])
    title = f"Where {result.labels[1]} differs from {result.labels[0]}"
    return canvas.finish(title, result.n_watched, x=f"Share of positions, {INTERVALS}")


def plot_worth(result: Explanation, metric: Metric, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """What a gains from each of b's decisions."""
    canvas = Canvas(ax, look, grid="x")
    colours = [NEUTRAL if row == "all" else canvas.palette.main for row in result.worth.index]
    marks.bars(canvas, result.worth * metric.factor, f"{metric.name}_gain", as_signed, colours)
    title = f"What {result.labels[0]} gains from the decisions of {result.labels[1]}"
    return canvas.finish(title, result.n_games, x=f"Gain in {metric.words} ({metric.gap_unit}), {INTERVALS}")


def plot_tuning(result: Tuning, parameter: str | None, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """Each trial's score, in order or against a parameter."""
    if parameter is not None and parameter not in result.params:
        raise InputError(f"{shown(parameter)} was not tuned: choose from {', '.join(result.params)}.")
    canvas, table, column = Canvas(ax, look), result.table, result.metric
    ax, scores = canvas.ax, table[column].to_numpy()
    x = marks.positions(canvas, list(table.index if parameter is None else table[parameter]))
    best = int(table.sort_values([column, "net_points"], ascending=False, kind="stable").index[0])
    plain, bright = canvas.palette.series(["a trial", "the best"]).values()
    ax.vlines(x, table[f"{column}_low"], table[f"{column}_high"], color=plain, alpha=0.35, linewidth=1)
    canvas.keys["a trial"] = ax.scatter(x, scores, color=plain, s=16)
    canvas.keys["the best"] = ax.scatter([x[best]], [scores[best]], color=bright, marker="*", s=170, zorder=3)
    for name, side, colour in ("best", "a", bright), ("start", "b", NEUTRAL):
        level = float(result.test.table[side].loc[column])
        canvas.keys[f"{name}, on fresh deals"] = ax.axhline(level, color=colour, linestyle="--", lw=1.1)
    if not METRICS[column].unit:
        canvas.percent()
    title, meaning = f"Tuning, {count(len(table), 'trial')}", column.replace("_", " ").capitalize()
    return canvas.finish(title, len(table) * result.n_games, x=parameter or "Trial", y=meaning)


def plot_luck(result: SkillAndLuck, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """The shares of the deal, the draws and the players, in each kind of result."""
    canvas = Canvas(ax, look, grid="x")
    table = result.table.rename(index={"deal": "The deal", "draws": "The draws", "skill": "The gap in skill"})
    series = {words: (table, name) for name, (words, _) in RESULTS.items() if name in table}
    marks.paired_bars(canvas, series, canvas.palette.series(series))
    title = f"What decides the results of {result.labels[0]} against {result.labels[1]}"
    return canvas.finish(title, result.n_games, x=f"Share of the variance, {INTERVALS}")


def plot_advice(advice: Advice, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """A bar for each choice: how far it is behind the best."""
    metric, canvas = METRICS[advice.metric], Canvas(ax, look, grid="x")
    table, title, meaning = advice.table.set_index("choice"), "The worth of the hand", metric.words
    if advice.choices:
        title, meaning = "The cost of each choice", f"{metric.loss_unit} behind the best"
        marks.bars(canvas, table * metric.factor, "loss", "{:.1f}".format)
    else:
        marks.bars(canvas, table, metric.name, as_signed if metric.unit else as_percent)
    return canvas.finish(title, advice.n_games, x=f"{meaning.capitalize()}, {INTERVALS}")


def plot_review(result: Review, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """A bar for each stage of a kind of decision that has a rule. With no rule, a row for each kind."""
    canvas = Canvas(ax, look, grid="x")
    metric, ends = METRICS[result.metric], ["loss", "loss_low", "loss_high"]
    losses = result.losses.assign(**result.losses[ends] * metric.factor)
    leaky = losses["decision"].isin(result.leaks["decision"])
    rows = losses[leaky if leaky.any() else ~losses["decision"].duplicated()]
    names = (rows["decision"] + ", turns " + rows["turns"]).where(leaky, rows["decision"] + ": no rule found")
    colours = canvas.palette.series(losses["decision"].unique())
    shades = [colours[kind] for kind in rows["decision"]]
    marks.bars(canvas, rows.set_axis(names), "loss", lambda loss: as_number(loss) if loss else "", shades)
    lost = {"matches": "matches", "games": "games"}.get(metric.table, "points")
    unit = "Points a game" if metric.unit else f"{lost.capitalize()} in 100"
    title = f"Where {result.label} loses {lost}"
    return canvas.finish(title, result.n_games, x=f"{unit} that its leaks lose, {INTERVALS}")


def plot_learning(result: Learning, metric: Metric, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """The metric during training, and for the player that was kept, on fresh deals."""
    canvas, table, column = Canvas(ax, look), result.table, metric.name
    marks.line(canvas, table["games"], table, column, canvas.palette.main, "o", "during training")
    test = table[table["kept"]].assign(**result.tested(column).columns(column))
    marks.line(canvas, test["games"], test, column, canvas.ink, "D", "on fresh deals")
    marks.reference(canvas, y=result.even(column))
    canvas.ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    if not metric.unit:
        canvas.percent()
    meaning = f"{metric.words.capitalize()}{' a game' * bool(metric.unit)}, {INTERVALS}"
    return canvas.finish(f"Learning to beat {result.rival}", result.n_games, x="Games of training", y=meaning)


def plot_beliefs(result: Beliefs, place: int | str, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """The chance of each card being in one place. A card that is in sight has a word for where it is."""
    canvas, view, chances = Canvas(ax, look, grid=None), result.view, result.table[place]
    chances = chances[~chances.index.duplicated()]
    cards = np.array([[rank + suit for rank in RANKS] for suit in SUITS])
    values = chances.reindex(cards.ravel()).to_numpy(copy=True).reshape(cards.shape)
    marks.heat_map(canvas, values.copy(), np.vectorize("{:.0f}".format)(100 * values), "Blues", (0, 1))
    seen = {"held": [card for known in view.known for card in known - view.hand], "mine": list(view.hand)}
    seen |= {"pile": list(view.discard_pile), "cut": [view.cut] if view.cut else []}
    seen["meld"] = [card for meld in view.table for card in meld.cards]
    for word, some in seen.items():
        for row, column in np.argwhere(np.isin(cards, list(map(str, some))) & np.isnan(values)).tolist():
            values[row, column] = 0  # Of two copies in sight, the first names the place.
            colour = canvas.ink if word == "held" else NEUTRAL
            canvas.ax.text(column, row, word, ha="center", va="center", size="x-small", color=colour)
    canvas.rows("♣♦♥♠", lines=1.6)
    canvas.ax.set_xticks(range(len(RANKS)), list(RANKS))
    jokers = "".join(f" {card}: {chances[card]:.0%}." for card in ("X1", "X2") if card in chances)
    where = "the stock" if isinstance(place, str) else f"seat {place}'s hand ({result.opponents[place]})"
    held = "Held: taken from the pile, and kept." * any(view.known[seat] for seat in result.opponents)
    return canvas.finish(f"Chance of being in {where}, %", x=f"{held}{jokers}".strip())
