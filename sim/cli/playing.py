"""The commands `run`, `match`, `strategies`, `rules`, `check`, `play`, `replay` and `report`."""

import contextlib
import inspect
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from typing import Annotated

import typer

import sim
from sim.cli.options import (
    Deal,
    Keywords,
    Lineup,
    Metric,
    NoCompile,
    NoDuplicate,
    Target,
    argument,
    given,
    option_group,
    read_deal,
    read_scores,
    shared_options,
    switch,
    text,
    whole,
)
from sim.errors import InputError, whole_number
from sim.folders import as_path
from sim.text import paragraph

_GAMES = 10_000
_MATCHES = 1_000


@contextlib.contextmanager
def _saving(
    *,
    out: Annotated[
        str | None, text("--out", "DIR", "Save the run in this new folder, as it is played.")
    ] = None,
    resume: Annotated[bool, switch("--resume", "Finish or extend the run in --out.")] = False,
    same_strategy: Annotated[
        bool, switch("--same-strategy", "With --resume: the code has changed, but plays as before.")
    ] = False,
    no_record: Annotated[
        bool, switch("--no-record", "With --out, save the results but not the moves.")
    ] = False,
    no_duplicate: NoDuplicate = False,
    deal: Deal = None,
) -> Iterator[Keywords]:
    """The options of `run` and `match`. Inside the block, a batch scheduler's `kill` acts as Ctrl-C does."""
    if resume and out is None:
        raise InputError("--resume needs the folder of the run to finish. Add --out DIR.")
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            undo.callback(signal.signal, signal.SIGTERM, before)
        yield {
            "record": out is not None and not no_record,
            "duplicate": not no_duplicate,
            "deal": read_deal(deal),
            "out": out,
            "resume": resume,
            "same_strategy": same_strategy,
        }
    if out is not None:
        print(f"Saved in {out}")


@shared_options()
@option_group("saving", _saving)
def run(
    names: Lineup,
    games: Annotated[int | None, whole("--games", 1, f"Games to play. Default: {_GAMES:,}.")] = None,
    *,
    saving: Keywords,
    shared: Keywords,
) -> None:
    """Play games and print how each strategy did.

    \b
      rummy-sim run greedy random --games 1M --seed 1
    """
    print(sim.simulate(names, games or _planned(saving, _GAMES), **saving, **shared))


@shared_options()
@option_group("saving", _saving)
def match(
    names: Lineup,
    matches: Annotated[int | None, whole("--matches", 1, f"Matches to play. Default: {_MATCHES:,}.")] = None,
    target: Target = None,
    match_games: Annotated[
        int | None, whole("--match-games", 1, "End a match after this many games.")
    ] = None,
    scores: Annotated[str | None, text("--scores", "N,N", "Start each match from these scores.")] = None,
    *,
    saving: Keywords,
    shared: Keywords,
) -> None:
    """Play matches with running scores.

    \b
      rummy-sim match greedy hoarder --target 200
    """
    n_matches = matches or _planned(saving, _MATCHES)
    own = given(target=target, match_games=match_games, scores=read_scores(scores))
    print(sim.play_matches(names, n_matches, **own, **saving, **shared))


def _planned(saving: Keywords, default: int) -> int:
    """How many games or matches to play if no number is given. A resumed run keeps its planned length."""
    from sim.runs.saved.manifest import read_manifest

    if saving["resume"] and _holds_run(saving["out"]):
        return read_manifest(as_path(saving["out"])).planned
    return default


def _holds_run(folder: str) -> bool:
    return os.path.isfile(os.path.join(os.path.expanduser(folder), "run.json"))


def strategies() -> None:
    """List the built-in strategies and their parameters."""
    from sim.loading.names import builtins
    from sim.strategy.labels import value_text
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


@shared_options(without=("seed", "no_compile", "jobs", "scheduler"))
def rules(*, shared: Keywords) -> None:
    """Print the rules in force, in plain words.

    \b
      rummy-sim rules --rule aces=either --rule jokers=2
    """
    print(shared.get("rules", sim.Rules()).describe())


@shared_options(without=("no_compile", "jobs", "scheduler"))
def check(
    name: Annotated[str, argument("NAME", "The strategy, as file.py:Class.")],
    games: Annotated[int | None, whole("--games", 1, "Games to play. Default: 3,000, fewer if slow.")] = None,
    *,
    shared: Keywords,
) -> None:
    """Test a strategy: is it legal, does it compile, how fast?

    Plays it at every player count, compiled and interpreted. The exit code is 1 if it makes an illegal
    choice, raises an exception, or does not play the same games each time.

    \b
      rummy-sim check mine.py:KeepPairs
    """
    result = sim.check_strategy(name, n_games=games, **shared)
    print(result)
    if not result.ok:
        raise typer.Exit(1)


@shared_options(without=("no_compile", "jobs", "scheduler"))
def replay(
    source: Annotated[
        list[str],
        argument(
            "SOURCE",
            "A game's record, a saved run, or the strategies to play. For a run of your own classes saved "
            "with --no-record, give both.",
        ),
    ],
    game: Annotated[int | None, whole("--game", 0, "The game's number. Default: 0, the first.")] = None,
    seat: Annotated[int | None, whole("--seat", 0, "Show what this seat sees. Default: all hands.")] = None,
    out: Annotated[str | None, text("--out", "FILE", "Where to write. Default: replay-GAME.html.")] = None,
    as_text: Annotated[bool, switch("--text", "Print the moves; write a page only with --out.")] = False,
    record: Annotated[bool, switch("--record", "Print the game's record, in the same way.")] = False,
    review: Annotated[
        bool, switch("--review", "Add each seat's chance to win and each decision's cost.")
    ] = False,
    beliefs: Annotated[bool, switch("--beliefs", "Show where a seat thinks the unseen cards are.")] = False,
    metric: Metric = None,
    target: Target = None,
    *,
    shared: Keywords,
    no_duplicate: NoDuplicate = False,
    no_compile: NoCompile = False,
) -> None:
    """Write a page that steps through one game.

    \b
      rummy-sim replay runs/first --game 17
      rummy-sim replay greedy random --seed 1 --game 17 --text
      rummy-sim replay game.txt --review
    """
    if game is None and source[-1].isdecimal() and len(source) > 1:
        game, source = int(source[-1]), source[:-1]
    game = game or 0
    if (metric or target) and not review:
        raise InputError("--metric and --target say how to judge the decisions. Add --review.")
    path = as_path(source[0], "record or a folder")
    if len(source) == 1 and path.is_file():
        if game or shared.keys() - {"seed"} or no_duplicate:
            raise InputError("A record is one game, with its own rules. Leave out the options for them.")
        shown, seed = sim.read_game(path, seat), shared.get("seed", 1)
        name, page_name = f"The game of {path}", f"{path.stem}.html"
    else:
        from sim.report import Replay

        played = _run_with(game, source, seat, shared, no_duplicate, no_compile)
        shown, seed = Replay(played, game, seat), played.seed
        name, page_name = f"Game {game} of seed {seed}", f"replay-{game}.html"
    if review:
        shown = shown.reviewed(metric=metric, target=target, seed=seed)
    if beliefs:
        shown = shown.with_beliefs()
    page = shown.save(out or page_name) if out or not (as_text or record) else None
    if as_text:
        print(shown)
    if record:
        print(shown.record(seat), end="")
    if page:
        print(f"{name} is in {page}")


def _run_with(
    game: int, source: list[str], seat: int | None, shared: Keywords, no_duplicate: bool, no_compile: bool
) -> "sim.Run":
    """The saved run, or a new one of that game alone."""
    if len(source) == 1 or _holds_run(source[0]):
        if shared or no_duplicate:
            raise InputError(
                "A saved run keeps its own seed, rules and deals. Leave out the options for them."
            )
        folder, *names = source
        if not os.path.exists(os.path.expanduser(folder)):
            raise InputError(f"There is no {folder!r}. Give a record, a saved run, or two to six strategies.")
        return sim.load(folder, names or None)
    if seat is not None:
        whole_number("--seat", seat, 0, len(source) - 1)
    from sim.runs.plan import Options
    from sim.runs.simulation import play_only

    options = Options(compile=not no_compile, **shared)
    return play_only(options.plan(source, record=True, duplicate=not no_duplicate), game, options)


@shared_options(without=("no_compile", "scheduler"))
def report(
    names: Annotated[
        list[str] | None, argument("NAME", "The strategies to study. Default: the built-ins.")
    ] = None,
    out: Annotated[str | None, text("--out", "DIR", "Where to write. Default: reports/latest.")] = None,
    run: Annotated[str | None, text("--run", "DIR", "Report on this saved run.")] = None,
    full: Annotated[bool, switch("--full", "The larger, slower study.")] = False,
    games: Annotated[int | None, whole("--games", 1, "Games for each line-up. Default: as needed.")] = None,
    *,
    shared: Keywords,
) -> None:
    """Write a study: a web page, charts and tables. Without --seed it is the same each time.

    \b
      rummy-sim report
      rummy-sim report --rules gin
      rummy-sim report mine.py:KeepPairs greedy expert --out reports/mine
    """
    if run is None and names and len(names) == 1 and _holds_run(names[0]):
        run, names = names[0], None
    print(sim.write_report(names, out=out, run=run, full=full, n_games=games, **shared))


@shared_options(without=("no_compile", "jobs", "scheduler"))
def play(
    names: Annotated[
        list[str] | None, argument("[NAME]...", "Your opponents, in order. Default: master.")
    ] = None,
    target: Annotated[
        int | None, whole("--target", 1, "Play a match to this score. Default: one game.")
    ] = None,
    seat: Annotated[int | None, whole("--seat", 0, "Your seat in the first game. Default: 0, first.")] = None,
    out: Annotated[str | None, text("--out", "DIR", "Keep the records and pages in this new folder.")] = None,
    resume: Annotated[
        str | None, text("--resume", "DIR", "Go on from the last record in this folder.")
    ] = None,
    *,
    shared: Keywords,
) -> None:
    """Play against bots in the terminal, and learn what your decisions cost.

    \b
      rummy-sim play master
      rummy-sim play gin-expert --rules gin --target 100
    """
    from sim.cli.sitting import Sitting

    if resume is None:
        sitting = Sitting.begin(names or ["master"], target, seat or 0, out, **shared)
    elif shared or (target, seat, out) != (None, None, None):
        raise InputError(
            "--resume keeps the rules, seed, seats and folder of its record. Give only the opponents."
        )
    else:
        sitting = Sitting.resume(resume, names or [])
    sitting.play()
