"""The chart of `what_if`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from sim.analysis.metrics import METRICS
from sim.analysis.result import Look
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.analysis.positions.advice import Advice


def plot_advice(advice: Advice, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    """A bar for each choice: how far it is behind the best."""
    metric, canvas = METRICS[advice.metric], Canvas(ax, look, grid="x")
    table = advice.table.set_index("choice") * metric.factor
    marks.bars(canvas, table, "loss", "{:.1f}".format)
    x = f"{metric.unit.capitalize()} behind the best, {marks.INTERVALS}"
    return canvas.finish("The cost of each choice", advice.n_games, x=x)
