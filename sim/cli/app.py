"""The list of commands, and how each outcome becomes an exit code."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from sim.cli import advice, analyses, console, learning, lookups, pages, playing, review
from sim.errors import SimError, StrategyError
from sim.version import __version__

_FAILED = 1
_BAD_INPUT = 2


def _with_notes(command: Callable[..., None]) -> Callable[..., None]:
    """Typer turns Ctrl-C into an exit code, so the interrupt's notes are printed before it gets there."""

    @functools.wraps(command)
    def call(**options: object) -> None:
        try:
            command(**options)
        except KeyboardInterrupt as interrupt:
            console.show_notes(interrupt)
            raise

    return call


app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    playing.run,
    playing.match,
    lookups.strategies,
    lookups.rules,
    lookups.check,
    analyses.compare,
    analyses.tournament,
    analyses.sweep,
    analyses.explain,
    analyses.tune,
    learning.learn,
    review.review,
    review.luck,
    advice.advise,
    pages.replay,
    pages.report,
):
    app.command()(_with_notes(_command))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rummy-sim {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Simulate Basic Rummy or Gin Rummy, and compare strategies.

    A strategy is a built-in name such as greedy, or your own class as file.py:Class. Parameters follow in
    brackets: 'file.py:Class(bonus=2)'. To begin, try:

    \b
      rummy-sim run greedy random
      rummy-sim report
    """


def execute(arguments: Sequence[str] | None) -> int:
    """Run one command, and print whatever goes wrong in a form that a person can read."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with console.attached():
            code = app(words, prog_name="rummy-sim", standalone_mode=False)
            sys.stdout.flush()
    except StrategyError as error:
        console.show_strategy_error(error)
        return _FAILED
    except SimError as error:
        console.show_error(str(error))
        return _BAD_INPUT if console.is_bad_input(error) else _FAILED
    except BrokenPipeError:
        console.discard_output()
        return _FAILED
    except (OSError, MemoryError) as error:
        console.show_error(str(error) or "Out of memory. Play fewer games, or stream them with --out.")
        console.show_notes(error)
        return _FAILED
    except Exception as error:
        # Usage errors come from click or, in later releases of typer, from its private copy of click.
        if not hasattr(error, "format_message"):
            raise
        command = getattr(getattr(error, "ctx", None), "command_path", "rummy-sim")
        reason = error.format_message().rstrip(".")
        console.show_error(f"{reason}{'' if reason.endswith('?') else '.'} See '{command} --help'.")
        return _BAD_INPUT
    return code if isinstance(code, int) else 0
