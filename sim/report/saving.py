"""The files of a saved result. A review also has a page, on which each mistake links to its replay."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from sim.analysis.result import Result
from sim.folders import check_output_folder, write_folder
from sim.report.forms import hand_html, template
from sim.text import csv_file

if TYPE_CHECKING:
    from sim.analysis.review.api import Review


def result_files(result: Result, chart: Figure, **saving: Any) -> dict[str, bytes]:
    """A result's text, table and chart, by file name. `saving` holds keywords for `savefig`."""
    chart.savefig(picture := io.BytesIO(), format="png", dpi=150, **saving)
    text = f"{result}\n".encode()
    return {"result.txt": text, "table.csv": csv_file(result.table), "chart.png": picture.getvalue()}


def review_html(review: Review, is_page: bool = False) -> str:
    return template("review.html").render(review=review, is_page=is_page, hand_html=hand_html)


def save_review(review: Review, path: str | os.PathLike[str]) -> Path:
    folder = check_output_folder(path, contents="It will hold index.html.")
    figure = Figure(layout="constrained", figsize=(5.4, 1.6 + 0.8 * review.leaks["decision"].nunique()))
    review.plot(figure.add_subplot())
    files = result_files(review, figure)
    files |= {"mistakes.csv": csv_file(review.mistakes), "losses.csv": csv_file(review.losses)}
    for number, game in enumerate(review.mistakes["game"]):
        files[f"game-{game}.html"] = review.replay(number)._page(back=f"index.html#game-{game}").encode()
    files["index.html"] = review_html(review, is_page=True).encode()
    write_folder(folder, files)
    return folder
