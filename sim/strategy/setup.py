"""A game's block of words, set up for some rules and a seed."""

from __future__ import annotations

import hashlib
import struct

from sim.engine import layout as at
from sim.engine.native.memory import Block
from sim.game.cards import ACES, FIRST_JOKER, JOKERS, NATURALS, cards_of
from sim.game.rules import CHOICES, Rules

# The highest rank that can begin a run of three.
_LAST_START = {"low": 11, "either": 12, "wrap": 13}
# The jokers come last, so a deck with fewer is a shorter stock.
_FULL_STOCK = bytes(card._index for card in cards_of(NATURALS | JOKERS))


def deck_bits(rules: Rules) -> int:
    return NATURALS | ((1 << rules.jokers) - 1) << FIRST_JOKER


def new_block(rules: Rules, n_players: int, hand_size: int = 0, seed: int = 0) -> Block:
    block = Block.zeros(at.GAME_WORDS)
    words = block.words
    for name, word in at.RULE_WORDS.items():
        value = getattr(rules, name)
        words[word] = CHOICES[name].index(value) if name in CHOICES else int(value or 0)
    words[at.N_PLAYERS] = n_players
    words[at.HAND_SIZE] = hand_size
    words[at.DECK] = deck_bits(rules)
    block.write_bytes(at.FULL_STOCK, _FULL_STOCK)
    words[at.RUN_STARTS] = ACES * ((1 << _LAST_START[rules.aces]) - 1)
    words[at.EXOTIC] = rules.jokers > 0 or rules.aces != "low"
    words[at.HOUSE_PLAY] = (
        words[at.EXOTIC] or rules.multiple_melds or rules.lay_off_needs_meld or rules.discard_to_go_out
    )
    words[at.GAMES_LEFT] = -1
    # The generator can be run backwards, but the hash cannot: one stream tells nothing of another.
    keys = struct.unpack("<4q", hashlib.sha256(f"{seed:x}".encode()).digest())
    for word, key in zip((at.DEAL_KEY, at.SHUFFLE_KEY, at.SEATING_KEY, at.PLAYER_KEY), keys, strict=True):
        words[word] = key
    return block
