"""The command `advise`."""

from typing import Annotated, Any

import sim
from sim.cli.analyses import Out, show
from sim.cli.options import Keywords, Players, argument, given, shared_options, switch, text, whole
from sim.errors import InputError


@shared_options(without=("jobs", "scheduler"))
def advise(
    hand: Annotated[list[str], argument("CARDS", 'Your hand, such as "7h 8h Kc ...".')],
    table: Annotated[list[str] | None, text("--table", "MELD", "A meld on the table. Repeatable.")] = None,
    pile: Annotated[str | None, text("--pile", "CARDS", "The discard pile, with its top card last.")] = None,
    taken: Annotated[
        str | None, text("--taken", "CARD", "The card that you just took from the pile.")
    ] = None,
    known: Annotated[
        list[str] | None,
        text("--known", "CARDS", "What an opponent took from the pile and holds. Once for each, in order."),
    ] = None,
    holds: Annotated[
        list[int] | None, whole("--holds", 1, "How many cards an opponent holds. Once for each, in order.")
    ] = None,
    phase: Annotated[
        str | None, text("--phase", "NAME", "draw, play, discard or knock. Default: as the cards suggest.")
    ] = None,
    melded: Annotated[bool, switch("--melded", "You have put down this turn's meld.")] = False,
    opening: Annotated[bool, switch("--opening", "Gin: the first upcard is on offer.")] = False,
    knock_limit: Annotated[
        int | None, whole("--knock-limit", 0, "Gin: the limit that the upcard set.")
    ] = None,
    players: Players = None,
    seat: Annotated[int, whole("--seat", 0, "Your seat; 0 plays first.")] = 0,
    turn: Annotated[int | None, whole("--turn", 1, "Counts all seats' turns. Default: the earliest.")] = None,
    strategy: Annotated[str | None, text("--strategy", "NAME", "Plays on for you. Default: master.")] = None,
    opponents: Annotated[
        list[str] | None, text("--opponent", "NAME", "Once for all, or for each. Default: the strategy.")
    ] = None,
    games: Annotated[int | None, whole("--games", 1, "Imagined games for each choice.")] = None,
    metric: Annotated[str | None, text("--metric", "NAME", "net_points (the default) or win_rate.")] = None,
    out: Out = None,
    *,
    shared: Keywords,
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
