"""The commands `run`, `match`, `strategies`, `rules`, `check`, `play`, `replay` and `report`."""

import contextlib
import inspect
import os
import shutil
import signal
import threading
from collections.abc import Callable
from typing import Any

import typer

import sim
from sim.cli import options
from sim.cli.options import LINEUP, RULES, SEED, SHARED, Option, argument, command, games, switch, whole
from sim.errors import InputError, whole_number
from sim.folders import as_path
from sim.text import one_line, paragraph

_GAMES = 10_000
_MATCHES = 1_000
_SAVING = (
    Option("--out", "DIR", "Save the run in this new folder, as it is played."),
    switch("--resume", "Finish or extend the run in --out."),
    switch("--same-strategy", "With --resume: the code has changed, but plays as before."),
    switch("--no-record", "With --out, save the results but not the moves."),
    options.NO_DUPLICATE,
    options.DEAL,
)


@command(LINEUP, games(f"Games to play. Default: {_GAMES:,}."), *_SAVING, *SHARED)
def run(lineup: list[str], n_games: int = 0, **typed: Any) -> None:
    """Play games and print how each strategy did.

    \b
      rummy-sim run greedy random --games 1M --seed 1
    """
    _play(sim.simulate, lineup, n_games or _planned(typed) or _GAMES, **typed)


@command(
    LINEUP,
    whole("--matches", 1, f"Matches to play. Default: {_MATCHES:,}."),
    options.TARGET,
    whole("--match-games", 1, "End a match after this many games."),
    Option("--scores", "N,N", "Start each match from these scores.", read=options.read_scores),
    *_SAVING,
    *SHARED,
)
def match(lineup: list[str], matches: int = 0, **typed: Any) -> None:
    """Play matches with running scores.

    \b
      rummy-sim match greedy hoarder --target 200
    """
    _play(sim.play_matches, lineup, matches or _planned(typed) or _MATCHES, **typed)


def _play(
    play: Callable[..., Any], *what: Any, out: str | None = None, record: bool = True, **typed: Any
) -> None:
    """Meanwhile, a batch scheduler's `kill` acts as Ctrl-C does."""
    if "resume" in typed and out is None:
        raise InputError("--resume needs the folder of the run to finish. Add --out DIR.")
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            undo.callback(signal.signal, signal.SIGTERM, before)
        print(play(*what, out=out, record=record and out is not None, **typed))
    if out is not None:
        print(f"Saved in {out}")


def _planned(typed: dict[str, Any]) -> int:
    """The games or matches that a resumed run was to have, or else 0."""
    from sim.runs.saved.manifest import read_manifest

    is_resumed = "resume" in typed and "out" in typed and _holds_run(typed["out"])
    return read_manifest(as_path(typed["out"])).planned if is_resumed else 0


def _holds_run(folder: str) -> bool:
    return os.path.isfile(os.path.join(os.path.expanduser(folder), "run.json"))


def strategies() -> None:
    """List the built-in strategies and their parameters."""
    from sim.loading.names import builtins
    from sim.strategy.base import value_text
    from sim.strategy.parameters import REQUIRED, parameters

    width = max(min(shutil.get_terminal_size().columns, 100) - 1, 40)  # 79 when piped
    for name, cls in builtins().items():
        defaults = [
            f"{key}={'...' if value is REQUIRED else value_text(value)}"
            for key, value in parameters(cls).items()
        ]
        heading = f"{name}({', '.join(defaults)})" if defaults else name
        print(paragraph(heading, "", " " * (len(name) + 1), width))
        if summary := inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0]:
            print(paragraph(summary, "    ", "    ", width))
    print("\nName your own as file.py:Class. Parameters go in brackets: 'name(x=1, y=2)'.")


@command(*RULES)
def rules(**typed: Any) -> None:
    """Print the rules in force, in plain words.

    \b
      rummy-sim rules --rule aces=either --rule jokers=2
    """
    print(typed.get("rules", sim.Rules()).describe())


@command(
    argument("name", "NAME", "The strategy, as file.py:Class."),
    games("Games to play. Default: 3,000, fewer if slow."),
    SEED,
    *RULES,
)
def check(name: str, **typed: Any) -> None:
    """Test a strategy: is it legal, does it compile, how fast?

    Plays it at every player count, compiled and interpreted. The exit code is 1 if it makes an illegal
    choice, raises an exception, or does not play the same games each time.

    \b
      rummy-sim check mine.py:KeepPairs
    """
    print(result := sim.check_strategy(name, **typed))
    if not result.ok:
        raise typer.Exit(1)


_SOURCE = (
    "A game's record, a saved run, or the strategies to play. For a run of your own classes saved with "
    "--no-record, give both."
)


@command(
    argument("source", "SOURCE", _SOURCE, list[str]),
    whole("--game", 0, "The game's number. Default: 0, the first."),
    whole("--seat", 0, "Show what this seat sees. Default: all hands."),
    Option("--out", "FILE", "Where to write. Default: replay-GAME.html."),
    switch("--text", "Print the moves; write a page only with --out."),
    switch("--record", "Print the game's record, in the same way."),
    switch("--review", "Add each seat's chance to win and each decision's cost."),
    switch("--beliefs", "Show where a seat thinks the unseen cards are."),
    *options.AIM,
    SEED,
    *RULES,
    options.NO_DUPLICATE,
    options.NO_COMPILE,
)
def replay(source: list[str], game: int | None = None, seat: int | None = None, **typed: Any) -> None:
    """Write a page that steps through one game.

    \b
      rummy-sim replay runs/first --game 17
      rummy-sim replay greedy random --seed 1 --game 17 --text
      rummy-sim replay game.txt --review
    """
    if game is None and source[-1].isdecimal() and len(source) > 1:
        game, source = int(source[-1]), source[:-1]
    game, aim = game or 0, _among(typed, "metric", "target")
    if aim and "review" not in typed:
        raise InputError("--metric and --target say how to judge the decisions. Add --review.")
    path = as_path(source[0], "record or a folder")
    if len(source) == 1 and path.is_file():
        if game or _among(typed, "rules", "duplicate"):
            raise InputError("A record is one game, with its own rules. Leave out the options for them.")
        shown, seed = sim.read_game(path, seat), typed.get("seed", 1)
        name, page_name = f"The game of {path}", f"{path.stem}.html"
    else:
        from sim.report import Replay

        played = _run_with(game, source, seat, typed)
        shown, seed = Replay(played, game, seat), played.seed
        name, page_name = f"Game {game} of seed {seed}", f"replay-{game}.html"
    if "review" in typed:
        shown = shown.reviewed(**aim, seed=seed)
    if "beliefs" in typed:
        shown = shown.with_beliefs()
    out = typed.get("out")
    page = shown.save(out or page_name) if out or not _among(typed, "text", "record") else None
    if "text" in typed:
        print(shown)
    if "record" in typed:
        print(shown.record(seat), end="")
    if page:
        print(f"{name} is in {page}")
        if seat is not None:
            print(one_line(shown._seating))


def _among(typed: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: typed[name] for name in names if name in typed}


def _run_with(game: int, source: list[str], seat: int | None, typed: dict[str, Any]) -> "sim.Run":
    """The saved run, or a new one of that game alone."""
    if len(source) == 1 or _holds_run(source[0]):
        if _among(typed, "seed", "rules", "duplicate"):
            raise InputError("A saved run keeps its own seed, rules and deals. Leave out those options.")
        folder, *names = source
        if not os.path.exists(os.path.expanduser(folder)):
            raise InputError(f"There is no {folder!r}. Give a record, a saved run, or two to six strategies.")
        return sim.load(folder, names or None)
    if seat is not None:
        whole_number("--seat", seat, 0, len(source) - 1)
    from sim.runs.plan import Options
    from sim.runs.simulation import play_only

    shared = Options(**_among(typed, "seed", "rules", "compile"))
    return play_only(shared.plan(source, record=True, **_among(typed, "duplicate")), game, shared)


@command(
    argument("names", "NAME", "The strategies to study. Default: the built-ins.", list[str], is_needed=False),
    Option("--out", "DIR", "Where to write. Default: reports/latest."),
    Option("--run", "DIR", "Report on this saved run."),
    switch("--full", "The larger, slower study."),
    games("Games for each line-up. Default: as needed."),
    SEED,
    *RULES,
    options.JOBS,
)
def report(names: list[str] | None = None, **typed: Any) -> None:
    """Write a study: a web page, charts and tables. Without --seed it is the same each time.

    \b
      rummy-sim report
      rummy-sim report --rules gin
      rummy-sim report mine.py:KeepPairs greedy expert --out reports/mine
    """
    if "run" not in typed and names and len(names) == 1 and _holds_run(names[0]):
        typed["run"], names = names[0], None
    print(sim.write_report(names, **typed))


@command(
    argument("names", "[NAME]...", "Your opponents, in order. Default: master.", list[str], is_needed=False),
    whole("--target", 1, "Play a match to this score. Default: one game."),
    whole("--seat", 0, "Your seat in the first game. Default: 0, first."),
    Option("--out", "DIR", "Keep the records and pages in this new folder."),
    Option("--resume", "DIR", "Go on from the last record in this folder."),
    SEED,
    *RULES,
)
def play(names: list[str] | None = None, resume: str | None = None, **typed: Any) -> None:
    """Play against bots in the terminal, and learn what your decisions cost.

    \b
      rummy-sim play master
      rummy-sim play gin-expert --rules gin --target 100
    """
    from sim.cli.sitting import Sitting

    if resume is None:
        Sitting.begin(names or ["master"], **typed).play()
    elif typed:
        raise InputError(
            "--resume keeps its record's rules, seed, seats and folder. Give only the opponents."
        )
    else:
        Sitting.resume(resume, names or []).play()


COMMANDS = run, match, strategies, rules, check, play, replay, report
