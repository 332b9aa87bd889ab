"""A report's folder: its pages, charts and tables."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable

from matplotlib import rcParams, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sim.analysis.result import SHARES
from sim.analysis.stats.intervals import Estimate
from sim.report.charts.canvas import FITTED
from sim.report.forms import template
from sim.report.study import words
from sim.report.study.content import Chart, Picture, Section, Study, Table
from sim.text import csv_file
from sim.version import __version__

#: Lists the files of a report, so that the next one may replace them.
LISTING = "report.json"
# In inches: narrow, so that a chart's words can still be read on a phone.
_CHART_WIDTH = 4.8
_DPI = 160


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
