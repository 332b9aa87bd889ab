"""`sim.deadwood`, on a scratch game that has only rules and a table."""

from __future__ import annotations

from typing import Any

from sim.cards.cards import Card, CardSet, bits_of
from sim.cards.plays import Meld
from sim.compiler.prelude.views import meld_at
from sim.compiler.primitives.objects import evaluated, is_fixed, is_known, is_live, refuse
from sim.compiler.primitives.scalars import scratch_words, set_word, word_at
from sim.compiler.registry import replaces
from sim.engine import layout as at
from sim.native import K
from sim.rules.rules import MIN_PLAYERS, Rules, as_rules
from sim.strategy.positions import deadwood
from sim.strategy.setup import new_block


def _word_under(rules: Any, word: int) -> int:
    return new_block(as_rules(rules), MIN_PLAYERS).words[word]


def _rule_word(rules: Any, word: int) -> int:
    if is_known(rules):
        return evaluated(_word_under, rules, word)
    return word_at(rules._at, word)


def _set_rules(game: int, rules: Any, word: int = 0) -> None:
    if word < at.FIXED_WORDS:
        set_word(game, word, _rule_word(rules, word))
        _set_rules(game, rules, word + 1)


def _distinct_bits(cards: Any) -> int:
    if isinstance(cards, (CardSet, Meld)):
        return cards._bits
    if isinstance(cards, (Card, str)):
        return bits_of(cards)
    bits = 0
    for card in cards:
        if bits & bits_of(Card(card)):
            raise ValueError
        bits |= bits_of(Card(card))
    return bits


@replaces(deadwood)
def _deadwood(hand: Any, table: Any = (), rules: Any = None) -> int:
    if isinstance(table, str) or not (is_known(rules) or isinstance(rules, Rules)):
        refuse(
            "`deadwood` with a table or rules given as text or a dict", "pass `view.table` and `view.rules`"
        )
    bits = _distinct_bits(hand)
    if not is_fixed(table) and is_live(table) and _is_real_table(table, rules):
        game = table._view._at
    else:
        melds = table if isinstance(table, (list, tuple)) else list(table)
        game = scratch_words(at.GAME_WORDS, at.VISIBLE)
        _set_rules(game, rules)
        for each in melds:
            meld = Meld(each)
            if not _is_free(game, _distinct_bits(each)) or K.set_out_meld(game, meld._bits, meld._stands) < 0:
                raise ValueError
    if not _is_free(game, bits):
        raise ValueError
    return K.points(game, K.unmatched(game, bits))


def _is_real_table(table: Any, rules: Any) -> bool:
    """Whether this is `view.table`, under the rules of that game as far as they bear on deadwood."""
    if table._read is not meld_at:
        return False
    game = table._view._at
    return (
        _share(game, rules, at.ACE_RULE, at.ACE_RULE + 1)
        and _share(game, rules, at.DECK, at.DECK + 1)
        and _share(game, rules, at.DIGIT_CARDS, at.DIGIT_CARDS + at.POINT_DIGITS)
    )


def _share(game: int, rules: Any, word: int, stop: int) -> bool:
    """Whether the game and the rules agree in these words. It recurses so that each `word` is a constant."""
    return word == stop or (
        word_at(game, word) == _rule_word(rules, word) and _share(game, rules, word + 1, stop)
    )


def _is_free(game: int, bits: int) -> bool:
    return bits & ~(word_at(game, at.DECK) & ~word_at(game, at.TABLE_CARDS)) == 0
