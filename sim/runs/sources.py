"""Where a run's rows come from: chunks in memory, or parts on disk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sim.errors import InputError
from sim.runs.chunks import Chunk
from sim.runs.memory import row_bytes, shortage
from sim.runs.plan import Plan
from sim.runs.saved import parts
from sim.runs.saved.manifest import Manifest, Part
from sim.runs.saved.setup import Setup
from sim.runs.saved.writer import part_count, split
from sim.runs.selection import Selection, rows_of
from sim.runs.tables import build_tables


class MemorySource:
    """Chunks become tables when those are first asked for, and are then let go."""

    def __init__(self, plan: Plan, chunks: Sequence[Chunk], n_threads: int) -> None:
        self.n_games = sum(chunk.n_games for chunk in chunks)
        self.done = self.planned = chunks[-1].stop - chunks[0].start
        self._plan = replace(plan)  # Without the players that it kept for its threads.
        self._chunks = list(chunks)
        self._n_threads = n_threads
        self._tables: dict[str, pd.DataFrame] = {}

    def _table(self, name: str) -> pd.DataFrame:
        chunks = self._chunks
        if name not in self._tables:
            plan = self._plan if name == "moves" else replace(self._plan, record=False)
            self._tables |= build_tables(plan, chunks, n_threads=self._n_threads, results=not self._tables)
            if plan.record == self._plan.record:
                self._chunks = []
        return self._tables[name]

    def read(self, table: str, games: Selection | None, columns: list[str]) -> pd.DataFrame:
        frame = self._table(table)
        if games is not None:
            frame = rows_of(frame, "game", games.numbers).reset_index(drop=True)
        return frame.copy(deep=False) if columns == list(frame.columns) else frame[columns]

    def pieces(self, columns: dict[str, list[str]]) -> Iterator[dict[str, pd.DataFrame]]:
        """For each part, the given columns of the given tables."""
        # Moves go first, since building them builds the other tables too.
        tables = {name: self._table(name) for name in ("moves", *columns) if name in columns}
        count = part_count(self.n_games, len(tables.get("moves", ())))
        for piece in split(tables | {"games": self._table("games")}, count):
            yield {name: piece[name][names].reset_index(drop=True) for name, names in columns.items()}


class FolderSource:
    """Reads a saved run part by part, and checks each file that it reads."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.n_games = manifest.rows("games")
        self.done = manifest.done
        self.planned = manifest.planned

    def check(self, contents: bool) -> None:
        """Check the length of every file, or its whole content."""
        check = parts.checked_bytes if contents else parts.check_size
        for part in self.manifest.parts:
            for table in part.files:
                check(self.folder, part, table)

    def read(self, table: str, games: Selection | None, columns: list[str]) -> pd.DataFrame:
        dtypes = _dtypes(self.manifest.setup, table, columns)
        chosen = games or Selection(None, self.n_games)
        shares = [
            (part, numbers)
            for part in self.manifest.parts
            if len(numbers := chosen.within(part.first_game, part.first_game + part.n_games))
        ]
        rows = sum(part.files[table].rows * len(numbers) // part.n_games for part, numbers in shares)
        # Joining the parts holds one column twice, and freed pieces are not all handed back at once.
        if lack := shortage(1.5 * rows * row_bytes(dtypes)):
            raise InputError(
                f"{rows:,} rows of {table} need {lack}. Read them in pieces: "
                f"`for part in run.parts({table!r}): ...`, or "
                f"`run.read({table!r}, games=range(10_000), columns={columns[:2]!r})`."
            )
        gathered: dict[str, list[pd.Series]] = {name: [] for name in columns}
        for part, numbers in shares:
            if len(numbers) == part.n_games or games is None:
                frame = self._part(part, table, columns)
            else:  # A copy, so that a few rows do not keep the whole part in memory.
                frame = rows_of(self._part(part, table, ["game", *columns]), "game", numbers).copy()
            for name in columns:
                gathered[name].append(frame[name])
        return pd.DataFrame({name: _join(gathered.pop(name), dtypes[name]) for name in columns}, copy=False)

    def pieces(self, columns: dict[str, list[str]]) -> Iterator[dict[str, pd.DataFrame]]:
        """For each part, the given columns of the given tables."""
        for part in self.manifest.parts:
            yield {table: self._part(part, table, names) for table, names in columns.items()}

    def _part(self, part: Part, table: str, columns: list[str]) -> pd.DataFrame:
        return parts.read(self.folder, part, table, _dtypes(self.manifest.setup, table, columns))


def _dtypes(setup: Setup, table: str, columns: list[str]) -> dict[str, Any]:
    every = setup.dtypes(table)
    return {name: every[name] for name in columns}


def _join(pieces: list[pd.Series], dtype: Any) -> pd.Series:
    return pd.concat(pieces, ignore_index=True) if pieces else pd.Series([], dtype=dtype)
