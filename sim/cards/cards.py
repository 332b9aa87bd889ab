"""Cards and sets of cards.

A set of cards is one integer: bit ``16 * suit + rank - 1`` for a natural card, bits 61 and 62 for the
jokers. With two decks a second integer, the *twins*, has the bits of the cards that are there twice. The
strategy compiler reads these definitions, so they stay plain Python.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Set
from typing import Any, TypeAlias

from sim import report
from sim.errors import InputError

RANKS = "A23456789TJQK"
SUITS = "cdhs"
ACES = 0x0001_0001_0001_0001
NATURALS = 0x1FFF * ACES
FIRST_JOKER = 61
JOKERS = 3 << FIRST_JOKER
#: Only a joker can be in a meld twice. A meld keeps those second copies in spare bits, this far down.
SECOND = 16
SECOND_JOKERS = JOKERS >> SECOND
ALL_JOKERS = JOKERS | SECOND_JOKERS

_RANK_BITS = (JOKERS, *(ACES << rank for rank in range(13)))
_SUIT_SHIFTS = {"c": 0, "d": 16, "h": 32, "s": 48}
_new = object.__new__


class Card:
    """One card. Cards sort by rank, then suit.

    >>> card = Card("Qh")
    >>> card.rank, card.suit, card.points
    (12, 'h', 10)
    """

    __slots__ = ("_alone", "_index", "is_joker", "points", "rank", "suit")
    _FIELDS = ("_index",)

    _index: int
    _alone: CardSet
    #: Ace 1 to king 13; a joker has 0.
    rank: int
    #: One of ``c d h s``; a joker has the empty string.
    suit: str
    #: Under the default rules; `View.points` follows the rules in force.
    points: int
    is_joker: bool

    def __new__(cls, card: str | Card) -> Card:
        return card if isinstance(card, Card) else _read_card(card)

    @staticmethod
    def of(rank: int, suit: str) -> Card:
        """The natural card of this rank (1 to 13) and suit (its letter)."""
        if not 1 <= rank <= 13:
            raise InputError(f"No card has rank {rank!r}: ranks run from 1 (ace) to 13 (king).")
        return card_at(_suit_shift(suit) + rank - 1)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Card cannot be changed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Card, (str(self),)

    def __hash__(self) -> int:
        # Not the address: the order of a set of cards must be the same in every process.
        return self._index

    def _order(self) -> int:
        return self.rank * 64 + self._index

    def __lt__(self, other: Card) -> bool:
        return self._order() < other._order() if isinstance(other, Card) else NotImplemented

    def __le__(self, other: Card) -> bool:
        return self._order() <= other._order() if isinstance(other, Card) else NotImplemented

    def __gt__(self, other: Card) -> bool:
        return self._order() > other._order() if isinstance(other, Card) else NotImplemented

    def __ge__(self, other: Card) -> bool:
        return self._order() >= other._order() if isinstance(other, Card) else NotImplemented

    def __str__(self) -> str:
        if self.is_joker:
            return f"X{self._index - FIRST_JOKER + 1}"
        return RANKS[self.rank - 1] + self.suit

    def __repr__(self) -> str:
        return f"Card('{self}')"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def _repr_html_(self) -> str:
        return report.card_html(self)


class CardSet:
    """Immutable cards that read like a `frozenset`. They iterate by suit, then rank.

    With two decks it holds up to two of a card, and its operators count as those of a `Counter` do.

    >>> hand = CardSet("9h 7h 7c")
    >>> hand.of_rank(7), hand.points, hand + "7h"
    (CardSet('7c 7h'), 23, CardSet('7c 7h 7h 9h'))
    """

    __slots__ = ("_bits", "_twins")
    _FIELDS = ("_bits", "_twins")

    _bits: int
    _twins: int

    def __new__(cls, cards: Cards = ()) -> CardSet:
        return set_of(cards)

    def _among(self, bits: int) -> CardSet:
        """Every copy of the cards that have these bits."""
        return cards_of(self._bits & bits, self._twins & bits)

    def of_rank(self, rank: int) -> CardSet:
        """The cards of one rank: 1 to 13, or 0 for the jokers. Any other number has none."""
        bits = _RANK_BITS[rank] if 0 <= rank <= 13 else 0
        return cards_of(self._bits & bits, self._twins & bits)

    def of_suit(self, suit: str) -> CardSet:
        """The cards of one suit, given by its letter; the empty string gives the jokers."""
        return self._among(JOKERS if suit == "" else 0x1FFF << _suit_shift(suit))

    def count(self, card: Card | str) -> int:
        """How many copies of the card there are: 0, 1 or 2."""
        index = Card(card)._index
        return (self._bits >> index & 1) + (self._twins >> index & 1)

    @property
    def distinct(self) -> CardSet:
        """One copy of each card."""
        return cards_of(self._bits)

    @property
    def points(self) -> int:
        """The total under the default rules."""
        total = 0
        for card in self:
            total += card.points
        return total

    def __iter__(self) -> Iterator[Card]:
        bits = self._bits
        cards = (
            _CLUBS[bits & 0xFFFF] + _DIAMONDS[bits >> 16 & 0xFFFF]
            + _HEARTS[bits >> 32 & 0xFFFF] + _SPADES[bits >> 48]
        )  # fmt: skip
        return iter(sorted([*cards, *cards_of(self._twins)], key=hash) if self._twins else cards)

    def __len__(self) -> int:
        return self._bits.bit_count() + self._twins.bit_count() if self._twins else self._bits.bit_count()

    def __bool__(self) -> bool:
        return self._bits != 0

    def __contains__(self, card: object) -> bool:
        if isinstance(card, Card):
            return self._bits >> card._index & 1 == 1
        return isinstance(card, str) and self._bits >> Card(card)._index & 1 == 1

    def __and__(self, other: Cards) -> CardSet:
        cards = other if isinstance(other, CardSet) else set_of(other)
        return cards_of(self._bits & cards._bits, self._twins & cards._twins)

    def __or__(self, other: Cards) -> CardSet:
        cards = other if isinstance(other, CardSet) else set_of(other)
        return cards_of(self._bits | cards._bits, self._twins | cards._twins)

    def __add__(self, other: Cards) -> CardSet:
        cards = other if isinstance(other, CardSet) else set_of(other)
        return cards_of(self._bits | cards._bits, self._twins | cards._twins | self._bits & cards._bits)

    def __sub__(self, other: Cards) -> CardSet:
        cards = other if isinstance(other, CardSet) else set_of(other)
        absent, twins = ~cards._bits, self._twins
        return cards_of(self._bits & absent | twins & ~cards._twins, twins & absent)

    def __rsub__(self, other: Cards) -> CardSet:
        return set_of(other) - self

    def __xor__(self, other: Cards) -> CardSet:
        cards = set_of(other)
        return (self | cards) - (self & cards)

    __rand__ = __and__
    __ror__ = __or__
    __radd__ = __add__
    __rxor__ = symmetric_difference = __xor__

    def union(self, *others: Cards) -> CardSet:
        for other in others:
            self = self | other
        return self

    def intersection(self, *others: Cards) -> CardSet:
        for other in others:
            self = self & other
        return self

    def difference(self, *others: Cards) -> CardSet:
        for other in others:
            self = self - other
        return self

    def copy(self) -> CardSet:
        return self

    def isdisjoint(self, other: Cards) -> bool:
        return self._bits & set_of(other)._bits == 0

    def issubset(self, other: Cards) -> bool:
        return not self - other

    def issuperset(self, other: Cards) -> bool:
        return not set_of(other) - self

    __le__ = issubset
    __ge__ = issuperset

    def __lt__(self, other: Cards) -> bool:
        cards = set_of(other)
        return self != cards and self <= cards

    def __gt__(self, other: Cards) -> bool:
        return set_of(other) < self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, CardSet):
            return self._bits == other._bits and self._twins == other._twins
        if isinstance(other, (set, frozenset)):
            return not self._twins and frozenset(self) == other
        return NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return CardSet, (str(self),)

    def __str__(self) -> str:
        return " ".join(map(str, self))

    def __repr__(self) -> str:
        return f"CardSet('{self}')"

    def _repr_html_(self) -> str:
        return report.cards_html(self)


Set.register(CardSet)

#: Whatever may stand for some cards: text, one card, or any collection of them.
Cards: TypeAlias = str | Card | Iterable[Card | str]


def card_at(index: int) -> Card:
    """The card with this bit."""
    return _CARDS[index]


def cards_of(bits: int, twins: int = 0) -> CardSet:
    """The cards with these bits."""
    cards = _new(CardSet)
    cards._bits = bits
    cards._twins = twins
    return cards


def set_of(cards: Cards) -> CardSet:
    """Anything that stands for some cards. A third copy is dropped."""
    if isinstance(cards, Card):
        return cards._alone
    if isinstance(cards, CardSet):
        return cards
    if isinstance(cards, str):
        return read_set(cards)
    bits = twins = 0
    for card in cards:
        bit = 1 << Card(card)._index
        bits, twins = bits | bit, twins | bits & bit
    return cards_of(bits, twins)


def words_of(text: str) -> list[str]:
    """Splits text at spaces and commas, keeping ``X1 = 8h`` as one word."""
    return re.sub(r"\s*=\s*", "=", re.sub("[,;\ufeff]", " ", text)).split()


def card_words(text: str) -> list[str]:
    """The one reader of cards as people write them. Each becomes a word such as ``Th``; the rest stays."""
    plain = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    return words_of(_WRITTEN.sub(_spelt, re.sub(r"""[][(){}'"“”‘’、]""", " ", plain)))


def read_cards(cards: Cards) -> list[Card]:
    """The cards in the order given. None may appear more than twice."""
    given = card_words(cards) if isinstance(cards, str) else [cards] if isinstance(cards, Card) else cards
    ordered = [Card(card) for card in given]
    for place, card in enumerate(ordered):
        if ordered[:place].count(card) > 1:
            raise InputError(f"{card} is listed three times, but even two decks have only two of a card.")
    return ordered


def read_set(text: str) -> CardSet:
    return set_of(read_cards(text))


def _suit_shift(suit: str) -> int:
    try:
        return _SUIT_SHIFTS[suit]
    except (KeyError, TypeError):
        raise InputError(f"{suit!r} is not a suit: use 'c', 'd', 'h' or 's'.") from None


# Suit symbols, filled and hollow; the two selectors are what emoji keyboards add after them.
_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f\ufeff")


_RANK_NAMES = "ace two three four five six seven eight nine ten jack queen king"
_RANK_OF = dict(zip(_RANK_NAMES.split(), RANKS, strict=True)) | {"10": "T", "deuce": "2"}
_RANK, _SUIT = rf"(?:10|[{RANKS}])", rf"(?:(?:club|diamond|heart|spade)s?|[{SUITS}])"
_CARD = re.compile(
    rf"joker\s?(?P<joker>[12](?![0{SUITS}]))?|x(?P<x>[12])"
    rf"|(?P<name>{'|'.join(_RANK_OF)}|{_RANK})\s+(?:of\s+)?(?P<of>{_SUIT})(?![a-z])"
    rf"|(?P<rank>{_RANK})(?P<suit>{_SUIT})|(?P<first>{_SUIT})\s?(?P<last>{_RANK})",
    re.IGNORECASE,
)
#: Some cards with nothing between them, that are not a part of a longer word.
_WRITTEN = re.compile(rf"(?<!\w)(?>{re.sub(r'P<[a-z]+>', ':', _CARD.pattern)})+(?!\w)", re.IGNORECASE)


def _spelt(written: re.Match[str]) -> str:
    names = []
    for card in _CARD.finditer(written[0]):
        rank, suit = card["name"] or card["rank"] or card["last"], card["of"] or card["suit"] or card["first"]
        joker = f"X{card['joker'] or card['x'] or 1}"
        names.append(_RANK_OF.get(rank.lower(), rank.upper()) + suit[0].lower() if rank else joker)
    return " ".join(names)


def _read_card(text: object) -> Card:
    if isinstance(text, str) and (card := _BY_NAME.get(text) or _BY_NAME.get(" ".join(card_words(text)))):
        return card
    raise InputError(
        f"{text!r} is not a card: write a rank ({RANKS}) and a suit ({SUITS}), such as '7h', "
        "or 'X1' or 'X2' for a joker."
    )


def _make_card(index: int) -> Card:
    card = _new(Card)
    joker = index >= FIRST_JOKER
    rank = 0 if joker else index % 16 + 1
    fields = {
        "_index": index,
        "_alone": cards_of(1 << index),
        "is_joker": joker,
        "rank": rank,
        "suit": "" if joker else SUITS[index // 16],
        "points": 15 if joker else min(rank, 10),
    }
    for name, value in fields.items():
        object.__setattr__(card, name, value)
    return card


class _SuitCards(dict[int, tuple[Card, ...]]):
    """The cards for each 16-bit pattern of one suit, worked out on first use."""

    def __init__(self, shift: int) -> None:
        self._shift = shift

    def __missing__(self, bits: int) -> tuple[Card, ...]:
        cards = self[bits] = tuple(_CARDS[self._shift + rank] for rank in range(16) if bits >> rank & 1)
        return cards


_CARDS = {index: _make_card(index) for index in range(63) if (NATURALS | JOKERS) >> index & 1}
_BY_NAME = {str(card): card for card in _CARDS.values()}
_CLUBS, _DIAMONDS, _HEARTS, _SPADES = map(_SuitCards, _SUIT_SHIFTS.values())
