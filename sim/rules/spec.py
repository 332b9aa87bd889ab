"""`GameSpec` and the records in it: all that the library knows about one game. `sim.games` supplies them."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.text import count

if TYPE_CHECKING:
    from sim.cards.cards import CardSet
    from sim.cards.plays import Meld
    from sim.rules.rules import Rules
    from sim.strategy.view import View

#: What a strategy's method returns, such as a bool for a draw, a card to discard, or None to stop playing.
Choice = Any

#: The `ends` of a feature that is a number.
LESS, FEWER, LOWER = ("or less", "or more"), ("or fewer", "or more"), ("or lower", "or higher")


class WrongReply(TypeError):
    """A method returned a value of the wrong type. The message says what it must return."""


@dataclass(frozen=True, eq=False)
class Feature:
    """A fact about a position and a choice: a column of `Run.decisions`, and a word of a review's rules.

    `code` is an expression in `view` and `choice`, so the code that a review prints is the code that it ran.
    `subject` and `verb` say it in words, with `{}` for the value. Rules leave alone a feature without them.
    """

    name: str
    code: str
    subject: str = ""
    verb: str = ""
    #: The verb for a flag that is false, or for any other value than `{}`.
    denial: str = ""
    #: The words for "this value and those below" and "and those above". A flag or a label has none.
    ends: tuple[str, ...] = ()
    value_words: Mapping[Any, str] = field(default_factory=dict)
    #: In place of `code`, the function of a feature that the user gave.
    own: Callable[[View, Choice], Any] | None = None


@dataclass(frozen=True)
class Remedy:
    """A choice that is always legal, for a review to try: in words, and as an expression like a feature's."""

    kind: str
    words: str
    code: str
    #: One for another kind of decision, which a strategy may need beside this one.
    escort: Remedy | None = None
    #: A sentence on how to work the choice out, where the words give only the idea.
    how: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Decision:
    """One kind of choice. Games may share a `method` if they agree on its phase and its encoder."""

    #: What `view.phase` says, and the `kind` that `Run.decisions` takes.
    name: str
    phase: int
    method: str
    #: What other card-game libraries call the method, without underscores.
    other_names: tuple[str, ...] = ()
    #: The method of a strategy that does not decide this itself, if `Strategy` has none that suits the game.
    default: Callable[[Any, View], Choice] | None = None
    #: The strategy's other methods that this default calls.
    relies_on: tuple[str, ...] = ()
    #: The types that the method may return.
    types: tuple[type, ...]
    #: From a choice to the engine's reply, or WrongReply, and back. Both are compiled with strategies.
    encode: Callable[[View, Choice], int]
    decode: Callable[[View, int], Choice]
    #: All that the seat may do, and one choice in words.
    choices: Callable[[View], list[Choice]]
    text: Callable[[View, Choice], str]
    #: The values of `moves.action` that record it.
    actions: tuple[str, ...] = ()
    #: In `Run.decisions`: the `choice` of each code, unless it names cards, and the column of it as a flag.
    labels: tuple[str, ...] = ()
    flag: str = ""
    features: tuple[Feature, ...]
    remedies: tuple[Remedy, ...]
    #: A remedy that declines, with the reply 0, and pays only if it is followed for many turns.
    patient: Remedy | None = None


class Action(NamedTuple):
    """A value of `moves.action`."""

    #: What its cards do to the seat's hand: 1 if they join it, -1 if they leave it, and otherwise 0.
    sign: int
    #: In a replay, after the seat's name.
    words: str


class Ending(NamedTuple):
    """A value of `games.outcome`."""

    #: Words that follow the winner's name, or a whole clause if nobody went out.
    words: str
    #: In a replay, with `{winner}` and `{points}`, or with a whole `{verdict}` if it does not say who wins.
    sentence: str
    #: How the points left in the hands are raised to the score.
    bonus: Callable[[Rules], str] | None = None
    #: What follows "a game ends by", if its name would not do.
    by: str = ""


class Holding(NamedTuple):
    """The decision in which a player can hold out for the game's bonus."""

    kind: str
    #: What one does who does not hold out.
    verb: str
    #: A query of `Run.decisions` for the positions with a chance to hold out.
    chance: str
    #: From the view, the strategy's own choice and whether it holds out, to what it does.
    choose: Callable[[View, Choice, int], Choice]


class Encoding(NamedTuple):
    """What an agent in an environment sees and does. The kernels of `sim.engine.encoding` fill these in."""

    observation_size: int
    actions: tuple[str, ...]


class Term(NamedTuple):
    """Something settled for one game, such as by its upcard: as a row of a View, and in a replay's title."""

    name: str
    text: str
    brief: str


class Tutor(NamedTuple):
    """How a `Learned` player sees a game that is not played for the least deadwood.

    `methods` stand in for the strategy's own. Each takes the player and the view, and lets
    ``player.pick(view, rows)`` choose among rows of `n_features` whole numbers, one for each choice.
    """

    n_features: int
    methods: Mapping[str, Callable[[Any, View], Choice]]


class Question(NamedTuple):
    """One for the study: what a seat nets by a feature of one decision, or what a remedy gains there.

    With `remedies`, the first is followed once and set against the second. Without, it is the mean net
    points of the seats at their first such decision. `where` is a query of `Run.decisions`.
    """

    name: str
    words: str
    #: What is weighed, to begin a sentence.
    subject: str
    kind: str
    #: Each is a feature of the decision, and its name on an axis. The first gives the answer.
    by: Mapping[str, str]
    where: str = ""
    remedies: tuple[Remedy, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GameSpec:
    """`game_of(rules)` gives the one in force."""

    name: str
    title: str

    # The rules
    #: The cards dealt to each player, by the number of players.
    standard_deal: Mapping[int, int]
    #: The fields of `Rules` that apply.
    options: tuple[str, ...]
    #: The fields, whether they apply or not, whose default is not that of `Rules`.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: Raises InputError for options that it cannot be played with.
    check: Callable[[Rules], None] = lambda rules: None
    presets: Mapping[str, Mapping[str, Any]]
    #: The most players for whom one deck does, where `decks` is None.
    one_deck_for: int = 6
    #: Whether a card is cut after the upcard, as the action "cut", and makes its rank wild.
    cuts: bool = False
    #: Whether a draw may take several cards, so that hands grow.
    digs: bool = False
    #: Whether every seat scores, and may score below 0. Otherwise only the winner does.
    all_score: bool = False
    #: For each shared kernel that this game does otherwise, its own.
    kernels: Mapping[Callable[..., Any], Callable[..., Any]]
    #: By name, in the order of a turn.
    decisions: Mapping[str, Decision]
    #: These two are in the order of the kernels' numbers for them.
    actions: Mapping[str, Action]
    endings: Mapping[str, Ending]
    #: The endings whose score does not depend on any hand.
    open_endings: tuple[str, ...] = ()
    #: For each fault that the kernels return, the rule that a choice broke.
    faults: Mapping[int, str | Callable[[View, Choice], str]]
    #: Takes the View that `position` is making and, by name, its arguments that are this game's own. Returns
    #: what it had to assume.
    set_position: Callable[..., list[str]] = lambda view: []
    #: The properties of `View` that are this game's own, and that a `Program` is sent.
    own_view: tuple[str, ...] = ()
    encoding: Encoding
    tutor: Tutor | None = None

    # The words
    #: The rules in plain words, by topic.
    sections: Callable[[Rules], dict[str, str]]
    #: What some cards count, as it is said beside a hand.
    worth: Callable[[View, CardSet], str] = lambda view, cards: count(view.points(cards), "point")
    #: How far the seat has got, as a heading and a line.
    progress: Callable[[View], tuple[str, str]]
    terms: Callable[[View], list[Term]] = lambda view: []
    #: A seat's part in the score, from its name, `points` and `hand_points`, if the hands do not show it.
    reckoning: Callable[[str, int, int], str] | None = None
    #: A hand's melds, if they are not simply those that leave the fewest points.
    arrange: Callable[[View], list[Meld]] | None = None

    # What the analyses and the study look at
    #: The metric that they judge by unless they are told otherwise, and the score that ends a usual match.
    aim: str = "match_win_rate"
    target: int = 100
    #: The outcomes in which nobody went out.
    stalemates: tuple[str, ...] = ("turn_limit",)
    #: The ways of winning whose rates are reported, and the one that the study follows.
    win_kinds: tuple[str, ...]
    bonus: str
    #: How a player holds out for that, if one can. A game without that has `questions` of its own.
    holding: Holding | None = None
    questions: tuple[Question, ...] = ()
    #: The deals that `deal_sizes` tries.
    hand_sizes: range = range(3, 16)
    #: The changes of rule that a study tries, by option.
    house_rules: Mapping[str, tuple[object, ...]]
    #: The built-in strategies that play this game. Among them, the one that plays as the defaults of
    #: `Strategy` do, the one that holds out for the bonus, and the strongest heuristic.
    field: tuple[str, ...]
    #: Others that can play it, but are not meant for it.
    guests: tuple[str, ...] = ()
    baseline: str = "greedy"
    holder: str = ""
    strongest: str
    #: Roughly how many games of Basic Rummy take as long as one of this. It scales how many are played.
    effort: int = 1
    #: How the baseline plays, as advice.
    plain_play: str = ""

    @property
    def table_sizes(self) -> tuple[int, ...]:
        return tuple(self.standard_deal)

    @functools.cached_property
    def methods(self) -> tuple[str, ...]:
        """The methods of a strategy that the engine calls."""
        return ("start_game", *(decision.method for decision in self.decisions.values()))

    @functools.cached_property
    def relied_on(self) -> tuple[str, ...]:
        """The other methods of a strategy, which the defaults of those call."""
        return tuple(name for decision in self.decisions.values() for name in decision.relies_on)

    @property
    def n_shown(self) -> int:
        """The cards that are turned up after the deal. Each is a move, and they begin the history."""
        return 1 + self.cuts

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.endings)

    @property
    def has_plays(self) -> bool:
        """Whether cards go to the table before the game ends."""
        return "play" in self.decisions

    def follows(self, kind: str, other: str) -> bool:
        """Whether the first kind of decision comes later in a turn than the second."""
        return list(self.decisions).index(kind) > list(self.decisions).index(other)

    def holds_draw(self, kind: str) -> bool:
        """Whether at this kind of decision the hand holds the turn's draw, and is yet to discard."""
        return self.follows(kind, "draw") and not self.follows(kind, "discard")

    def __repr__(self) -> str:
        return f"<{self.title}>"


class Variant(NamedTuple):
    """All of the rules that a strategy's compiled code takes for granted."""

    game: GameSpec
    decks: int = 1


@functools.cache
def games() -> dict[str, GameSpec]:
    """The games by name. They are plug-ins, built on this package, and so are loaded on first use."""
    return importlib.import_module("sim.games").GAMES
