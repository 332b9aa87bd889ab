"""The commands `review` and `luck`."""

from typing import TYPE_CHECKING, Annotated

import typer

import sim
from sim.cli.analyses import First, Second
from sim.cli.options import given, shared_options, whole
from sim.cli.results import Out, show
from sim.folders import check_output_folder

if TYPE_CHECKING:
    from sim.runs.options import Shared


@shared_options()
def review(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The strategy to review.")],
    against: Annotated[
        list[str] | None,
        typer.Option("--against", metavar="NAME", help="An opponent. Repeatable. Default: greedy."),
    ] = None,
    games: Annotated[int | None, whole("--games", 1, "The games to fork. Default: 50,000.")] = None,
    metric: Annotated[
        str | None, typer.Option("--metric", metavar="NAME", help="net_points (the default) or win_rate.")
    ] = None,
    mistakes: Annotated[int | None, whole("--mistakes", 0, "Positions to list. Default: 10.")] = None,
    out: Annotated[
        str | None,
        typer.Option("--out", metavar="DIR", help="Write a page, with the replays, to this new folder."),
    ] = None,
    *,
    shared: "Shared",
) -> None:
    """Find what a strategy should do otherwise, and what that would gain.

    \b
      rummy-sim review mine.py:KeepPairs --against expert --out review
    """
    if out is not None:
        check_output_folder(out, contents="It will hold index.html.")
    own = given(against=against, n_games=games, metric=metric, n_mistakes=mistakes)
    result = sim.review(name, **own, **shared)
    print(result)
    if out is not None:
        print(f"Saved: {result.save(out) / 'index.html'}")


@shared_options()
def luck(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 4, "Each is played twice. Default: 100,000.")] = None,
    matches: Annotated[int | None, whole("--matches", 0, "Default: a tenth of the games.")] = None,
    target: Annotated[int | None, whole("--target", 1, "The score that ends a match. Default: 100.")] = None,
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Say how much of a result is the deal, the draws and the players.

    \b
      rummy-sim luck expert greedy
    """
    own = given(n_games=games, n_matches=matches, target=target)
    show(lambda: sim.skill_and_luck(a, b, **own, **shared), out)
