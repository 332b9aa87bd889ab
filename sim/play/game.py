"""`Game`: one game on the real engine, to step by hand, beside strategies that move by themselves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sim import report
from sim.cards.cards import Card, CardSet
from sim.cards.plays import Play
from sim.engine import layout as at
from sim.engine.log import ROWS_BESIDES_TURNS
from sim.errors import InputError, shown, whole_number
from sim.games import ENCODERS, METHOD_AT, PHASES
from sim.loading.methods import check_for_game
from sim.loading.names import StrategyLike, resolve_lineup
from sim.native import K
from sim.native.memory import Block
from sim.play.driver import Driver, Seat
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, Rules, RulesLike, as_rules, game_of, variant_of
from sim.rules.spec import Choice, WrongReply
from sim.strategy.base import Strategy
from sim.strategy.moves import broken_rule
from sim.strategy.notation import check_choice, choice_text, legal_choices, read_choice
from sim.strategy.setup import cards_at, checked_scores, checked_seed, new_block, with_history
from sim.strategy.view import View
from sim.text import one_line, paragraph

if TYPE_CHECKING:
    from sim.report.replay.stepper import Replay

Players = int | Iterable[StrategyLike | None] | Mapping[str, StrategyLike | None]


class Game:
    """One game, stepped by hand. Any strategies in it move by themselves.

    Args:
        players: how many, or a list by seat of strategies and of None for each seat that is stepped by hand.
            A dict gives each seat a name.
        rules: as in `simulate`.
        seed: decides the cards. None draws one, which is kept as `seed`.
        scores, target: those of the match, by seat, if the game is part of one.

    >>> game = Game([None, "greedy"], seed=1)
    >>> game.step("stock")
    >>> game.step(game.view().best_discard)
    >>> game.seat, game.turn
    (0, 3)
    """

    _driver: Driver | None = None
    labels: tuple[str, ...] = ()
    #: Whether it ended as a seat drew from a stock that is never renewed, which is no move.
    ended_at_the_stock = False

    def __init__(
        self,
        players: Players = 2,
        *,
        rules: RulesLike = None,
        seed: int | None = None,
        scores: Sequence[int] | None = None,
        target: int | None = None,
    ) -> None:
        self.rules, self.seed, seated = as_rules(rules), checked_seed(seed), _seated(players)
        self.labels, n_players = tuple(seated), len(seated)
        self._block = new_block(self.rules, n_players, self.rules.deal_size(n_players), self.seed)
        target = None if target is None else whole_number("target", target, 1, 1_000_000)
        scores = [0] * n_players if scores is None else scores
        for seat, score in enumerate(checked_scores(scores, n_players, self.rules, target)):
            self._block.words[at.SCORES + seat] = score
            self._block.words[at.STRATEGY_AT + seat] = seat
        self._block.words[at.TARGET] = target or 0
        self._seat_strategies({seat: one for seat, one in enumerate(seated.values()) if one})
        self._deal()

    def _seat_strategies(self, strategies: Mapping[int, Strategy]) -> None:
        """Each gets a copy of its own. They are interpreted, which is quick enough for one game."""
        if strategies:
            check_for_game(strategies.values(), self.rules)
            variant = variant_of(self.rules, self.n_players)
            seats = {seat: Seat(one, False, variant, may_share=False) for seat, one in strategies.items()}
            self._block = with_history(self._block)
            self._driver = Driver(self._block, self.rules, self.labels, seats, self.seed)
            self._driver.renew_instances()

    def _deal(self) -> None:
        self._make_room()
        K.deal(self._block.at, 0, 0)
        self.dealt = self.hands
        self._let_strategies_move()

    def _let_strategies_move(self) -> None:
        """Until a seat that is stepped by hand has a choice. At the start of the game it has none."""
        words = self._block.words
        if self._driver:
            self._driver.answer(words[at.PHASE], lambda game, reply: self._take(reply) or words[at.PHASE])
        if self.is_over:
            self.close()
        elif self.phase == "start":
            K.step(self._block.at, 0)
            self._let_strategies_move()

    def _take(self, reply: int) -> int:
        """Gives the engine a reply. Returns 0, or the fault in it."""
        words = self._block.words
        n_moves, fault = words[at.HISTORY_SIZE], K.step(self._block.at, reply)
        self.ended_at_the_stock = words[at.PHASE] == at.OVER and words[at.HISTORY_SIZE] == n_moves
        return fault

    def _make_room(self) -> None:
        """For the moves of one step. A copy has none to spare, since a replay holds many."""
        words = self._block.words
        if not self._driver and words[at.HISTORY_ROOM] - words[at.HISTORY_SIZE] < ROWS_BESIDES_TURNS:
            self._block = with_history(self._block, 2 * ROWS_BESIDES_TURNS)

    @classmethod
    def of(cls, block: Block, rules: Rules) -> Game:
        """The game that is in this block."""
        game = cls.__new__(cls)
        game._block, game.rules = block, rules
        return game

    def view(self, seat: int | None = None) -> View:
        """What a seat knows now; by default the seat to move."""
        view = View(with_history(self._block, 0), self.rules)
        if seat is not None and seat != self.seat:
            K.look_from(view._at, whole_number("seat", seat, 0, self.n_players - 1))
            words = view._block.words
            words[at.HAS_PLAYED] |= words[at.PLAYED_NOW]
            words[at.TAKEN] = words[at.PLAYED_NOW] = words[at.MELDED_NOW] = 0
        view._detach()
        return view

    @property
    def choices(self) -> list[Choice]:
        """What the seat to move may do, as a strategy returns it. After the draw: plays, then discards."""
        return [] if self.is_over else legal_choices(View(self._block, self.rules))

    def text(self, choice: Choice) -> str:
        """One of `choices` in words, which `step` takes too."""
        return choice_text(self.view(), choice)

    def step(self, choice: Choice | str) -> None:
        """Makes a choice, given as a strategy would return it or as text. Then the strategies move.

        A card, given while plays are still possible, stops playing and is discarded. An illegal choice
        raises InputError and changes nothing.
        """
        if self.is_over:
            raise InputError("The game is over.")
        for one in self._read(choice) if isinstance(choice, str) else [choice]:
            self._make(one)
        self._let_strategies_move()

    def _read(self, text: str) -> list[Choice]:
        """As in a record, "knock 5d" is a discard and then a yes, and a draw is a no to dropping."""
        game, (verb, _, card) = game_of(self.rules), text.strip().partition(" ")
        own = game.decisions.get(verb.lower())
        if game.follows("draw", self.phase) and verb.lower() in ("stock", "draw", "take"):
            view = self.view()
            view._words[at.PHASE] = at.DRAW
            check_choice(view, draw := read_choice(view, text))
            return [False, draw]
        if not (own and game.follows(own.name, "discard") and card and game.holds_draw(self.phase)):
            return [read_choice(self.view(), text)]
        trial, discard = self.of(with_history(self._block, 0), self.rules), Card(card)
        trial._make(discard)
        view = trial.view(self.seat)
        view._words[at.PHASE] = own.phase
        check_choice(view, True)
        return [discard, True]

    def _make(self, choice: Choice) -> None:
        self._make_room()
        words = self._block.words
        before = words[at.PHASE]
        phase = at.DISCARD if before == at.PLAY and isinstance(choice, Card) else before
        # Where nothing can be played, the engine does not ask. To try shows which rule is broken.
        phase = at.PLAY if before == at.DISCARD and isinstance(choice, Play) else phase
        view = View(self._block, self.rules)
        try:
            reply = ENCODERS[METHOD_AT[words[at.GAME]][phase]](view, choice)
        except WrongReply as wanted:
            needs = f"The {self.phase} phase needs {wanted}, not {shown(choice)}."
            raise InputError(f"{needs} {self._standing()}") from None
        words[at.PHASE] = phase
        if fault := self._take(reply):
            words[at.PHASE] = before
            raise InputError(broken_rule(fault, choice, view))

    def copy(self) -> Game:
        """An independent game with the same cards to come. Its strategies keep their notes."""
        twin = self.of(self._block, self.rules)
        twin.__dict__ |= self.__dict__
        twin._block, twin._driver = with_history(self._block, 0), None
        if self._driver:
            twin._seat_strategies({number: seat.instance for number, seat in self._driver.seats.items()})
        return twin

    def _as_in(self, snapshot: bytes) -> Game:
        """A copy, as it stood when the engine took this snapshot of a move."""
        twin = self.copy()
        twin._block.write_bytes(0, snapshot)
        return twin

    def __deepcopy__(self, memo: object = None) -> Game:
        return self.copy()

    __copy__ = __deepcopy__

    def replay(self) -> Replay:
        """The game so far, to look through, to review or to write as a record."""
        return report.replay_of(self)

    def close(self) -> None:
        """Shuts down any programs that play in it. That also happens when the game ends, or is let go."""
        if self._driver:
            self._driver.links.close()

    @property
    def is_over(self) -> bool:
        return self._block.words[at.PHASE] == at.OVER

    @property
    def deal_passes(self) -> bool:
        """Whether, after this game, the next one of a match has the next dealer."""
        return bool(K.deal_passes(self._block.at))

    @property
    def n_players(self) -> int:
        return self._block.words[at.N_PLAYERS]

    def _by_seat(self, word: int) -> tuple[int, ...]:
        return tuple(self._block.words[word : word + self.n_players])

    @property
    def phase(self) -> str:
        return PHASES[self._block.words[at.PHASE]]

    @property
    def seat(self) -> int:
        return self._block.words[at.SEAT]

    @property
    def turn(self) -> int:
        return self._block.words[at.TURN]

    @property
    def hands(self) -> tuple[CardSet, ...]:
        return tuple(cards_at(self._block.words, at.HANDS + seat) for seat in range(self.n_players))

    @property
    def outcome(self) -> str | None:
        """None until the game is over."""
        return game_of(self.rules).outcomes[self._block.words[at.OUTCOME]] if self.phase == "over" else None

    @property
    def net_points(self) -> tuple[int, ...]:
        """By seat. All are 0 until the game is over."""
        return self._by_seat(at.NET_POINTS) if self.is_over else (0,) * self.n_players

    @property
    def points(self) -> tuple[int, ...]:
        """By seat, what the game adds to its score in a match. All are 0 until the game is over."""
        return self._by_seat(at.SCORED) if self.is_over else (0,) * self.n_players

    def _standing(self) -> str:
        """Who is to move and what they may do, or how the game ended."""
        if self.is_over:
            nets = ", ".join(map("{} {:+}".format, self.labels, self.net_points))
            return f"The game is over ({self.outcome}). Net points: {nets}."
        choices = self.choices
        cards = CardSet(one for one in choices if isinstance(one, Card))
        texts = [self.text(one) for one in choices if not isinstance(one, Card)]
        texts += [f"discard one of {cards}"] * bool(cards)
        return f"{self.labels[self.seat]} is to move: {', or '.join(texts)}."

    def __repr__(self) -> str:
        return f"{self.view()!r}\n{paragraph(one_line(self._standing()))}"

    def _repr_html_(self) -> str:
        return report.game_html(self)


def _seated(players: Players) -> dict[str, Strategy | None]:
    """Each seat's label and strategy."""
    if not isinstance(players, Iterable) or isinstance(players, str | set):
        players = [None] * whole_number("players", players, MIN_PLAYERS, MAX_PLAYERS)
    if isinstance(players, Mapping):
        named = resolve_lineup({label: "greedy" if one is None else one for label, one in players.items()})
        seated = {label: None if players[label] is None else one for label, one in named.items()}
    else:
        given = list(players)
        bots = iter(resolve_lineup([one for one in given if one is not None]).items())
        seated = dict((f"Seat {seat}", None) if one is None else next(bots) for seat, one in enumerate(given))
    whole_number("The number of players", len(seated), MIN_PLAYERS, MAX_PLAYERS)
    return seated
