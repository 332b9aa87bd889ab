"""Reads the values in `greedy(param=1)`. Nothing is ever run: only literals are understood."""

from __future__ import annotations

import ast
import math
import re
from typing import Any

from sim.errors import InputError

_WORDS = {
    "true": True,
    "yes": True,
    "false": False,
    "no": False,
    "none": None,
    "null": None,
    "inf": math.inf,
    "-inf": -math.inf,
}
_PIECE = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|.""", re.DOTALL)
_BARE_TEXT = re.compile(r"[\w.♣♦♥♠][\w.♣♦♥♠ -]*")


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


def read_value(text: str) -> Any:
    """A Python literal. Also `true`, `no`, `none` and `inf` in any case, and words without quotes."""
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


def read_arguments(text: str) -> list[tuple[str, Any]]:
    """The pairs in `a=1, b=(2, 3)`."""
    pairs = []
    for part in split_commas(text):
        name, equals, value = part.partition("=")
        if not equals or not re.fullmatch(r"\w[\w -]*", name):
            raise InputError(f"Cannot read the parameter {part!r}. Write it as name=value.")
        pairs.append((name.strip(), read_value(value)))
    return pairs
