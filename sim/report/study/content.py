"""What a report says, apart from how it is written out. All text here is plain text."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Unpack

import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.result import SHARES, Look
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas
from sim.report.charts.marks import as_percent, as_signed


class Chart(NamedTuple):
    """`name` is its file's stem, and never comes from a label. `draw` takes the axes and a `palette`."""

    name: str
    draw: Callable[..., Axes]


class Picture(NamedTuple):
    """A chart that was drawn. Its size is in pixels."""

    png: bytes
    description: str
    width: int
    height: int


class Finding(NamedTuple):
    """A plain sentence or two, and the chart that shows it."""

    text: str
    chart: Chart | None = None


class Table(NamedTuple):
    """`data` goes to a CSV file. The page shows its index and `columns`, if any, under their headings."""

    name: str
    data: pd.DataFrame
    caption: str = ""
    columns: Mapping[str, str] = {}


@dataclasses.dataclass(frozen=True)
class Section:
    """A question, its findings, of which the first is the answer, and how they were measured."""

    name: str
    question: str
    findings: Sequence[Finding]
    method: str
    tables: Sequence[Table]


@dataclasses.dataclass(frozen=True)
class Study:
    """A whole report. `players` gives a line on each strategy, and `rules` one on each topic."""

    title: str
    introduction: str
    sections: Sequence[Section]
    players: dict[str, str]
    colours: dict[str, str]
    pictures: dict[str, Picture]
    rules: dict[str, str]
    limits: Sequence[str]
    seed: int
    command: str


def bar_chart(
    name: str,
    table: pd.DataFrame,
    column: str,
    title: str,
    unit: str,
    write: Callable[[float], str] = as_signed,
) -> Chart:
    """A bar for each row of `table`, in its order."""

    def draw(ax: Axes, **look: Unpack[Look]) -> Axes:
        canvas = Canvas(ax, look, grid="x")
        colours = canvas.palette.strategies(table.index) if table.index.name == "strategy" else {}
        marks.bars(
            canvas, table, column, as_percent if column.endswith(SHARES) else write, [*colours.values()]
        )
        return canvas.finish(title, x=unit)

    return Chart(name, draw)


def line_chart(
    name: str,
    table: pd.DataFrame,
    title: str,
    y: tuple[str, str],
    x: tuple[str, str],
    by: str = "strategy",
    even: float | None = None,
) -> Chart:
    """A line for each value of `by`. `x` and `y` are a column and its words, and `even` is dashed."""

    def draw(ax: Axes, **look: Unpack[Look]) -> Axes:
        canvas = Canvas(ax, look)
        marks.lines(canvas, table, x[0], y[0], by)
        if even is not None:
            marks.reference(canvas, y=even)
        if y[0].endswith((*SHARES, "edge")):
            canvas.percent()
        if table[x[0]].nunique() < 8:
            ax.set_xticks(table[x[0]].unique())
        return canvas.finish(title, x=x[1], y=y[1])

    return Chart(name, draw)
