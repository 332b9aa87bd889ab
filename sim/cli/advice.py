"""The command `advise`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from sim.cli.options import given, shared_options, whole
from sim.cli.results import Out, show
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.runs.options import Shared


def _text(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


@shared_options(without=("jobs", "scheduler"))
def advise(
    hand: Annotated[list[str], typer.Argument(metavar="CARDS", help='Your hand, such as "7h 8h Kc ...".')],
    table: Annotated[list[str] | None, _text("--table", "MELD", "A meld on the table. Repeatable.")] = None,
    pile: Annotated[str | None, _text("--pile", "CARDS", "The discard pile, with its top card last.")] = None,
    taken: Annotated[
        str | None, _text("--taken", "CARD", "The card that you just took from the pile.")
    ] = None,
    known: Annotated[
        list[str] | None,
        _text("--known", "CARDS", "What an opponent took from the pile and holds. Once for each, in order."),
    ] = None,
    holds: Annotated[
        list[int] | None, whole("--holds", 1, "How many cards an opponent holds. Once for each, in order.")
    ] = None,
    phase: Annotated[
        str | None, _text("--phase", "NAME", "draw, play, discard or knock. Default: as the cards suggest.")
    ] = None,
    melded: Annotated[bool, typer.Option("--melded", help="You have put down this turn's meld.")] = False,
    opening: Annotated[bool, typer.Option("--opening", help="Gin: the first upcard is on offer.")] = False,
    knock_limit: Annotated[
        int | None, whole("--knock-limit", 0, "Gin: the limit that the upcard set.")
    ] = None,
    players: Annotated[int | None, whole("--players", 2, "Seats at the table. Default: 2.", 6)] = None,
    seat: Annotated[int, whole("--seat", 0, "Your seat; 0 plays first.")] = 0,
    turn: Annotated[int | None, whole("--turn", 1, "Counts all seats' turns. Default: the earliest.")] = None,
    strategy: Annotated[str | None, _text("--strategy", "NAME", "Plays on for you. Default: master.")] = None,
    opponents: Annotated[
        list[str] | None, _text("--opponent", "NAME", "Once for all, or for each. Default: the strategy.")
    ] = None,
    games: Annotated[int | None, whole("--games", 1, "Imagined games for each choice.")] = None,
    metric: Annotated[str | None, _text("--metric", "NAME", "net_points (the default) or win_rate.")] = None,
    out: Out = None,
    *,
    shared: "Shared",
) -> None:
    """Rank the choices in one position.

    Opponents are in the order of play, from the one after you.

    \b
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs 4d"
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs" --pile "Ac 9h" --rules gin
    """
    players = players or 1 + max(len(each or [0]) for each in (opponents, known, holds))

    def by_seat(flag: str, values: list[Any] | None) -> dict[int, Any] | None:
        if values and len(values) >= players:
            raise InputError(
                f"{flag} is given {len(values)} times, which is too often for {players} players."
            )
        return {(seat + 1 + step) % players: value for step, value in enumerate(values or ())} or None

    view = sim.position(
        " ".join(hand),
        "|".join(table or ()),
        discard_pile=pile or (),
        taken=taken,
        n_players=players,
        seat=seat,
        turn=turn,
        phase=phase,
        rules=shared.pop("rules", None),
        hand_sizes=by_seat("--holds", holds),
        known=by_seat("--known", known),
        melded_this_turn=melded,
        opening=opening,
        knock_limit=knock_limit,
    )
    own = given(strategy=strategy, opponents=opponents, n_games=games, metric=metric)
    show(lambda: sim.what_if(view, **own, **shared), out)
