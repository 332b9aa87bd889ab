"""A game's block of words, set up for some rules and a seed."""

from __future__ import annotations

import functools
import hashlib
import secrets
import struct
from collections.abc import Iterable, Mapping, Sequence, Set

from sim.cards.cards import ACES, FIRST_JOKER, JOKERS, NATURALS, CardSet, cards_of
from sim.engine import layout as at
from sim.engine.log import ROWS_BESIDES_TURNS, points_played
from sim.errors import InputError, shown, whole_number
from sim.native.memory import Block
from sim.rules.rules import Rules, all_options, card_values, game_of

# The highest rank that can begin a run of three.
_LAST_START = {"low": 11, "either": 12, "wrap": 13}
# By the number of decks. The jokers come last, so a pack with fewer is a shorter stock.
_FULL_STOCK = {
    decks: bytes(card._index for bits in (NATURALS, JOKERS) for card in [*cards_of(bits)] * decks)
    for decks in (1, 2)
}
#: Seeds are written to JSON and typed by hand, so drawn ones are short.
_DRAWN_SEED_BITS = 32
HIGHEST_SCORE = 1_000_000


def deck_of(rules: Rules, n_players: int) -> CardSet:
    jokers = (1 << rules.jokers) - 1
    twins = NATURALS | jokers >> 2 << FIRST_JOKER if rules.n_decks(n_players) == 2 else 0
    return cards_of(NATURALS | (jokers & 3) << FIRST_JOKER, twins)


def cards_at(words: memoryview, word: int) -> CardSet:
    return cards_of(words[word], words[at.TWINS[word]])


def put_cards(words: memoryview, word: int, cards: CardSet) -> None:
    words[word], words[at.TWINS[word]] = cards._bits, cards._twins


def on_the_table(words: memoryview) -> CardSet:
    return cards_of(
        words[at.TABLE_CARDS] | words[at.TABLE_ONCE], words[at.TABLE_CARDS] & words[at.DECK_TWINS]
    )


def lists_melds(rules: Rules) -> bool:
    """Whether there are few enough ways to meld for a table to have a category for each."""
    return rules.jokers <= 2 and not game_of(rules).cuts


def has_wide_log(rules: Rules) -> bool:
    """See `sim.engine.log`."""
    return not lists_melds(rules) or points_played in game_of(rules).kernels


@functools.lru_cache(maxsize=256)
def _blank_game(rules: Rules, n_players: int) -> Block:
    """A block that holds the rules and what follows from them."""
    block = Block.zeros(at.GAME_WORDS)
    words = block.words
    for name, word in at.RULE_WORDS.items():
        words[word] = all_options()[name].word(getattr(rules, name))
    put_cards(words, at.DECK, deck_of(rules, n_players))
    block.write_bytes(at.FULL_STOCK, _FULL_STOCK[rules.n_decks(n_players)])
    words[at.WIDE_LOG] = has_wide_log(rules)
    words[at.RUN_STARTS] = ACES * ((1 << _LAST_START[rules.aces]) - 1)
    words[at.EXOTIC] = rules.jokers > 0 or rules.aces != "low"
    words[at.HOUSE_PLAY] = any(
        (words[at.EXOTIC], rules.multiple_melds, rules.lay_off_needs_meld, rules.discard_to_go_out)
    )
    encoding = game_of(rules).encoding
    words[at.OBSERVATION_SIZE], words[at.N_ACTIONS] = encoding.observation_size, len(encoding.actions)
    values = card_values(rules)
    by_bit = {card._index: points for card, points in values.items()}
    block.write_bytes(at.CARD_POINTS, bytes(by_bit.get(index, 0) for index in range(64)))
    for digit in range(at.POINT_DIGITS):
        words[at.DIGIT_CARDS + digit] = CardSet(card for card in values if values[card] >> digit & 1)._bits
    words[at.DEAR_CARDS] = CardSet(card for card in values if values[card] > 15)._bits
    words[at.ODD_POINTS] = any(values[card] != card.points for card in cards_of(NATURALS))
    return block


def most_moves(max_turns: int) -> int:
    """A turn has a draw, a discard and perhaps a reshuffle. Each card dug up was discarded once."""
    return 3 * max_turns + ROWS_BESIDES_TURNS


def with_history(block: Block, room: int | None = None) -> Block:
    """A copy that keeps its history, with room for this many more moves: by default, for a whole game."""
    used = at.HISTORY + block.words[at.HISTORY_SIZE]
    room = most_moves(block.words[at.MAX_TURNS]) if room is None else room
    copy = Block(block.words[:used].tobytes() + bytes(8 * room))
    copy.words[at.HISTORY_ROOM] = len(copy.words) - at.HISTORY
    return copy


def new_block(rules: Rules, n_players: int, hand_size: int = 0, seed: int = 0) -> Block:
    block = _blank_game(rules, n_players).copy()
    words = block.words
    words[at.N_PLAYERS] = n_players
    words[at.HAND_SIZE] = hand_size
    words[at.GAMES_LEFT] = -1
    # The generator can be run backwards, but the hash cannot: one stream tells nothing of another.
    keys = struct.unpack("<4q", hashlib.sha256(f"{seed:x}".encode()).digest())
    for word, key in zip((at.DEAL_KEY, at.SHUFFLE_KEY, at.SEATING_KEY, at.PLAYER_KEY), keys, strict=True):
        words[word] = key
    return block


def checked_score(score: object, rules: Rules) -> int:
    return whole_number("A score", score, -HIGHEST_SCORE * game_of(rules).all_score, HIGHEST_SCORE)


def ends_match(scores: Sequence[int], target: int | None) -> bool:
    """Whether one player leads alone, at or above the target."""
    return bool(target and scores and max(scores) >= target and list(scores).count(max(scores)) == 1)


def checked_scores(given: object, n_players: int, rules: Rules, target: int | None) -> tuple[int, ...]:
    """The scores of a match that is not yet over."""
    if isinstance(given, str | Mapping | Set) or not isinstance(given, Iterable):
        raise InputError(
            f"scores must be a list in the order of the line-up, such as [90, 40], not {shown(given)}."
        )
    scores = tuple(checked_score(score, rules) for score in given)
    if len(scores) != n_players:
        raise InputError(f"scores needs one for each of the {n_players} players, not {len(scores)}.")
    check_under_way(scores, target)
    return scores


def check_under_way(scores: Sequence[int], target: int | None) -> None:
    if ends_match(scores, target):
        raise InputError(
            f"With a score of {max(scores):,}, a match to {target:,} is over. Give lower scores, or a higher "
            "target (--target)."
        )


def checked_seed(seed: int | None) -> int:
    """The seed as an int; a new one for None."""
    if seed is None:
        return secrets.randbits(_DRAWN_SEED_BITS)
    if (seed := whole_number("seed", seed, 0)).bit_length() > 256:
        raise InputError("seed must fit in 256 bits.")
    return seed
