"""Numbers and labels as a chart writes them, and the room that they take."""

from __future__ import annotations

import re
import textwrap

from matplotlib.font_manager import FontProperties

from sim.text import chart_text

_LABEL_LINES = 4
# The mean width of a letter, as a share of the font's size. It errs on the wide side.
_LETTER = 0.56


def as_percent(share: float) -> str:
    return f"{share:z.1%}".replace("-", "−")


def as_number(value: float) -> str:
    return f"{value:z,.{2 if abs(value) < 1 else 1}f}".replace("-", "−")


def as_signed(value: float) -> str:
    return ("+" if round(value, 2) > 0 else "") + as_number(value)


def inches(size: float | str) -> float:
    """The height of a font, whose `size` is in points or a word such as "small"."""
    return FontProperties(size=size).get_size_in_points() / 72


def letters(room: float, size: float | str) -> int:
    """How many letters of this size fit in `room` inches."""
    return max(int(room / (_LETTER * inches(size))), 8)


def wrapped(text: str, width: int) -> str:
    """`text` as typed, in lines of `width` letters, broken between sentences or clauses if that suffices."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        # A number stays with the noun that it counts.
        paragraph = re.sub(r"(?<=\d) (?=(games?|players)\b)", "\0", paragraph)
        filled = textwrap.wrap(paragraph, width)
        clauses = re.split(r"(?<=[.,:]) | (?=\()", paragraph)
        lines += clauses if len(clauses) == len(filled) and max(map(len, clauses)) <= width else filled
    return chart_text("\n".join(lines).replace("\0", " "))


def label(text: object, width: int = 24) -> str:
    """A strategy's label for a tick or a legend: as typed, on up to four lines.

    One that is longer still loses its middle, since labels tend to differ at their ends.
    """
    name, bracket, parameters = str(text).partition("(")
    parts = [name + bracket, parameters] if len(name) < width < len(str(text)) else [str(text)]
    if name.endswith(" "):  # A remark in brackets, not a call.
        parts = [str(text)]
    lines = [line for part in parts for line in textwrap.wrap(part, width)]
    if len(lines) > _LABEL_LINES:
        lines = [*lines[: _LABEL_LINES - 1], "…" + " ".join(str(text).split())[1 - width :]]
    return chart_text("\n".join(lines))
