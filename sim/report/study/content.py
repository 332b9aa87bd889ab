"""What a report says, in plain text and charts, and the files that hold it."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Unpack

import pandas as pd
from matplotlib import rcParams, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sim.analysis.result import SHARES, Look
from sim.analysis.stats.intervals import Estimate
from sim.report.charts import marks
from sim.report.charts.canvas import FITTED, Canvas
from sim.report.charts.marks import as_percent, as_signed
from sim.report.forms import template
from sim.report.study import words
from sim.text import csv_file
from sim.version import __version__

#: Lists the files of a report, so that the next one may replace them.
LISTING = "report.json"
# In inches: narrow, so that a chart's words can still be read on a phone.
_CHART_WIDTH = 4.8
_DPI = 160
#: A column of a table, and the words for it.
Axis = tuple[str, str]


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


class Section(NamedTuple):
    """A question, its findings, of which the first is the answer, and how they were measured."""

    name: str
    question: str
    findings: Sequence[Finding]
    method: str
    tables: Sequence[Table]


class Study(NamedTuple):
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
    name: str, table: pd.DataFrame, column: str, title: str, unit: str, write: marks.Write = as_signed
) -> Chart:
    """A bar for each row of `table`, in its order."""
    write = as_percent if column.endswith(SHARES) else write

    def draw(ax: Axes, **look: Unpack[Look]) -> Axes:
        canvas = Canvas(ax, look, grid="x")
        colours = canvas.palette.strategies(table.index) if table.index.name == "strategy" else {}
        marks.bars(canvas, table, column, write, [*colours.values()])
        return canvas.finish(title, x=unit)

    return Chart(name, draw)


def line_chart(
    name: str,
    table: pd.DataFrame,
    title: str,
    y: Axis,
    x: Axis,
    by: str = "strategy",
    even: float | None = None,
) -> Chart:
    """A line for each value of `by`, and a dashed one at `even`."""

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


def pictures(sections: Iterable[Section], colours: dict[str, str]) -> dict[str, Picture]:
    """Each chart, by its name."""
    return {chart.name: _draw(chart, colours) for one in sections for _, chart in one.findings if chart}


def render(study: Study) -> dict[str, bytes]:
    """Every file of the report, by its path."""
    files = {f"charts/{name}.png": picture.png for name, picture in study.pictures.items()}
    for section in study.sections:
        files |= {f"tables/{table.name}.csv": csv_file(table.data.round(6)) for table in section.tables}
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", study.command))])
    for name in ("index.html", "README.md"):
        page = template(f"study/{name}.j2")
        text = page.render(study=study, rows=_rows, version=__version__, fence=fence)
        files[name] = text.encode(errors="replace")
    return files


def _rows(table: Table) -> list[list[str]]:
    """The cells that the page shows: the headings, and then in each row a name and estimates."""
    units = {name: "" if name.endswith(SHARES) else "points" for name in table.columns}
    rows = [
        [str(label), *(words.amount(Estimate.read(row, name), units[name], brief=True) for name in units)]
        for label, row in table.data.iterrows()
    ]
    return [[str(table.data.index.name).capitalize(), *table.columns.values()], *rows]


def _draw(chart: Chart, colours: dict[str, str]) -> Picture:
    """The chart as a PNG, without pyplot's windows. Of the user's style it keeps only the font."""
    with style.context(["default", {"font.family": rcParams["font.family"], "axes.titlesize": 11}]):
        figure = Figure((_CHART_WIDTH, 4), dpi=_DPI, layout="constrained")
        figure.set_gid(FITTED)
        canvas = FigureCanvasAgg(figure)  # Through `savefig`, each chart would be drawn twice.
        chart.draw(ax := figure.add_subplot(), palette=colours)
        canvas.print_png(buffer := io.BytesIO(), metadata={"Software": None})
    description = " ".join(ax.get_title().replace(r"\$", "$").split())
    return Picture(buffer.getvalue(), description, *canvas.get_width_height())
