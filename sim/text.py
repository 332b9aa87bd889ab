"""Counts in words, and a user's text kept as text in charts, Markdown and CSV files."""

from __future__ import annotations

import re
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# `$` starts mathematics, and `:`, `@` and `www.` start emoji, mentions and links on code hosts.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~$&#@]|:(?=\S)|(?<=www)\.|^[-+=](?!\d)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](\s|$))")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def count(number: int, noun: str = "game") -> str:
    """`count(12000)` is "12,000 games", and `count(1, "match")` is "1 match"."""
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def one_line(text: object) -> str:
    r"""`text` for a terminal, with line breaks and other control characters written out, as in `\n`."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def chart_text(text: object) -> str:
    """`text` as matplotlib must be given it to draw it as typed, and not as mathematics."""
    return str(text).replace("$", r"\$")


def markdown_text(text: object) -> str:
    """`text` on one line, as Markdown must be given it to show it as typed, in a table cell too."""
    line = " ".join(str(text).strip().splitlines())
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line))


def write_csv(frame: pd.DataFrame, path: str | Path | BytesIO) -> None:
    """Write `frame` as a UTF-8 CSV file in which a spreadsheet finds no formula.

    Text that would be one gets a leading apostrophe; numbers, negative ones too, are left alone.
    A named index is written as columns, and an unnamed one is dropped.
    """
    has_named_index = any(name is not None for name in frame.index.names)
    table = frame.reset_index(drop=not has_named_index)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufmM":
            cells = [_cell(value) for value in table.iloc[:, position]]
            table.isetitem(position, cells)
    table = table.rename(columns=_cell)
    # Without a byte-order mark, Excel reads "ü" as "Ã¼". pandas, DuckDB and Polars skip the mark.
    table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\n")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")  # a bare \r is not quoted, and would end the row
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\n"))
    return f"'{text}" if is_formula else text
