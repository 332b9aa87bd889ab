"""`Run`, the result of a simulation, with its text, and `load`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sim import analysis, report
from sim.errors import InputError, MissingTableError, SimWarning, check_flags, shown, suggestion, whole_number
from sim.folders import as_path
from sim.loading.names import Lineup, resolve_lineup
from sim.rules.rules import Rules, changed_options, game_of
from sim.runs.plan import MatchRules, deal_words
from sim.runs.saved import parts
from sim.runs.saved.manifest import Manifest, Setup, read_manifest
from sim.runs.saved.writer import Writer
from sim.runs.selection import Games, selected
from sim.runs.sources import FolderSource, MemorySource, check_unchanged, play_again
from sim.runs.tables import rows_of
from sim.text import count, one_line, table_text

if TYPE_CHECKING:
    from sim.analysis.decisions.extractors import OwnFeatures
    from sim.report.charts.accessor import Plots
    from sim.report.replay.stepper import Replay


#: `load` checks every checksum of a run up to this many bytes. Beyond it, each part is checked when read.
_CHECK_AT_ONCE = 16 << 20
_ABSENT = {
    "moves": "This run did not record its moves. Play it with record=True, or use run.game_moves(game).",
    "matches": "This run holds single games, not matches. Use sim.play_matches for matches.",
}
_AS_IT_WAS = "Give the line-up as it was, in that order, or vouch for changed code with same_strategy=True."
#: The summary's estimates, with their headings and number formats.
_ESTIMATES = {
    "match_win_rate": ("match win rate", ".1%"),
    "win_rate": ("win rate", ".1%"),
    "points": ("points a game", ".2f"),
    "net_points": ("net points a game", "+z.2f"),
}


class Run:
    """The games of one simulation. `simulate`, `play_matches` and `load` give one.

    >>> import sim
    >>> run = sim.simulate(["greedy", "random"], n_games=100, seed=1)
    >>> len(run.games), len(run.players), list(run.summary().index)
    (100, 200, ['greedy', 'random'])
    """

    def __init__(self, setup: Setup, source: MemorySource | FolderSource) -> None:
        self._setup = setup
        self._source = source

    @property
    def seed(self) -> int:
        """The seed that gives these games again."""
        return self._setup.seed

    @property
    def rules(self) -> Rules:
        """The rules that were in force."""
        return self._setup.rules

    @property
    def match_rules(self) -> MatchRules | None:
        """The `target`, `games` and first `scores` of a match, or None for single games."""
        return self._setup.match

    @property
    def deal(self) -> dict[str, str]:
        """The cards that were not left to chance, by label or for "upcard". Usually empty."""
        return dict(self._setup.deal)

    @property
    def labels(self) -> tuple[str, ...]:
        """The strategies' labels, in line-up order."""
        return self._setup.labels

    @property
    def compiled(self) -> dict[str, bool]:
        """For each label, whether every method ran compiled."""
        return {entrant.label: entrant.compiled for entrant in self._setup.lineup}

    @property
    def unrepeatable(self) -> dict[str, str]:
        """For each label whose games the seed was found not to decide, a sentence on why. Usually empty."""
        return {entrant.label: entrant.unrepeatable for entrant in self._setup.lineup if entrant.unrepeatable}

    @property
    def n_games(self) -> int:
        """The number of games that the run holds."""
        return self._source.n_games

    @property
    def n_players(self) -> int:
        """The number of seats."""
        return len(self._setup.lineup)

    @property
    def hand_size(self) -> int:
        """The number of cards dealt to each player."""
        return self.rules.deal_size(self.n_players)

    @property
    def duplicate(self) -> bool:
        """Whether each deal was played once for each player."""
        return self._setup.duplicate

    @property
    def recorded(self) -> bool:
        """Whether the run has `moves`."""
        return self._setup.record

    @property
    def complete(self) -> bool:
        """False for a saved run that was stopped early, or is still being written."""
        return self._source.done == self._source.planned

    @property
    def path(self) -> Path | None:
        """The folder that the run reads from, or None if it is in memory."""
        return self._source.folder if isinstance(self._source, FolderSource) else None

    @cached_property
    def games(self) -> pd.DataFrame:
        """A row for each game."""
        return self.read("games")

    @cached_property
    def players(self) -> pd.DataFrame:
        """A row for each seat in each game."""
        return self.read("players")

    @cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each move."""
        return self.read("moves")

    @cached_property
    def matches(self) -> pd.DataFrame:
        """A row for each match, in a run of `play_matches`."""
        return self.read("matches")

    def read(
        self, table: str, games: Games | None = None, columns: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """Some games and columns of a table, in order of play. A saved run opens only the parts needed.

        `games` is a game number, a range, a slice, a list of game numbers or a boolean mask of `games`.
        From `matches` it selects the matches that those games belong to.
        """
        names = self._columns(table, columns)
        if games is None:
            return self._source.read(table, None, names)
        if table == "matches":
            numbers = np.unique(self.read("games", games, ["match"])["match"])
            return rows_of(self.read("matches"), "match", numbers)[names].reset_index(drop=True)
        return self._source.read(table, selected(games, self.n_games), names)

    def parts(self, table: str, columns: Iterable[str] | None = None) -> Iterator[pd.DataFrame]:
        """A table in consecutive pieces of at most 200,000 whole games."""
        return (piece[table] for piece in self._source.pieces({table: self._columns(table, columns)}))

    def _columns(self, table: str, columns: Iterable[str] | None = None) -> list[str]:
        tables = self._setup.tables
        if not isinstance(table, str) or table not in tables:
            if str(table) in _ABSENT:
                raise MissingTableError(_ABSENT[table])
            hint = suggestion(str(table), tables)
            raise InputError(f"There is no table {shown(table)}.{hint} The tables are {', '.join(tables)}.")
        known = list(tables[table])
        if columns is None:
            return known
        names = list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
        if not names:
            raise InputError(f"columns is empty. Name some of {', '.join(known)}, or leave it out for all.")
        for name in names:
            if name not in known:
                hint = suggestion(str(name), known)
                raise InputError(f"{table} has no column {shown(name)}.{hint} It has {', '.join(known)}.")
        return list(dict.fromkeys(map(str, names)))

    def summary(self) -> pd.DataFrame:
        """A row for each label: win rate, points and net points with 95% intervals. Reads no moves."""
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return analysis.Measures(self).summary()

    def game_moves(self, game: int) -> pd.DataFrame:
        """The moves of one game. If they were not recorded, the game is played again from the seed."""
        return self._moves_of(whole_number("game", game, 0))

    def _moves_of(self, games: Games, columns: list[str] | None = None) -> pd.DataFrame:
        if self.recorded:
            return self.read("moves", games, columns)
        moves = play_again(self._setup, self.read("games", games), self.read("players", games))
        return moves[columns] if columns else moves

    def decisions(
        self,
        kind: str,
        *,
        games: Games | None = None,
        features: OwnFeatures | None = None,
        candidates: bool = False,
        hand_columns: bool = False,
        hidden: bool = False,
        compile: bool = True,
    ) -> pd.DataFrame:
        """A row for each time that a seat was asked: what it could see, what it chose and how the game ended.

        Args:
            kind: "draw", "play", "discard" or, in Gin, "knock".
            games: some of the games, as `read` takes them.
            features: more columns: a dict of name to function of `(view)` or of `(view, choice)`.
            candidates: give a row to each legal choice, with `chosen` marking the one that was made.
            hand_columns: add the hand as a 0/1 column for each card, such as `has_7h`.
            hidden: add `next_hand`, the cards that the next seat really held, to train a model on.
            compile: run the features as native code where possible. The table is the same either way.

        >>> import sim
        >>> run = sim.simulate(["greedy", "random"], n_games=100, seed=1)
        >>> draws = run.decisions("draw", features={"kings": lambda view: len(view.hand.of_rank(13))})
        >>> bool(draws.query("strategy == 'greedy' and top_fits").took.all())
        True
        """
        return analysis.Decisions(
            self, kind, games, features, candidates, hand_columns, hidden, compile
        ).whole()

    def decision_parts(
        self,
        kind: str,
        *,
        games: Games | None = None,
        features: OwnFeatures | None = None,
        candidates: bool = False,
        hand_columns: bool = False,
        hidden: bool = False,
        compile: bool = True,
    ) -> Iterator[pd.DataFrame]:
        """The table of `decisions` in consecutive pieces of whole games, for one too large to hold."""
        return analysis.Decisions(
            self, kind, games, features, candidates, hand_columns, hidden, compile
        ).parts()

    def replay(self, game: int) -> Replay:
        """One game, to step through move by move."""
        return report.Replay(self, game)

    @property
    def plot(self) -> Plots:
        """The charts of this run, such as `run.plot.win_rates()`."""
        return report.Plots(self)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the run to a new or empty folder, and return that folder."""
        tables = {name: list(columns) for name, columns in self._setup.tables.items()}
        with Writer(path, Manifest(self._setup, self._source.planned)) as writer:
            writer.commit(map(writer.encode, self._source.pieces(tables)))
        return as_path(path)

    def verify(self) -> None:
        """Check every file of a saved run against its checksum. Raises StorageError at the first bad one."""
        if isinstance(self._source, FolderSource):
            parts.check_all(self._source.folder, self._source.manifest)

    def __repr__(self) -> str:
        lines = heading(self)
        if self.n_games:
            columns = [
                [(cell.rjust if place else cell.ljust)(max(map(len, cells))) for cell in cells]
                for place, cells in enumerate(summary_columns(self.summary()))
            ]
            lines += [table_text(columns, width=80), "95% intervals are in brackets."]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return report.run_html(self)


def load(path: str | os.PathLike[str], lineup: Lineup | None = None, *, same_strategy: bool = False) -> Run:
    """Open a saved run. Tables are read when they are used, and no strategy class is needed.

    `lineup` serves only to replay a game of an unrecorded run that your own classes played. `same_strategy`
    is your word that they play as they did then, although their code has changed.
    """
    check_flags(same_strategy=same_strategy)
    folder = as_path(path)
    manifest = read_manifest(folder)
    setup = manifest.setup
    source = FolderSource(folder.resolve(), manifest)
    size = sum(file.bytes for part in manifest.parts for file in part.files.values())
    parts.check_all(source.folder, manifest, parts.footer if size <= _CHECK_AT_ONCE else parts.check_size)
    if lineup is not None:
        strategies = tuple(resolve_lineup(lineup).values())
        check_unchanged(setup, strategies, _AS_IT_WAS, same_strategy)
        setup = setup.played_by(strategies)
    run = Run(setup, source)
    if not run.complete:
        warnings.warn(
            f"The run in {str(folder)!r} is incomplete: it holds {manifest.done:,} of {manifest.planned:,} "
            f"{setup.unit}. Finish it with resume=True (--resume).",
            SimWarning,
            stacklevel=2,
        )
    return run


def heading(run: Run) -> list[str]:
    """Lines that say what was played, whether it is whole, and which rules were changed."""
    done, planned = run._source.done, run._source.planned
    length = count(run.n_games)
    if match := run.match_rules:
        end = f"to {match.target:,} points" if match.target else f"of {count(match.cap)}"
        if match.target and match.games:
            end += f" or {count(match.games)}"
        if match.scores and any(match.scores):
            end += f", from {' to '.join(f'{score:,}' for score in match.scores)}"
        length = f"{count(done, 'match')} {end} ({length})"
    cards = count(run.hand_size, "card")
    table = f"{run.n_players} players, {cards} each, seed {run.seed}"
    lines = [f"Run of {length}", table] if match else [f"Run of {length}, {table}"]
    if run.deal:
        lines.append(f"Deal: {one_line(deal_words(run._setup.deal, bool(match)))}")
    if not run.complete:
        lines.append(f"Incomplete: {done:,} of {planned:,} were played.")
    if run.unrepeatable:
        labels = ", ".join(map(one_line, run.unrepeatable))
        lines.append(f"Unrepeatable: the seed does not decide the games of {labels}.")
    changed = changed_options(run.rules)
    game = [game_of(run.rules).title] if changed.pop("game", None) else []
    if rules := [*game, *(f"{name}={value}" for name, value in changed.items())]:
        lines.append(f"Rules: {', '.join(rules)}")
    return lines


def summary_columns(summary: pd.DataFrame) -> list[list[str]]:
    """The labels and each estimate with its interval, as columns of text with the heading first."""
    columns = [["strategy", *map(one_line, summary.index)]]
    for name, (title, style) in _ESTIMATES.items():
        if name in summary:
            rows = summary[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            columns.append(
                [title, *(f"{x:{style}} [{low:{style}}, {high:{style}}]" for x, low, high in rows)]
            )
    # Where a game has several ways to win, the summary has the rate of each. They are shown as counts.
    ways = summary.filter(regex="_rate$").columns.difference([*_ESTIMATES, "stalemate_rate"], sort=False)
    for name in ways if len(ways) > 1 else ():
        wins = summary[name] * summary["n_games"]
        columns.append([f"wins by {name.removesuffix('_rate')}", *(f"{number:,.0f}" for number in wins)])
    return columns
