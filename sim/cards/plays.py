"""What a strategy's `play` returns: a meld, a lay-off or a declaration of rummy.

These only describe a play; the engine decides whether it is legal. A meld is its bits, with any second
copies of jokers among them, and one more integer, ``stands``. Its first four bytes are for X1, X2 and their
second copies: the bit of the natural card that it stands for plus one, or 0 if unsaid. Two more bytes serve a
game in which natural cards are wild: see FIRST_SHIFT and DOUBLED_SHIFT.

Plays are equal unless they say different things, so that ``play in view.plays`` holds however a legal play
is written: ``Meld("7h 8h X1")`` equals ``Meld("7h 8h X1=9h")``, and ``Meld("X1=6h 7h 8h")`` too.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, TypeAlias

from sim.cards.cards import (
    ACES,
    FIRST_JOKER,
    JOKERS,
    NATURALS,
    SECOND,
    SECOND_JOKERS,
    Card,
    Cards,
    CardSet,
    card_at,
    card_words,
    cards_of,
    read_cards,
    set_of,
)
from sim.errors import InputError

#: The first card of a run, plus one. The cards that have no place of their own in it fill its gaps in order.
FIRST_SHIFT = 32
#: A bit for each suit of a natural card that is there twice, and in the next four bits their one rank.
DOUBLED_SHIFT = 40
#: Multiplying by this moves each of four bits to the start of its own suit.
SUIT_SPREAD = 1 | 1 << 15 | 1 << 30 | 1 << 45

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
            meld = _meld_with(set_of(cards), 0)
        if jokers is not None:
            for joker, card in jokers.items():
                meld = meld_of(meld._bits | 1 << Card(joker)._index, _standing(meld._stands, joker, card))
        return meld

    @property
    def cards(self) -> CardSet:
        doubled = self._stands >> DOUBLED_SHIFT
        naturals = ((doubled & 15) * SUIT_SPREAD & ACES) << (doubled >> 4 & 15)
        return cards_of(self._bits & ~SECOND_JOKERS, (self._bits & SECOND_JOKERS) << SECOND | naturals)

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
        return len(self.cards)

    def __contains__(self, card: object) -> bool:
        return card in self.cards

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Meld) and self._bits == other._bits and _agree(self._stands, other._stands)

    def __hash__(self) -> int:
        return hash(self._bits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Meld, (str(self),)

    def __str__(self) -> str:
        return " ".join(_card_text(card, stand_in) for card, stand_in in self._in_order())

    def _in_order(self) -> list[tuple[Card, Card]]:
        """Each card, with the one that it stands for."""
        if first := self._stands >> FIRST_SHIFT & 0xFF:
            run = [card_at((first - 1 & 48) + ((first - 1 & 15) + step) % 13) for step in range(len(self))]
            spare = iter(self.cards - run)
            return [(card if card in self else next(spare), card) for card in run]
        pairs = [(card, self.stands_for(card)) for card in self.cards.distinct]
        pairs += [(card, _stand_in(self._stands >> 16, card)) for card in cards_of(self.cards._twins)]
        first = _first_rank({card.rank for _, card in pairs})
        return sorted(pairs, key=lambda pair: (pair[1].is_joker, (pair[1].rank - first) % 16, pair[1]._index))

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
            if stands >> FIRST_SHIFT:
                raise InputError(f"Only a joker can stand for another card in a lay-off, not {card!r}.")
        else:
            index = Card(card)._index
        if stands_for is not None:
            stands = _standing(0, card_at(index), stands_for)
        if isinstance(meld, (Meld, CardSet, str, list, tuple, set, frozenset)):
            return lay_off_of(index, stands, -1, Meld(meld)._bits)
        number = operator.index(meld)  # type: ignore[arg-type]
        if not 0 <= number < 64:
            raise InputError(f"There is no meld {number}: melds are numbered from 0, as in view.table.")
        return lay_off_of(index, stands, number, -1)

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
        return f"LayOff('{_card_text(self.card, self.stands_for)}', {self.meld!r})"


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


def _meld_with(cards: CardSet, stands: int) -> Meld:
    if doubled := cards._twins & NATURALS:
        rank = (doubled.bit_length() - 1) % 16
        if doubled & ~(ACES << rank):
            raise InputError(f"{cards} is no meld: it holds {cards_of(doubled)} twice.")
        spread = doubled >> rank
        stands |= (rank << 4 | (spread | spread >> 15 | spread >> 30 | spread >> 45) & 15) << DOUBLED_SHIFT
    return meld_of(cards._bits | (cards._twins & JOKERS) >> SECOND, stands)


def read_meld(text: str) -> Meld:
    """The cards written in `text`, where ``X1=8h`` says what a joker stands for."""
    words = [word.partition("=") for word in card_words(text)]
    cards, stands, seen = set_of(read_cards([name for name, _, _ in words])), 0, CardSet()
    for name, equals, stand_in in words:
        if equals and not Card(name).is_joker:
            return _wild_run(cards, CardSet([word[2] or word[0] for word in words]), text)
        if equals:
            stands |= _standing(0, name, stand_in) << 16 * seen.count(name)
        seen += Card(name)
    return _meld_with(cards, stands)


def _wild_run(cards: CardSet, places: CardSet, text: str) -> Meld:
    """A run in which a natural card is wild. `places` are the cards that it covers."""
    first = _first_rank({card.rank for card in places})
    suit = card_at(places._bits.bit_length() - 1).suit
    if not suit or places != CardSet([Card.of((first + n - 1) % 13 + 1, suit) for n in range(len(cards))]):
        raise InputError(f"{text!r} is no run, so only a joker in it can stand for another card.")
    return _meld_with(cards, Card.of(first, suit)._index + 1 << FIRST_SHIFT)


def _first_rank(ranks: set[int]) -> int:
    """A run through the ace begins after its gap: Q K A, not A Q K."""
    starts = [rank for rank in range(1, 14) if rank in ranks and (rank == 1 or rank - 1 not in ranks)]
    return starts[-1 if 13 in ranks and 1 in ranks else 0] if starts else 1


def _standing(stands: int, written: Card | str, stand_in: Card | str) -> int:
    """`stands`, with a joker standing for a card."""
    joker, card = Card(written), Card(stand_in)
    if not joker.is_joker or card.is_joker:
        raise InputError(f"{joker} cannot stand for {card}: only a joker stands for a natural card.")
    shift = 8 * (joker._index - FIRST_JOKER)
    return stands & ~(0xFF << shift) | card._index + 1 << shift


def _agree(one: int, other: int) -> bool:
    """Whether no joker stands for one card here and another there."""
    return _copies_agree(one, other) and _copies_agree(one >> 8, other >> 8)


def _copies_agree(one: int, other: int) -> bool:
    """The two copies of a joker are alike, so they may agree either way round."""
    a, b, c, d = one & 0xFF, one >> 16 & 0xFF, other & 0xFF, other >> 16 & 0xFF
    return (_may_be(a, c) and _may_be(b, d)) or (b | d != 0 and _may_be(a, d) and _may_be(b, c))


def _may_be(one: int, other: int) -> bool:
    return one == other or not (one and other)


def _stand_in(stands: int, card: Card) -> Card:
    place = stands >> 8 * (card._index - FIRST_JOKER) & 0xFF if card.is_joker else 0
    return card_at(place - 1) if place else card


def _card_text(card: Card, stand_in: Card) -> str:
    return str(card) if stand_in is card else f"{card}={stand_in}"
