"""A report's folder: its pages, charts and tables. It replaces an earlier report, and never anything else."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from matplotlib import rcParams, style
from matplotlib.figure import Figure

from sim.analysis.result import SHARES
from sim.analysis.stats.intervals import Estimate
from sim.folders import check_output_folder, write_folder
from sim.report.charts.canvas import FITTED
from sim.report.forms import template
from sim.report.study import words
from sim.report.study.content import Chart, Study, Table
from sim.text import csv_file
from sim.version import __version__

_LISTING = "report.json"
# In inches: narrow, so that a chart's words can still be read on a phone.
_CHART_WIDTH = 4.8
_DPI = 160


class _Picture(NamedTuple):
    description: str
    width: int
    height: int


def render(study: Study) -> dict[str, bytes]:
    """Every file of the report, by its path."""
    files, pictures = {}, {}
    for section in study.sections:
        for chart in filter(None, (finding.chart for finding in section.findings)):
            files[f"charts/{chart.name}.png"], pictures[chart.name] = _draw(chart, study.colours)
        for table in section.tables:
            files[f"tables/{table.name}.csv"] = csv_file(table.data.round(6))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", study.command))])
    for name in ("index.html", "README.md"):
        page = template(f"study/{name}.j2")
        text = page.render(study=study, pictures=pictures, rows=_rows, version=__version__, fence=fence)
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
    with style.context(["default", {"font.family": rcParams["font.family"], "axes.titlesize": 11}]):
        figure = Figure((_CHART_WIDTH, 4), dpi=_DPI, layout="constrained")
        figure.set_gid(FITTED)
        chart.draw(ax := figure.add_subplot(), palette=colours)
        figure.savefig(buffer := io.BytesIO(), format="png", metadata={"Software": None})
    description = " ".join(ax.get_title().replace(r"\$", "$").split())
    return buffer.getvalue(), _Picture(description, *figure.canvas.get_width_height())


def check(path: str | os.PathLike[str]) -> Path:
    """`path`, if it is new, empty, or holds only an earlier report as it was written. Creates nothing."""
    return check_output_folder(path, listing=_LISTING)


def publish(files: Mapping[str, bytes], folder: Path) -> None:
    """Write `files`, by their paths in the report. After any failure the folder is as it was."""
    write_folder(folder, files, _LISTING)
