"""The chart of `skill_and_luck`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from sim.report.charts import marks
from sim.report.charts.canvas import Canvas
from sim.report.charts.lettering import as_percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.analysis.compare.luck import SkillAndLuck
    from sim.analysis.result import Look

_SOURCES = {"deal": "The deal", "draws": "The draws", "skill": "The players"}
_MEASURES = {"net points": "net_points_share", "who wins": "win_share"}


def plot_luck(result: SkillAndLuck, ax: Axes | None, **look: Unpack[Look]) -> Axes:
    canvas = Canvas(ax, look, grid="x")
    table, colours = result.table.rename(index=_SOURCES), canvas.palette.series(_MEASURES)
    for (name, column), offset in zip(_MEASURES.items(), (-0.2, 0.2), strict=True):
        marks.bars(canvas, table, column, as_percent, [colours[name]], offset=offset, height=0.38)
        canvas.keys[name] = canvas.ax.patches[-1]
    a, b = result.labels
    return canvas.finish(
        f"What decides a game of {a} against {b}",
        result.n_games,
        x=f"Share of the variance, {marks.INTERVALS}",
    )
