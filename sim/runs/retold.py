"""Plays the moves of a record on the engine. Cards that it does not name are lent, and never shown."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.cards.cards import CardSet
from sim.cards.plays import Meld, meld_of
from sim.engine import layout as at
from sim.engine.log import ACTION_SHIFT, ROWS_BESIDES_TURNS, WIDE_MOVE, meld_of_move
from sim.errors import InputError
from sim.native import K
from sim.native.memory import address
from sim.play.game import Game
from sim.play.record import Sheet
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Choice, Decision
from sim.runs.replay import Made, Steps, check_length
from sim.runs.tables import dtypes, with_melds
from sim.strategy.moves import Move, Retelling, broken_rule, is_final
from sim.strategy.notation import check_choice
from sim.strategy.setup import cards_at, most_moves, put_cards


class _Row(NamedTuple):
    turn: int
    seat: int
    action: str
    cards: Meld
    meld: int | None


class Retold(Retelling):
    """`steps` has the game move by move, and `game` how it stands after the last."""

    def __init__(self, sheet: Sheet) -> None:
        check_length(min(len(sheet.moves), most_moves(sheet.rules.max_turns)))
        self._sheet, n_players = sheet, len(sheet.names)
        super().__init__(_joined(sheet.moves, sheet.rules), sheet.rules, n_players, sheet.hands, sheet.names)
        self._words[at.TARGET] = sheet.target or 0
        self._words[at.GAMES_LEFT] = -1 if sheet.games_left is None else sheet.games_left
        for seat, score in enumerate(sheet.scores):
            self._words[at.SCORES + seat] = score
        self.game, self._n_dealt = Game.of(self.block, sheet.rules), n_players * self._words[at.HAND_SIZE]
        self._log = np.empty((ROWS_BESIDES_TURNS, WIDE_MOVE), np.int32)
        self._snapshots = np.empty((ROWS_BESIDES_TURNS, at.SNAPSHOT_WORDS), np.int64)
        n_rows = self._n_dealt + self._words[at.HISTORY_SIZE]
        self._after = [self._masked(self.game, self._all_certain())] * n_rows
        self._asked = list[Made]()
        #: Whether it ended in a way that only the unknown hands could settle.
        self.is_cut_short = False
        self._follow()
        self.steps = Steps(self._table(), self.game, self._after, self._asked)

    @property
    def is_all_known(self) -> bool:
        return all(map(self._is_known, range(len(self._drawn))))

    def _is_known(self, seat: int) -> bool:
        return len(self._certain(seat)) >= self._words[at.HAND_SIZES + seat]

    def _all_certain(self) -> list[CardSet]:
        return list(map(self._certain, range(len(self._drawn))))

    @staticmethod
    def _masked(game: Game, certain: list[CardSet]) -> Game:
        twin = game.copy()
        words = twin._block.words
        for word, seat in (*enumerate(range(len(certain)), at.HANDS), (at.HAND, words[at.SEAT])):
            put_cards(words, word, cards_at(words, word) & certain[seat])
        return twin

    def _follow(self) -> None:
        moves, words = self._moves, self._words
        place = words[at.HISTORY_SIZE]
        while place < len(moves):
            self.blamed = move = moves[place]
            own = next((one for one in self._game.decisions.values() if move.action in one.actions), None)
            own = own if own and own.phase > at.DISCARD else None
            try:
                if not own or move.cards:
                    self._decline(at_the_end=False)
                if self.game.is_over:
                    raise InputError("The game is over by then.")
                if move.seat != words[at.SEAT]:
                    raise InputError(self._whose_turn())
                self._tell(place, own)
            except InputError as error:
                raise InputError(
                    f"line {self.blamed.line}: {self.blamed.text!r} cannot be. {error}"
                ) from None
            if self.game.is_over:  # The engine may have laid the hands down.
                was_final = any(is_final(event.action, self._game) for event in self._view.history)
                place += 1 + len(self._plays_from(place + 1)) * was_final
            else:  # Gin records a discard only when the seat has said whether it knocks.
                place = max(place + 1, words[at.HISTORY_SIZE])
        self._decline(at_the_end=True)

    def _plays_from(self, place: int) -> list[Move]:
        return list(itertools.takewhile(lambda move: move.action in ("meld", "lay_off"), self._moves[place:]))

    def _reveal(self, plays: list[Move]) -> None:
        """The cards that are laid down at the end were held until then."""
        laid, shown = CardSet(), [CardSet()] * len(self._drawn)
        for play in plays:
            self.blamed, seat, cards = play, play.seat or 0, play.cards.cards
            if play.action == "meld" and not K.is_one_meld(self.block.at, cards._bits, cards._twins):
                raise InputError(broken_rule(at.NOT_A_MELD, play.cards, self._view))
            if play.action == "lay_off" and not cards <= self._view.outs(laid):
                raise InputError("No meld on the table takes it.")
            if again := cards - (cards_at(self._words, at.DECK) - laid):
                raise InputError(f"{again} is on the table already.")
            laid, shown[seat] = laid + cards, shown[seat] + cards
            self._check_holds(seat, shown[seat])
            self._drawn[seat] += shown[seat] - self._certain(seat)

    def _goes_rummy(self, place: int) -> bool:
        """The record may also stop in the middle of that."""
        view = self._view
        stops = place + len(self._plays_from(place)) == len(self._moves) and not view.has_played[view.seat]
        is_known = (self._certain(view.seat) | self._moves[place].cards.cards) == view.hand
        return super()._goes_rummy(place) or (stops and (view.can_go_rummy or not is_known))

    def _whose_turn(self) -> str:
        has_drawn = self._game.follows(self.game.phase, "draw")
        return f"It is the turn of {self._names[self.game.seat]}{', who has yet to discard' * has_drawn}."

    def _decline(self, at_the_end: bool) -> None:
        """The game went on, so the seat said no to the game's own decisions. A new turn's stays open."""
        while self._is_own_phase() and (self._game.follows(self.game.phase, "draw") or not at_the_end):
            self._answer(self._game.decisions[self.game.phase], False)

    def _answer(self, decision: Decision, choice: Choice) -> None:
        before, first = self._all_certain(), len(self._after)
        self._asked.append(Made(first, self._masked(self.game, before).view(), choice))
        self._step(decision, choice)
        self._mask_from(first, before)

    def _mask_from(self, first: int, before: list[CardSet]) -> None:
        certain = [one | other for one, other in zip(before, self._all_certain(), strict=True)]
        self._after[first:] = [self._masked(game, certain) for game in self._after[first:]]

    def _tell(self, place: int, own: Decision | None) -> None:
        words, move, seat = self._words, self._moves[place], self.game.seat
        if final := is_final(move.action, self._game):
            self._reveal(self._plays_from(place + 1))
            self.blamed, self._moves[place] = move, move._replace(action="discard")
        if not own or move.cards:
            before, first, asked = self._all_certain(), len(self._after), self.game.copy()
            choice = self._make(place)
            is_turned_over = move.action == "reshuffle"
            self._asked.append(Made(first + is_turned_over, self._masked(asked, before).view(), choice))
            self._mask_from(first, before)
        if not (own or final) or self.game.is_over:
            return
        if (not own or words[at.PHASE] != own.phase) and (self._is_known(seat) or not move.cards):
            if own and final:
                view = self._after[-1].view(seat)
                view._words[at.PHASE] = own.phase
                check_choice(view, True)
            raise InputError("The rules do not allow that here.")
        if own and (self.is_all_known or not move.cards):
            return self._answer(own, True)
        self._decline(at_the_end=True)
        if own and self._asked[-1].view.phase == own.name:
            self._asked[-1] = self._asked[-1]._replace(choice=True)
        action = list(self._game.actions).index(move.action)
        words[at.HISTORY + place] ^= (at.DISCARDED_CARD ^ action) << ACTION_SHIFT
        words[at.PHASE], self.is_cut_short = at.OVER, True

    def _step(self, decision: Decision, choice: Choice) -> None:
        words, first = self._words, self._words[at.HISTORY_SIZE]
        words[at.LOG], words[at.SNAPSHOTS] = address(self._log), address(self._snapshots)
        try:
            super()._step(decision, choice)
        finally:
            words[at.LOG] = words[at.SNAPSHOTS] = 0
        for snapshot in self._snapshots[: words[at.HISTORY_SIZE] - first]:
            self._after.append(self.game._as_in(snapshot.tobytes()))

    def _table(self) -> pd.DataFrame:
        """The game's rows of `moves`. What the record does not tell is missing."""
        sheet, view, rows = self._sheet, self._view, []

        def add(game: Game, size: int, held: CardSet, move: _Row) -> None:
            turn, seat, action, cards, meld = move
            points = view.points(cards.cards) if cards or not self._game.actions[action].sign else None
            if meld is not None:
                points = K.points_played(game._block.at, cards._bits, cards._stands, meld)
            card = next(iter(cards)) if len(cards) == 1 else None
            of_cards = (str(cards) or None, card and card.rank, (card and card.suit) or None, points, meld)
            of_hand = (size, view.points(held) if len(held) == size else None)
            rows.append((0, turn, seat, sheet.names[seat], action, *of_cards, *of_hand))

        for size in range(1, self._words[at.HAND_SIZE] + 1):
            for seat in range(view.n_players):
                dealt = sorted(sheet.hands.get(seat, ()), key=lambda card: card._index)[:size]
                add(self.game, size, CardSet(dealt), _Row(0, seat, "deal", Meld(dealt[size - 1 :]), None))
        for game, move in zip(self._after[self._n_dealt :], _history_of(self.game), strict=True):
            add(game, game._block.words[at.HAND_SIZES + move.seat], game.hands[move.seat], move)
        kinds = dtypes(sheet.names, sheet.rules, False)["moves"]
        table = pd.DataFrame(rows, columns=list(kinds))
        kinds["cards"] = with_melds(kinds["cards"], table["cards"].dropna())
        gaps = {name: "Int32" for name in ("card_points", "held_points") if table[name].isna().any()}
        return table.astype(kinds | gaps).rename_axis("move")


def _joined(moves: Iterable[Move], rules: Rules) -> list[Move]:
    """A game's own move that sheds a card may be written after that discard, but is one move with it."""
    actions, joined = game_of(rules).actions, list[Move]()
    for move in moves:
        if actions[move.action].sign < 0 and not move.cards:
            if (joined[-1].action, joined[-1].seat) != ("discard", move.seat):
                raise InputError(f"line {move.line}: {move.text!r} must name the card that is discarded.")
            move = move._replace(cards=joined.pop().cards)
        joined.append(move)
    return joined


def _history_of(game: Game) -> Iterator[_Row]:
    """Each move from the upcard on, with nothing hidden."""
    block = game._block
    for event, move in zip(game.view().history, block.words[at.HISTORY :], strict=False):
        cards = meld_of(K.cards_moved(block.at, move), K.stands_moved(block.at, move))
        meld = meld_of_move(move)
        yield _Row(event.turn, event.seat, event.action, cards, None if meld < 0 else meld)


def moves_of(game: Game, seat: int | None = None) -> list[Move]:
    """The moves so far, as a record has them. `seat` sees only its own draws."""
    moves = []
    table: dict[int | None, Meld] = {}
    for _, mover, action, cards, meld in _history_of(game):
        seen = Meld(()) if action == "draw_stock" and seat not in (None, mover) else cards
        moves.append(Move.of(action, seen, table[meld] if action == "lay_off" else Meld(()), mover))
        if meld is not None:
            table[meld] = Meld(f"{table.get(meld, '')} {cards}")
        if is_final(action, game_of(game.rules)):
            break  # What follows is the engine's doing.
    if game.ended_at_the_stock:
        moves.append(Move.of("draw_stock", Meld(()), Meld(()), (mover + 1) % game.n_players))
    return moves


def sheet_of(game: Game) -> Sheet:
    """The whole record of a game that is being played."""
    view, hands = game.view(), dict(enumerate(game.dealt))
    return Sheet(game.rules, list(game.labels), hands, moves_of(game), list(view.scores), view.target)
