"""The chart of `beliefs`: the deck as 4 suits by 13 ranks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

import numpy as np
from matplotlib.axes import Axes

from sim.analysis.result import Look
from sim.cards.cards import RANKS, SUITS, Card
from sim.report.charts import marks
from sim.report.charts.canvas import NEUTRAL, Canvas

if TYPE_CHECKING:
    from sim.analysis.positions.beliefs import Beliefs


def plot_beliefs(result: Beliefs, place: int | str, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """The chance of each card being in one place. A card that is in sight has a word for where it is."""
    canvas, view, chances = Canvas(ax, look, grid=None), result.view, result.table[place]
    chances = chances[~chances.index.duplicated()]
    cards = np.array([[rank + suit for rank in RANKS] for suit in SUITS])
    values = chances.reindex(cards.ravel()).to_numpy(copy=True).reshape(cards.shape)
    marks.heat_map(canvas, values.copy(), np.vectorize("{:.0f}".format)(100 * values), "Blues", (0, 1))
    seen: list[tuple[str, Iterable[Card]]] = [
        *(("held", known - view.hand) for known in view.known),
        ("mine", view.hand),
        ("pile", view.discard_pile),
    ]
    seen += [("cut", [view.cut] if view.cut else []), *(("meld", meld.cards) for meld in view.table)]
    for word, some in seen:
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
