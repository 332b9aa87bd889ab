"""Writes a study out as an HTML page, a Markdown page, charts and tables."""

from __future__ import annotations

import io
import re
from typing import NamedTuple

from sim.analysis.result import SHARES
from sim.analysis.stats.intervals import Estimate
from sim.report.charts.canvas import FITTED
from sim.report.study import words
from sim.report.study.content import Chart, Study, Table
from sim.text import markdown_text, write_csv
from sim.version import __version__

# In inches: narrow, so that a chart's words can still be read on a phone.
_CHART_WIDTH = 4.8
_DPI = 160


class _Picture(NamedTuple):
    description: str
    width: int
    height: int


def render(study: Study) -> dict[str, bytes]:
    """Every file of the report, by its path."""
    import jinja2

    files, pictures = {}, {}
    for section in study.sections:
        for chart in filter(None, (finding.chart for finding in section.findings)):
            files[f"charts/{chart.name}.png"], pictures[chart.name] = _draw(chart, study.colours)
        for table in section.tables:
            write_csv(table.data.round(6), buffer := io.BytesIO())
            files[f"tables/{table.name}.csv"] = buffer.getvalue()
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", study.command))])
    for name in ("index.html", "README.md"):
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("sim.report.study", "."),
            autoescape=name.endswith(".html"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters.update(md=markdown_text, rows=_rows)
        template = environment.get_template(f"{name}.j2")
        text = template.render(study=study, pictures=pictures, version=__version__, fence=fence)
        files[name] = text.encode(errors="replace")
    return files


def _rows(table: Table) -> list[list[str]]:
    """The cells that the page shows: a name, then estimates."""
    first, *others = table.columns
    return [
        [row[first], *(words.cell(Estimate.read(row, name), name.endswith(SHARES)) for name in others)]
        for row in table.data.reset_index().to_dict("records")
    ]


def _draw(chart: Chart, colours: dict[str, str]) -> tuple[bytes, _Picture]:
    """The chart as a PNG, without pyplot's windows. Of the user's style it keeps only the font."""
    from matplotlib import rcParams, style
    from matplotlib.figure import Figure

    with style.context(["default", {"font.family": rcParams["font.family"], "axes.titlesize": 11}]):
        figure = Figure((_CHART_WIDTH, 4), dpi=_DPI, layout="constrained")
        figure.set_gid(FITTED)
        chart.draw(ax := figure.add_subplot(), palette=colours)
        figure.savefig(buffer := io.BytesIO(), format="png", metadata={"Software": None})
    description = " ".join(ax.get_title().replace(r"\$", "$").split())
    return buffer.getvalue(), _Picture(description, *figure.canvas.get_width_height())
