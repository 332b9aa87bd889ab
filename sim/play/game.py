"""One game, stepped by hand on the real engine: for replays, and for situations set up card by card."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sim.cards.cards import Card, Cards, CardSet, bits_of, cards_of, read_cards
from sim.cards.plays import LayOff, Meld
from sim.engine import layout as at
from sim.errors import InputError
from sim.native import K
from sim.rules.rules import RulesLike, as_rules, game_of
from sim.strategy.faults import broken_rule
from sim.strategy.replies import ENCODERS, WrongReply
from sim.strategy.setup import new_block
from sim.strategy.view import View

if TYPE_CHECKING:
    import pandas as pd


class Game:
    """A dealt game that waits for seat 0 to draw.

    `deck` lists cards in the order they come off the stock, starting with the deal; chance supplies the rest.
    """

    def __init__(
        self,
        n_players: int = 2,
        rules: RulesLike = None,
        seed: int = 0,
        deck: Cards = (),
        scores: Sequence[int] | None = None,
        target: int | None = None,
        games_left: int | None = None,
    ) -> None:
        self.rules = as_rules(rules)
        self.n_players = n_players
        self._block = new_block(self.rules, n_players, self.rules.deal_size(n_players), seed)
        words = self._block.words
        for seat, score in enumerate(() if scores is None else scores):
            words[at.SCORES + seat] = int(score)
        words[at.TARGET] = target or 0
        words[at.GAMES_LEFT] = -1 if games_left is None else games_left
        self.stack(deck)
        K.deal(self._block.at, 0, 0)
        while words[at.PHASE] == at.START:
            K.step(self._block.at, 0)

    def stack(self, cards: Cards) -> None:
        """Fixes the next cards to come off the stock, across a reshuffle too."""
        ordered = read_cards(cards)
        if strangers := cards_of(bits_of(ordered) & ~self._block.words[at.DECK]):
            raise InputError(f"The deck has no {strangers} under these rules.")
        self._block.words[at.STACKED_SIZE] = len(ordered)
        self._block.write_bytes(at.STACKED, bytes(card._index for card in reversed(ordered)))

    def view(self, seat: int | None = None) -> View:
        """What a seat knows now; by default the seat to move."""
        view = View(self._block.copy(), self.rules)
        if seat is not None and seat != self.seat:
            if not 0 <= seat < self.n_players:
                raise InputError(f"There is no seat {seat}: seats run from 0 to {self.n_players - 1}.")
            K.look_from(view._at, seat)
            words = view._block.words
            words[at.HAS_PLAYED] |= words[at.PLAYED_NOW]
            words[at.TAKEN] = words[at.PLAYED_NOW] = words[at.MELDED_NOW] = 0
        view._detach()
        return view

    def _before_forced_draw(self, card: Card) -> View:
        """The View of the seat to move, as it was before it drew `card` from the stock."""
        view = self.view()
        words = view._block.words
        words[at.HAND] ^= bits_of(card)
        words[at.HAND_SIZES + self.seat] -= 1
        words[at.STOCK_SIZE] += 1
        words[at.PHASE] = at.DRAW
        return view

    def step(self, choice: object) -> None:
        """Makes the choice that the phase asks for, as a strategy would return it.

        A card, given while plays are still possible, stops playing and is discarded. An illegal choice
        raises InputError and changes nothing.
        """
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
        twin = copy.copy(self)
        twin._block = self._block.copy()
        return twin

    def _by_seat(self, word: int) -> tuple[int, ...]:
        return tuple(self._block.words[word : word + self.n_players])

    @property
    def phase(self) -> str:
        return at.PHASES[self._block.words[at.PHASE]]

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
    def winner(self) -> int | None:
        seat = self._block.words[at.WINNER]
        return seat if self.phase == "over" and seat >= 0 else None

    @property
    def net_points(self) -> tuple[int, ...]:
        return self._by_seat(at.NET_POINTS)

    @property
    def points(self) -> int:
        return max(self.net_points)


def views_of(
    moves: pd.DataFrame,
    rules: RulesLike,
    scores: Sequence[int] | None = None,
    target: int | None = None,
    games_left: int | None = None,
) -> list[View]:
    """For each row of one game's moves, the View of that row's seat just before it.

    The rows of the deal give the View just after the deal, and a reshuffle gives that of its draw. A knock
    gives the View before its discard, and the rows of the showdown give the one just after that discard.
    """
    rows = list(zip(*(moves[name].tolist() for name in ("seat", "action", "cards", "meld")), strict=True))
    dealt = [row for row in rows if row[1] in ("deal", "upcard")]
    n_players = dealt[-1][0] + 1
    game = Game(n_players, rules, 0, [row[2] for row in dealt], scores, target, games_left)
    views = [game.view(seat) for seat, *_ in dealt]
    is_drawn, knocked = False, game
    for number in range(len(dealt), len(rows)):
        seat, action, cards, meld = rows[number]
        if game.phase == "over":
            views.append(knocked.view(seat))
            continue
        if is_drawn:  # The engine drew this card as the last seat passed.
            views.append(game._before_forced_draw(Card(cards)))
            is_drawn = False
            continue
        follows_draw = action == "reshuffle" and isinstance(cards, str)
        views.append(views[-1] if follows_draw else game.view())
        following = rows[number + 1 : number + 2]
        if action == "draw_stock":
            game.stack([cards, *(row[2] for row in following if row[1] == "reshuffle")])
            game.step(False)
        elif action == "pass":
            game.stack([row[2] for row in following if row[1] == "draw_stock"])
            game.step(False)
            is_drawn = game.phase == "discard"
        elif action == "draw_discard":
            game.step(True)
        elif action in ("discard", "knock"):
            game.step(Card(cards))
            if game.phase == "knock":
                knocked = game.copy()
                game.step(action == "knock")
        elif action != "reshuffle":
            if action == "meld":  # Going rummy is recorded as its melds, which the limit of one must let by.
                game._block.words[at.MELDED_NOW] = 0
            game.step(Meld(cards) if action == "meld" else LayOff(cards, int(meld)))
    return views
