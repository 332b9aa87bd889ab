"""Moves written as text, such as "stock 4d, discard Qs", and the position that they lead to."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sim.cards.cards import Card, CardSet, card_words, cards_of
from sim.cards.plays import LayOff, Meld, read_meld
from sim.engine import layout as at
from sim.errors import InputError, shown
from sim.native import K
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Choice, Decision, GameSpec
from sim.strategy.setup import cards_at, new_block, on_the_table, put_cards, with_history
from sim.strategy.view import View
from sim.text import count

#: The word for each value of `moves.action` that is not written as it is.
_VERBS = {"draw_stock": "stock", "draw_discard": "take", "lay_off": "lay off"}
_NONE = CardSet()
_NEED_CARDS = ("upcard", "cut", "meld", "lay_off", "discard")


class Move(NamedTuple):
    """As a row of `moves` has it, but `cards` is empty if they were not said. `on` is a lay-off's meld."""

    action: str
    cards: Meld
    on: Meld
    text: str
    #: In a record: who is said to make it, and where.
    seat: int | None = None
    line: int = 0

    @classmethod
    def of(cls, action: str, cards: Meld, on: Meld, seat: int) -> Move:
        """With its text written strictly."""
        words = [_VERBS.get(action, action), "" if action == "pass" else str(cards), f"on {on}" * bool(on)]
        return cls(action, cards, on, " ".join(filter(None, words)), seat)


def read_turn(text: str, rules: Rules) -> list[Move]:
    """The moves in one line. A name before a colon, and a comment after ``#``, are passed over."""
    actions = {_VERBS.get(action, action): action for action in game_of(rules).actions if action != "deal"}
    name, _, rest = text.partition("#")[0].rpartition(":")
    line = f"{name} {rest}" if name.strip().lower() in ("upcard", "cut") else rest
    line = " ".join(re.sub(r"(?i)[.;，、]|\b(?:and|then)\b", ",", line).split())
    line = re.sub(r"(?i)\blays?[ -]?off\b", "lay off", line)
    start, *parts = re.split(rf"\b({'|'.join(actions)})(?:e?s)?\b", line, flags=re.IGNORECASE)
    if start.strip(", "):
        raise InputError(
            f"{start.strip(', ')!r} is not a move. Each begins with one of: {', '.join(actions)}."
        )
    moves = []
    for verb, words in zip(parts[::2], parts[1::2], strict=True):
        action, said = actions[verb.lower()], f"{verb}{words}".strip(", ")
        named, _, meld = words.lower().partition(" on ") if action == "lay_off" else (words, "", "")
        try:
            if action == "draw_discard" and game_of(rules).digs and (taken := _cards_taken(named)):
                moves += [Move(action, Meld(card), Meld(()), said) for card in taken]
                continue
            cards, on = read_meld(named), read_meld(meld)
        except InputError as error:
            raise InputError(f"Cannot read the move {said!r}. {error}") from None
        if (not cards and action in _NEED_CARDS) or (len(cards) > 1 and action != "meld"):
            raise InputError(
                f"The move {said!r} must name {'its cards' if action == 'meld' else 'one card'}."
            )
        moves.append(Move(action, cards, on, said))
    return moves


def _cards_taken(text: str) -> list[str]:
    """From "9s 4d", or from "3 cards down to 4d". A card that is not named is empty."""
    if counted := re.fullmatch(
        r"(?i)\s*(\d{1,3})(?![\w♣♦♥♠])(?:\s*cards?)?[\s,]*(?:down to (.+?))?[\s,]*", text
    ):
        return [""] * (int(counted[1]) - 1) + [counted[2] or ""]
    return card_words(text)


def read_moves(turns: str | Iterable[str], rules: Rules) -> list[Move]:
    """From a list of turns, or one text with a new line or a semicolon after each."""
    texts = list(turns) if isinstance(turns, Iterable) and not isinstance(turns, str) else [turns]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"moves must be text, such as 'upcard 6d; stock, discard Qs', not {shown(turns)}.")
    lines = [line.partition("#")[0] for text in texts for line in text.splitlines()]
    return [move for line in lines for turn in line.split(";") for move in read_turn(turn, rules)]


def is_final(action: str, game: GameSpec) -> bool:
    """Whether it stands in place of the last discard, after which the engine lays the cards down."""
    return list(game.actions).index(action) >= at.OWN_ACTION and game.actions[action].sign < 0


def broken_rule(fault: int, choice: Choice, view: View) -> str:
    """Why `choice` is illegal for the seat of `view`."""
    rule = game_of(view.rules).faults[fault]
    return rule if isinstance(rule, str) else rule(view, choice)


class Retelling:
    """Makes the moves on the engine. For each, the seat is lent a hand that has the cards that it shows."""

    def __init__(
        self,
        moves: list[Move],
        rules: Rules,
        n_players: int,
        hands: Mapping[int, CardSet] = {},
        names: Sequence[str] = (),
    ) -> None:
        if not moves or moves[0].action != "upcard":
            raise InputError("The moves must begin with the first upcard, such as 'upcard 6d'.")
        self._moves, self._game = moves, game_of(rules)
        self.block = with_history(new_block(rules, n_players, rules.deal_size(n_players)))
        self._words, self._view = self.block.words, View(self.block, rules)
        #: Beside its known cards, those that each seat is said to have been dealt or drawn, and still holds.
        self._drawn = [hands.get(seat, CardSet()) for seat in range(n_players)]
        self._names = names or [f"Seat {seat}" for seat in range(n_players)]
        #: The move that an error is about.
        self.blamed = moves[0]
        if self._game.cuts and [move.action for move in moves[1:2]] != ["cut"]:
            raise InputError("The card that was cut must follow the upcard, as in 'cut 9d'.")
        shown = [card for move in moves[: self._game.n_shown] for card in move.cards]
        if lacking := CardSet(shown) - (deck := cards_at(self._words, at.DECK)):
            raise InputError(f"The deck has no {'other ' * (lacking <= deck)}{lacking} under these rules.")
        self._stack([*list(deck - shown)[: n_players * self._words[at.HAND_SIZE]], *shown])
        K.deal(self.block.at, 0, 0)
        while self._view.phase == "start":
            K.step(self.block.at, 0)
        self._fill_hands()

    def to_the_end(self, hand: CardSet, phase: str | None) -> None:
        """Leaves the block as the seat that is then to move sees it. That seat holds `hand`."""
        words, view, moves, follows = self._words, self._view, self._moves, self._game.follows
        stops_early = phase is not None and follows(phase, "discard")
        while (place := words[at.HISTORY_SIZE]) < len(moves) and view.phase != "over":
            where = f"by seat {view.seat} in turn {view.turn}"
            try:
                if self._is_own_phase():  # If the game goes on with another move, that is a no.
                    own = self._game.decisions[view.phase]
                    self._step(own, moves[place].action in own.actions)
                elif stops_early and place == len(moves) - 1:
                    self._make(place, hand)
                    break
                else:
                    self._make(place)
            except InputError as error:
                raise InputError(f"The move {moves[place].text!r} {where} cannot be. {error}") from None
        if self._is_own_phase() and not stops_early and (phase == "draw" or follows(view.phase, "draw")):
            K.step(self.block.at, 0)
        if view.phase == "over":
            raise InputError(f"The game is over after {moves[words[at.HISTORY_SIZE] - 1].text!r}.")
        holds = f"By the moves, seat {view.seat} is to move and holds"
        if lacking := self._certain(view.seat) - hand:
            raise InputError(f"{holds} {lacking}, which the hand lacks.")
        if len(hand) != (size := view.hand_sizes[view.seat]):
            raise InputError(f"{holds} {count(size, 'card')}, not {len(hand)}.")
        self._lend(hand)
        now = view.phase
        if self._game.holds_draw(now):
            now = "play" if view.plays else "discard"
        if phase not in (None, now) and not (phase and all(map(self._game.holds_draw, (phase, now)))):
            raise InputError(f"phase is {phase!r}, but the moves lead to seat {view.seat}'s {now}.")
        words[at.PHASE] = self._game.decisions[phase or now].phase
        K.forget_hidden(self.block.at)

    def _is_own_phase(self) -> bool:
        return at.DISCARD < self._words[at.PHASE] < at.OVER

    def _certain(self, seat: int) -> CardSet:
        """A seat's cards, as far as the moves have named them."""
        return cards_at(self._words, at.KNOWN + seat) + self._drawn[seat]

    def _out_of_sight(self) -> CardSet:
        """The cards that no move has placed."""
        words = self._words
        placed = on_the_table(words), cards_at(words, at.PILE_CARDS), cards_of(words[at.CUT])
        return cards_at(words, at.DECK).difference(*placed, *map(self._certain, range(len(self._drawn))))

    def _lend(self, cards: CardSet) -> None:
        """Gives the mover a hand with these cards in it, if it can have them."""
        self._check_holds(self._view.seat, cards)
        self._fill_hands(cards)

    def _check_holds(self, seat: int, cards: CardSet) -> None:
        words, name, hand = self._words, self._names[seat], self._certain(seat)
        if cards - hand and len(hand) == words[at.HAND_SIZES + seat]:
            raise InputError(f"{cards - hand} is not in the hand of {name}, which is {hand}.")
        if elsewhere := cards - hand - self._out_of_sight()._among(words[at.HELD_POOL + seat]):
            raise InputError(f"{name} cannot hold {elsewhere}: by the moves, that is somewhere else.")
        if len(hand | cards) > words[at.HAND_SIZES + seat]:
            raise InputError(f"{name} holds too few cards to have {cards} too.")

    def _fill_hands(self, wanted: CardSet = _NONE, unwanted: CardSet = _NONE) -> None:
        """Makes each hand up to its size with any cards. A pass may leave the draw to another seat."""
        words, mover = self._words, self._view.seat
        spare = list(self._out_of_sight() - (wanted - self._certain(mover)) - unwanted)
        for seat in range(len(self._drawn)):
            hand = self._certain(seat) | (wanted if seat == mover else _NONE)
            put_cards(words, at.HANDS + seat, hand + spare[: words[at.HAND_SIZES + seat] - len(hand)])
        words[at.IS_LENT] = len(self._certain(mover) | wanted) < words[at.HAND_SIZES + mover]
        K.look_from(self.block.at, mover)

    def _stack(self, cards: list[Card]) -> None:
        self._words[at.STACKED_SIZE] = len(cards)
        self.block.write_bytes(at.STACKED, bytes(card._index for card in reversed(cards)))

    def _make(self, place: int, kept: CardSet = _NONE) -> Choice:
        """Makes one move, and checks the next ones against any that the engine makes with it."""
        words, view, move = self._words, self._view, self._moves[place]
        action = "draw_stock" if move.action == "reshuffle" and not view.stock_size else move.action
        decision = next((one for one in self._game.decisions.values() if action in one.actions), None)
        if decision is None or decision.phase > at.DISCARD:
            raise InputError("It does not lead to a decision." if decision else f"A {view.phase} is due.")
        if (decision.phase == at.DRAW) != (view.phase == "draw"):
            raise InputError("A turn is a draw, then any plays, then a discard.")
        if decision.phase == at.DRAW:
            self._ready_stock(self._moves[place : place + 2])
            choice: Choice = self._dig(place) if self._game.digs else action == "draw_discard"
        else:
            cards = move.cards.cards
            is_twin = decision.phase == at.DISCARD and self._needs_twin(cards)
            self._lend(cards + kept | (cards + cards if is_twin else _NONE))
            choice = self._choice(move)
            self._drawn[view.seat] -= cards - view.known[view.seat]
            if action == "meld" and self._goes_rummy(place):
                words[at.MELDED_NOW] = 0  # The limit of one meld must let it by.
        self._step(decision, choice)
        self._check_from(place)
        return choice

    def _needs_twin(self, discard: CardSet) -> bool:
        """Whether this is the card just taken, which a hand that is not all known may well have had twice."""
        view, size = self._view, self._view.hand_sizes[self._view.seat]
        is_barred = view.taken in discard and not view.rules.allow_rediscard and size > 1
        return is_barred and len(self._certain(view.seat)) < size and discard <= self._out_of_sight()

    def _dig(self, place: int) -> int:
        """How many cards the moves from here take. They may name only the deepest, or all in any order."""
        moves, pile = self._moves, self._view.discard_pile[::-1]
        takes = list(itertools.takewhile(lambda move: move.action == "draw_discard", moves[place:]))
        named, depth = CardSet(card for move in takes for card in move.cards), len(takes)
        if depth == 1 and named and named <= CardSet(pile):
            depth = pile.index(*named) + 1
        if takes and named <= CardSet(pile[:depth]) and depth <= len(pile):
            moves[place : place + len(takes)] = [takes[0]._replace(cards=Meld(card)) for card in pile[:depth]]
            following = moves[place + depth : place + depth + 1]
            plays = [move.cards.cards for move in following if move.action in ("meld", "lay_off")]
            self._lend(plays[0] - pile[:depth] if plays else _NONE)
        return depth

    def _step(self, decision: Decision, choice: Choice) -> None:
        self._words[at.PHASE] = decision.phase
        if fault := K.step(self.block.at, decision.encode(self._view, choice)):
            raise InputError(broken_rule(fault, choice, self._view))

    def _goes_rummy(self, place: int) -> bool:
        """Whether this turn's moves, from this one on, empty a hand that has not played before."""
        turn = itertools.takewhile(
            lambda move: move.action in ("meld", "lay_off", "discard"), self._moves[place:]
        )
        view = self._view
        return not view.has_played[view.seat] and sum(len(move.cards) for move in turn) == len(view.hand)

    def _choice(self, move: Move) -> Choice:
        if move.action != "lay_off":
            return move.cards if move.action == "meld" else next(iter(move.cards))
        table = self._view.table
        named = [number for number, meld in enumerate(table) if move.on.cards <= meld.cards]
        fitting = [number for number in named if self._words[at.MELD_OPEN + number] & move.cards._bits]
        # With two decks, one meld may be a part of another, or just like it. Of those alike, any will do.
        exact = [number for number in fitting if str(table[number]) == str(move.on)]
        if not exact and len({str(table[number]) for number in fitting}) != 1:
            melds = " or ".join(f"'on {table[number]}'" for number in fitting)
            raise InputError(
                f"Say which meld: {melds}." if fitting else "No such meld on the table takes it."
            )
        return LayOff(str(move.cards), (exact or fitting)[0])

    def _ready_stock(self, coming: list[Move]) -> None:
        """Puts on top the card that these moves draw from the stock, and then a reshuffle's upcard."""
        words = self._words
        draw = next((move.cards._bits for move in coming if move.action == "draw_stock"), 0)
        unplaced = self._out_of_sight()._bits
        pool = unplaced & words[at.STOCK_POOL] if words[at.STOCK_SIZE] else words[at.PILE_CARDS]
        if draw & ~pool:
            self.blamed = next(move for move in coming if move.action == "draw_stock")
            raise InputError(f"{cards_of(draw)} is not in the stock.")
        drawn = cards_of(draw or pool & -pool)
        self._fill_hands(unwanted=drawn)
        self.block.write_bytes(at.STOCK, bytes(card._index for card in drawn) * words[at.STOCK_SIZE])
        self._stack([*drawn, *(card for move in coming if move.action == "reshuffle" for card in move.cards)])

    def _check_from(self, first: int) -> None:
        words, unsaid = self._words, Move("draw_stock", Meld(()), Meld(()), "")
        for place, event in enumerate(self._view._history_from(first), first):
            said = self._moves[place] if place < len(self._moves) else unsaid
            verb = _VERBS.get(event.action, event.action)
            if event.action == "reshuffle" and event.cards and (said.action != verb or not said.cards):
                raise InputError("It empties the stock, so 'reshuffle' and the new upcard must follow.")
            self.blamed = said if said.text else self.blamed
            if is_final(event.action, self._game):
                break  # What follows is the engine's doing.
            if said.action != event.action:
                raise InputError(f"The game goes on with {verb!r} here, not {said.text or 'nothing'!r}.")
            if event.action == "draw_stock":
                self._drawn[event.seat] += said.cards.cards
                if not said.cards:
                    words[at.HISTORY + place] = K.seen_by(words[at.HISTORY + place], -1)
            elif said.cards and said.cards.cards != event.cards:
                source = "in the pile" if verb == "reshuffle" else f"on top of the pile: {event.cards} is"
                raise InputError(f"{said.cards} is not {source}.")
