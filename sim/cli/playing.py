"""The commands `run` and `match`."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from sim.cli.options import Lineup, NoDuplicate, shared_options, whole
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.runs.options import Shared
    from sim.runs.run import Run
    from sim.runs.saved.manifest import Manifest

_GAMES = 10_000
_MATCHES = 1_000

Out = Annotated[
    str | None, typer.Option("--out", metavar="DIR", help="Save the run in this new folder, as it is played.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Finish or extend the run in --out.")]
SameStrategy = Annotated[
    bool, typer.Option("--same-strategy", help="With --resume: the code has changed, but plays as before.")
]
NoRecord = Annotated[
    bool, typer.Option("--no-record", help="With --out, save the results but not the moves.")
]


@shared_options()
def run(
    names: Lineup,
    games: Annotated[int | None, whole("--games", 1, f"Games to play. Default: {_GAMES:,}.")] = None,
    out: Out = None,
    resume: Resume = False,
    same_strategy: SameStrategy = False,
    no_record: NoRecord = False,
    no_duplicate: NoDuplicate = False,
    *,
    shared: "Shared",
) -> None:
    """Play games and print how each strategy did.

    \b
      rummy-sim run greedy random --games 1M --seed 1
    """
    n_games = _length(games, _GAMES, out, resume)
    from sim.runs.simulation import simulate

    with _stoppable():
        played = simulate(
            names,
            n_games,
            record=out is not None and not no_record,
            duplicate=not no_duplicate,
            out=out,
            resume=resume,
            same_strategy=same_strategy,
            **shared,
        )
    _show(played, out)


@shared_options()
def match(
    names: Lineup,
    matches: Annotated[int | None, whole("--matches", 1, f"Matches to play. Default: {_MATCHES:,}.")] = None,
    target: Annotated[int | None, whole("--target", 1, "The score that ends a match. Default: 100.")] = None,
    match_games: Annotated[
        int | None, whole("--match-games", 1, "End a match after this many games.")
    ] = None,
    out: Out = None,
    resume: Resume = False,
    same_strategy: SameStrategy = False,
    no_record: NoRecord = False,
    no_duplicate: NoDuplicate = False,
    *,
    shared: "Shared",
) -> None:
    """Play matches with running scores.

    \b
      rummy-sim match greedy hoarder --target 200
    """
    n_matches = _length(matches, _MATCHES, out, resume)
    from sim.runs.simulation import play_matches

    with _stoppable():
        played = play_matches(
            names,
            n_matches,
            target=target,
            match_games=match_games,
            record=out is not None and not no_record,
            duplicate=not no_duplicate,
            out=out,
            resume=resume,
            same_strategy=same_strategy,
            **shared,
        )
    _show(played, out)


def _length(given: int | None, default: int, out: str | None, resume: bool) -> int:
    """How many games or matches to play. A resumed run keeps the length that it was started with."""
    if resume and out is None:
        raise InputError("--resume needs the folder of the run to finish. Add --out DIR.")
    if given is None and resume and out is not None and (saved := _manifest(out)):
        return saved.planned
    return given or default


def _manifest(out: str) -> "Manifest | None":
    from sim.folders import as_folder
    from sim.runs.saved.manifest import MANIFEST, read_manifest

    folder = as_folder(out)
    return read_manifest(folder) if (folder / MANIFEST).is_file() else None


@contextlib.contextmanager
def _stoppable() -> Iterator[None]:
    """Let a plain `kill`, as from a batch scheduler, stop a run as Ctrl-C does."""
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            undo.callback(signal.signal, signal.SIGTERM, before)
        yield


def _show(played: "Run", out: str | None) -> None:
    print(played)
    if out is not None:
        print(f"Saved in {out}")
