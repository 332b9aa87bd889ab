"""What a report says, apart from how it is written out. All text here is plain text."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple, Unpack

import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.result import Look
from sim.report.charts import marks
from sim.report.charts.canvas import Canvas

#: In inches. Two charts stand side by side on a wide page, and one fills a narrow one.
CHART_WIDTH = 6.0


class Chart(NamedTuple):
    """`name` is its file's stem, and never comes from a label."""

    name: str
    draw: Callable[..., object]


def bar_chart(
    name: str, table: pd.DataFrame, column: str, title: str, meaning: str, write: Callable[[float], str]
) -> Chart:
    """A bar for each row of `table`, in its order."""

    def draw(ax: Axes, **look: Unpack[Look]) -> None:
        canvas = Canvas(ax, look, grid="x")
        marks.bars(canvas, table, column, write)
        canvas.finish(title, x=meaning)

    return Chart(name, draw)


def line_chart(
    name: str,
    table: pd.DataFrame,
    columns: tuple[str, str, str],
    words: tuple[str, str, str],
    even: float | None,
) -> Chart:
    """`columns` are x, y and what makes a line; `words` the title, x and y. `even` gets a dashed line."""

    def draw(ax: Axes, **look: Unpack[Look]) -> None:
        canvas = Canvas(ax, look)
        marks.lines(canvas, table, *columns)
        if even is not None:
            marks.reference(canvas, y=even)
        if columns[1].endswith(("rate", "share", "edge")):
            canvas.percent()
        canvas.finish(words[0], x=words[1], y=words[2])

    return Chart(name, draw)


class Table(NamedTuple):
    """`data` goes to a CSV file, and `shown`, if given, on the page under `caption`."""

    name: str
    data: pd.DataFrame
    caption: str = ""
    shown: pd.DataFrame | None = None


@dataclasses.dataclass(frozen=True)
class Section:
    """A question, its short answer, the findings behind that, and how they were measured."""

    name: str
    question: str
    answer: str
    findings: Sequence[str]
    method: str
    charts: Sequence[Chart]
    tables: Sequence[Table]
    #: The games that were played for this section, and not for an earlier one.
    n_games: int = 0


@dataclasses.dataclass(frozen=True)
class Study:
    """A whole report. `players` gives a line on each strategy, and `rules` one on each topic."""

    title: str
    introduction: str
    sections: Sequence[Section]
    players: dict[str, str]
    colours: dict[str, str]
    rules: dict[str, str]
    limits: Sequence[str]
    seed: int
    command: str
