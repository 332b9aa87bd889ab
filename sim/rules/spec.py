"""`GameSpec`: all that the rest of the library needs to know about one game of the rummy family."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.rules.rules import Rules

#: The values of `moves.action` that every game's table has.
ACTIONS = ("deal", "upcard", "draw_stock", "draw_discard", "meld", "lay_off", "discard", "reshuffle")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GameSpec:
    """One game's decisions, outcomes, options and words. `game_of(rules)` gives the one in force."""

    name: str
    title: str
    #: The cards dealt to each player, by the number of players.
    standard_deal: Mapping[int, int]
    #: The method of `Strategy` that makes each kind of decision, in the order of a turn.
    decisions: Mapping[str, str]
    actions: tuple[str, ...]
    #: Each outcome in words that follow the winner's name, or as a whole clause if it is a stalemate.
    endings: Mapping[str, str]
    #: The outcomes in which nobody went out.
    stalemates: tuple[str, ...]
    #: The ways of winning whose rates are reported.
    feats: tuple[str, ...]
    #: The feat that a player can hold out for.
    bonus: str
    #: The fields of `Rules` that apply.
    options: tuple[str, ...]
    presets: Mapping[str, Mapping[str, Any]]
    #: The changes of rule that a study tries, by option.
    house_rules: Mapping[str, tuple[object, ...]]
    #: The rules in plain words, by topic.
    sections: Callable[[Rules], dict[str, str]]
    #: The built-in strategies that play this game. Among them, the one that plays as the defaults of
    #: `Strategy` do, the one that holds out for the bonus, and the strongest heuristic.
    field: tuple[str, ...]
    baseline: str
    holder: str
    strongest: str
    #: For each built-in that makes no sense in this game, the nearest one that does.
    instead: Mapping[str, str]

    @property
    def table_sizes(self) -> tuple[int, ...]:
        return tuple(self.standard_deal)

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods of a strategy that the engine calls."""
        return ("start_game", *self.decisions.values())

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.endings)

    @property
    def bonus_words(self) -> str:
        return f"going {self.bonus}"

    def __repr__(self) -> str:
        return f"<{self.title}>"
