"""The commands `compare`, `tournament`, `sweep`, `explain` and `tune`."""

from typing import TYPE_CHECKING, Annotated

import typer

import sim
from sim.cli.options import Lineup, given, shared_options, whole
from sim.cli.results import Out, show

if TYPE_CHECKING:
    from sim.runs.options import Shared

First = Annotated[str, typer.Argument(metavar="A", help="A strategy.")]
Second = Annotated[str, typer.Argument(metavar="B", help="The strategy to set against it.")]
Field = Annotated[
    list[str] | None,
    typer.Option("--field", metavar="NAME", help="An opponent that A and B each face instead. Repeatable."),
]
Metric = Annotated[
    str | None, typer.Option("--metric", metavar="NAME", help="win_rate or net_points. Default: win_rate.")
]


@shared_options()
def compare(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 1, "Play exactly this many. Default: until sure.")] = None,
    metric: Metric = None,
    field: Field = None,
    margin: Annotated[
        float | None, typer.Option("--margin", metavar="X", help="A difference this small is a draw.")
    ] = None,
    max_games: Annotated[int | None, whole("--max-games", 1, "Give up here. Default: 1,000,000.")] = None,
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Play until it is clear which of two is better.

    \b
      rummy-sim compare mine.py:KeepPairs greedy --metric net_points
    """
    own = given(n_games=games, metric=metric, field=field, margin=margin, max_games=max_games)
    show(lambda: sim.compare(a, b, **own, **shared), out)


@shared_options()
def tournament(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="The strategies to rate.")],
    players: Annotated[int, whole("--players", 2, "Seats at each table.", 6)] = 2,
    games: Annotated[int | None, whole("--games", 1, "Games at each table. Default: 10,000.")] = None,
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Play a round robin and rate the strategies.

    \b
      rummy-sim tournament greedy counter hoarder expert
    """
    show(lambda: sim.tournament(names, players, **given(n_games=games), **shared), out)


@shared_options()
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
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Vary a rule, the player count or a parameter.

    \b
      rummy-sim sweep greedy hoarder --grid hand_size=5..12 --grid n_players=2,4
    """
    from sim.cli.ranges import read_grid

    show(lambda: sim.sweep(names, read_grid(grid), **given(n_games=games), **shared), out)


@shared_options()
def explain(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 1, "Games for each hybrid. Default: 20,000.")] = None,
    field: Field = None,
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Show where two strategies differ, and what it is worth.

    \b
      rummy-sim explain counter greedy
    """
    show(lambda: sim.explain(a, b, **given(n_games=games, field=field), **shared), out)


@shared_options()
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
    metric: Metric = None,
    trials: Annotated[int | None, whole("--trials", 1, "Sets of values to try. Default: 50.")] = None,
    games: Annotated[int | None, whole("--games", 1, "Games in each trial. Default: 10,000.")] = None,
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Search for a strategy's best parameters.

    Needs the `tune` extra.

    \b
      rummy-sim tune mine.py:KeepPairs --space bonus=0..10 --against expert
    """
    from sim.cli.ranges import read_space

    own = given(against=against, metric=metric, n_trials=trials, n_games=games)
    show(lambda: sim.tune(name, read_space(space), **own, **shared), out)
