"""Text: counts in words, values as users type them, and their text kept as text in charts and files."""

from __future__ import annotations

import ast
import math
import re
import textwrap
from typing import TYPE_CHECKING, Any

from sim.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# `$` starts mathematics, and `:`, `@` and `www.` start emoji, mentions and links on code hosts.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~$&#@]|:(?=\S)|(?<=www)\.|^[-+=](?!\d)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](\s|$))")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_FORMULA_STARTS = ("=", "+", "-", "@")
#: Of all text that is printed.
WIDTH = 79
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_WORDS = {**_FLAGS, "none": None, "null": None, "inf": math.inf, "-inf": -math.inf}
_PIECE = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|.""", re.DOTALL)
_BARE_TEXT = re.compile(r"[\w.♣♦♥♠][\w.♣♦♥♠ -]*")


def count(number: int, noun: str = "game") -> str:
    """`count(12000)` is "12,000 games", and `count(1, "match")` is "1 match"."""
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def split_commas(text: str) -> list[str]:
    """The parts of `text` between the commas that are outside quotes and brackets."""
    parts, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def read_numbers(text: str, signed: bool = True) -> list[int]:
    """`90,40`, or as a player says it: `90-40`, `90:40` or `90 to 40`. Empty if it is anything else."""
    # A dash is a minus sign only where it is joined to the next number alone.
    text = re.sub(r"(?<!\d)[-–](?=\d)", "−", text) if signed else text
    words = re.split(r"\s*(?:[-–,;:/，、]|to)\s*|\s+", text.strip(" ,;[]()"))
    is_readable = all(re.fullmatch(r"−?\d{1,78}", word) for word in words)
    return [int(word.replace("−", "-")) for word in words if is_readable]


def read_value(text: str) -> Any:
    """A Python literal, `true`, `no`, `none` or `inf` in any case, or words without quotes. Runs no code."""
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"0\d{1,18}", text):
        return int(text)
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        pass
    if _BARE_TEXT.fullmatch(text):
        return text
    if text[:1] + text[-1:] in ("()", "[]") and text.count(text[0]) < 50:
        return (tuple if text[0] == "(" else list)(map(read_value, split_commas(text[1:-1])))
    raise InputError(
        f"Cannot read the value {text!r}. Write a number, true or false, text in quotes, or a tuple of those."
    )


def one_line(text: object) -> str:
    r"""`text` for a terminal, with line breaks and other control characters written out, as in `\n`."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def paragraph(text: str, first: str = "", others: str = "", width: int = WIDTH) -> str:
    """`text` in lines, with these indents. A word is never broken."""
    wrapper = textwrap.TextWrapper(width, first, others, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text)


def table_text(columns: list[list[str]], n_keys: int = 1, width: int = WIDTH) -> str:
    """Padded columns side by side, in as many blocks as the width needs. The first `n_keys` start each."""
    blocks = [columns[: n_keys + 1]]
    for column in columns[n_keys + 1 :]:
        if sum(len(one[0]) + 2 for one in blocks[-1]) + len(column[0]) > width:
            blocks.append(columns[:n_keys])
        blocks[-1].append(column)
    return "\n\n".join("\n".join("  ".join(row).rstrip() for row in zip(*one, strict=True)) for one in blocks)


def chart_text(text: object) -> str:
    """`text` as matplotlib must be given it to draw it as typed, and not as mathematics."""
    return str(text).replace("$", r"\$")


def markdown_text(text: object) -> str:
    """`text` on one line, as Markdown must be given it to show it as typed, in a table cell too."""
    line = " ".join(str(text).strip().splitlines())
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", line))


def csv_file(frame: pd.DataFrame) -> bytes:
    """`frame` as a UTF-8 CSV file in which a spreadsheet finds no formula.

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
    return table.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")  # a bare \r is not quoted, and would end the row
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\n"))
    return f"'{text}" if is_formula else text
