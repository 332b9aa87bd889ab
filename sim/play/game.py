"""One game, stepped by hand on the real engine."""

from __future__ import annotations

from sim.cards.cards import Card, CardSet, cards_of
from sim.engine import layout as at
from sim.engine.log import ROWS_BESIDES_TURNS
from sim.errors import InputError
from sim.games import ENCODERS, PHASES
from sim.native import K
from sim.native.memory import Block
from sim.rules.rules import Rules, RulesLike, as_rules, game_of
from sim.rules.spec import WrongReply
from sim.strategy.moves import broken_rule
from sim.strategy.setup import new_block, with_history
from sim.strategy.view import View


class Game:
    """A dealt game that waits for seat 0 to draw."""

    def __init__(self, n_players: int = 2, rules: RulesLike = None, seed: int = 0) -> None:
        self.rules = as_rules(rules)
        self._block = new_block(self.rules, n_players, self.rules.deal_size(n_players), seed)
        self._deal()

    def _deal(self) -> None:
        self._make_room()
        K.deal(self._block.at, 0, 0)
        while self.phase == "start":
            K.step(self._block.at, 0)

    def _make_room(self) -> None:
        """For the moves of one step. A copy has none to spare, since a replay holds many."""
        if self._block.words[at.HISTORY_ROOM] - self._block.words[at.HISTORY_SIZE] < ROWS_BESIDES_TURNS:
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
            if not 0 <= seat < self.n_players:
                raise InputError(f"There is no seat {seat}: seats run from 0 to {self.n_players - 1}.")
            K.look_from(view._at, seat)
            words = view._block.words
            words[at.HAS_PLAYED] |= words[at.PLAYED_NOW]
            words[at.TAKEN] = words[at.PLAYED_NOW] = words[at.MELDED_NOW] = 0
        view._detach()
        return view

    def step(self, choice: object) -> None:
        """Makes the choice that the phase asks for, as a strategy would return it.

        A card, given while plays are still possible, stops playing and is discarded. An illegal choice
        raises InputError and changes nothing.
        """
        self._make_room()
        words = self._block.words
        before = words[at.PHASE]
        if before == at.OVER:
            raise InputError("The game is over.")
        phase = at.DISCARD if before == at.PLAY and isinstance(choice, Card) else before
        view = View(self._block, self.rules)
        try:
            reply = ENCODERS[phase](view, choice)
        except WrongReply as wanted:
            raise InputError(f"The {self.phase} phase needs {wanted}, not {choice!r}.") from None
        words[at.PHASE] = phase
        if fault := K.step(self._block.at, reply):
            words[at.PHASE] = before
            raise InputError(broken_rule(fault, choice, view))

    def copy(self) -> Game:
        return self.of(with_history(self._block, 0), self.rules)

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
        return tuple(map(cards_of, self._by_seat(at.HANDS)))

    @property
    def outcome(self) -> str | None:
        """None until the game is over."""
        return game_of(self.rules).outcomes[self._block.words[at.OUTCOME]] if self.phase == "over" else None

    @property
    def net_points(self) -> tuple[int, ...]:
        return self._by_seat(at.NET_POINTS)
