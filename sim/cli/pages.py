"""The commands `replay` and `report`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from sim.checks import whole_number
from sim.cli.options import (
    HandSize,
    NoCompile,
    NoDuplicate,
    RulePairs,
    RulesFile,
    Seed,
    read_rules,
    shared_options,
    whole,
)
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.runs.options import Shared
    from sim.runs.run import Run


def replay(
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A saved run, or the strategies to play. For a run of your own classes saved with "
            "--no-record, give both.",
        ),
    ],
    game: Annotated[int | None, whole("--game", 0, "The game's number. Default: 0, the first.")] = None,
    seat: Annotated[int | None, whole("--seat", 0, "Show what this seat sees. Default: all hands.")] = None,
    out: Annotated[
        str | None, typer.Option("--out", metavar="FILE", help="Where to write. Default: replay-GAME.html.")
    ] = None,
    text: Annotated[
        bool, typer.Option("--text", help="Print the moves; write a page only with --out.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Add each seat's chance to win and each decision's cost.")
    ] = False,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    no_duplicate: NoDuplicate = False,
    no_compile: NoCompile = False,
) -> None:
    """Write a page that steps through one game.

    \b
      rummy-sim replay runs/first --game 17
      rummy-sim replay greedy random --seed 1 --game 17 --text
    """
    if game is None and source[-1].isdecimal() and len(source) > 1:
        game, source = int(source[-1]), source[:-1]
    game = game or 0
    in_force = read_rules(rules, rule, hand_size)
    from sim.report.replay.stepper import Replay

    if len(source) == 1 or _holds_run(source[0]):
        if seed is not None or rule or rules or hand_size or no_duplicate:
            raise InputError(
                "A saved run keeps its own seed, rules and deals. Leave out the options for them."
            )
        played = _saved(source[0], source[1:])
    else:
        from sim.runs.simulation import simulate

        if seat is not None:
            whole_number("--seat", seat, 0, len(source) - 1)
        played = simulate(
            source,
            game + 1,
            seed=seed,
            rules=in_force,
            record=False,
            duplicate=not no_duplicate,
            compile=not no_compile,
        )
    shown = Replay(played, game, seat)
    if review:
        shown = shown.reviewed(seed=played.seed)
    page = shown.save(f"replay-{game}.html" if out is None else out) if out is not None or not text else None
    if text:
        print(shown)
    if page:
        print(f"Game {game} of seed {played.seed} is in {page}")


def _holds_run(folder: str) -> bool:
    return os.path.isfile(os.path.join(os.path.expanduser(folder), "run.json"))


def _saved(folder: str, names: list[str]) -> "Run":
    from sim.runs.run import load

    if not os.path.exists(os.path.expanduser(folder)):
        raise InputError(f"There is no folder {folder!r}. Give a saved run, or two to six strategies.")
    return load(folder, names or None)


@shared_options(without=("no_compile", "scheduler"))
def report(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="The strategies to study. Default: the built-ins."),
    ] = None,
    out: Annotated[
        str | None, typer.Option("--out", metavar="DIR", help="Where to write. Default: reports/latest.")
    ] = None,
    run: Annotated[str | None, typer.Option("--run", metavar="DIR", help="Report on this saved run.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The larger, slower study.")] = False,
    games: Annotated[int | None, whole("--games", 1, "Games for each line-up. Default: as needed.")] = None,
    *,
    shared: "Shared",
) -> None:
    """Write a study: a web page, charts and tables. Without --seed it is the same each time.

    \b
      rummy-sim report
      rummy-sim report --rules gin
      rummy-sim report mine.py:KeepPairs greedy expert --out reports/mine
    """
    if run is None and names and len(names) == 1 and _holds_run(names[0]):
        run, names = names[0], None
    from sim.report.study.api import write_report

    print(write_report(names, out=out, run=run, full=full, n_games=games, **shared))
