"""`beliefs`: where the unseen cards are likely to be."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sim import report
from sim.analysis.playing import Field, each_of
from sim.analysis.positions.advice import DEFAULT_STRATEGY
from sim.analysis.positions.determinization import Imagined, Reader
from sim.analysis.result import Look, Result, listed
from sim.cards.cards import RANKS, SUITS
from sim.errors import InputError, shown
from sim.loading.names import label
from sim.runs.plan import Options
from sim.runs.runner import Runner
from sim.strategy.base import Strategy
from sim.strategy.positions import Position
from sim.strategy.view import View
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMED, _ALIKE = 3, 0.001
#: The opponents are read from the sample that so many imagined games would have.
_GAMES_TO_READ = 2**14


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Beliefs(Result):
    """The result of `beliefs`.

    `table` has a row for each unseen card, by its text, and a column of chances for each other seat, by its
    number, and for ``"stock"``. A card with two unseen copies has a row for each. `opponents` has the label
    of each other seat.
    """

    view: View
    opponents: dict[int, str]

    def finding(self, seat: int) -> str:
        """The cards that a seat is likeliest to hold, in a sentence."""
        who, known = f"Seat {seat} ({self.opponents[seat]})", self.view.known[seat]
        hidden = self.view.hand_sizes[seat] - len(known)
        if not hidden:
            return f"{who} holds {known or 'no cards'}, and nothing unseen."
        even = f"An even share of its {count(hidden, 'hidden card')} is {hidden / len(self.table):.0%}."
        if self.table[seat].std(ddof=0) < _ALIKE and not known:
            return f"{who} has given nothing away. {even}"
        chances = self.table.loc[~self.table.index.duplicated(), seat]
        likeliest = [f"{card} ({one:.0%})" for card, one in chances.nlargest(_NAMED).items()]
        return f"{who} is likeliest to hold {listed(likeliest)}. {even}" + f" It holds {known}." * bool(known)

    def plot(self, ax: Axes | None = None, *, seat: int | str | None = None, **look: Unpack[Look]) -> Axes:
        """The chances of one seat, by default the next, or of ``"stock"``, as 4 suits by 13 ranks."""
        seat = self.view.next_seat if seat is None else seat
        if seat not in list(self.table):
            raise InputError(f"seat must be one of {list(self.table)}, not {shown(seat)}.")
        return report.plot_beliefs(self, seat, ax, **look)

    def _title(self) -> str:
        return f"Where the {count(len(self.table), 'unseen card')} may be"

    def _heading(self) -> str:
        return self._title()

    def _sentences(self) -> list[str]:
        lines = list(map(self.finding, self.opponents))
        if self.table.index.has_duplicates:
            lines.append("With two decks, each chance is that of one copy of the card.")
        if isinstance(self.view, Position) and not self.view.history:
            lines.append(f"Assumed: {' '.join(self.view.assumed)} Given the moves, it could tell more.")
        return lines

    def _frames(self) -> dict[str, pd.DataFrame]:
        frames = {}
        for seat in self.opponents:
            texts = {card: f"{100 * chance:.0f}" for card, chance in self.table[seat].items()}
            grid = {rank: [texts.get(rank + suit, ".") for suit in SUITS] for rank in RANKS}
            jokers = "".join(f"; {card} {texts[card]}" for card in ("X1", "X2") if card in texts)
            frames[f"Chance in seat {seat}'s hand, %{jokers}"] = pd.DataFrame({"suit": list(SUITS)} | grid)
        return frames


def reader_of(opponents: Sequence[Strategy], options: Options) -> Reader:
    """For the seat before the first of these. They get the checks and warnings of any run."""
    plan = options.plan([opponents[-1], *opponents])  # What the seat itself plays matters little.
    Runner(plan).prepare()
    return Imagined(plan).sample_for(_GAMES_TO_READ).reader


def beliefs(view: View, *, opponents: Field = DEFAULT_STRATEGY, seed: int | None = None) -> Beliefs:
    """The chance of each unseen card being in each other hand, or in the stock.

    The first call for some opponents and rules learns from sample games what their moves give away.

    Args:
        view: from `position`, `replay.view` or a strategy's method.
        opponents: one strategy for all other seats, or a list from the next seat on.
        seed: kept with the result. The sample games are always the same, so every seed gives one table.

    >>> import sim
    >>> moves = "upcard 7h; stock, discard 8s; take, discard Kh"
    >>> view = sim.position("Ac 2c 3d 4s 5s 9c Td Jd Qs Kc", moves=moves)
    >>> table = beliefs(view, opponents="expert").table
    >>> bool(table.loc["8d", 1] > table.loc["Kd", 1])
    True
    """
    if not isinstance(view, View):
        raise InputError(f"beliefs needs a View, not {shown(view)}. sim.position makes one from text.")
    options = Options(seed=seed, rules=view.rules)
    others = each_of(opponents, view.n_players - 1, "other seat")
    chances = reader_of(others, options).chances(view)
    labels = {(view.seat + step) % view.n_players: label(one) for step, one in enumerate(others, 1)}
    seats, cards = sorted(labels), list(view.unseen)
    table = pd.DataFrame(
        chances[[*seats, -1]][:, [card._index for card in cards]].T,
        pd.Index(map(str, cards), dtype=str, name="card"),
        [*seats, "stock"],
    )
    kept = view if isinstance(view, Position) else view.copy()
    return Beliefs(kept, dict(sorted(labels.items())), table=table, seed=options.seed)
