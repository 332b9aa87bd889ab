"""Adds parts to a run's folder so that a kill at any moment leaves a run that loads and resumes.

A part's files are put in place first, and then `run.json` is replaced. Only what `run.json` lists belongs
to the run; the next writer removes the rest.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
import pandas as pd

from sim.errors import InputError, StorageError
from sim.folders import DRAFTS, as_folder, check_output_folder, write_files
from sim.runs.plan import Plan
from sim.runs.saved import parts
from sim.runs.saved.manifest import MANIFEST, Manifest, Part, PartFile, holds_run, part_name, read_manifest
from sim.runs.saved.setup import Setup

#: A promise of the format.
MAX_PART_GAMES = 200_000
#: About 30 MB as a DataFrame. This sets the memory that writing or reading a part needs.
PART_MOVES = 1_000_000

_LOCK = ".run.lock"
_CONTENTS = "A run is saved as Parquet files; for a CSV, use sim.load(folder).games.to_csv(file)."
#: A part's file, or the draft of one that the writer of format 1 left when it was killed.
_PART_FILE = re.compile(r"part-\d{8}\.parquet|\.part-\d{8}\.parquet\.tmp")


class Encoded(NamedTuple):
    """A part that is ready to be written: each table's file, and what `run.json` will say of it."""

    first_game: int
    contents: dict[str, bytes]
    files: dict[str, PartFile]


def saved_run_in(path: str | os.PathLike[str], resume: bool) -> Manifest | None:
    """Check that a run may be written to `path`, and return the run there that is to be resumed."""
    folder = check_output_folder(path, holds_run, [_LOCK], contents=_CONTENTS).resolve()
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
    """The only writer of a folder, for the length of a `with` block.

    `resuming` is a plan that may continue a run saved there; with `same_code`, even if its code has changed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        setup: Setup,
        planned: int,
        resuming: Plan | None = None,
        same_code: bool = False,
    ) -> None:
        self.path = os.fspath(path)
        self.folder = as_folder(path).resolve()
        self.manifest = Manifest(setup, planned)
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
        plan = self._resuming
        saved = saved_run_in(self.path, resume=plan is not None)
        if saved and plan:
            self._check_continues(saved, plan)
            is_done = saved.done == self.manifest.planned
            setup = saved.setup if is_done else saved.setup.played_by(plan.strategies).as_found(plan)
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

    def _check_continues(self, saved: Manifest, plan: Plan) -> None:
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
            name: PartFile(len(tables[name]), len(content), hashlib.sha256(content).hexdigest())
            for name, content in contents.items()
        }
        return Encoded(int(tables["games"]["game"].iloc[0]), contents, files)

    def commit(self, encoded: Iterable[Encoded]) -> None:
        """Add the next parts to the run: all of them, or none."""
        listed = list(self.manifest.parts)

        def files() -> Iterator[tuple[Path, bytes]]:
            for one in encoded:
                name = part_name(len(listed))
                listed.append(Part(name, one.first_game, one.files["games"].rows, one.files))
                yield from ((self.folder / table / name, content) for table, content in one.contents.items())
            yield self.folder / MANIFEST, replace(self.manifest, parts=tuple(listed)).to_json().encode()

        # Polars refuses a table's folder that holds anything but parts, so the drafts lie outside.
        write_files(files(), drafts=self.folder)
        self.manifest = replace(self.manifest, parts=tuple(listed))

    def amend(self, setup: Setup) -> None:
        """Put `setup` in `run.json`, if it differs from the one there."""
        if setup != self.manifest.setup:
            self.manifest = replace(self.manifest, setup=setup)
            self.commit([])

    def discard(self) -> None:
        """Take back a run that has no parts, so that the folder counts as empty again."""
        with contextlib.suppress(OSError):
            for table in self._schemas:
                (self.folder / table).rmdir()
            (self.folder / MANIFEST).unlink()

    def _remove_unlisted(self) -> None:
        keep = {part.name for part in self.manifest.parts}
        in_tables = [path for table in self._schemas for path in (self.folder / table).glob("*")]
        unlisted = [path for path in in_tables if _PART_FILE.fullmatch(path.name) and path.name not in keep]
        for path in [*unlisted, *self.folder.glob(DRAFTS)]:
            path.unlink()
