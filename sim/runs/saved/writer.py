"""Adds parts to a run's folder so that a kill at any moment leaves a run that loads and resumes.

A part's files are put in place first, and then `run.json` is replaced. Only what `run.json` lists belongs
to the run; the next writer removes the rest. `stream` writes parts while the games go on.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
import pandas as pd

from sim.errors import InputError, SimError, StorageError, StrategyError
from sim.folders import DRAFTS, as_path, check_output_folder, write_files
from sim.runs.budget import MAX_GAMES
from sim.runs.chunks import Chunk
from sim.runs.plan import Plan
from sim.runs.runner import Runner
from sim.runs.saved import manifest, parts
from sim.runs.tables import build_tables

#: A promise of the format.
MAX_PART_GAMES = 200_000
#: About 30 MB as a DataFrame. This sets the memory that writing or reading a part needs.
PART_MOVES = 1_000_000
#: Each writing thread holds one part in memory.
_MAX_THREADS = 8
#: A slow run closes a part after a tenth of its age, within these seconds. That bounds what a kill loses.
_MIN_WAIT, _MAX_WAIT = 2.0, 120.0

_LOCK = ".run.lock"
_CONTENTS = "A run is saved as Parquet files; for a CSV, use sim.load(folder).games.to_csv(file)."
#: A part's file, or the draft of one that the writer of format 1 left when it was killed.
_PART_FILE = re.compile(r"part-\d{8}\.parquet|\.part-\d{8}\.parquet\.tmp")


class Encoded(NamedTuple):
    """A part that is ready to be written: each table's file, and what `run.json` will say of it."""

    first_game: int
    contents: dict[str, bytes]
    files: dict[str, manifest.PartFile]


def saved_run_in(path: str | os.PathLike[str], resume: bool) -> manifest.Manifest | None:
    """Check that a run may be written to `path`, and return the run there that is to be resumed."""
    folder = check_output_folder(path, manifest.holds_run, [_LOCK], contents=_CONTENTS).resolve()
    if not manifest.holds_run(folder):
        return None
    if not resume:
        raise InputError(
            f"The folder {os.fspath(path)!r} already holds a saved run. Choose another folder, "
            "or continue that run with resume=True (--resume)."
        )
    return manifest.read_manifest(folder)


def part_count(n_games: int, n_moves: int) -> int:
    """How many parts a stretch of a run is cut into."""
    return min(max(-(-n_games // MAX_PART_GAMES), round(n_moves / PART_MOVES)), n_games)


def split(tables: Mapping[str, pd.DataFrame], count: int) -> Iterator[dict[str, pd.DataFrame]]:
    """Cut tables into `count` parts without copying. A match's row goes with its last game."""
    cuts = [len(tables["games"]) * index // count for index in range(1, count)]
    rows = {}
    for name, frame in tables.items():
        key = "match" if name == "matches" else "game"
        starts = np.searchsorted(frame[key].to_numpy(), tables["games"][key].to_numpy()[cuts])
        rows[name] = [0, *starts.tolist(), len(frame)]
    for index in range(count):
        yield {name: frame.iloc[rows[name][index] : rows[name][index + 1]] for name, frame in tables.items()}


class Writer:
    """The only writer of a folder, for the length of a `with` block.

    `resuming` may continue a run saved there; with `same_code`, even if its code has changed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        setup: manifest.Setup,
        planned: int,
        resuming: Runner | None = None,
        same_code: bool = False,
    ) -> None:
        self.path = os.fspath(path)
        self.folder = as_path(path).resolve()
        self.manifest = manifest.Manifest(setup, planned)
        self._resuming, self._same_code = resuming, same_code
        self._schemas = {table: parts.schema(setup.dtypes(table)) for table in setup.tables}
        self._lock = filelock.FileLock(self.folder / _LOCK)

    def __enter__(self) -> Writer:
        saved_run_in(self.path, resume=True)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with contextlib.ExitStack() as on_failure:
                self._lock.acquire(blocking=False)
                on_failure.callback(self._lock.release)
                self._begin()
                on_failure.pop_all()
        except filelock.Timeout:
            # The system drops a lock when its process ends. On a disk without locks, the file is the lock.
            raise InputError(
                f"Another run is writing to {self.path!r}. Wait for it to end, or choose another folder. "
                f"If none is, a killed run left the marker {os.path.join(self.path, _LOCK)!r}: delete it."
            ) from None
        except OSError as error:
            raise StorageError(f"Cannot write to {self.path!r}: {error.strerror or error}.") from error
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def _begin(self) -> None:
        runner = self._resuming
        saved = saved_run_in(self.path, resume=runner is not None)
        if saved and runner:
            self._check_continues(saved, runner.plan)
            is_done = saved.done == self.manifest.planned
            setup = saved.setup if is_done else saved.setup.played_by(runner.plan.strategies).as_found(runner)
            self.manifest = replace(self.manifest, setup=setup)
        if saved and saved.parts:
            self.manifest = replace(self.manifest, parts=saved.parts, version=saved.version)
            # Other readers need all parts of a table to have one schema, and an earlier format's differs.
            self._schemas = {
                name: parts.saved_schema(self.folder, saved.parts[0], name) for name in self._schemas
            }
        self._remove_unlisted()
        if self.manifest != saved:
            self.commit([])
        for table in self._schemas:
            (self.folder / table).mkdir(exist_ok=True)

    def _check_continues(self, saved: manifest.Manifest, plan: Plan) -> None:
        start = f"Cannot resume the run in {self.path!r}"
        if refusal := saved.setup.refusal(plan, self._same_code):
            raise InputError(f"{start}: {refusal}")
        if saved.done > self.manifest.planned:
            raise InputError(
                f"{start}: it already holds {saved.done:,} {saved.setup.unit}, more than the "
                f"{self.manifest.planned:,} asked for. Ask for at least that many."
            )
        for part in saved.parts:
            for table in part.files:
                parts.checked_bytes(self.folder, part, table)

    def encode(self, tables: Mapping[str, pd.DataFrame]) -> Encoded:
        """The tables of some consecutive games as a part. Several threads may encode at once."""
        contents = {name: parts.encode(tables[name], name, schema) for name, schema in self._schemas.items()}
        files = {
            name: manifest.PartFile(len(tables[name]), len(content), hashlib.sha256(content).hexdigest())
            for name, content in contents.items()
        }
        return Encoded(int(tables["games"]["game"].iloc[0]), contents, files)

    def commit(self, encoded: Iterable[Encoded]) -> None:
        """Add the next parts to the run: all of them, or none."""
        listed = list(self.manifest.parts)

        def files() -> Iterator[tuple[Path, bytes]]:
            for one in encoded:
                name = manifest.part_name(len(listed))
                listed.append(manifest.Part(name, one.first_game, one.files["games"].rows, one.files))
                yield from ((self.folder / table / name, content) for table, content in one.contents.items())
            yield (
                self.folder / manifest.MANIFEST,
                replace(self.manifest, parts=tuple(listed)).to_json().encode(),
            )

        # Polars refuses a table's folder that holds anything but parts, so the drafts lie outside.
        write_files(files(), drafts=self.folder)
        self.manifest = replace(self.manifest, parts=tuple(listed))

    def amend(self, setup: manifest.Setup) -> None:
        """Put `setup` in `run.json`, if it differs from the one there."""
        if setup != self.manifest.setup:
            self.manifest = replace(self.manifest, setup=setup)
            self.commit([])

    def discard(self) -> None:
        """Take back a run that has no parts, so that the folder counts as empty again."""
        with contextlib.suppress(OSError):
            for table in self._schemas:
                (self.folder / table).rmdir()
            (self.folder / manifest.MANIFEST).unlink()

    def _remove_unlisted(self) -> None:
        keep = {part.name for part in self.manifest.parts}
        in_tables = [path for table in self._schemas for path in (self.folder / table).glob("*")]
        unlisted = [path for path in in_tables if _PART_FILE.fullmatch(path.name) and path.name not in keep]
        for path in [*unlisted, *self.folder.glob(DRAFTS)]:
            path.unlink()


def stream(runner: Runner, chunks: Iterable[Chunk], writer: Writer, n_threads: int) -> None:
    """Write `chunks` as the next parts of the writer's run.

    Whatever ends them early, those that came are saved, and the error says how much that is and how to go on.
    """
    n_threads, before = min(n_threads, _MAX_THREADS), writer.manifest.parts
    # Once it has freed a block this large, glibc keeps each part's memory for the next, and saves the paging.
    np.empty(31 << 20, np.uint8)
    try:
        with ThreadPoolExecutor(1) as disk, ThreadPoolExecutor(n_threads) as threads:
            queue = _PartQueue(runner.plan, writer, threads, disk)
            try:
                for chunk in chunks:
                    queue.add(chunk)
                    queue.wait(keep=n_threads + 1)
            finally:
                queue.close_part()
            queue.wait(keep=0)
        if writer.manifest.parts != before:
            writer.amend(writer.manifest.setup.as_found(runner))
    except BaseException as error:
        _say_what_is_saved(error, writer)
        raise


def _say_what_is_saved(error: BaseException, writer: Writer) -> None:
    saved = writer.manifest
    if not saved.parts:
        writer.discard()
        words = f"Nothing was saved in {writer.path}."
    else:
        first = "mend the strategy and " if isinstance(error, StrategyError) else ""
        first = "put that right and " if isinstance(error, StorageError) else first
        words = (
            f"{saved.done:,} of {saved.planned:,} {saved.setup.unit} are saved in {writer.path}. "
            f"To go on, {first}repeat the command with resume=True (--resume)."
        )
    if isinstance(error, StrategyError):
        vouch = f" {manifest.VOUCH} Otherwise choose another folder." if saved.parts else ""
        error.args = (f"{error}\n{words}{vouch}",)
    elif isinstance(error, SimError):
        error.args = (f"{error} {words}",)
    else:
        error.add_note(f"Stopped. {words}")


class _PartQueue:
    """Gathers chunks into parts. `threads` encode them side by side, while `disk` writes them in order."""

    def __init__(self, plan: Plan, writer: Writer, threads: Executor, disk: Executor) -> None:
        self._plan, self._writer, self._threads, self._disk = plan, writer, threads, disk
        self._jobs: deque[Future[None]] = deque()
        self._last: Future[None] | None = None
        self._chunks: list[Chunk] = []
        self._n_games = self._n_moves = 0
        self._first_game = writer.manifest.rows("games")
        self._began = self._opened = time.monotonic()

    def add(self, chunk: Chunk) -> None:
        if self._first_game + self._n_games + chunk.n_games > MAX_GAMES:
            raise SimError(f"A run holds at most {MAX_GAMES:,} games. Play the rest with another seed.")
        if self._n_games + chunk.n_games > MAX_PART_GAMES:
            self.close_part()
        self._n_games += chunk.n_games
        self._n_moves += chunk.n_moves
        self._chunks.append(chunk)
        now = time.monotonic()
        patience = min(max((now - self._began) / 10, _MIN_WAIT), _MAX_WAIT)
        if self._n_moves >= PART_MOVES or now - self._opened >= patience:
            self.close_part()

    def close_part(self) -> None:
        # The chunks are taken first, so that a second call after Ctrl-C cannot write them twice.
        chunks, self._chunks = self._chunks, []
        if chunks:
            count = part_count(self._n_games, self._n_moves)
            encoded = self._threads.submit(self._encode, chunks, self._first_game, count)
            self._last = self._disk.submit(self._write, encoded, self._last)
            self._jobs.append(self._last)
        self._first_game += self._n_games
        self._n_games = self._n_moves = 0
        self._opened = time.monotonic()

    def wait(self, keep: int) -> None:
        """Wait until at most `keep` jobs are under way, and raise the error of any that failed."""
        while self._jobs and (self._jobs[0].done() or len(self._jobs) > keep):
            self._jobs.popleft().result()

    def _encode(self, chunks: list[Chunk], first_game: int, count: int) -> list[Encoded]:
        tables = build_tables(self._plan, chunks, first_game=first_game)
        chunks.clear()
        return [self._writer.encode(part) for part in split(tables, count)]

    def _write(self, encoded: Future[list[Encoded]], previous: Future[None] | None) -> None:
        if previous:  # No part may follow one that failed.
            previous.result()
        self._writer.commit(encoded.result())
