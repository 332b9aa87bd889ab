"""`simulate` and `play_matches`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from sim.checks import check_flags, shown, whole_number
from sim.errors import InputError, StrategyError
from sim.game.rules import RulesLike
from sim.runs.budget import Budget
from sim.runs.chunks import Chunk
from sim.runs.parallel.workers import Workers, local_threads
from sim.runs.plan import MatchRules, Plan, make_plan
from sim.runs.progress import progress_bar
from sim.runs.run import Run
from sim.runs.saved.setup import Setup
from sim.runs.saved.streaming import MAX_GAMES, stream
from sim.runs.saved.writer import Writer, saved_run_in
from sim.runs.sources import FolderSource, MemorySource
from sim.strategy.lineup import Lineup
from sim.strategy.tracebacks import short_traceback

_MAX_JOBS = 1024

Folder = str | os.PathLike[str]


@short_traceback
def simulate(
    lineup: Lineup,
    n_games: int,
    *,
    seed: int | None = None,
    rules: RulesLike = None,
    n_jobs: int = -1,
    record: bool = True,
    duplicate: bool = True,
    compile: bool = True,
    out: Folder | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> Run:
    """Play `n_games` games and return them as a Run.

    Args:
        lineup: 2 to 6 names, classes or instances, or a dict of label to those.
        n_games: how many games the run holds.
        seed: decides every game. None draws one, which `run.seed` keeps.
        rules: a Rules, a dict of options or a preset's name.
        n_jobs: how many cores to use; -1 is all. With 1, games are played in the caller's thread.
        record: keep every move, in `run.moves`.
        duplicate: play each deal once for each player, with the line-up rotated. Turn off for self-play.
        compile: run strategies as native code where possible. The games are the same either way.
        out: a new or empty folder. Games are written to it as they finish, and not kept in memory.
        resume: go on with the run in `out`, if there is one, until it holds `n_games`.
        progress: show a bar. None shows one in a terminal or notebook, for a run that takes a while.

    >>> simulate(["greedy", "random"], 1000, seed=1).n_games
    1000
    """
    n_games = whole_number("n_games", n_games, 1, MAX_GAMES)
    options = {"rules": rules, "record": record, "duplicate": duplicate, "compile": compile}
    return _run(lineup, n_games, seed, options, n_jobs, out, resume, progress)


@short_traceback
def play_matches(
    lineup: Lineup,
    n_matches: int,
    *,
    target: int | None = None,
    match_games: int | None = None,
    seed: int | None = None,
    rules: RulesLike = None,
    n_jobs: int = -1,
    record: bool = True,
    duplicate: bool = True,
    compile: bool = True,
    out: Folder | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> Run:
    """Play `n_matches` matches and return a Run that also has `matches`.

    A match ends when someone has `target` points, or after `match_games` games, whichever comes first.
    If neither is given, the target is 100. The other arguments are those of `simulate`.

    >>> len(play_matches(["greedy", "random"], 10, match_games=3, seed=1).games)
    30
    """
    match = MatchRules(target, match_games)
    n_matches = whole_number("n_matches", n_matches, 1, MAX_GAMES // (match.games or 1))
    options = {"rules": rules, "record": record, "duplicate": duplicate, "compile": compile, "match": match}
    return _run(lineup, n_matches, seed, options, n_jobs, out, resume, progress)


def play_range(
    plan: Plan, start: int, stop: int, *, n_jobs: int, progress: bool | None = False
) -> list[Chunk]:
    """Play games, or matches, `start` up to `stop` of a plan that has been prepared."""
    n_jobs = _check_jobs(n_jobs)
    budget = Budget(plan, stop - start)
    chunks = []
    with (
        progress_bar(stop - start, "matches" if plan.match else "games", progress) as advance,
        contextlib.closing(Workers(plan, n_jobs).play(start, stop)) as played,
    ):
        for chunk in _counted(played, advance):
            budget.add(chunk)
            chunks.append(chunk)
    return chunks


def run_from_chunks(plan: Plan, chunks: Sequence[Chunk], compiled: dict[str, bool]) -> Run:
    """The Run of consecutive chunks that start at game 0."""
    return Run(Setup.of(plan, compiled), MemorySource(plan, chunks, local_threads(-1)), plan.strategies)


def _run(
    lineup: Lineup,
    count: int,
    seed: int | None,
    options: dict[str, Any],
    n_jobs: int,
    out: Folder | None,
    resume: bool,
    progress: bool | None,
) -> Run:
    n_jobs = _check_jobs(n_jobs)
    check_flags(resume=resume, progress=False if progress is None else progress)
    if out is None and resume:
        raise InputError("resume=True (--resume) needs the run's folder. Give it as out= (--out).")
    saved = None if out is None else saved_run_in(out, resume)
    plan = make_plan(lineup, seed=saved.setup.seed if saved and seed is None else seed, **options)
    if out is None:
        Budget(plan, count)  # Refuse a hopeless run before compiling for it.
    setup = Setup.of(plan, plan.prepare())
    if out is None:
        chunks = play_range(plan, 0, count, n_jobs=n_jobs, progress=progress)
        return Run(setup, MemorySource(plan, chunks, local_threads(n_jobs)), plan.strategies)

    workers = Workers(plan, n_jobs)
    with (
        Writer(out, setup, count, resume) as writer,
        progress_bar(count, setup.unit, progress, initial=writer.manifest.done) as advance,
        contextlib.closing(workers.play(writer.manifest.done, count, streaming=True)) as played,
    ):
        try:
            stream(plan, _counted(played, advance), writer, local_threads(n_jobs))
        except StrategyError:
            # The mended strategy could not resume this run, so leave the folder free for it.
            if not (saved or writer.manifest.parts):
                writer.discard()
            raise
    return Run(setup, FolderSource(writer.folder, writer.manifest), plan.strategies)


def _counted(chunks: Iterable[Chunk], advance: Callable[[int], None]) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        advance(chunk.stop - chunk.start)


def _check_jobs(n_jobs: object) -> int:
    with contextlib.suppress(InputError):
        if count := whole_number("n_jobs", n_jobs, -_MAX_JOBS, _MAX_JOBS):
            return count
    raise InputError(
        f"n_jobs (--jobs) must be from 1 to {_MAX_JOBS:,}, or -1 for all cores, not {shown(n_jobs)}."
    )
