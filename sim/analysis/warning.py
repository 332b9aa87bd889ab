"""Keeps an analysis of many runs from repeating each run's warnings."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

from sim.errors import SimWarning


@contextlib.contextmanager
def warn_once() -> Iterator[None]:
    """Show each of our warnings once, under whichever label it first comes."""
    # Python's own "once" is forgotten whenever pandas or SciPy touches the filters.
    seen = set()
    show = warnings.showwarning

    def show_new(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        text = str(message).split(": ", 1)[-1]
        if not (issubclass(category, SimWarning) and text in seen):
            seen.add(text)
            show(message, category, *args, **kwargs)

    warnings.showwarning = show_new
    try:
        yield
    finally:
        warnings.showwarning = show
