"""The files of a saved result. A review also has a page, on which each mistake links to its replay."""

from __future__ import annotations

import io
import os
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from sim.analysis.metrics import METRICS
from sim.analysis.result import Result
from sim.folders import check_output_folder, write_folder
from sim.report.forms import result_html, template
from sim.text import csv_file

if TYPE_CHECKING:
    from sim.analysis.review.api import Review


def result_files(result: Result, chart: Figure, **saving: Any) -> dict[str, bytes]:
    """A result's text, table and chart, by file name. `saving` holds keywords for `savefig`."""
    chart.savefig(picture := io.BytesIO(), format="png", dpi=150, **saving)
    text = f"{result}\n".encode()
    return {"result.txt": text, "table.csv": csv_file(result.table), "chart.png": picture.getvalue()}


def review_html(review: Review) -> str:
    return result_html(review._heading(), review._sentences(), review._frames()) + _code(review)


def _code(review: Review) -> str:
    code = escape(review.code)
    return f'<p>The rules as code</p><pre style="white-space:pre-wrap">{code}</pre>' if code else ""


def save_review(review: Review, path: str | os.PathLike[str]) -> Path:
    folder = check_output_folder(path, contents="It will hold index.html.")
    findings = result_html(review._heading(), review._sentences())
    page = template("review.html").render(
        review=review, metric=METRICS[review.metric], findings=findings, code=_code(review)
    )
    figure = Figure(layout="constrained", figsize=(6.4, 2 + 0.6 * review.leaks["decision"].nunique()))
    review.plot(figure.add_subplot())
    files = result_files(review, figure)
    files |= {"mistakes.csv": csv_file(review.mistakes), "losses.csv": csv_file(review.losses)}
    for game, link in zip(review.mistakes["game"], review.mistakes["replay"], strict=True):
        files[link.partition("#")[0]] = review.run.replay(game).html.encode()
    files["index.html"] = page.encode()
    write_folder(folder, files)
    return folder
