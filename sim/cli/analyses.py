"""The commands `compare`, `tournament`, `sweep`, `explain` and `tune`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from sim.cli.options import (
    HandSize,
    Jobs,
    Lineup,
    NoCompile,
    RulePairs,
    RulesFile,
    Scheduler,
    Seed,
    cluster,
    read_rules,
    whole,
)
from sim.game.rules import Rules

First = Annotated[str, typer.Argument(metavar="A", help="A strategy.")]
Second = Annotated[str, typer.Argument(metavar="B", help="The strategy to set against it.")]
Field = Annotated[
    list[str] | None,
    typer.Option("--field", metavar="NAME", help="An opponent that A and B each face instead. Repeatable."),
]
Metric = Annotated[str, typer.Option("--metric", metavar="NAME", help="win_rate or net_points.")]
Out = Annotated[
    str | None, typer.Option("--out", metavar="DIR", help="Write the table and chart to this new folder.")
]


def compare(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 1, "Play exactly this many. Default: until sure.")] = None,
    metric: Metric = "win_rate",
    field: Field = None,
    margin: Annotated[
        float | None, typer.Option("--margin", metavar="X", help="A difference this small is a draw.")
    ] = None,
    max_games: Annotated[int | None, whole("--max-games", 1, "Give up here. Default: 1,000,000.")] = None,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    out: Out = None,
    no_compile: NoCompile = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Play until it is clear which of two is better.

    \b
      rummy-sim compare mine.py:KeepPairs greedy --metric net_points
    """
    common = _common(seed, read_rules(rules, rule, hand_size), jobs, no_compile)
    own = {
        "n_games": games,
        "metric": _metric(metric),
        "field": field,
        "margin": margin,
        "max_games": max_games,
    }
    _analyse("compare", [a, b], common | own, out, scheduler)


def tournament(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="The strategies to rate.")],
    players: Annotated[int, whole("--players", 2, "Seats at each table.", 6)] = 2,
    games: Annotated[int | None, whole("--games", 1, "Games at each table. Default: 10,000.")] = None,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    out: Out = None,
    no_compile: NoCompile = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Play a round robin and rate the strategies.

    \b
      rummy-sim tournament greedy counter hoarder expert
    """
    common = _common(seed, read_rules(rules, rule, hand_size), jobs, no_compile)
    _analyse("tournament", [names, players], common | {"n_games": games}, out, scheduler)


def sweep(
    names: Lineup,
    grid: Annotated[
        list[str],
        typer.Option(
            "--grid",
            metavar="NAME=VALUES",
            help="A rule, n_players or a parameter, and its values: 1,2,5 or 5..10 or 0..1:0.25. Repeatable.",
        ),
    ],
    games: Annotated[int | None, whole("--games", 1, "Games in each cell. Default: 10,000.")] = None,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    out: Out = None,
    no_compile: NoCompile = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Vary a rule, the player count or a parameter.

    \b
      rummy-sim sweep greedy hoarder --grid hand_size=5..12 --grid n_players=2,4
    """
    from sim.cli.ranges import read_grid

    common = _common(seed, read_rules(rules, rule, hand_size), jobs, no_compile)
    _analyse("sweep", [names, read_grid(grid)], common | {"n_games": games}, out, scheduler)


def explain(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 1, "Games for each hybrid. Default: 20,000.")] = None,
    field: Field = None,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    out: Out = None,
    no_compile: NoCompile = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Show where two strategies differ, and what it is worth.

    \b
      rummy-sim explain counter greedy
    """
    common = _common(seed, read_rules(rules, rule, hand_size), jobs, no_compile)
    _analyse("explain", [a, b], common | {"n_games": games, "field": field}, out, scheduler)


def tune(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The strategy to tune.")],
    space: Annotated[
        list[str],
        typer.Option(
            "--space",
            metavar="NAME=VALUES",
            help="A parameter and its bounds, 0..10, or its choices, 1,2,5. Repeatable.",
        ),
    ],
    against: Annotated[
        list[str] | None,
        typer.Option("--against", metavar="NAME", help="An opponent. Repeatable. Default: greedy."),
    ] = None,
    metric: Metric = "win_rate",
    trials: Annotated[int | None, whole("--trials", 1, "Sets of values to try. Default: 50.")] = None,
    games: Annotated[int | None, whole("--games", 1, "Games in each trial. Default: 10,000.")] = None,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
    out: Out = None,
    no_compile: NoCompile = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Search for a strategy's best parameters.

    Needs the `tune` extra.

    \b
      rummy-sim tune mine.py:KeepPairs --space bonus=0..10 --against expert
    """
    from sim.cli.ranges import read_space

    common = _common(seed, read_rules(rules, rule, hand_size), jobs, no_compile)
    own = {"against": against, "metric": _metric(metric), "n_trials": trials, "n_games": games}
    _analyse("tune", [name, read_space(space)], common | own, out, scheduler)


def _common(seed: int | None, rules: Rules, jobs: int, no_compile: bool) -> dict[str, Any]:
    return {"seed": seed, "rules": rules, "n_jobs": jobs, "compile": not no_compile}


def _metric(typed: str) -> str:
    return typed.strip().lower().replace("-", "_").replace(" ", "_")


def _analyse(
    name: str, arguments: list[Any], options: dict[str, Any], out: str | None, at: str | None
) -> None:
    """Call `sim.<name>` with the options that were given, print its result, and save that if asked."""
    import sim
    from sim.folders import check_output_folder

    folder = None if out is None else check_output_folder(out, contents="It will hold table.csv.")
    analysis: Callable[..., Any] = getattr(sim, name)
    with cluster(at):
        result = analysis(*arguments, **{key: value for key, value in options.items() if value is not None})
    print(result)
    if folder is not None:
        print(f"Saved in {out}: {', '.join(_save(result, folder))}")


def _save(result: Any, folder: Path) -> list[str]:
    from sim.text import write_csv

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "result.txt").write_text(f"{result}\n", encoding="utf-8")
    write_csv(result.table, folder / "table.csv")
    result.plot().figure.savefig(folder / "chart.png", dpi=150, bbox_inches="tight")
    return ["result.txt", "table.csv", "chart.png"]
