import csv
import html
import re

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from sim.text import chart_text, csv_file, markdown_text

AWKWARD = [
    "<b>x</b>", "=1+1", "$x$", r"$\frac$", r"\$a$", "../a", "ü", "a|b", "*a* _b_ `c`", "[a](b)", "![a](b)",
    "# a", "- a", "1. a", "&amp;", "~~a~~", "a\\", "> a",
]  # fmt: skip


@pytest.mark.parametrize("text", AWKWARD)
def test_a_chart_draws_text_as_typed(text):
    figure = Figure()
    escaped, literal = figure.text(0, 0, chart_text(text)), figure.text(0, 0, text, parse_math=False)
    figure.draw_without_rendering()
    assert escaped.get_window_extent().bounds == literal.get_window_extent().bounds


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_shows_text_as_typed(text):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for source, tag in (f"{markdown_text(text)}", "p"), (f"| a |\n| - |\n| {markdown_text(text)} |", "td"):
        (inside,) = re.findall(f"<{tag}>(.*)</{tag}>", markdown.render(source))
        assert "<" not in inside
        assert html.unescape(inside) == text


def test_markdown_keeps_text_on_one_line_and_plain_prose_plain():
    assert markdown_text("a\n\nb") == "a  b"
    prose = "high-card wins 52.1% (51.0 to 53.2) at 10. Then: more."
    assert markdown_text(prose) == prose


def test_a_csv_holds_no_formula(tmp_path):
    labels = ["=1+1", "+1", "-x", "@a", " =1", "\t=1", "a\r=1", "ü", "a=b"]
    frame = pd.DataFrame({"=column": pd.Categorical(labels), "n": -1.5}, index=pd.Index(labels, name="who"))
    (tmp_path / "a.csv").write_bytes(csv_file(frame))
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    safe = ["'=1+1", "'+1", "'-x", "'@a", "' =1", "'\t=1", "a\n=1", "ü", "a=b"]
    assert header == ["who", "'=column", "n"]
    assert rows == [[text, text, "-1.5"] for text in safe]
    assert list(frame["=column"]) == labels


def test_pandas_reads_a_csv_back(tmp_path):
    frame = pd.DataFrame({"strategy": ["ü", "a,b"], "net": [-2, 3]})
    (tmp_path / "a.csv").write_bytes(csv_file(frame))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), frame)
