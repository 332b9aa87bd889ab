"""The options that every playing function shares, and the plan: all that decides a run's games."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ParamSpec, TypedDict, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from sim.cards.cards import Card, Cards, CardSet, read_cards
from sim.errors import InputError, StrategyError, check_flags, shown, suggestion, whole_number
from sim.loading.methods import check_for_game
from sim.loading.names import Lineup, resolve_lineup
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, Rules, RulesLike, as_rules, game_of, variant_of
from sim.rules.spec import Variant
from sim.strategy.base import Strategy
from sim.strategy.setup import HIGHEST_SCORE, checked_scores, checked_seed, deck_of

#: A match to a target ends after this many games, even if nobody ever scores.
GAME_CAP = 1000
#: A game's number in its match is stored in 16 bits.
_MOST_GAMES = 30_000

_MAX_JOBS = 1024

#: The cards that are not left to chance: pairs of a label, UPCARD or CUT, and cards as text.
Deal = tuple[tuple[str, str], ...]
#: The same as a user gives it.
DealLike = Mapping[str, Cards] | None
UPCARD, CUT = "upcard", "cut"

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class MatchRules:
    """When a match ends: at `target` points or after `games` games, whichever comes first.

    `scores` are those that it starts from, in the order of the line-up. None stands for all 0.
    """

    target: int | None = None
    games: int | None = None
    scores: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.target is not None:
            object.__setattr__(self, "target", whole_number("target", self.target, 1, HIGHEST_SCORE))
        if self.games is not None:
            object.__setattr__(self, "games", whole_number("match_games", self.games, 1, _MOST_GAMES))

    def at_table(self, n_players: int, rules: Rules) -> MatchRules:
        """The same, with its scores checked."""
        if self.scores is None:
            return self
        return MatchRules(self.target, self.games, checked_scores(self.scores, n_players, rules, self.target))

    @property
    def cap(self) -> int:
        """The most games that a match can have."""
        return self.games or GAME_CAP


@dataclass(frozen=True, eq=False)
class Starts:
    """Games out of some matches to `target`, to be played one by one, each from its real seats and scores.

    `rows` has one for each game, as `sim.engine.batch` reads them.
    """

    target: int | None
    rows: np.ndarray

    @classmethod
    def of(
        cls, target: int | None, groups: ArrayLike, numbers: ArrayLike, seats: ArrayLike, scores: ArrayLike
    ) -> Starts:
        """A game's cards come from its group and its number in the match. The last two are by seat."""
        columns = [*np.broadcast_arrays(groups, numbers), seats, scores]
        return cls(target, np.column_stack(columns).astype(np.int32, order="C"))

    def __getitem__(self, games: np.ndarray) -> Starts:
        return Starts(self.target, self.rows[games])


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
    deal: Deal = ()
    #: Only an analysis sets this, and such a run is neither saved nor replayed.
    starts: Starts | None = None

    @property
    def n_players(self) -> int:
        return len(self.labels)

    @property
    def hand_size(self) -> int:
        return self.rules.deal_size(self.n_players)

    @property
    def unit(self) -> str:
        """What the length of its run is counted in."""
        return "matches" if self.match else "games"

    @property
    def variant(self) -> Variant:
        return variant_of(self.rules, self.n_players)


def checked_deal(deal: DealLike, labels: Sequence[str], rules: Rules) -> Deal:
    if deal is None:
        return ()
    if not isinstance(deal, Mapping):
        raise InputError(f"deal must be a dict such as {{{labels[0]!r}: '7h 8h 9h'}}, not {shown(deal)}.")
    given, free = {}, deck_of(rules, len(labels))
    shared = [name for name in (UPCARD, CUT) if name in game_of(rules).actions]
    for key, written in deal.items():
        if [*labels, *shared].count(key) != 1:
            hint = suggestion(str(key), [*labels, *shared])
            raise InputError(
                f"deal (--deal) names {shown(key)}, not one of {list(labels)} or "
                f"{' or '.join(map(repr, shared))}.{hint}"
            )
        if not isinstance(written, str | Card | Iterable):
            raise InputError(f"deal needs cards for {key!r}, such as '7h 8h', not {shown(written)}.")
        cards, most = CardSet(read_cards(written)), 1 if key in shared else rules.deal_size(len(labels))
        if len(cards) > most:
            raise InputError(f"deal gives {len(cards)} cards to {key!r}, which gets only {most}.")
        if lacking := cards - free:
            raise InputError(
                f"deal gives {lacking} to {key!r}, but the deck has none left: it has "
                f"{('one', 'two')[rules.n_decks(len(labels)) - 1]} of each card, and {rules.jokers} jokers."
            )
        given[key], free = str(cards), free - cards
    return tuple((key, given[key]) for key in (*labels, *shared) if given.get(key))


def deal_words(deal: Deal, in_matches: bool) -> str:
    """Such as "me is dealt 7h 8h, and the upcard is 6d"."""
    parts = (
        f"the {key} is {cards}" if key in (UPCARD, CUT) else f"{key} is dealt {cards}" for key, cards in deal
    )
    return ", and ".join(parts) + " in the first game of each match" * in_matches


class Shared(TypedDict, total=False):
    """The shared options as a user gives them. `Options` says what each means."""

    seed: int | None
    rules: RulesLike
    n_jobs: int
    compile: bool
    progress: bool | None


class Options:
    """The shared options, checked, and with a seed drawn if none was given."""

    def __init__(
        self,
        *,
        seed: int | None = None,
        rules: RulesLike = None,
        n_jobs: int = -1,
        compile: bool = True,
        progress: bool | None = None,
    ) -> None:
        """Check the options that every playing function takes.

        seed: decides every game. None draws one, which the result keeps as `seed`.
        rules: a Rules, a dict of options or a preset's name.
        n_jobs: how many cores to use; -1 is all. With 1, games are played in the caller's thread.
        compile: run strategies as native code where possible. The games are the same either way.
        progress: show a bar. None shows one in a terminal or notebook, for a run that takes a while.
        """
        check_flags(compile=compile, progress=False if progress is None else progress)
        self.seed, self.rules = checked_seed(seed), as_rules(rules)
        self.n_jobs = whole_number("n_jobs", n_jobs, -_MAX_JOBS, _MAX_JOBS)
        if not self.n_jobs:
            raise InputError(f"n_jobs (--jobs) must be from 1 to {_MAX_JOBS:,}, or -1 for all cores, not 0.")
        self.compile, self.progress = bool(compile), progress

    def keywords(self) -> Shared:
        """These options as arguments for another playing function."""
        return cast(Shared, dict(vars(self)))

    def but(self, **changes: Unpack[Shared]) -> Options:
        """These options with some changed."""
        return Options(**self.keywords() | changes)

    @property
    def quiet(self) -> Options:
        """These options without a bar, for the runs inside an analysis that shows one of its own."""
        return self.but(progress=False)

    def plan(
        self,
        lineup: Lineup,
        *,
        record: bool = False,
        duplicate: bool = True,
        match: MatchRules | None = None,
        deal: DealLike = None,
    ) -> Plan:
        """The plan of `lineup` under these options."""
        check_flags(duplicate=duplicate, record=record)
        seats = resolve_lineup(lineup)
        if not MIN_PLAYERS <= len(seats) <= MAX_PLAYERS:
            raise InputError(
                f"Rummy needs {MIN_PLAYERS} to {MAX_PLAYERS} players, and the line-up has {len(seats)}. "
                "Name one strategy for each player; a name may be repeated."
            )
        self.rules.deal_size(len(seats))
        match = match and match.at_table(len(seats), self.rules)
        check_for_game(seats.values(), self.rules)
        labels, strategies = tuple(seats), tuple(seats.values())
        flags, cards = (bool(duplicate), self.compile, bool(record)), checked_deal(deal, labels, self.rules)
        return Plan(labels, strategies, self.seed, self.rules, *flags, match, cards)


def plays(*, without: tuple[str, ...] = ()) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks a public function that ends in `**shared: Unpack[Shared]`, and takes all of those but `without`.

    `help` then lists each shared option with its default and its meaning, a misspelt keyword is refused, and
    a StrategyError comes straight from the user's call.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        own = {name: one for name, one in signature.parameters.items() if one.kind is not one.VAR_KEYWORD}
        offered = inspect.signature(Options).parameters
        shared = {name: one for name, one in offered.items() if name not in (*without, *own)}

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            for name in sorted(kwargs.keys() - own.keys() - shared.keys()):
                hint = suggestion(name, [*own, *shared])
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}.{hint}")
            try:
                return function(*args, **kwargs)
            except StrategyError as error:
                error.__traceback__ = None  # Its cause keeps the strategy's own frames.
                raise

        lines = (inspect.getdoc(Options.__init__) or "").splitlines()
        meanings = "".join(f"\n    {line}" for line in lines if line.partition(":")[0] in shared)
        call.__doc__ = f"{inspect.getdoc(function)}\n\nShared options:{meanings}\n"
        call.__signature__ = signature.replace(parameters=[*own.values(), *shared.values()])  # type: ignore[attr-defined]
        return call

    return decorate
