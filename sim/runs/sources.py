"""Where a run's rows come from: chunks in memory, parts on disk, or games played again from the seed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.errors import InputError
from sim.loading.names import builtins
from sim.runs.budget import COPY_ON_WRITE, row_bytes, shortage
from sim.runs.chunks import BatchDriver, Chunk
from sim.runs.plan import Plan
from sim.runs.saved import parts
from sim.runs.saved.manifest import RETRAINED, Entrant, Manifest, Setup
from sim.runs.saved.writer import split
from sim.runs.tables import Numbers, build_tables, rows_of, running_scores, with_melds, with_used_melds
from sim.strategy.base import Strategy
from sim.version import PLAY_VERSION

#: Games that are further apart than this are played separately, without those between them.
_GAP = 200


class MemorySource:
    """Chunks become tables when those are first asked for, and are then let go."""

    def __init__(self, plan: Plan, chunks: Sequence[Chunk], n_threads: int) -> None:
        # Only a run that is played for one far game starts past 0.
        self.n_games = chunks[0].start + sum(chunk.n_games for chunk in chunks)
        self.done = self.planned = chunks[-1].stop - chunks[0].start
        self._plan = plan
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

    def read(self, table: str, games: Numbers | None, columns: list[str]) -> pd.DataFrame:
        frame = self._table(table)
        if games is not None:
            frame = with_used_melds(rows_of(frame, "game", games).reset_index(drop=True), self._plan.rules)
        return frame.copy(deep=not COPY_ON_WRITE) if columns == list(frame.columns) else frame[columns]

    def pieces(self, columns: dict[str, list[str]]) -> Iterator[dict[str, pd.DataFrame]]:
        """For each part, the given columns of the given tables."""
        # Moves go first, since building them builds the other tables too.
        tables = {name: self._table(name) for name in ("moves", *columns) if name in columns}
        for piece in split(tables | {"games": self._table("games")}):
            yield {
                name: with_used_melds(piece[name][names].reset_index(drop=True), self._plan.rules)
                for name, names in columns.items()
            }


class FolderSource:
    """Reads a saved run part by part, and checks each file that it reads."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.n_games = manifest.rows("games")
        self.done = manifest.done
        self.planned = manifest.planned

    def read(self, table: str, games: Numbers | None, columns: list[str]) -> pd.DataFrame:
        chosen = range(self.n_games) if games is None else games
        if self.manifest.version < 3 and "score" in columns and len(chosen):
            return self._players_with_scores(chosen)[columns]
        dtypes = {name: self.manifest.setup.tables[table][name] for name in columns}
        cuts = [*(bisect_left(chosen, part.first_game) for part in self.manifest.parts), len(chosen)]
        shares = [
            (part, chosen[start:stop])
            for part, start, stop in zip(self.manifest.parts, cuts, cuts[1:], strict=False)
            if start < stop
        ]
        rows = sum(part.files[table].rows * len(numbers) // part.n_games for part, numbers in shares)
        # Joining the parts holds one column twice, and freed pieces are not all handed back at once.
        if lack := shortage(1.5 * rows * row_bytes(dtypes)):
            raise InputError(
                f"{rows:,} rows of {table} need {lack}. Read them in pieces: "
                f"`for part in run.parts({table!r}): ...`, or "
                f"`run.read({table!r}, games=range(10_000), columns={columns[:2]!r})`."
            )
        pieces = [parts.read(self.folder, part, table, dtypes, numbers) for part, numbers in shares]
        joined = {name: _join([piece.pop(name) for piece in pieces], dtypes[name]) for name in columns}
        return pd.DataFrame(joined, copy=False)

    def pieces(self, columns: dict[str, list[str]]) -> Iterator[dict[str, pd.DataFrame]]:
        """For each part, the given columns of the given tables."""
        for part in self.manifest.parts:
            its_games = range(part.first_game, part.first_game + part.n_games)
            yield {table: self.read(table, its_games, names) for table, names in columns.items()}

    def _players_with_scores(self, games: Numbers) -> pd.DataFrame:
        """Formats 1 and 2 lack `score`, so it is added up from the earlier games of each match."""
        setup = self.manifest.setup
        cap = setup.match.cap if setup.match else 1
        stored = [name for name in setup.tables["players"] if name != "score"]
        needed: Numbers = range(max(games[0] - cap, 0), games[-1] + 1)
        if games[-1] - games[0] >= len(games):  # Of scattered games, only their own matches are read.
            numbers, places = np.asarray(games), self.read("games", games, ["deal"])["deal"].to_numpy() % cap
            needed = np.unique(np.concatenate([numbers[places >= n] - n for n in range(places.max() + 1)]))
        rows = self.read("players", needed, stored)
        strategies, points = rows["strategy"].cat.codes.to_numpy(), rows["points"].to_numpy()
        in_match = rows["deal"].to_numpy()[:: setup.n_players] % cap
        rows["score"] = running_scores(strategies, points, in_match, [0] * setup.n_players)
        return rows_of(rows, "game", games).reset_index(drop=True)


def _join(pieces: list[Any], dtype: Any) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    if isinstance(dtype, pd.CategoricalDtype):
        n_listed = len(dtype.categories)
        dtype = with_melds(dtype, (text for piece in pieces for text in piece.categories[n_listed:]))
    columns = [pd.Series(piece, dtype=dtype, copy=False) for piece in pieces or [[]]]
    return pd.concat(columns, ignore_index=True)


def check_unchanged(
    setup: Setup, strategies: Sequence[Strategy], remedy: str, same_code: bool = False
) -> None:
    """Refuse strategies that are not those that played the run."""
    if len(strategies) != len(setup.lineup):
        raise InputError(f"This run was played by {list(setup.labels)}. Give that line-up, in that order.")
    for change in setup.changes(strategies, same_code):
        if change.endswith(RETRAINED):
            remedy = "Use the rummy-sim that played it, or play a new run."
        raise InputError(f"These strategies would not play the run's games again: {change}. {remedy}")


def _builtin(entrant: Entrant) -> Strategy:
    """Only a built-in is ever made from a saved name, so a folder cannot make us import anything."""
    kind = builtins().get(entrant.builtin_name)
    if kind is None:
        raise InputError(
            f"This run did not record its moves, and playing a game again needs the class of "
            f"{entrant.label!r}. Open it with sim.load(path, lineup=[...])."
        )
    return kind(**entrant.parameters)


def play_again(setup: Setup, games: pd.DataFrame, players: pd.DataFrame) -> pd.DataFrame:
    """The moves of the games in `games` and `players`."""
    if setup.play_version != PLAY_VERSION:
        raise InputError(
            f"This run did not record its moves, and its version of play is {setup.play_version}, not "
            f"{PLAY_VERSION}: its seed now gives other games. Use the rummy-sim that played it."
        )
    if unrepeatable := [entrant.label for entrant in setup.lineup if entrant.unrepeatable]:
        raise InputError(
            f"This run did not record its moves, and {unrepeatable[0]!r} is not repeatable, so its games "
            "cannot be played again. Take random numbers from view.rng, or play with record=True."
        )
    strategies = setup.strategies or tuple(map(_builtin, setup.lineup))
    check_unchanged(setup, strategies, "Change it back, or play a new run with record=True.")
    compile = any(entrant.compiled for entrant in setup.lineup)
    plan = replace(setup, strategies=strategies, record=True, compile=compile)
    numbers = games["game"].to_numpy()
    stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) > _GAP) + 1)
    moves = [_moves(plan, {"games": games, "players": players}, stretch) for stretch in stretches]
    kinds = plan.tables["moves"]
    joined = {name: _join([one[name].array for one in moves], kinds[name]) for name in kinds}
    return with_used_melds(moves[0] if len(moves) == 1 else pd.DataFrame(joined), setup.rules)


def _moves(plan: Plan, results: dict[str, pd.DataFrame], numbers: np.ndarray) -> pd.DataFrame:
    def rows(table: pd.DataFrame) -> pd.DataFrame:
        return rows_of(table, "game", numbers).reset_index(drop=True)

    games = rows(results["games"])
    start, last = games["match" if plan.match else "game"].iloc[[0, -1]].tolist()
    # A game's `deal` holds its number in the match.
    first = int(numbers[0] - games["deal"].iloc[0] % plan.match.cap) if plan.match else start
    again = build_tables(plan, [BatchDriver(plan).play(start, last + 1)], first_game=first)
    if not all(rows(again[name]).equals(rows(table)) for name, table in results.items()):
        which = (
            f"Game {numbers[0]:,}" if len(numbers) == 1 else f"A game from {numbers[0]:,} to {numbers[-1]:,}"
        )
        raise InputError(
            f"{which} went otherwise when played again, so a strategy is not repeatable. "
            "Take random numbers from view.rng, or play with record=True."
        )
    return rows(again["moves"])
