"""The progress bar."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

#: Unless it was asked for, a bar waits this many seconds, so that quick runs neither show nor pay for one.
_DELAY = 0.3


@contextlib.contextmanager
def progress_bar(
    total: int, unit: str, progress: bool | None, initial: int = 0
) -> Iterator[Callable[[int], None]]:
    """Give a function that moves a bar on by a count. `progress=None` shows it only if someone watches."""
    wanted = (_in_notebook() or _on_terminal()) if progress is None else progress
    due = time.monotonic() + _DELAY
    bar = _open(total, unit, initial) if progress else None
    count = initial

    def advance(step: int) -> None:
        nonlocal bar, count
        count += step
        if bar is not None:
            bar.update(step)
        elif wanted and count < total and time.monotonic() >= due:
            bar = _open(total, unit, count)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.leave = bool(progress)
            bar.close()


def _open(total: int, unit: str, initial: int) -> Any:
    if _in_notebook() and importlib.util.find_spec("ipywidgets"):
        from tqdm.notebook import tqdm
    else:
        from tqdm import tqdm
    return tqdm(total=total, initial=initial, unit=f" {unit}", unit_scale=total >= 10_000, miniters=1)


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")
