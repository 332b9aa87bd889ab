"""The chart of `review`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim.report.charts import marks
from sim.report.charts.canvas import Canvas
from sim.report.charts.lettering import as_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.analysis.result import Look
    from sim.analysis.review.result import Review


def plot_review(result: Review, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """A bar for each stage of a kind of decision that leaks, and one empty row for a kind that does not."""
    canvas = Canvas(ax, look, grid="x")
    losses = result.losses
    leaky = losses["decision"].isin(result.leaks["decision"])
    rows = losses[leaky | ~losses["decision"].duplicated()]
    names = (rows["decision"] + ", turns " + rows["turns"]).where(leaky, rows["decision"] + ": no leak found")
    colours = canvas.palette.series(losses["decision"].unique())
    table = rows.set_index(pd.Index(names))
    shades = [colours[kind] for kind in rows["decision"]]
    marks.bars(canvas, table, "loss", lambda loss: as_number(loss) if loss else "", shades)
    return canvas.finish(
        f"Where {result.label} loses points",
        result.n_games,
        x=f"Points a game that its leaks lose, {marks.INTERVALS}",
    )
