"""`simulate` and `play_matches`, and the progress bar."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Unpack

from sim.errors import InputError, StrategyError, check_flags, whole_number
from sim.loading.names import Lineup
from sim.rules.rules import game_of
from sim.runs.budget import MAX_GAMES, check_room
from sim.runs.chunks import Chunk
from sim.runs.parallel.workers import Workers, local_threads
from sim.runs.plan import DealLike, MatchRules, Options, Plan, Shared, plays
from sim.runs.run import Run
from sim.runs.runner import Runner
from sim.runs.saved.manifest import Manifest, Setup
from sim.runs.saved.writer import Folder, Writer, saved_run_in, stream
from sim.runs.sources import FolderSource, MemorySource
from sim.strategy.base import without_hashes

#: Unless it was asked for, a bar waits this many seconds, so that quick runs neither show nor pay for one.
_DELAY = 0.3
#: The length of the matches so far is trusted for this many times as many.
_MOST_GROWTH = 24
#: Matches in which nobody scores are very long, so a run is held to this many times the games of its pair.
_LONGEST_LIKE = 10


@plays()
def simulate(
    lineup: Lineup,
    n_games: int,
    *,
    deal: DealLike = None,
    record: bool = True,
    duplicate: bool = True,
    out: Folder | None = None,
    resume: bool = False,
    same_strategy: bool = False,
    **shared: Unpack[Shared],
) -> Run:
    """Play `n_games` games and return them as a Run.

    Args:
        lineup: 2 to 6 names, classes or instances, or a dict of label to those.
        n_games: how many games the run holds.
        deal: cards that are not left to chance, by label or for "upcard": ``{"me": "7h 8h 9h"}``.
        record: keep every move, in `run.moves`.
        duplicate: play each deal once for each player, with the line-up rotated. Turn off for self-play.
        out: a new or empty folder. Games are written to it as they finish, and not kept in memory.
        resume: go on with the run in `out`, if there is one, until it holds `n_games`.
        same_strategy: resume although a strategy's code has changed, on your word that it plays as before.

    >>> simulate(["greedy", "random"], 1000, seed=1).n_games
    1000
    """
    n_games = whole_number("n_games", n_games, 1, MAX_GAMES)
    options = _options(shared, out, resume, same_strategy)
    plan = options.plan(lineup, deal=deal, record=record, duplicate=duplicate)
    return _run(plan, n_games, options, out, resume, same_strategy)


@plays()
def play_matches(
    lineup: Lineup,
    n_matches: int,
    *,
    target: int | None = None,
    match_games: int | None = None,
    scores: Iterable[int] | None = None,
    deal: DealLike = None,
    record: bool = True,
    duplicate: bool = True,
    out: Folder | None = None,
    resume: bool = False,
    same_strategy: bool = False,
    **shared: Unpack[Shared],
) -> Run:
    """Play `n_matches` matches and return a Run that also has `matches`.

    A match ends when someone has `target` points, or after `match_games` games, whichever comes first.
    If neither is given, the target is 100, or 500 in Rummy 500. Every match starts from `scores`, in the
    order of the line-up. The other arguments are those of `simulate`, but `deal` fixes only each match's
    first game.

    >>> len(play_matches(["greedy", "random"], 10, match_games=3, seed=1).games)
    30
    """
    options = _options(shared, out, resume, same_strategy)
    target = game_of(options.rules).target if target is None and match_games is None else target
    match = MatchRules(target, match_games, scores)  # type: ignore[arg-type]
    n_matches = whole_number("n_matches", n_matches, 1, MAX_GAMES // (match.games or 1))
    plan = options.plan(lineup, deal=deal, record=record, duplicate=duplicate, match=match)
    return _run(plan, n_matches, options, out, resume, same_strategy)


def play(plan: Plan, count: int, options: Options) -> Run:
    """The first `count` games, or matches, of `plan`, in memory. This is how an analysis plays."""
    return Series(plan, options).extend_to(count)


def play_only(plan: Plan, game: int, options: Options) -> Run:
    """A run of single games that holds just this one, under its own number."""
    return Series(plan, options).extend_to(whole_number("game", game, 0, MAX_GAMES - 1) + 1, first=game)


def play_games(plan: Plan, n_games: int, options: Options) -> Run:
    """So many games of `plan`, in memory, or if it has matches, whole ones that hold at least as many."""
    return Series(plan, options).holding(n_games)


def play_like(plan: Plan, run: Run, options: Options) -> Run:
    """The games or matches of `plan` that pair with those of another run."""
    return Series(plan, options).like(run)


class Series:
    """A run in memory that can be played on. `remedy` is the advice for one that would not fit."""

    def __init__(self, plan: Plan, options: Options, remedy: str = "Play fewer.") -> None:
        self._runner, self._options, self._remedy = Runner(plan), options, remedy
        self._setup: Setup | None = None
        self._chunks: list[Chunk] = []

    def holding(self, n_games: int, most: int = MAX_GAMES) -> Run:
        """The run of so many games, or of whole groups of matches that hold them, but of `most` at most."""
        plan = self._runner.plan
        if not plan.match:
            return self.extend_to(min(n_games, most))
        group = plan.n_players if plan.duplicate else 1
        count = self._chunks[-1].stop if self._chunks else group
        while (run := self.extend_to(count)).n_games < n_games and count < most:
            count = min(math.ceil(count / group * n_games / run.n_games) * group, _MOST_GROWTH * count, most)
        return run

    def like(self, other: Run) -> Run:
        """The run of as many games or matches as another. It has fewer if its matches drag on."""
        return self.holding(_LONGEST_LIKE * other.n_games, most=other._source.done)

    def extend_to(self, count: int, first: int = 0) -> Run:
        """The run of the first `count` games or matches. Only those not played yet are played."""
        runner, plan, chunks = self._runner, self._runner.plan, self._chunks
        start = chunks[-1].stop if chunks else first
        check_room(plan, count - first, [], self._remedy)  # A hopeless run is refused before it is compiled.
        if self._setup is None:
            runner.prepare()
            self._setup = Setup.of(plan)
        if count > start:
            with (
                progress_bar(count - start, plan.unit, self._options.progress) as advance,
                contextlib.closing(Workers(runner, self._options.n_jobs).play(start, count)) as played,
            ):
                try:
                    for chunk in _counted(played, advance):
                        chunks.append(chunk)
                        if chunk.stop < count and len(chunks).bit_count() == 1:  # After 1, 2, 4 and so on.
                            check_room(plan, count - first, chunks, self._remedy)
                except StrategyError as error:
                    error.run = self._so_far(self._setup) if chunks else None
                    raise
        return self._so_far(self._setup)

    def _so_far(self, setup: Setup) -> Run:
        source = MemorySource(setup, self._chunks, local_threads(self._options.n_jobs))
        return Run(setup.as_found(self._runner), source)


def _options(shared: Shared, out: Folder | None, resume: bool, same_strategy: bool) -> Options:
    """The checked options. A resumed run keeps its seed, unless one is given."""
    check_flags(resume=resume, same_strategy=same_strategy)
    if same_strategy and not resume:
        raise InputError("same_strategy=True (--same-strategy) means nothing without resume=True (--resume).")
    if out is None and resume:
        raise InputError("resume=True (--resume) needs the run's folder. Give it as out= (--out).")
    options = Options(**shared)
    saved = None if out is None else saved_run_in(out, resume)
    return options.but(seed=saved.setup.seed) if saved and shared.get("seed") is None else options


def _run(plan: Plan, count: int, options: Options, out: Folder | None, resume: bool, vouched: bool) -> Run:
    if out is None:
        other = ", skip the moves with record=False" if plan.record else ""
        remedy = f"Write them to disk with out='folder' (--out){other}, or play fewer."
        return Series(plan, options, remedy).extend_to(count)

    if vouched and (saved := saved_run_in(out, resume)):
        # A label may hold a hash of the code that the user has vouched for.
        labels = saved.setup.labels
        if list(map(without_hashes, labels)) == list(map(without_hashes, plan.labels)):
            renamed = dict(zip(plan.labels, labels, strict=True))
            deal = tuple((renamed.get(key, key), cards) for key, cards in plan.deal)
            plan = dataclasses.replace(plan, labels=labels, deal=deal)
    runner = Runner(plan)
    runner.prepare()
    setup = Setup.of(plan).as_found(runner)
    workers = Workers(runner, options.n_jobs, streaming=True)
    with (
        Writer(out, Manifest(setup, count), runner if resume else None, vouched) as writer,
        progress_bar(count, setup.unit, options.progress, initial=writer.manifest.done) as advance,
        contextlib.closing(workers.play(writer.manifest.done, count)) as played,
    ):
        stream(runner, _counted(played, advance), writer, local_threads(options.n_jobs))
    setup = dataclasses.replace(writer.manifest.setup, strategies=plan.strategies)
    return Run(setup.as_found(runner), FolderSource(writer.folder, writer.manifest))


def _counted(chunks: Iterable[Chunk], advance: Callable[[int], None]) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        advance(chunk.stop - chunk.start)


@contextlib.contextmanager
def progress_bar(
    total: int, unit: str, progress: bool | None, initial: int = 0
) -> Iterator[Callable[[int], None]]:
    """Give a function that moves a bar on by a count. `progress=None` shows it only if someone watches."""
    is_watched = progress is None and (_in_notebook() or (sys.stderr is not None and sys.stderr.isatty()))
    due = time.monotonic() + _DELAY
    bar = _open(total, unit, initial) if progress else None
    count = initial

    def advance(step: int) -> None:
        nonlocal bar, count
        count += step
        if bar is not None:
            bar.update(step)
        elif is_watched and count < total and time.monotonic() >= due:
            bar = _open(total, unit, count)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.leave = bool(progress)
            bar.close()


def _open(total: int, unit: str, initial: int) -> Any:
    if _in_notebook() and importlib.util.find_spec("ipywidgets"):
        from tqdm.notebook import tqdm
    else:
        from tqdm import tqdm
    return tqdm(total=total, initial=initial, unit=f" {unit}", unit_scale=total >= 10_000, miniters=1)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")
