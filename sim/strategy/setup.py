"""A game's block of words, set up for some rules and a seed."""

from __future__ import annotations

import functools
import hashlib
import secrets
import struct
from collections.abc import Iterable

from sim.cards.cards import ACES, FIRST_JOKER, JOKERS, NATURALS, bits_of, cards_of
from sim.cards.points import card_values
from sim.engine import layout as at
from sim.engine.log import ROWS_BESIDES_TURNS
from sim.errors import InputError, whole_number
from sim.native.memory import Block
from sim.rules.rules import Rules, all_options, game_of

# The highest rank that can begin a run of three.
_LAST_START = {"low": 11, "either": 12, "wrap": 13}
# The jokers come last, so a deck with fewer is a shorter stock.
_FULL_STOCK = bytes(card._index for card in cards_of(NATURALS | JOKERS))
#: Seeds are written to JSON and typed by hand, so drawn ones are short.
_DRAWN_SEED_BITS = 32


def deck_bits(rules: Rules) -> int:
    return NATURALS | ((1 << rules.jokers) - 1) << FIRST_JOKER


@functools.lru_cache(maxsize=256)
def _blank_game(rules: Rules) -> Block:
    """A block that holds the rules and what follows from them."""
    block = Block.zeros(at.GAME_WORDS)
    words = block.words
    for name, word in at.RULE_WORDS.items():
        words[word] = all_options()[name].word(getattr(rules, name))
    words[at.DECK] = deck_bits(rules)
    block.write_bytes(at.FULL_STOCK, _FULL_STOCK)
    words[at.RUN_STARTS] = ACES * ((1 << _LAST_START[rules.aces]) - 1)
    words[at.EXOTIC] = rules.jokers > 0 or rules.aces != "low"
    words[at.HOUSE_PLAY] = any(
        (words[at.EXOTIC], rules.multiple_melds, rules.lay_off_needs_meld, rules.discard_to_go_out)
    )
    encoding = game_of(rules).encoding
    words[at.OBSERVATION_SIZE], words[at.N_ACTIONS] = encoding.observation_size, len(encoding.actions)
    _write_points(block, rules)
    return block


def _write_points(block: Block, rules: Rules) -> None:
    words, values = block.words, card_values(rules)
    by_bit = {card._index: points for card, points in values.items()}
    block.write_bytes(at.CARD_POINTS, bytes(by_bit.get(index, 0) for index in range(64)))
    for digit in range(at.POINT_DIGITS):
        words[at.DIGIT_CARDS + digit] = bits_of(card for card in values if values[card] >> digit & 1)
    words[at.DEAR_CARDS] = bits_of(card for card in values if values[card] > 15)
    words[at.ODD_POINTS] = any(values[card] != card.points for card in cards_of(NATURALS))


def most_moves(max_turns: int) -> int:
    return 3 * max_turns + ROWS_BESIDES_TURNS


def with_history(block: Block, room: int | None = None) -> Block:
    """A copy that keeps its history, with room for this many more moves: by default, for a whole game."""
    used = at.HISTORY + block.words[at.HISTORY_SIZE]
    room = most_moves(block.words[at.MAX_TURNS]) if room is None else room
    copy = Block(block.words[:used].tobytes() + bytes(8 * room))
    copy.words[at.HISTORY_ROOM] = len(copy.words) - at.HISTORY
    return copy


def new_block(rules: Rules, n_players: int, hand_size: int = 0, seed: int = 0) -> Block:
    block = _blank_game(rules).copy()
    words = block.words
    words[at.N_PLAYERS] = n_players
    words[at.HAND_SIZE] = hand_size
    words[at.GAMES_LEFT] = -1
    # The generator can be run backwards, but the hash cannot: one stream tells nothing of another.
    keys = struct.unpack("<4q", hashlib.sha256(f"{seed:x}".encode()).digest())
    for word, key in zip((at.DEAL_KEY, at.SHUFFLE_KEY, at.SEATING_KEY, at.PLAYER_KEY), keys, strict=True):
        words[word] = key
    return block


def check_under_way(scores: Iterable[int], target: int | None) -> None:
    if target and (highest := max(scores, default=0)) >= target:
        raise InputError(
            f"With a score of {highest:,}, a match to {target:,} is over. Give lower scores, or a higher "
            "target (--target)."
        )


def checked_seed(seed: int | None) -> int:
    """The seed as an int; a new one for None."""
    if seed is None:
        return secrets.randbits(_DRAWN_SEED_BITS)
    if (seed := whole_number("seed", seed, 0)).bit_length() > 256:
        raise InputError("seed must fit in 256 bits.")
    return seed
