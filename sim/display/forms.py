"""What the library's objects look like in a notebook.

Every style is inline, so none reaches the host page. Text takes the host's colour and cards bring their
own background, so one form suits light and dark themes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MAX_ROWS = 60


def result_html(
    title: str,
    sentences: str | Iterable[str] = (),
    frames: Mapping[str, pd.DataFrame] | Iterable[pd.DataFrame] = (),
) -> str:
    """A title, a paragraph for each sentence, then tables: a list, or a dict of caption to table.

    All of it is plain text and is escaped here.
    """
    lines = [sentences] if isinstance(sentences, str) else sentences
    tables = frames.items() if isinstance(frames, Mapping) else [("", frame) for frame in frames]
    return _panel(
        title,
        *(_paragraph(line) for line in lines if line),
        *(_frame(caption, frame) for caption, frame in tables),
    )


def _panel(title: str, *parts: str) -> str:
    # The classes keep MathJax from reading a label such as `$x$` as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;overflow-wrap:break-word">'
        f'<div style="font-weight:600;font-size:1.1em;margin-bottom:4px">{escape(title)}</div>'
        f"{''.join(parts)}</div>"
    )


def _paragraph(text: str) -> str:
    return f'<div style="margin:3px 0;max-width:60em;white-space:pre-wrap">{escape(text)}</div>'


def _frame(caption: str, frame: pd.DataFrame) -> str:
    numbered = frame.index.names == [None] and frame.index.dtype.kind == "i"
    table = frame.to_html(index=not numbered, border=0, na_rep="–", float_format=_number, max_rows=_MAX_ROWS)
    heading = f'<div style="font-weight:600;margin-top:8px">{escape(caption)}</div>' if caption else ""
    return f'{heading}<div style="overflow-x:auto;margin-top:4px">{table}</div>'


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
