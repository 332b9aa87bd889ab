"""The list of commands, and how each outcome becomes a message and an exit code."""

from __future__ import annotations

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from sim.cli import analyses, playing
from sim.errors import InputError, SimError, StorageError, StrategyError
from sim.version import __version__

_FAILED = 1
_BAD_INPUT = 2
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


app = typer.Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)
for _command in (*playing.COMMANDS, *analyses.COMMANDS):
    app.command()(_command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rummy-sim {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    """Simulate Basic Rummy, Gin, Rummy 500 or Indian Rummy, and compare strategies.

    A strategy is a built-in name such as greedy, or your own class as file.py:Class. Parameters follow in
    brackets: 'file.py:Class(bonus=2)'. To begin, try:

    \b
      rummy-sim run greedy random
      rummy-sim report
    """


def execute(arguments: Sequence[str] | None) -> int:
    """Run one command, and print whatever goes wrong in a form that a person can read."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # Print any label, whatever the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():  # A warning is printed without its source line.
            warnings.showwarning = lambda message, *_, **__: _show(f"Warning: {message}")
            # To call `app` would turn Ctrl-C into an exit code, and lose the interrupt's notes.
            program = typer.main.get_command(app)
            with program.make_context("rummy-sim", words) as context:
                program.invoke(context)
            sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except KeyboardInterrupt as interrupt:
        _show_notes(interrupt)
        raise
    except StrategyError as error:
        from sim.strategy.state.code import own_traceback

        _show(f"Error: {error}")
        if frames := own_traceback(error):  # The lines of the user's own code that led to it.
            print(f"\n{frames}", file=sys.stderr)
        return _FAILED
    except SimError as error:
        _show_error(str(error))
        # Bad input is what the user must change, as opposed to a failure such as a full disk.
        is_damaged_run = isinstance(error, StorageError) and not isinstance(error.__cause__, OSError)
        return _BAD_INPUT if isinstance(error, InputError) or is_damaged_run else _FAILED
    except BrokenPipeError:
        # The reader of a pipe has gone, as with `| head`. This keeps Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except (OSError, MemoryError) as error:
        _show_error(str(error) or "Out of memory. Play fewer games, or stream them with --out.")
        _show_notes(error)
        return _FAILED
    except Exception as error:
        # Usage errors come from click or, in later releases of typer, from its private copy of click.
        if not hasattr(error, "format_message"):
            raise
        command = getattr(getattr(error, "ctx", None), "command_path", "rummy-sim")
        reason = error.format_message().rstrip(".")
        _show_error(f"{reason}{'' if reason.endswith('?') else '.'} See '{command} --help'.")
        return _BAD_INPUT
    return 0


def _show(message: str) -> None:
    """Print on standard error, with the library's keywords put as options."""
    print(_KEYWORD.sub(lambda found: _OPTIONS[found[0]], _BOTH_FORMS.sub(r"\1", message)), file=sys.stderr)


def _show_error(message: str) -> None:
    _show("Error: " + " ".join(message.splitlines()))


def _show_notes(error: BaseException) -> None:
    """Print what was added to an interrupt or an error: which strategy was deciding, and what is saved."""
    for note in getattr(error, "__notes__", ()):
        _show(note)
