"""The commands that analyse strategies: from `compare` and `tournament` to `review` and `advise`."""

from collections.abc import Callable
from typing import Annotated, Any

import sim
from sim.cli.options import (
    Deal,
    Keywords,
    Lineup,
    Metric,
    Players,
    Target,
    argument,
    given,
    read_deal,
    read_grid,
    read_scores,
    read_space,
    shared_options,
    switch,
    text,
    whole,
)
from sim.errors import InputError
from sim.folders import check_output_folder, write_folder

_PLAYER = "learned.npz"

First = Annotated[str, argument("A", "A strategy.")]
Second = Annotated[str, argument("B", "The strategy to set against it.")]
Field = Annotated[
    list[str] | None, text("--field", "NAME", "An opponent that A and B each face instead. Repeatable.")
]
Against = Annotated[list[str] | None, text("--against", "NAME", "An opponent. Repeatable. Default: greedy.")]
Out = Annotated[str | None, text("--out", "DIR", "Write the table and chart to this new folder.")]


def show(
    analyse: Callable[[], Any], out: str | None, more: Callable[[Any], dict[str, bytes]] = lambda _: {}
) -> None:
    """Check the folder, analyse, print the result, and save its text, its `table` and its `plot()`.

    `more` gives any other files to save for the result, by name.
    """
    folder = None if out is None else check_output_folder(out, contents="It will hold table.csv.")
    result = analyse()
    print(result)
    if folder is not None:
        from sim.report.saving import result_files

        files = result_files(result, result.plot().figure, bbox_inches="tight") | more(result)
        write_folder(folder, files)
        print(f"Saved in {out}: {', '.join(files)}")


@shared_options()
def compare(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 1, "Play this many. Default: until sure.")] = None,
    metric: Metric = None,
    target: Target = None,
    field: Field = None,
    deal: Deal = None,
    margin: Annotated[float | None, text("--margin", "X", "A difference this small is a draw.")] = None,
    max_games: Annotated[int | None, whole("--max-games", 1, "Give up here. Default: 1,000,000.")] = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Play until it is clear which of two is better.

    \b
      rummy-sim compare mine.py:KeepPairs greedy --metric net_points
    """
    own = given(n_games=games, metric=metric, target=target, field=field, margin=margin, max_games=max_games)
    show(lambda: sim.compare(a, b, deal=read_deal(deal), **own, **shared), out)


@shared_options()
def tournament(
    names: Annotated[list[str], argument("NAME", "The strategies to rate.")],
    players: Annotated[int, whole("--players", 2, "Seats at each table.", 6)] = 2,
    games: Annotated[int | None, whole("--games", 1, "Games at each table. Default: 10,000.")] = None,
    metric: Metric = None,
    target: Target = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Play a round robin and rate the strategies.

    \b
      rummy-sim tournament greedy counter hoarder expert
    """
    own = given(n_games=games, metric=metric, target=target)
    show(lambda: sim.tournament(names, players, **own, **shared), out)


@shared_options()
def sweep(
    names: Lineup,
    grid: Annotated[
        list[str],
        text(
            "--grid",
            "NAME=VALUES",
            "A rule, n_players or a parameter, and its values: 1,2,5 or 5..10 or 0..1:0.25. Repeatable.",
        ),
    ],
    games: Annotated[int | None, whole("--games", 1, "Games in each cell. Default: 10,000.")] = None,
    deal: Deal = None,
    metric: Metric = None,
    target: Target = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Vary a rule, the player count or a parameter.

    \b
      rummy-sim sweep greedy hoarder --grid hand_size=5..12 --grid n_players=2,4
    """
    own = given(n_games=games, metric=metric, target=target)
    show(lambda: sim.sweep(names, read_grid(grid), deal=read_deal(deal), **own, **shared), out)


@shared_options()
def explain(
    a: First,
    b: Second,
    games: Annotated[int | None, whole("--games", 1, "Games for each hybrid. Default: 20,000.")] = None,
    metric: Metric = None,
    target: Target = None,
    field: Field = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Show where two strategies differ, and what it is worth.

    \b
      rummy-sim explain counter greedy
    """
    own = given(n_games=games, field=field, metric=metric, target=target)
    show(lambda: sim.explain(a, b, **own, **shared), out)


@shared_options()
def tune(
    name: Annotated[str, argument("NAME", "The strategy to tune.")],
    space: Annotated[
        list[str],
        text(
            "--space", "NAME=VALUES", "A parameter and its bounds, 0..10, or its choices, 1,2,5. Repeatable."
        ),
    ],
    against: Against = None,
    metric: Metric = None,
    target: Target = None,
    trials: Annotated[int | None, whole("--trials", 1, "Sets of values to try. Default: 50.")] = None,
    games: Annotated[int | None, whole("--games", 1, "Games in each trial. Default: 10,000.")] = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Search for a strategy's best parameters.

    Needs the `tune` extra.

    \b
      rummy-sim tune mine.py:KeepPairs --space bonus=0..10 --against expert
    """
    own = given(against=against, metric=metric, target=target, n_trials=trials, n_games=games)
    show(lambda: sim.tune(name, read_space(space), **own, **shared), out)


@shared_options(without=("scheduler",))
def learn(
    against: Annotated[list[str] | None, argument("[NAME]...", "The opponents. Default: itself.")] = None,
    games: Annotated[int | None, whole("--games", 1, "Games to learn from. Default: 200,000.")] = None,
    players: Players = None,
    metric: Metric = None,
    target: Target = None,
    test_games: Annotated[int | None, whole("--test-games", 1, "Fresh games. Default: 20,000.")] = None,
    out: Annotated[
        str | None, text("--out", "DIR", f"Write {_PLAYER}, the table and chart to this new folder.")
    ] = None,
    *,
    shared: Keywords,
) -> None:
    """Train a player, and measure it on fresh deals.

    Ctrl-C keeps the best so far. The saved file is a strategy's name in any command.

    \b
      rummy-sim learn expert --out trained
      rummy-sim match trained/learned.npz greedy
    """
    own = given(n_games=games, n_players=players, metric=metric, target=target, test_games=test_games)
    show(
        lambda: sim.learn(against or None, **own, **shared), out, lambda result: {_PLAYER: result.to_bytes()}
    )
    if out is None:
        print("The player was not saved. To keep it, give --out, and this seed.")


@shared_options()
def review(
    name: Annotated[str, argument("NAME", "The strategy to review.")],
    against: Against = None,
    games: Annotated[int | None, whole("--games", 1, "The games to fork. Default: 50,000.")] = None,
    metric: Metric = None,
    target: Target = None,
    rounds: Annotated[int | None, whole("--rounds", 1, "Review the result again. Default: 1.")] = None,
    mistakes: Annotated[int | None, whole("--mistakes", 0, "Positions to list. Default: 10.")] = None,
    out: Annotated[
        str | None, text("--out", "DIR", "Write a page, with the replays, to this new folder.")
    ] = None,
    *,
    shared: Keywords,
) -> None:
    """Find what a strategy should do otherwise, and what that would gain.

    \b
      rummy-sim review mine.py:KeepPairs --against expert --out review
    """
    if out is not None:
        check_output_folder(out, contents="It will hold index.html.")
    own = given(
        against=against, n_games=games, metric=metric, target=target, rounds=rounds, n_mistakes=mistakes
    )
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
    metric: Metric = None,
    target: Target = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Say how much of a result is the deal, the draws and the players.

    \b
      rummy-sim luck expert greedy
    """
    own = given(n_games=games, n_matches=matches, metric=metric, target=target)
    show(lambda: sim.skill_and_luck(a, b, **own, **shared), out)


@shared_options(without=("jobs", "scheduler"))
def advise(
    hand: Annotated[list[str], argument("CARDS", 'Your hand, such as "7h 8h Kc ...".')],
    moves: Annotated[
        str | None, text("--moves", "TEXT", "The game so far, with a ; after each turn. It settles the rest.")
    ] = None,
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
        str | None,
        text("--phase", "NAME", "draw, play, discard, knock or drop. Default: as the cards suggest."),
    ] = None,
    melded: Annotated[bool, switch("--melded", "You have put down this turn's meld.")] = False,
    opening: Annotated[bool, switch("--opening", "Gin: the first upcard is on offer.")] = False,
    knock_limit: Annotated[
        int | None, whole("--knock-limit", 0, "Gin: the limit that the upcard set.")
    ] = None,
    owed: Annotated[
        str | None, text("--owed", "CARD", "500: the card from the pile that must be played.")
    ] = None,
    wild: Annotated[
        str | None, text("--wild", "RANK", "Indian: the wild rank, or the card that was cut.")
    ] = None,
    players: Players = None,
    seat: Annotated[int | None, whole("--seat", 0, "Your seat; 0, the default, plays first.")] = None,
    turn: Annotated[int | None, whole("--turn", 1, "Counts all seats' turns. Default: the earliest.")] = None,
    scores: Annotated[
        str | None, text("--scores", "N,N", "The match scores: yours, then each opponent's. Default: 0.")
    ] = None,
    strategy: Annotated[str | None, text("--strategy", "NAME", "Plays on for you. Default: master.")] = None,
    opponents: Annotated[
        list[str] | None, text("--opponent", "NAME", "Once for all, or for each. Default: the strategy.")
    ] = None,
    games: Annotated[int | None, whole("--games", 1, "Imagined games for each choice.")] = None,
    metric: Metric = None,
    target: Target = None,
    out: Out = None,
    *,
    shared: Keywords,
) -> None:
    """Rank the choices in one position.

    Opponents are in the order of play, from the one after you.

    \b
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs 4d"
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs" --pile "Ac 9h" --rules gin
      rummy-sim advise "7h 8h 9h Kd 2c 3c 4c 9d Jh Qs 4d" --scores 90,40
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs" --moves "upcard 6d"
    """
    totals = read_scores(scores) or []
    players = players or 1 + max(len(each or [0]) for each in (opponents, known, holds, totals[1:]))
    if totals and len(totals) != players:
        raise InputError(f"--scores needs {players} scores, yours first, not {len(totals)}.")

    rules, own_seat = shared.pop("rules", None), seat or 0
    if moves is not None:
        own_seat = sim.position(" ".join(hand), moves=moves, n_players=players, phase=phase, rules=rules).seat

    def by_seat(flag: str, values: list[Any] | None) -> dict[int, Any] | None:
        if values and len(values) >= players:
            raise InputError(
                f"{flag} is given {len(values)} times, which is too often for {players} players."
            )
        return {(own_seat + 1 + step) % players: value for step, value in enumerate(values or ())} or None

    view = sim.position(
        " ".join(hand),
        "|".join(table or ()),
        moves=moves,
        discard_pile=pile or (),
        taken=taken,
        n_players=players,
        seat=seat,
        turn=turn,
        phase=phase,
        rules=rules,
        hand_sizes=by_seat("--holds", holds),
        known=by_seat("--known", known),
        melded_this_turn=melded,
        scores={(own_seat + step) % players: score for step, score in enumerate(totals)},
        opening=opening,
        knock_limit=knock_limit,
        owed=owed,
        wild=wild,
    )
    own = given(strategy=strategy, opponents=opponents, n_games=games, metric=metric, target=target)
    show(lambda: sim.what_if(view, **own, **shared), out)
