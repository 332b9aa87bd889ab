"""What a strategy's `play` returns: a meld, a lay-off or a declaration of rummy.

These only describe a play; the engine decides whether it is legal. What the jokers stand for is one
integer, ``stands``: a byte for X1 and one for X2, each the bit of a natural card plus one, or 0 if unsaid.

Plays are equal unless they say different things, so that ``play in view.plays`` holds however a legal play
is written: ``Meld("7h 8h X1")`` equals ``Meld("7h 8h X1=9h")``, and ``Meld("X1=6h 7h 8h")`` too.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, TypeAlias

from sim.cards.cards import (
    FIRST_JOKER,
    NATURALS,
    Card,
    Cards,
    CardSet,
    bits_of,
    card_at,
    card_words,
    cards_of,
    read_cards,
)
from sim.errors import InputError

_new = object.__new__


class Meld:
    """A set or a run, to put down or already on the table.

    >>> Meld("9h 7h X1=8h")
    Meld('7h X1=8h 9h')

    Where no text is at hand, ``Meld(cards, {joker: card})`` says what a joker stands for.
    """

    __slots__ = ("_bits", "_stands")
    _FIELDS = ("_bits", "_stands")

    _bits: int
    _stands: int

    def __new__(cls, cards: Cards | Meld, jokers: dict[Card, Card] | None = None) -> Meld:
        if isinstance(cards, Meld):
            meld = cards
        elif isinstance(cards, str):
            meld = read_meld(cards)
        else:
            meld = meld_of(bits_of(cards), 0)
        if jokers is not None:
            for joker, card in jokers.items():
                meld = meld_of(meld._bits | bits_of(joker), _standing(meld._stands, Card(joker), Card(card)))
        return meld

    @property
    def cards(self) -> CardSet:
        return cards_of(self._bits)

    @property
    def points(self) -> int:
        """The total under the default rules."""
        return self.cards.points

    @property
    def is_set(self) -> bool:
        """Whether the natural cards are all of one rank."""
        bits = self._bits & NATURALS
        return ((bits | bits >> 16 | bits >> 32 | bits >> 48) & 0x1FFF).bit_count() == 1

    @property
    def is_run(self) -> bool:
        return not self.is_set

    def stands_for(self, card: Card | str) -> Card:
        """The card that a joker in this run stands for. Any other card stands for itself."""
        return _stand_in(self._stands, Card(card))

    def __iter__(self) -> Iterator[Card]:
        return iter(self.cards)

    def __len__(self) -> int:
        return self._bits.bit_count()

    def __contains__(self, card: object) -> bool:
        return card in self.cards

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Meld) and self._bits == other._bits and _agree(self._stands, other._stands)

    def __hash__(self) -> int:
        return hash(self._bits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Meld, (str(self),)

    def __str__(self) -> str:
        places = {card: self.stands_for(card)._index for card in self}
        ranks = {place % 16 for place in places.values() if place < FIRST_JOKER}
        # A run through the ace begins after its gap: Q K A, not A Q K.
        first = max((rank for rank in ranks if rank - 1 not in ranks), default=0) if {0, 12} <= ranks else 0
        ordered = sorted(places, key=lambda card: (places[card] >= FIRST_JOKER, (places[card] - first) % 16))
        return " ".join(_card_text(self._stands, card) for card in ordered)

    def __repr__(self) -> str:
        return f"Meld('{self}')"


class LayOff:
    """One card added to a meld on the table.

    `meld` is the meld's place in `view.table`, or the meld itself. A joker on a run can be told what it
    stands for: ``LayOff("X1=8h", 0)`` or ``LayOff(joker, 0, Card("8h"))``.
    """

    # Of `_number` and `_meld_bits`, one that was not given is -1. The lay-offs of a View have both.
    __slots__ = ("_index", "_meld_bits", "_number", "_stands")
    _FIELDS = ("_index", "_stands", "_number", "_meld_bits")

    _index: int
    _stands: int
    _number: int
    _meld_bits: int

    def __new__(
        cls, card: Card | str, meld: int | Meld | Cards, stands_for: Card | str | None = None
    ) -> LayOff:
        stands = 0
        if isinstance(card, str):
            written = read_meld(card)
            if len(written) != 1:
                raise InputError(f"A lay-off is one card, not {card!r}: lay them off one at a time.")
            index, stands = written._bits.bit_length() - 1, written._stands
        else:
            index = Card(card)._index
        if stands_for is not None:
            stands = _standing(0, card_at(index), Card(stands_for))
        if isinstance(meld, (Meld, CardSet, str, list, tuple, set, frozenset)):
            return lay_off_of(index, stands, -1, Meld(meld)._bits)
        return lay_off_of(index, stands, _meld_number(meld), -1)

    @property
    def card(self) -> Card:
        return card_at(self._index)

    @property
    def cards(self) -> CardSet:
        """The card as a set, so that lay-offs and melds can be treated alike."""
        return cards_of(1 << self._index)

    @property
    def meld(self) -> int | Meld:
        """The meld as it was given. In `view.plays` it is always the number."""
        return self._number if self._number >= 0 else meld_of(self._meld_bits, 0)

    @property
    def stands_for(self) -> Card:
        """The card that the joker was told to stand for, or else the card itself."""
        return _stand_in(self._stands, self.card)

    @property
    def points(self) -> int:
        """Under the default rules."""
        return self.card.points

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LayOff) or self._index != other._index:
            return False
        numbered = self._number >= 0 and other._number >= 0
        same_meld = self._number == other._number if numbered else self._meld_bits == other._meld_bits
        return same_meld and _agree(self._stands, other._stands)

    def __hash__(self) -> int:
        return self._index

    def __reduce__(self) -> tuple[Any, ...]:
        return lay_off_of, (self._index, self._stands, self._number, self._meld_bits)

    def __repr__(self) -> str:
        return f"LayOff('{_card_text(self._stands, self.card)}', {self.meld!r})"


class GoRummy:
    """Declares rummy: the engine plays the melds, lay-offs and discard that empty the hand."""

    __slots__ = ()
    _FIELDS = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GoRummy)

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "GoRummy()"


Play: TypeAlias = Meld | LayOff | GoRummy


def meld_of(bits: int, stands: int) -> Meld:
    meld = _new(Meld)
    meld._bits = bits
    meld._stands = stands
    return meld


def lay_off_of(index: int, stands: int, number: int, meld_bits: int) -> LayOff:
    lay_off = _new(LayOff)
    lay_off._index = index
    lay_off._stands = stands
    lay_off._number = number
    lay_off._meld_bits = meld_bits
    return lay_off


def read_meld(text: str) -> Meld:
    """The cards written in `text`, where ``X1=8h`` says what a joker stands for."""
    words = [word.partition("=") for word in card_words(text)]
    stands = 0
    for name, equals, stand_in in words:
        if equals:
            stands = _standing(stands, Card(name), Card(stand_in))
    return meld_of(bits_of(read_cards([name for name, _, _ in words])), stands)


def _meld_number(meld: Any) -> int:
    number = operator.index(meld)
    if not 0 <= number < 64:
        raise InputError(f"There is no meld {number}: melds are numbered from 0, as in view.table.")
    return number


def _standing(stands: int, joker: Card, card: Card) -> int:
    """`stands`, with `joker` standing for `card`."""
    if not joker.is_joker or card.is_joker:
        raise InputError(f"{joker} cannot stand for {card}: only a joker stands for a natural card.")
    shift = 8 * (joker._index - FIRST_JOKER)
    return stands & ~(0xFF << shift) | card._index + 1 << shift


def _agree(one: int, other: int) -> bool:
    """Whether no joker stands for one card here and another there."""
    first, second = (one & 0xFF, other & 0xFF), (one >> 8, other >> 8)
    return (first[0] == first[1] or 0 in first) and (second[0] == second[1] or 0 in second)


def _stand_in(stands: int, card: Card) -> Card:
    place = stands >> 8 * (card._index - FIRST_JOKER) & 0xFF if card.is_joker else 0
    return card_at(place - 1) if place else card


def _card_text(stands: int, card: Card) -> str:
    stand_in = _stand_in(stands, card)
    return str(card) if stand_in is card else f"{card}={stand_in}"
