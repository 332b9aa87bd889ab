"""Adds parts to a run's folder so that a kill at any moment leaves a run that loads and resumes.

A part's files are first written under hidden names. Committing renames them and then replaces
`run.json`. Only what `run.json` lists belongs to the run; the next writer removes the rest.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd

from sim.errors import InputError, SimError, StorageError
from sim.folders import as_folder, check_output_folder
from sim.runs.saved import parts
from sim.runs.saved.manifest import MANIFEST, Manifest, Part, PartFile, holds_run, part_name, read_manifest
from sim.runs.saved.setup import Setup

#: A promise of the format.
MAX_PART_GAMES = 200_000
#: About 50 MB as a DataFrame. This sets the memory that writing or reading a part needs.
PART_MOVES = 2_000_000

_LOCK = ".run.lock"
_CONTENTS = "A run is saved as Parquet files; for a CSV, use sim.load(folder).games.to_csv(file)."
_PART_FILE = re.compile(r"part-\d{8}\.parquet|\.part-\d{8}\.parquet\.tmp")


def _hidden(path: Path) -> Path:
    # The dot hides it from pandas, and the ending from a `*.parquet` pattern.
    return path.with_name(f".{path.name}.tmp")


def saved_run_in(path: str | os.PathLike[str], resume: bool) -> Manifest | None:
    """Check that a run may be written to `path`, and return the run there that is to be resumed."""
    ignore = (_LOCK, _hidden(Path(MANIFEST)).name)
    folder = check_output_folder(path, holds_run, ignore, contents=_CONTENTS).resolve()
    if not holds_run(folder):
        return None
    if not resume:
        raise InputError(
            f"The folder {os.fspath(path)!r} already holds a saved run. Choose another folder, "
            "or continue that run with resume=True (--resume)."
        )
    return read_manifest(folder)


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
    """The only writer of a folder, for the length of a `with` block."""

    def __init__(self, path: str | os.PathLike[str], setup: Setup, planned: int, resume: bool) -> None:
        self.path = path
        self.folder = as_folder(path).resolve()
        self.manifest = Manifest(setup, planned)
        #: Once set, `stage` gives up within a row group.
        self.cancelled = threading.Event()
        self._resume = resume
        # The operating system drops this lock when the process ends, however it ends.
        self._lock = filelock.FileLock(self.folder / _LOCK)

    def __enter__(self) -> Writer:
        saved_run_in(self.path, resume=True)
        with self._disk_errors():
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(blocking=False)
            except filelock.Timeout:
                raise InputError(
                    f"Another run is writing to {os.fspath(self.path)!r}. "
                    "Wait for it to end, or choose another folder."
                ) from None
            try:
                self._begin()
            except BaseException:
                self._lock.release()
                raise
        return self

    def __exit__(self, *error: object) -> None:
        try:
            # An interrupt may have come between replacing the file and noting it, so ask the file.
            with contextlib.suppress(OSError, SimError):
                self._remove_unlisted(read_manifest(self.folder).parts)
        finally:
            self._lock.release()

    def _begin(self) -> None:
        saved = saved_run_in(self.path, self._resume)
        if saved:
            self._check_continues(saved)
            self.manifest = replace(saved, planned=self.manifest.planned)
            self._remove_unlisted(saved.parts)
        if self.manifest != saved:
            self._publish(self.manifest)
        for table in self.manifest.setup.tables:
            (self.folder / table).mkdir(exist_ok=True)

    def _check_continues(self, saved: Manifest) -> None:
        start = f"Cannot resume the run in {os.fspath(self.path)!r}"
        if differences := saved.setup.differences(self.manifest.setup):
            remedies = " and ".join(dict.fromkeys(differences.values()))
            raise InputError(
                f"{start}: {'; '.join(differences)}. Resume it {remedies}, or choose another folder."
            )
        if saved.done > self.manifest.planned:
            raise InputError(
                f"{start}: it already holds {saved.done:,} {saved.setup.unit}, more than the "
                f"{self.manifest.planned:,} asked for. Ask for at least that many."
            )
        for part in saved.parts:
            for table in part.files:
                parts.checked_bytes(self.folder, part, table)

    def stage(self, number: int, tables: Mapping[str, pd.DataFrame]) -> Part:
        """Write part `number` under hidden names. Several threads may stage at once."""
        setup, name, files = self.manifest.setup, part_name(number), {}
        for table in setup.tables:
            content = parts.encode(tables[table], setup.dtypes(table), self._check_cancelled)
            with self._disk_errors():
                _write(_hidden(self.folder / table / name), content)
            files[table] = PartFile(len(tables[table]), len(content), hashlib.sha256(content).hexdigest())
        games = tables["games"]["game"]
        return Part(name, int(games.iloc[0]), len(games), files)

    def commit(self, staged: Iterable[Part]) -> None:
        """Make the next staged parts belong to the run: all of them, or none."""
        staged = tuple(staged)
        with self._disk_errors():
            for table in self.manifest.setup.tables:
                for part in staged:
                    path = self.folder / table / part.name
                    os.replace(_hidden(path), path)
                _sync_folder(self.folder / table)
            self._publish(replace(self.manifest, parts=self.manifest.parts + staged))

    def discard(self) -> None:
        """Take back everything of a new run, so that the folder counts as empty again."""
        with contextlib.suppress(OSError):
            self._remove_unlisted(())
            for table in self.manifest.setup.tables:
                (self.folder / table).rmdir()
            (self.folder / MANIFEST).unlink()

    def _publish(self, manifest: Manifest) -> None:
        path = self.folder / MANIFEST
        _write(_hidden(path), manifest.to_json().encode())
        os.replace(_hidden(path), path)
        self.manifest = manifest
        _sync_folder(self.folder)

    def _remove_unlisted(self, listed: Iterable[Part]) -> None:
        keep = {part.name for part in listed}
        _hidden(self.folder / MANIFEST).unlink(missing_ok=True)
        for table in self.manifest.setup.tables:
            for path in list((self.folder / table).glob("*")):
                if _PART_FILE.fullmatch(path.name) and path.name not in keep:
                    path.unlink()

    def _check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError

    @contextlib.contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"Cannot write to {os.fspath(self.path)!r}: {error.strerror or error}."
            ) from error


def _write(path: Path, content: Any) -> None:
    with open(path, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """Make renames outlast a power cut, on systems that can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
