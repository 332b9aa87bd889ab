"""How results, warnings and errors are printed."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

from sim.cli.options import Refused
from sim.errors import InputError, StorageError, StrategyError

# The library's messages name its keyword arguments; here the user typed options.
_OPTIONS = {
    "compile=False": "--no-compile",
    "record=False": "--no-record",
    "n_games": "--games",
    "n_jobs": "--jobs",
    "n_matches": "--matches",
    "match_games": "--match-games",
    "max_games": "--max-games",
    "n_trials": "--trials",
}
_BOTH_FORMS = re.compile(r"\b(?:\w+=\S*|\w+_\w+) \((--[^()]+)\)")  # such as "resume=True (--resume)"
_KEYWORD = re.compile(rf"(?<![\w'/.(-])({'|'.join(map(re.escape, _OPTIONS))})(?![\w'/=])")


@contextlib.contextmanager
def attached() -> Iterator[None]:
    """Print warnings without their source line, and any label whatever the terminal's encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        yield


def wrapped(text: str, indent: str = "") -> str:
    """A paragraph, folded to fit the terminal, or 80 columns when piped."""
    width = min(shutil.get_terminal_size().columns, 100) - 1
    return textwrap.fill(
        text,
        max(width, 40),
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def show_error(message: str) -> None:
    """Print one line on standard error."""
    print("Error:", " ".join(_with_options(message).splitlines()), file=sys.stderr)


def show_notes(error: BaseException) -> None:
    """Print what was added to an interrupt or an error: which strategy was deciding, and what is saved."""
    for note in getattr(error, "__notes__", ()):
        print(_with_options(note), file=sys.stderr)


def show_strategy_error(error: StrategyError) -> None:
    """Print the message, and the lines of the user's own code that led to it."""
    from sim.strategy.tracebacks import own_traceback

    print(f"Error: {_with_options(str(error))}", file=sys.stderr)
    if frames := own_traceback(error):
        print(f"\n{frames}", file=sys.stderr)


def is_bad_input(error: Exception) -> bool:
    """Whether the user must change the command, as opposed to a failure such as a full disk."""
    is_damaged_run = isinstance(error, StorageError) and not isinstance(error.__cause__, OSError)
    return isinstance(error, InputError | Refused) or is_damaged_run


def discard_output() -> None:
    """After the reader of a pipe has gone, as with `| head`, keep Python from complaining at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _with_options(message: str) -> str:
    return _KEYWORD.sub(lambda found: _OPTIONS[found[0]], _BOTH_FORMS.sub(r"\1", message))


def _show_warning(message: Warning | str, *_where: Any, **_more: Any) -> None:
    print(f"Warning: {_with_options(str(message))}", file=sys.stderr)
