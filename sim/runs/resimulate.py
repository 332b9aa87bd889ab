"""Plays games of an unrecorded run again from the seed, to get their moves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.errors import InputError
from sim.loading.names import Lineup, builtins, resolve_lineup
from sim.runs.chunks import play_chunk
from sim.runs.plan import Options, Plan
from sim.runs.saved.manifest import Entrant, Setup
from sim.runs.selection import rows_of
from sim.runs.tables import build_tables
from sim.strategy.base import Strategy
from sim.version import PLAY_VERSION

#: Games that are further apart than this are played separately, without those between them.
_GAP = 200


def strategies_for(setup: Setup, lineup: Lineup, same_code: bool) -> tuple[Strategy, ...]:
    """The strategies of `lineup`, if they are the ones that played the saved run."""
    strategies = tuple(resolve_lineup(lineup).values())
    if len(strategies) != len(setup.lineup):
        raise InputError(f"This run was played by {list(setup.labels)}. Give that line-up, in that order.")
    remedy = (
        "Give the line-up as it was, in the same order, or vouch for changed code with same_strategy=True."
    )
    _check_unchanged(setup, strategies, remedy, same_code)
    return strategies


def _check_unchanged(
    setup: Setup, strategies: Sequence[Strategy], remedy: str, same_code: bool = False
) -> None:
    for saved, strategy in zip(setup.lineup, strategies, strict=True):
        if difference := saved.difference(strategy, same_code):
            raise InputError(f"These strategies would not play the run's games again: {difference}. {remedy}")


def _builtin(entrant: Entrant) -> Strategy:
    """Only a built-in is ever made from a saved name, so a folder cannot make us import anything."""
    kind = builtins().get(entrant.builtin or "")
    if kind is None:
        raise InputError(
            f"This run did not record its moves, and playing a game again needs the class of "
            f"{entrant.label!r}. Open it with sim.load(path, lineup=[...])."
        )
    return kind(**entrant.parameters)


def play_again(
    setup: Setup, strategies: Sequence[Strategy] | None, games: pd.DataFrame, players: pd.DataFrame
) -> pd.DataFrame:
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
    if strategies is None:
        strategies = [_builtin(entrant) for entrant in setup.lineup]
    _check_unchanged(setup, strategies, "Change it back, or play a new run with record=True.")
    options = Options.of(
        seed=setup.seed, rules=setup.rules, compile=any(one.compiled for one in setup.lineup)
    )
    lineup = dict(zip(setup.labels, strategies, strict=True))
    plan = options.plan(lineup, record=True, duplicate=setup.duplicate, match=setup.match)
    numbers = games["game"].to_numpy()
    stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) > _GAP) + 1)
    moves = [_moves(plan, {"games": games, "players": players}, stretch) for stretch in stretches]
    return moves[0] if len(moves) == 1 else pd.concat(moves, ignore_index=True)


def _moves(plan: Plan, results: dict[str, pd.DataFrame], numbers: np.ndarray) -> pd.DataFrame:
    def rows(table: pd.DataFrame) -> pd.DataFrame:
        return rows_of(table, "game", numbers).reset_index(drop=True)

    games = rows(results["games"])
    start, last = games["match" if plan.match else "game"].iloc[[0, -1]].tolist()
    # A game's `deal` holds its number in the match.
    first = int(numbers[0] - games["deal"].iloc[0] % plan.match.cap) if plan.match else start
    again = build_tables(plan, [play_chunk(plan, start, last + 1)], first_game=first)
    if not all(rows(again[name]).equals(rows(table)) for name, table in results.items()):
        which = (
            f"Game {numbers[0]:,}" if len(numbers) == 1 else f"A game from {numbers[0]:,} to {numbers[-1]:,}"
        )
        raise InputError(
            f"{which} went otherwise when played again, so a strategy is not repeatable. "
            "Take random numbers from view.rng, or play with record=True."
        )
    return rows(again["moves"])
