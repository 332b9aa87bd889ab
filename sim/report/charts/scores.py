"""The chart of how large each strategy's wins are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sim.analysis.measures import quantile
from sim.report.charts import marks, style
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS = 50
_BIN_WIDTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)
_ROW_HEIGHT = 0.82


def score_distribution(
    scores: Mapping[str, NDArray[np.float64]],
    n_games: int,
    colours: Mapping[str, str],
    ax: Axes | None = None,
) -> Axes:
    """A histogram of each strategy's winning scores. `scores` counts its wins by their points."""
    ax = style.axes(ax, marks.row_size(scores, row=0.52), grid="x")
    # The rarest 1% of each strategy's scores would take most of the axis.
    reach = max(quantile(counts, 0.99) for counts in scores.values()) + 1
    n_bins = np.clip(2 * np.sqrt(np.mean([counts.sum() for counts in scores.values()])), 15, _MOST_BINS)
    width = next((width for width in _BIN_WIDTHS if reach <= width * n_bins), _BIN_WIDTHS[-1])
    edges = np.arange(0, max(reach, 10) + width, width)
    side = 1 if style.makes_room(ax) else -1
    for row, (label, counts) in enumerate(scores.items()):
        floor = row + _ROW_HEIGHT / 2
        binned = np.histogram(np.arange(len(counts)) + 0.5, edges, weights=counts)[0]
        heights = binned * _ROW_HEIGHT / max(binned.max(), 1)
        ax.stairs(floor - heights, edges, baseline=floor, fill=True, color=colours[label])
        ax.axhline(floor, color=style.NEUTRAL, linewidth=0.6)
        note = "no wins"
        if counts.any():
            median = quantile(counts, 0.5)
            ax.vlines(median, floor, floor - _ROW_HEIGHT * 0.9, color=style.ink(), linewidth=1.1)
            note = f"median {median:,}\n{count(int(counts.sum()), 'win')}"
        ax.annotate(
            note,
            (1, row),
            (6 * side, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=8.5,
        )
    marks.name_rows(ax, list(scores))
    ax.set_xlim(0, edges[-1])
    ax.spines["left"].set_visible(False)
    is_cut = any(counts[edges[-1] :].any() for counts in scores.values())
    style.caption(
        ax, "Points scored in a win" + (". Up to 1% of a row lies further right." if is_cut else "")
    )
    style.title(ax, "Winning scores", n_games)
    return ax
