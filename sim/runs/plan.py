"""A plan: all that decides a run's games, checked before any is played."""

from __future__ import annotations

import collections
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from sim.checks import check_flags, whole_number
from sim.errors import InputError
from sim.loading.lineup import Lineup, resolve_lineup
from sim.loading.methods import check_for_game
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, Rules, RulesLike, as_rules, game_of
from sim.strategy.base import Strategy

if TYPE_CHECKING:
    from sim.runs.driver import Player
    from sim.runs.trial import Moves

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


@dataclass
class Findings:
    """What `sim.runs.preflight` has learnt of a plan's strategies, each known by its label or its number."""

    compiled: set[str] = field(default_factory=set)
    #: Why a strategy's results cannot be trusted.
    faults: dict[str, str] = field(default_factory=dict)
    #: The trial games of those that change something outside themselves.
    suspects: dict[int, list[Moves]] = field(default_factory=dict)
    n_games: int = 0
    #: Of the games that compiled code gave up: how many, some of their units, and what the user was told.
    n_replays: collections.Counter[int] = field(default_factory=collections.Counter)
    replayed_units: dict[int, list[int]] = field(default_factory=dict)
    replay_warnings: dict[int, str] = field(default_factory=dict)

    def is_mostly_replayed(self, number: int) -> bool:
        return 2 * self.n_replays[number] > self.n_games


@dataclass(frozen=True, eq=False)
class Plan:
    labels: tuple[str, ...]
    strategies: tuple[Strategy, ...]
    seed: int
    rules: Rules
    duplicate: bool
    compile: bool
    record: bool
    match: MatchRules | None = None
    #: The labels that are interpreted even if they compile.
    interpreted: set[str] = field(default_factory=set)
    #: Each strategy whose games the seed was found not to decide, with a sentence that says so.
    unrepeatable: dict[str, str] = field(default_factory=dict, init=False, repr=False)
    findings: Findings = field(default_factory=Findings, init=False, repr=False)
    #: Each thread's player, kept from chunk to chunk.
    players: dict[int, Player] = field(default_factory=dict, init=False, repr=False)
    #: The turn loop compiled with this line-up and these rules, once `fusing` finds that worthwhile.
    fused: list[Callable[[int], int]] = field(default_factory=list, init=False, repr=False)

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

    def prepare(self) -> dict[str, bool]:
        """Compiles and tries the strategies, with any warnings. Says which are compiled."""
        from sim.runs.preflight import prepare

        prepare(self)
        return self.compiled()

    def compiled(self) -> dict[str, bool]:
        """Which strategies of a prepared plan are compiled, and have run as such in most games so far."""
        return {
            label: label in self.findings.compiled and not self.findings.is_mostly_replayed(number)
            for number, label in enumerate(self.labels)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, tuple(getattr(self, item.name) for item in fields(self) if item.init)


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
    return Plan(
        tuple(seats),
        tuple(seats.values()),
        checked_seed(seed),
        rules,
        bool(duplicate),
        bool(compile),
        bool(record),
        match,
    )


def checked_seed(seed: int | None) -> int:
    """The seed as an int; a new one for None."""
    if seed is None:
        return secrets.randbits(_DRAWN_SEED_BITS)
    if (seed := whole_number("seed", seed, 0)).bit_length() > 256:
        raise InputError("seed must fit in 256 bits.")
    return seed
