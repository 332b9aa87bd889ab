"""The chart of `learn`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from matplotlib.ticker import EngFormatter

from sim.analysis.result import Look
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.learning.learner import Learning


def plot_learning(result: Learning, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    canvas = Canvas(ax, look, grid="y")
    table = result.table
    marks.line(canvas, table["games"], table, "net_points", canvas.palette.main, name="during training")
    test = table[table["kept"]].assign(**result.net_points.columns("net_points"))
    marks.line(canvas, test["games"], test, "net_points", canvas.ink, "D", "on fresh deals")
    marks.reference(canvas, y=0)
    canvas.ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    return canvas.finish(
        f"Learning to beat {result.rival}",
        result.n_games,
        x="Games of training",
        y=f"Net points a game, {marks.INTERVALS}",
    )
