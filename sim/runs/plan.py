"""A plan: all that decides a run's games, checked before any is played."""

from __future__ import annotations

import secrets
from dataclasses import dataclass

from sim.checks import check_flags, whole_number
from sim.errors import InputError
from sim.loading.lineup import Lineup, resolve_lineup
from sim.loading.methods import check_for_game
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, Rules, RulesLike, as_rules, game_of
from sim.strategy.base import Strategy

#: A match to a target ends after this many games, even if nobody ever scores.
GAME_CAP = 1000
#: A game's number in its match is stored in 16 bits.
_MOST_GAMES = 30_000
_HIGHEST_TARGET = 1_000_000
#: Seeds are written to JSON and typed by hand, so drawn ones are short.
_DRAWN_SEED_BITS = 32


@dataclass(frozen=True)
class MatchRules:
    """When a match ends: at `target` points or after `games` games, whichever comes first."""

    target: int | None = None
    games: int | None = None

    def __post_init__(self) -> None:
        if self.target is None and self.games is None:
            object.__setattr__(self, "target", 100)
        if self.target is not None:
            object.__setattr__(self, "target", whole_number("target", self.target, 1, _HIGHEST_TARGET))
        if self.games is not None:
            object.__setattr__(self, "games", whole_number("match_games", self.games, 1, _MOST_GAMES))

    @property
    def cap(self) -> int:
        """The most games that a match can have."""
        return self.games or GAME_CAP


@dataclass(frozen=True)
class Plan:
    labels: tuple[str, ...]
    strategies: tuple[Strategy, ...]
    seed: int
    rules: Rules
    duplicate: bool
    compile: bool
    record: bool
    match: MatchRules | None = None

    @property
    def n_players(self) -> int:
        return len(self.labels)

    @property
    def hand_size(self) -> int:
        return self.rules.deal_size(self.n_players)

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods of a strategy that this game calls."""
        return game_of(self.rules).methods


def make_plan(
    lineup: Lineup,
    *,
    seed: int | None = None,
    rules: RulesLike = None,
    duplicate: bool = True,
    compile: bool = True,
    record: bool = True,
    match: MatchRules | None = None,
) -> Plan:
    check_flags(duplicate=duplicate, compile=compile, record=record)
    seats = resolve_lineup(lineup)
    if not MIN_PLAYERS <= len(seats) <= MAX_PLAYERS:
        raise InputError(
            f"Rummy needs {MIN_PLAYERS} to {MAX_PLAYERS} players, and the line-up has {len(seats)}. "
            "Name one strategy for each player; a name may be repeated."
        )
    rules = as_rules(rules)
    rules.deal_size(len(seats))
    check_for_game(seats.values(), rules)
    flags = bool(duplicate), bool(compile), bool(record)
    return Plan(tuple(seats), tuple(seats.values()), checked_seed(seed), rules, *flags, match)


def checked_seed(seed: int | None) -> int:
    """The seed as an int; a new one for None."""
    if seed is None:
        return secrets.randbits(_DRAWN_SEED_BITS)
    if (seed := whole_number("seed", seed, 0)).bit_length() > 256:
        raise InputError("seed must fit in 256 bits.")
    return seed
