"""The native side of the few definitions in `sim.cards` that are tuned for the interpreter."""

from __future__ import annotations

import types
from collections.abc import Iterator
from typing import Any

from sim.cards import cards, plays
from sim.cards.cards import FIRST_JOKER, RANKS, SUITS, Card, CardSet
from sim.cards.plays import LayOff, Meld
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.objects import choose, evaluated, is_known, record
from sim.compiler.primitives.scalars import count_bits, without_lowest_bit, word_of
from sim.compiler.registry import extends, replaces
from sim.compiler.values import text_word, word_text

_SUIT_WORDS = tuple(map(text_word, SUITS))
_POINTS = tuple(cards._CARDS[index].points if index in cards._CARDS else 0 for index in range(64))
_NAME_WORDS = tuple(text_word(str(cards._CARDS.get(index, ""))) for index in range(64))


@replaces(cards.card_at)
def _card_at(index: int) -> Card:
    return record(Card, index_of(index) & 63)  # The mask lets LLVM drop the checks on `1 << index`.


@replaces(cards.cards_of)
def _cards_of(bits: int) -> CardSet:
    return record(CardSet, bits)


@replaces(plays.meld_of)
def _meld_of(bits: int, stands: int) -> Meld:
    return record(Meld, bits, stands)


@replaces(plays.lay_off_of)
def _lay_off_of(index: int, stands: int, number: int, meld_bits: int) -> LayOff:
    return record(LayOff, index, stands, number, meld_bits)


@extends(Card)
class _Card:
    _index: int

    @property
    def is_joker(self) -> bool:
        return self._index >= FIRST_JOKER

    @property
    def rank(self) -> int:
        return choose(self._index >= FIRST_JOKER, 0, (self._index & 15) + 1)

    @property
    def suit(self) -> str:
        return word_text(choose(self._index >= FIRST_JOKER, 0, _SUIT_WORDS[self._index >> 4 & 3]))

    @property
    def points(self) -> int:
        return _POINTS[self._index & 63]

    def __str__(self) -> str:
        return word_text(_NAME_WORDS[self._index & 63])


@extends(CardSet)
class _CardSet:
    _bits: int

    def __iter__(self) -> Iterator[Card]:
        bits = self._bits
        while True:
            if not bits:
                return
            yield record(Card, count_bits("cttz", bits))
            bits = without_lowest_bit(bits)

    def __len__(self) -> int:
        return count_bits("ctpop", self._bits)


@replaces(cards._suit_shift)
def _suit_shift(suit: str) -> int:
    if not isinstance(suit, str):
        raise TypeError
    shift = choose(
        suit == "c", 0, choose(suit == "d", 16, choose(suit == "h", 32, choose(suit == "s", 48, -1)))
    )
    if shift < 0:
        raise ValueError
    return shift


@replaces(cards._read_card)
def _read_card(text: Any) -> Card:
    if not isinstance(text, str):
        raise TypeError
    if is_known(text):
        return evaluated(cards._read_card, text)
    return cards.card_at(_index_named(word_text(word_of(text))))


@outlined
def _index_named(text: str) -> int:
    rank, suit = text[:-1].upper(), text[-1].lower()
    if rank == "X":
        return FIRST_JOKER + "12".index(suit)
    if len(rank) != 1 and rank != "10":
        raise ValueError
    return 16 * ("cdhs♣♦♥♠♧♢♡♤".index(suit) & 3) + (9 if rank == "10" else RANKS.index(rank))


@replaces(cards.words_of)
def _words_of(text: str) -> list[str]:
    """Text that needs more than this has a word which is no card."""
    return text.replace(",", " ").split()


def _at_once_if_known(read: Any) -> None:
    as_written = outlined(types.FunctionType(read.__code__, read.__globals__))
    replaces(read)(lambda text: evaluated(read, text) if is_known(text) else as_written(text))


_at_once_if_known(cards.read_bits)
_at_once_if_known(plays.read_meld)
