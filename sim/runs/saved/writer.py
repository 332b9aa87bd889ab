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
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import filelock
import numpy as np
import pandas as pd

from sim.errors import InputError, SimError, StorageError, StrategyError
from sim.folders import DRAFTS, as_path, check_output_folder, write_files
from sim.runs.budget import MAX_GAMES
from sim.runs.chunks import Chunk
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

Folder = str | os.PathLike[str]
#: A part that is ready to be written: for each table, what `run.json` will say of its file, and the content.
Encoded = dict[str, tuple[manifest.PartFile, bytes]]


def saved_run_in(path: Folder, resume: bool) -> manifest.Manifest | None:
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


def split(tables: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, pd.DataFrame]]:
    """Cut tables into parts without copying. A match's row goes with its last game."""
    n_games, n_moves = len(tables["games"]), len(tables.get("moves", ()))
    count = min(max(-(-n_games // MAX_PART_GAMES), round(n_moves / PART_MOVES)), n_games)
    cuts = [n_games * index // count for index in range(1, count)]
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
        self, path: Folder, wanted: manifest.Manifest, resuming: Runner | None = None, same_code: bool = False
    ) -> None:
        self.path = os.fspath(path)
        self.folder = as_path(path).resolve()
        self.manifest = wanted
        self._resuming, self._same_code = resuming, same_code
        self._schemas = {table: parts.schema(columns) for table, columns in wanted.setup.tables.items()}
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

    def __exit__(self, failure: object, *_: object) -> None:
        if failure and not self.manifest.parts:  # The run is taken back, so that the folder counts as empty.
            with contextlib.suppress(OSError):
                for table in self._schemas:
                    (self.folder / table).rmdir()
                (self.folder / manifest.MANIFEST).unlink()
        self._lock.release()

    def _begin(self) -> None:
        runner = self._resuming
        saved = saved_run_in(self.path, resume=runner is not None)
        if saved and runner:
            self._check_continues(saved)
            is_done = saved.done == self.manifest.planned
            setup = saved.setup if is_done else saved.setup.played_by(runner.plan.strategies).as_found(runner)
            self.manifest = replace(self.manifest, setup=setup)
        if saved and saved.parts:
            self.manifest = replace(self.manifest, parts=saved.parts, version=saved.version)
            # Other readers need all parts of a table to have one schema, and an earlier format's differs.
            for table in self._schemas:
                self._schemas[table] = parts.footer(
                    self.folder, saved.parts[0], table
                ).schema.to_arrow_schema()
        self._remove_unlisted()
        if not saved or self.manifest.to_json() != saved.to_json():
            self.commit([])
        for table in self._schemas:
            (self.folder / table).mkdir(exist_ok=True)

    def _check_continues(self, saved: manifest.Manifest) -> None:
        start = f"Cannot resume the run in {self.path!r}"
        if refusal := saved.setup.refusal(self.manifest.setup, self._same_code):
            raise InputError(f"{start}: {refusal}")
        if saved.done > self.manifest.planned:
            raise InputError(
                f"{start}: it already holds {saved.done:,} {saved.setup.unit}, more than the "
                f"{self.manifest.planned:,} asked for. Ask for at least that many."
            )
        parts.check_all(self.folder, saved)

    def encode(self, tables: Mapping[str, pd.DataFrame]) -> Encoded:
        """The tables of some consecutive games as a part. Several threads may encode at once."""
        contents = {name: parts.encode(tables[name], name, schema) for name, schema in self._schemas.items()}
        return {
            name: (manifest.PartFile(len(tables[name]), len(one), hashlib.sha256(one).hexdigest()), one)
            for name, one in contents.items()
        }

    def commit(self, encoded: Iterable[Encoded]) -> None:
        """Add the next parts to the run, all of them or none, and write `run.json`."""
        new = self.manifest

        def files() -> Iterator[tuple[Path, bytes]]:
            nonlocal new
            for part in encoded:
                new = new.with_part({table: file for table, (file, _) in part.items()})
                for table, (_, content) in part.items():
                    yield self.folder / table / new.parts[-1].name, content
            yield self.folder / manifest.MANIFEST, new.to_json().encode()

        # Polars refuses a table's folder that holds anything but parts, so the drafts lie outside.
        write_files(files(), drafts=self.folder)
        self.manifest = new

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
    n_threads, before = min(n_threads, _MAX_THREADS), writer.manifest
    first_game, jobs = before.rows("games"), deque[Future[None]]()
    # Once it has freed a block this large, glibc keeps each part's memory for the next, and saves the paging.
    np.empty(31 << 20, np.uint8)

    def encode(batch: list[Chunk], first_game: int) -> list[Encoded]:
        tables = build_tables(runner.plan, batch, first_game)
        batch.clear()
        return list(map(writer.encode, split(tables)))

    def write(encoded: Future[list[Encoded]], earlier: list[Future[None]]) -> None:
        for job in earlier:  # No part may follow one that failed.
            job.result()
        writer.commit(encoded.result())

    def watched() -> Iterator[Chunk]:
        """The chunks, held up while the disk is behind, and ended by a write that fails."""
        for chunk in chunks:
            yield chunk
            while jobs and (jobs[0].done() or len(jobs) > n_threads + 1):
                jobs[0].result()  # If it failed it stays, so that the last part sees that.
                jobs.popleft()

    try:
        # The threads encode parts side by side, while the disk writes them in order.
        with ThreadPoolExecutor(1) as disk, ThreadPoolExecutor(n_threads) as threads:
            for batch, n_games in _batches(watched()):
                if first_game + n_games > MAX_GAMES:
                    raise SimError(f"A run holds at most {MAX_GAMES:,} games. Go on with another seed.")
                jobs.append(disk.submit(write, threads.submit(encode, batch, first_game), list(jobs)))
                first_game += n_games
            for job in jobs:
                job.result()
        found = before.setup.as_found(runner)
        if writer.manifest is not before and found.lineup != before.setup.lineup:
            writer.manifest = replace(writer.manifest, setup=found)
            writer.commit([])
    except BaseException as error:
        _say_what_is_saved(error, writer)
        raise


def _batches(chunks: Iterable[Chunk]) -> Iterator[tuple[list[Chunk], int]]:
    """The chunks of each part, and how many games that is. Those before an error come before it is raised."""
    batch, n_games, n_moves = list[Chunk](), 0, 0
    began = opened = time.monotonic()

    def taken() -> tuple[list[Chunk], int]:
        nonlocal batch, n_games, n_moves, opened
        part, batch, n_games, n_moves, opened = (batch, n_games), [], 0, 0, time.monotonic()
        return part

    try:
        for chunk in chunks:
            if batch and n_games + chunk.n_games > MAX_PART_GAMES:
                yield taken()
            batch.append(chunk)
            n_games, n_moves, now = n_games + chunk.n_games, n_moves + chunk.n_moves, time.monotonic()
            if n_moves >= PART_MOVES or now - opened >= min(max((now - began) / 10, _MIN_WAIT), _MAX_WAIT):
                yield taken()
    finally:
        if batch:
            yield taken()


def _say_what_is_saved(error: BaseException, writer: Writer) -> None:
    saved, words = writer.manifest, f"Nothing was saved in {writer.path}."
    if saved.parts:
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
