"""The commands that analyse strategies: from `compare` and `tournament` to `review` and `advise`."""

from collections.abc import Callable
from typing import Any

import sim
from sim.cli import options
from sim.cli.options import AIM, DEAL, PLAYERS, RULES, SHARED, Option, argument, command, games, switch, whole
from sim.errors import InputError
from sim.folders import check_output_folder, write_folder

_PLAYER = "learned.npz"
_GRID = "A rule, n_players or a parameter, and its values: 1,2,5 or 5..10 or 0..1:0.25. Repeatable."
_SPACE = "A parameter and its bounds, 0..10, or its choices, 1,2,5. Repeatable."

PAIR = argument("a", "A", "A strategy."), argument("b", "B", "The strategy to set against it.")
FIELD = Option("--field", "NAME", "An opponent that A and B each face instead. Repeatable.", list[str])
AGAINST = Option("--against", "NAME", "An opponent. Repeatable. Default: greedy.", list[str])
OUT = Option("--out", "DIR", "Write the table and chart to this new folder.")


def show(analyse: Callable[..., Any], out: str | None = None, **typed: Any) -> None:
    """Check the folder, analyse, print the result, and save its text, its `table` and its `plot()`."""
    folder = None if out is None else check_output_folder(out, contents="It will hold table.csv.")
    print(result := analyse(**typed))
    if folder is not None:
        from sim.report.saving import result_files

        files = result_files(result, result.plot().figure, bbox_inches="tight")
        if hasattr(result, "to_bytes"):
            files[_PLAYER] = result.to_bytes()
        write_folder(folder, files)
        print(f"Saved in {out}: {', '.join(files)}")


def analysis(name: str, summary: str, example: str, *own: Option, function: str = "") -> options.Command:
    """A command that only shows what the `function` of `sim` gives. By default that has the same name."""

    def call(**typed: Any) -> None:
        show(getattr(sim, function or name), **typed)

    call.__name__, call.__doc__ = name, f"{summary}\n\n\b\n  rummy-sim {name} {example}"
    return command(*own, *AIM, OUT, *SHARED)(call)


compare = analysis(
    "compare",
    "Play until it is clear which of two is better.",
    "mine.py:KeepPairs greedy --metric net_points",
    *PAIR,
    games("Play this many. Default: until sure."),
    FIELD,
    DEAL,
    Option("--margin", "X", "A difference this small is a draw.", float),
    whole("--max-games", 1, "Give up here. Default: 1,000,000."),
)
tournament = analysis(
    "tournament",
    "Play a round robin and rate the strategies.",
    "greedy counter hoarder expert",
    argument("strategies", "NAME", "The strategies to rate.", list[str]),
    PLAYERS,
    games("Games at each table. Default: 10,000."),
)
sweep = analysis(
    "sweep",
    "Vary a rule, the player count or a parameter.",
    "greedy hoarder --grid hand_size=5..12 --grid n_players=2,4",
    options.LINEUP,
    Option("--grid", "NAME=VALUES", _GRID, list[str], read=options.read_grid, is_needed=True),
    games("Games in each cell. Default: 10,000."),
    DEAL,
)
explain = analysis(
    "explain",
    "Show where two strategies differ, and what it is worth.",
    "counter greedy",
    *PAIR,
    games("Games for each hybrid. Default: 20,000."),
    FIELD,
)
tune = analysis(
    "tune",
    "Search for a strategy's best parameters.\n\nNeeds the `tune` extra.",
    "mine.py:KeepPairs --space bonus=0..10 --against expert",
    argument("cls", "NAME", "The strategy to tune."),
    Option("--space", "NAME=VALUES", _SPACE, list[str], read=options.read_space, is_needed=True),
    AGAINST,
    whole("--trials", 1, "Sets of values to try. Default: 50.", name="n_trials"),
    games("Games in each trial. Default: 10,000."),
)
luck = analysis(
    "luck",
    "Say how much of a result is the deal, the draws and the players.",
    "expert greedy",
    *PAIR,
    games("Each is played twice. Default: 100,000.", 4),
    whole("--matches", 0, "Default: a tenth of the games.", name="n_matches"),
    function="skill_and_luck",
)


@command(
    argument("against", "[NAME]...", "The opponents. Default: itself.", list[str], is_needed=False),
    games("Games to learn from. Default: 200,000."),
    PLAYERS,
    *AIM,
    whole("--test-games", 1, "Fresh games. Default: 20,000."),
    Option("--out", "DIR", f"Write {_PLAYER}, the table and chart to this new folder."),
    *SHARED[:-1],  # Training uses no cluster.
)
def learn(**typed: Any) -> None:
    """Train a player, and measure it on fresh deals.

    Ctrl-C keeps the best so far. The saved file is a strategy's name in any command.

    \b
      rummy-sim learn expert --out trained
      rummy-sim match trained/learned.npz greedy
    """
    from sim.learning.interrupts import one_interrupt

    with one_interrupt():  # It lasts until the player is saved.
        show(sim.learn, **typed)
    if "out" not in typed:
        print("The player was not saved. To keep it, give --out, and this seed.")


@command(
    argument("name", "NAME", "The strategy to review."),
    AGAINST,
    games("The games to fork. Default: 50,000."),
    *AIM,
    whole("--rounds", 1, "Review the result again. Default: 1."),
    whole("--mistakes", 0, "Positions to list. Default: 10.", name="n_mistakes"),
    Option("--out", "DIR", "Write a page, with the replays, to this new folder."),
    *SHARED,
)
def review(name: str, out: str | None = None, **typed: Any) -> None:
    """Find what a strategy should do otherwise, and what that would gain.

    \b
      rummy-sim review mine.py:KeepPairs --against expert --out review
    """
    if out is not None:
        check_output_folder(out, contents="It will hold index.html.")
    print(result := sim.review(name, **typed))
    if out is not None:
        print(f"Saved: {result.save(out) / 'index.html'}")


_EACH = "Once for each, in order."
_SCORES = "The match scores: yours, then each opponent's. Default: 0."
#: The options of `advise` that go to `position`.
_POSITION = (
    Option("--moves", "TEXT", "The game so far, with a ; after each turn. It settles the rest."),
    Option("--table", "MELD", "A meld on the table. Repeatable.", list[str], read="|".join),
    Option("--pile", "CARDS", "The discard pile, with its top card last.", name="discard_pile"),
    Option("--taken", "CARD", "The card that you just took from the pile."),
    Option("--known", "CARDS", f"What an opponent took from the pile and holds. {_EACH}", list[str]),
    whole("--holds", 1, f"How many cards an opponent holds. {_EACH}", name="hand_sizes", kind=list[str]),
    Option("--phase", "NAME", "draw, play, discard, knock or drop. Default: as the cards suggest."),
    switch("--melded", "You have put down this turn's meld.", "melded_this_turn"),
    switch("--opening", "Gin: the first upcard is on offer."),
    whole("--knock-limit", 0, "Gin: the limit that the upcard set."),
    Option("--owed", "CARD", "500: the card from the pile that must be played."),
    Option("--wild", "RANK", "Indian: the wild rank, or the card that was cut."),
    PLAYERS,
    whole("--seat", 0, "Your seat; 0, the default, plays first."),
    whole("--turn", 1, "Counts all seats' turns. Default: the earliest."),
    Option("--scores", "N,N", _SCORES, read=options.read_scores),
)


@command(
    argument("cards", "CARDS", 'Your hand, such as "7h 8h Kc ...".', list[str]),
    *_POSITION,
    Option("--strategy", "NAME", "Plays on for you. Default: master."),
    Option("--opponent", "NAME", "Once for all, or for each. Default: the strategy.", list[str], "opponents"),
    games("Imagined games for each choice."),
    *AIM,
    OUT,
    options.SEED,
    *RULES,
    options.NO_COMPILE,
)
def advise(cards: list[str], rules: "sim.Rules | None" = None, **typed: Any) -> None:
    """Rank the choices in one position.

    Opponents are in the order of play, from the one after you.

    \b
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs 4d"
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs" --pile "Ac 9h" --rules gin
      rummy-sim advise "7h 8h 9h Kd 2c 3c 4c 9d Jh Qs 4d" --scores 90,40
      rummy-sim advise "7h 8h Kc Kd 2c 3c 5s 9d Jh Qs" --moves "upcard 6d"
    """
    said = {one.keyword: typed.pop(one.keyword) for one in _POSITION if one.keyword in typed}
    hand, totals = " ".join(cards), said.get("scores", [])
    others = typed.get("opponents"), said.get("known"), said.get("hand_sizes"), totals[1:]
    players = said.setdefault("n_players", 1 + max(len(each or [0]) for each in others))
    if totals and len(totals) != players:
        raise InputError(f"--scores needs {players} scores, yours first, not {len(totals)}.")

    seat = said.get("seat", 0)
    if moves := said.get("moves"):
        seat = sim.position(hand, moves=moves, n_players=players, phase=said.get("phase"), rules=rules).seat
    for flag, name in ("--holds", "hand_sizes"), ("--known", "known"):
        if values := said.get(name):
            if len(values) >= players:
                raise InputError(f"{flag} is given {len(values)} times, too often for {players} players.")
            said[name] = {(seat + step) % players: value for step, value in enumerate(values, 1)}
    if totals:
        said["scores"] = {(seat + step) % players: total for step, total in enumerate(totals)}
    show(sim.what_if, view=sim.position(hand, rules=rules, **said), **typed)


COMMANDS = compare, tournament, sweep, explain, tune, learn, review, luck, advise
