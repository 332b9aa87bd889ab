"""What the analyses with many runs share: their opponents, games to play again, and each warning once."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sim.analysis.metrics import units_of
from sim.errors import InputError, SimWarning
from sim.loading.names import Lineup, StrategyLike, resolve_lineup
from sim.rules.rules import MAX_PLAYERS
from sim.runs.plan import Plan, Starts
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.text import count

#: One opponent or several.
Field = StrategyLike | Lineup
#: The memory that an analysis needs beside a run, for each game, to work out a strategy's scores.
SCORE_BYTES = 100


def resolve_field(field: Field, argument: str, taken: Collection[str]) -> dict[str, Strategy]:
    """The opponents, one strategy or several, under labels that are not `taken`."""
    members = _members(field)
    if not 1 <= len(members) < MAX_PLAYERS:
        raise InputError(f"{argument} must hold 1 to {MAX_PLAYERS - 1} opponents, not {len(members)}.")
    opponents: dict[str, Strategy] = {}
    for label, strategy in members.items():
        opponents[free_label(label, {*taken, *opponents})] = strategy
    return opponents


def each_of(opponents: Field, n_seats: int, seat: str) -> list[Strategy]:
    """A strategy for each of so many seats, from one for each or one for all."""
    named = list(_members(opponents).values())
    if len(named) not in (1, n_seats):
        raise InputError(
            f"opponents names {len(named)} for {count(n_seats, seat)}. Name one for each, or one for all."
        )
    return named * (n_seats // len(named))


def _members(field: Field) -> dict[str, Strategy]:
    return resolve_lineup(field if isinstance(field, Iterable) and not isinstance(field, str) else [field])


def free_label(label: str, used: set[str]) -> str:
    """`label`, or if that is in use, the first of `label#2`, `label#3`... that is not."""
    stem, _, number = label.rpartition("#")
    stem = stem if stem and number.isdigit() else label
    numbered = (f"{stem}#{n}" for n in itertools.count(2))
    return next(name for name in itertools.chain([label], numbered) if name not in used)


def starts_of(run: Run) -> Starts:
    """Where each game of a run in memory began. Its matches, if any, have a target and no fixed length."""
    match, players, by_seat = run.match_rules, run.players, (-1, run.n_players)
    seats = players["strategy"].cat.codes.to_numpy().reshape(by_seat)
    if not match:
        return Starts.of(None, units_of(run), 0, seats, 0 * seats)
    scores = players["score"].to_numpy().reshape(by_seat)
    return Starts.of(match.target, units_of(run), run.games["deal"] % match.cap, seats, scores)


def one_by_one(plan: Plan, starts: Starts) -> Plan:
    """The plan's line-up in single games, each with the cards, seats and scores of one of `starts`."""
    return dataclasses.replace(plan, match=None, starts=starts)


@contextlib.contextmanager
def warn_once() -> Iterator[None]:
    """Show each of our warnings once, under whichever label it first comes."""
    # Python's own "once" is forgotten whenever pandas or SciPy touches the filters.
    seen = set()
    show = warnings.showwarning

    def show_new(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        text = str(message).split(": ", 1)[-1]
        if not (issubclass(category, SimWarning) and text in seen):
            seen.add(text)
            show(message, category, *args, **kwargs)

    warnings.showwarning = show_new
    try:
        yield
    finally:
        warnings.showwarning = show
