"""The command `learn`."""

from typing import TYPE_CHECKING, Annotated

import typer

import sim
from sim.cli.options import given, shared_options, whole
from sim.cli.results import show

if TYPE_CHECKING:
    from sim.runs.options import Shared

_PLAYER = "learned.npz"


@shared_options(without=("scheduler",))
def learn(
    against: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The opponents. Default: itself.")
    ] = None,
    games: Annotated[int | None, whole("--games", 1, "Games to learn from. Default: 200,000.")] = None,
    players: Annotated[int | None, whole("--players", 2, "Seats at the table. Default: 2.", 6)] = None,
    target: Annotated[int | None, whole("--target", 1, "Also learn to win matches to this score.")] = None,
    test_games: Annotated[int | None, whole("--test-games", 1, "Fresh games. Default: 20,000.")] = None,
    out: Annotated[
        str | None,
        typer.Option(
            "--out", metavar="DIR", help=f"Write {_PLAYER}, the table and chart to this new folder."
        ),
    ] = None,
    *,
    shared: "Shared",
) -> None:
    """Train a player, and measure it on fresh deals.

    Ctrl-C keeps the best so far. The saved file is a strategy's name in any command.

    \b
      rummy-sim learn expert --out trained
      rummy-sim match trained/learned.npz greedy
    """
    own = given(n_games=games, n_players=players, target=target, test_games=test_games)
    show(
        lambda: sim.learn(against or None, **own, **shared), out, lambda result: {_PLAYER: result.to_bytes()}
    )
    if out is None:
        print("The player was not saved. To keep it, give --out, and this seed.")
