"""Plays the moves of a record on the engine. Cards that it does not name are lent, and never shown."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from sim.cards.cards import CardSet
from sim.cards.plays import Meld
from sim.engine import layout as at
from sim.engine.columns import CODE_SHIFT
from sim.engine.log import (
    ACTION_MASK,
    ACTION_SHIFT,
    KEY_MASK,
    MELD_SHIFT,
    ROWS_BESIDES_TURNS,
    SEAT_SHIFT,
    TURN_SHIFT,
)
from sim.errors import InputError
from sim.native.memory import address
from sim.play.game import Game
from sim.play.record import Sheet
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Choice, Decision
from sim.runs.replay import Made, Steps, check_length
from sim.runs.tables import cards_dtype, dtypes, key_facts
from sim.strategy.moves import Move, Retelling, broken_rule
from sim.strategy.notation import check_choice
from sim.strategy.setup import most_moves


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
        self._log = np.empty(ROWS_BESIDES_TURNS, np.int32)
        self._snapshots = np.empty((ROWS_BESIDES_TURNS, at.SNAPSHOT_WORDS), np.int64)
        self._after, self._asked = (
            [self._masked(self.game, self._certain())] * (self._n_dealt + 1),
            list[Made](),
        )
        #: Whether it ended in a way that only the unknown hands could settle.
        self.is_cut_short = False
        self._follow()
        self.steps = Steps(self._table(), sheet.rules, self._after, self._asked)

    @property
    def is_all_known(self) -> bool:
        return all(
            cards.bit_count() == size
            for cards, size in zip(self._certain(), self._view.hand_sizes, strict=True)
        )

    def _certain(self) -> list[int]:
        """Each seat's cards, as far as the record has named them."""
        words = self._words
        gone = words[at.TABLE_CARDS] | words[at.PILE_CARDS]
        return [(words[at.KNOWN + seat] | drawn) & ~gone for seat, drawn in enumerate(self._drawn)]

    @staticmethod
    def _masked(game: Game, certain: list[int]) -> Game:
        twin = game.copy()
        words = twin._block.words
        for seat, cards in enumerate(certain):
            words[at.HANDS + seat] &= cards
        words[at.HAND] &= certain[words[at.SEAT]]
        return twin

    def _follow(self) -> None:
        moves, words = self._moves, self._words
        place = 1
        while place < len(moves):
            self.blamed = move = moves[place]
            own = next((one for one in self._game.decisions.values() if move.action in one.actions), None)
            own = own if own and own.phase > at.DISCARD else None
            try:
                if not own or move.cards:
                    self._decline()
                if self.game.is_over:
                    raise InputError("The game is over by then.")
                if move.seat != words[at.SEAT]:
                    raise InputError(self._whose_turn())
                self._tell(place, own)
            except InputError as error:
                raise InputError(
                    f"line {self.blamed.line}: {self.blamed.text!r} cannot be. {error}"
                ) from None
            if own:  # The engine lays the hands down.
                place += 1 + len(self._plays_from(place + 1))
            else:  # Gin records a discard only when the seat has said whether it knocks.
                place = max(place + 1, words[at.HISTORY_SIZE])
        self._decline()

    def _plays_from(self, place: int) -> list[Move]:
        return list(itertools.takewhile(lambda move: move.action in ("meld", "lay_off"), self._moves[place:]))

    def _reveal(self, plays: list[Move]) -> None:
        """The cards that are laid down at the end were held until then."""
        laid = CardSet()
        for play in plays:
            self.blamed, seat, cards = play, play.seat or 0, play.cards.cards
            if play.action == "meld" and all(meld.cards != cards for meld in self._view.melds(cards)):
                raise InputError(broken_rule(at.NOT_A_MELD, play.cards, self._view))
            if play.action == "lay_off" and not cards <= self._view.outs(laid):
                raise InputError("No meld on the table takes it.")
            if cards & laid:
                raise InputError(f"{cards & laid} is on the table already.")
            self._check_holds(seat, cards._bits)
            self._drawn[seat] |= cards._bits
            laid |= cards

    def _goes_rummy(self, place: int) -> bool:
        """The record may also stop in the middle of that."""
        view = self._view
        stops = place + len(self._plays_from(place)) == len(self._moves) and not view.has_played[view.seat]
        is_known = (self._certain()[view.seat] | self._moves[place].cards._bits) == view.hand._bits
        return super()._goes_rummy(place) or (stops and (view.can_go_rummy or not is_known))

    def _whose_turn(self) -> str:
        name = self._sheet.names[self.game.seat]
        return f"It is the turn of {name}" + (
            "." if self.game.phase == "draw" else ", who has yet to discard."
        )

    def _decline(self) -> None:
        """The game went on, so the seat said no to any decision of the game's own."""
        while at.DISCARD < self._words[at.PHASE] < at.OVER:
            self._answer(self._game.decisions[self.game.phase], False)

    def _answer(self, decision: Decision, choice: Choice) -> None:
        before, first = self._certain(), len(self._after)
        self._asked.append(Made(first, self._masked(self.game, before).view(), choice))
        self._step(decision, choice)
        self._mask_from(first, before)

    def _mask_from(self, first: int, before: list[int]) -> None:
        certain = [one | other for one, other in zip(before, self._certain(), strict=True)]
        self._after[first:] = [self._masked(game, certain) for game in self._after[first:]]

    def _tell(self, place: int, own: Decision | None) -> None:
        words, move, seat = self._words, self._moves[place], self.game.seat
        if own:
            self._reveal(self._plays_from(place + 1))
            self.blamed = move
        if not own or move.cards:
            self._moves[place] = move._replace(action="discard") if own else move
            before, first, asked = self._certain(), len(self._after), self.game.copy()
            choice = self._make(place, 0)
            is_turned_over = move.action == "reshuffle"
            self._asked.append(Made(first + is_turned_over, self._masked(asked, before).view(), choice))
            self._mask_from(first, before)
        if not own:
            return
        is_known = self._certain()[seat].bit_count() == words[at.HAND_SIZES + seat]
        if words[at.PHASE] != own.phase and (is_known or not move.cards):
            view = self._after[-1].view(seat)
            view._words[at.PHASE] = own.phase
            check_choice(view, True)
            raise InputError("The rules do not allow that here.")
        if self.is_all_known or not move.cards:
            return self._answer(own, True)
        self._decline()
        if self._asked[-1].view.phase == own.name:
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
        sheet, view = self._sheet, self._view
        dealt = [
            sorted(sheet.hands.get(seat, ()), key=lambda card: card._index) for seat in range(view.n_players)
        ]
        rows: list[tuple[object, ...]] = []
        for size in range(1, self._words[at.HAND_SIZE] + 1):
            for seat, cards in enumerate(dealt):
                held = CardSet(cards[:size])
                rows.append(self._row(0, seat, "deal", Meld(cards[size - 1 : size]), None, size, held))
        for game, (turn, seat, action, cards_moved, meld) in zip(
            self._after[self._n_dealt :], history_of(self.game), strict=True
        ):
            size = game._block.words[at.HAND_SIZES + seat]
            rows.append(self._row(turn, seat, action, cards_moved, meld, size, game.hands[seat]))
        kinds = dtypes(sheet.names, sheet.rules, False)["moves"]
        table = pd.DataFrame(rows, columns=list(kinds))
        gaps = {name: "Int32" for name in ("card_points", "held_points") if table[name].isna().any()}
        return table.astype(kinds | gaps).rename_axis("move")

    def _row(
        self, turn: int, seat: int, action: str, cards: Meld, meld: int | None, size: int, held: CardSet
    ) -> tuple[object, ...]:
        view, card = self._view, next(iter(cards)) if len(cards) == 1 else None
        points = view.points(cards.cards) if cards or not self._game.actions[action].sign else None
        of_card = (card.rank, card.suit or None) if card else (None, None)
        of_hand = (size, view.points(held) if len(held) == size else None)
        return (
            0,
            turn,
            seat,
            self._sheet.names[seat],
            action,
            str(cards) or None,
            *of_card,
            points,
            meld,
            *of_hand,
        )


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


def history_of(game: Game) -> Iterator[tuple[int, int, str, Meld, int | None]]:
    """The turn, seat, action, cards and meld of each move from the upcard on, with nothing hidden."""
    words, rules = game._block.words, game.rules
    actions, texts = list(game_of(rules).actions), cards_dtype(rules).categories
    for move in words[at.HISTORY : at.HISTORY + words[at.HISTORY_SIZE]]:
        code, meld = key_facts(rules)[move & KEY_MASK] >> CODE_SHIFT, (move >> MELD_SHIFT & 31) - 1
        cards, action = Meld(texts[code] if code >= 0 else ()), actions[move >> ACTION_SHIFT & ACTION_MASK]
        yield move >> TURN_SHIFT, move >> SEAT_SHIFT & 7, action, cards, None if meld < 0 else meld


def moves_of(
    rows: Iterable[tuple[int, str, Meld, int | None]], rules: Rules, seat: int | None = None
) -> list[Move]:
    """A record's moves, from the seat, action, cards and meld of each row. `seat` sees only its own draws."""
    decisions, moves = game_of(rules).decisions.values(), []
    table: dict[int | None, Meld] = {}
    for mover, action, cards, meld in rows:
        seen = Meld(()) if action == "draw_stock" and seat not in (None, mover) else cards
        moves.append(Move.of(action, seen, table[meld] if action == "lay_off" else Meld(()), mover))
        table[meld] = Meld(f"{table.get(meld, '')} {cards}") if meld is not None else cards
        if any(action in one.actions and one.phase > at.DISCARD for one in decisions):
            break  # What follows is the engine's doing.
    return moves


def sheet_of(game: Game) -> Sheet:
    """The whole record of a game that is being played."""
    moves = moves_of((row[1:] for row in history_of(game)), game.rules)
    if game.ended_at_the_stock:
        moves.append(Move.of("draw_stock", Meld(()), Meld(()), game.seat))
    view = game.view()
    return Sheet(
        game.rules, list(game.labels), dict(enumerate(game.dealt)), moves, list(view.scores), view.target
    )
