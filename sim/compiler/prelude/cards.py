"""The native side of the few definitions in `sim.cards` that are tuned for Python, and of `sim.deadwood`."""

from __future__ import annotations

import types
from collections.abc import Iterator
from typing import Any

from sim.cards import cards, plays
from sim.cards.cards import FIRST_JOKER, NATURALS, RANKS, SUITS, Card, CardSet, cards_of, read_cards, set_of
from sim.cards.plays import LayOff, Meld
from sim.compiler.prelude.formatting import checked
from sim.compiler.prelude.sequences import for_each, index_of
from sim.compiler.primitives import scalars
from sim.compiler.primitives.buffers import outlined
from sim.compiler.primitives.objects import choose, evaluated, is_fixed, is_known, is_live, record, refuse
from sim.compiler.registry import extends, replaces
from sim.compiler.values import text_word, word_text
from sim.engine import layout as at
from sim.games import GAMES
from sim.native import K
from sim.rules.rules import MAX_PLAYERS, Rules, as_rules
from sim.strategy.positions import deadwood
from sim.strategy.setup import new_block
from sim.strategy.view import MOST_CARDS, View

_SUIT_WORDS = tuple(map(text_word, SUITS))
_CUTS = tuple(game.cuts for game in GAMES.values())
_POINTS = tuple(cards._CARDS[index].points if index in cards._CARDS else 0 for index in range(64))
_NAME_WORDS = tuple(text_word(str(cards._CARDS.get(index, ""))) for index in range(64))


@replaces(cards.card_at)
def _card_at(index: int) -> Card:
    return record(Card, index_of(index) & 63)  # The mask lets LLVM drop the checks on `1 << index`.


@replaces(cards.cards_of)
def _cards_of(bits: int, twins: int = 0) -> CardSet:
    return record(CardSet, bits, twins)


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
    def _alone(self) -> CardSet:
        return record(CardSet, 1 << self._index, 0)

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
    _twins: int

    def __iter__(self) -> Iterator[Card]:
        bits, twins = self._bits, self._twins
        while True:
            if not bits:
                return
            yield record(Card, scalars.count_bits("cttz", bits))
            rest = scalars.without_lowest_bit(bits)
            bits, twins = rest | twins, twins & rest

    def __len__(self) -> int:
        return scalars.count_bits("ctpop", self._bits) + scalars.count_bits("ctpop", self._twins)


@replaces(cards._suit_shift)
def _suit_shift(suit: str) -> int:
    shift = choose(checked(suit) == "c", 0, choose(suit == "d", 16, -1))
    shift = choose(suit == "h", 32, choose(suit == "s", 48, shift))
    if shift < 0:
        raise ValueError
    return shift


@replaces(cards._read_card)
def _read_card(text: Any) -> Card:
    if is_known(checked(text)):
        return evaluated(cards._read_card, text)
    return cards.card_at(_index_named(word_text(scalars.word_of(text))))


@outlined
def _index_named(text: str) -> int:
    rank, suit = text[:-1].upper(), text[-1].lower()
    if rank == "X":
        return FIRST_JOKER + "12".index(suit)
    if len(rank) != 1 and rank != "10":
        raise ValueError
    return 16 * ("cdhs♣♦♥♠♧♢♡♤".index(suit) & 3) + (9 if rank == "10" else RANKS.index(rank))


@replaces(cards.card_words)
def _card_words(text: str) -> list[str]:
    """Text that needs more than this has a word which is no card."""
    return text.replace(",", " ").split()


def _at_once_if_known(read: Any) -> None:
    as_written = outlined(types.FunctionType(read.__code__, read.__globals__))
    replaces(read)(lambda text: evaluated(read, text) if is_known(text) else as_written(text))


_at_once_if_known(cards.read_set)
_at_once_if_known(plays.read_meld)


# `sim.deadwood` asks the engine about a scratch game that has only rules and a table.

_DIGIT_WORDS = range(at.DIGIT_CARDS, at.DIGIT_CARDS + at.POINT_DIGITS)
_DEADWOOD_WORDS = (at.GAME, at.ACE_RULE, at.DECK, at.DECK_TWINS, *_DIGIT_WORDS)


def _word_under(rules: Any, word: int) -> int:
    return new_block(as_rules(rules), MAX_PLAYERS).words[word]


def _rule_word(rules: Any, word: int) -> int:
    return evaluated(_word_under, rules, word) if is_known(rules) else scalars.word_at(rules._at, word)


def _set_rules(game: int, rules: Any, word: int = 0) -> None:
    if word < at.FIXED_WORDS:
        scalars.set_word(game, word, _rule_word(rules, word))
        _set_rules(game, rules, word + 1)


def _listed_cards(cards: Any) -> CardSet:
    if isinstance(cards, (CardSet, Card, str)):
        return set_of(cards)
    return cards.cards if isinstance(cards, Meld) else set_of(read_cards(cards))


@replaces(deadwood)
def _deadwood(hand: Any, table: Any = (), rules: Any = None, *, wild: Any = None) -> int:
    if isinstance(table, str) or not (is_known(rules) or isinstance(rules, Rules)):
        refuse(
            "`deadwood` with a table or rules given as text or a dict", "pass `view.table` and `view.rules`"
        )
    held = _listed_cards(hand)
    if wild is None and not is_fixed(table) and is_live(table) and _is_real_table(table, rules):
        game = table._view._at
    else:
        melds = table if isinstance(table, (list, tuple)) else list(table)
        game = scalars.scratch_words(at.GAME_WORDS, at.HANDS)
        _set_rules(game, rules)
        scalars.set_word(game, at.WILD, 0 if wild is None else cards_of(NATURALS).of_rank(wild)._bits)
        for each in melds:
            meld = Meld(each)
            if not _is_free(game, _listed_cards(each)) or K.set_out_meld(game, meld._bits, meld._stands) < 0:
                raise ValueError
    is_wild = scalars.word_at(game, at.WILD) != 0
    if is_wild != _CUTS[scalars.word_at(game, at.GAME)] or is_wild != (wild is not None):
        raise ValueError
    if not _is_free(game, held) or (is_wild and len(held) > MOST_CARDS + 1):
        raise ValueError
    return K.deadwood(game, held._bits, held._twins)


def _is_real_table(table: Any, rules: Any) -> bool:
    """Whether this is `view.table`, under the rules of that game as far as they bear on deadwood."""
    return table._read is View._meld_at and not for_each(
        lambda word: scalars.word_at(table._view._at, word) != _rule_word(rules, word), _DEADWOOD_WORDS
    )


def _is_free(game: int, held: CardSet) -> bool:
    return held <= cards_of(
        scalars.word_at(game, at.DECK) & ~scalars.word_at(game, at.TABLE_CARDS), K.off_table_twins(game)
    )
