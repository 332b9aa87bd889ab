"""Every value that the `cards` column can take under some rules, and what the log's keys stand for."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.cards.cards import JOKERS, NATURALS, SUITS, cards_of
from sim.cards.plays import Meld
from sim.engine.columns import CODE_SHIFT, RANK_SHIFT, SIZE_SHIFT, SUIT_SHIFT
from sim.engine.log import KEY_BITS, NO_CARDS
from sim.native import K
from sim.rules.rules import Rules
from sim.strategy.setup import deck_bits, new_block
from sim.strategy.view import View


@dataclass(frozen=True, eq=False)
class _Names:
    dtype: pd.CategoricalDtype
    keys: list[int]
    cards: list[int]


def _entries(rules: Rules) -> Iterator[tuple[int, Meld]]:
    deck = cards_of(deck_bits(rules))
    for card in deck:
        yield card._index, Meld(card)
    for joker in deck & cards_of(JOKERS):
        for card in cards_of(NATURALS):
            laid = Meld(joker, {joker: card})
            yield K.lay_off_key(laid._bits, laid._stands), laid
    for meld in View(new_block(rules, 2), rules).melds(deck):
        yield K.meld_key(meld._bits, meld._stands), meld


@functools.cache
def _names(aces: str, jokers: int) -> _Names:
    keys, melds = zip(*_entries(Rules(aces=aces, jokers=jokers)), strict=True)
    return _Names(
        pd.CategoricalDtype([str(meld) for meld in melds]), list(keys), [meld._bits for meld in melds]
    )


def cards_dtype(rules: Rules) -> pd.CategoricalDtype:
    """Single cards, then jokers with what they stand for, then melds."""
    return _names(rules.aces, rules.jokers).dtype


@functools.lru_cache(maxsize=8)
def key_facts(rules: Rules) -> np.ndarray:
    """By key, the word that `spread_moves` reads."""
    names, block = _names(rules.aces, rules.jokers), new_block(rules, 2)
    facts = np.zeros(1 << KEY_BITS, np.int64)
    facts[NO_CARDS] = -1 << RANK_SHIFT
    for code, (key, bits) in enumerate(zip(names.keys, names.cards, strict=True)):
        rank = suit = -1
        if bits.bit_count() == 1:
            (card,) = cards_of(bits)
            rank, suit = card.rank, -1 if card.is_joker else SUITS.index(card.suit)
        facts[key] = (
            K.points(block.at, bits)
            | bits.bit_count() << SIZE_SHIFT
            | (rank & 0xFF) << RANK_SHIFT
            | (suit & 0xFF) << SUIT_SHIFT
            | code << CODE_SHIFT
        )
    return facts
