"""The files of a saved result. A review also has a page, on which each mistake links to its replay."""

from __future__ import annotations

import io
import os
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from sim.analysis.result import Result
from sim.folders import check_output_folder, write_files
from sim.report.forms import result_html
from sim.text import csv_file

if TYPE_CHECKING:
    from sim.analysis.review.api import Review

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font-family: system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }}
img {{ width: 40em; max-width: 100% }}
li {{ margin: 0.3em 0 }}
</style>
{findings}
<img src="chart.png" alt="The points that the leaks lose, by kind of decision and stage of the game">
{mistakes}
{code}
</html>
"""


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


def _links(review: Review) -> str:
    items = "".join(
        f'<li><a href="{row["replay"]}">Game {row["game"]}, turn {row["turn"]}</a>: '
        f"holding {escape(row['hand'])}, it chose <b>{escape(row['choice'])}</b>. "
        f"Better is <b>{escape(row['better'])}</b>, "
        f"by {row['loss']:.1f} points ({row['loss_low']:.1f} to {row['loss_high']:.1f}).</li>"
        for row in review.mistakes.to_dict("records")
    )
    return f"<p>The costliest positions seen</p><ol>{items}</ol>" * bool(items)


def save_review(review: Review, path: str | os.PathLike[str]) -> Path:
    folder = check_output_folder(path, contents="It will hold index.html.")
    page = _PAGE.format(
        title=escape(review._title()),
        findings=result_html(review._heading(), review._sentences()),
        mistakes=_links(review),
        code=_code(review),
    )
    figure = Figure(layout="constrained", figsize=(6.4, 2 + 0.6 * review.leaks["decision"].nunique()))
    review.plot(figure.add_subplot())
    files = result_files(review, figure)
    files |= {"mistakes.csv": csv_file(review.mistakes), "losses.csv": csv_file(review.losses)}
    for game, link in zip(review.mistakes["game"], review.mistakes["replay"], strict=True):
        files[link.partition("#")[0]] = review.run.replay(game).html.encode()
    files["index.html"] = page.encode()
    write_files({folder / name: content for name, content in files.items()})
    return folder
