"""Random numbers: SplitMix64, whose whole state is one word, so each deal and seat has its own stream."""

from __future__ import annotations

from sim.engine import layout as at
from sim.native.kernel import Words, exported_kernel, kernel
from sim.native.primitives import high_product, shift_down

STEP = 0x9E3779B97F4A7C15 - 2**64
_FIRST_FACTOR = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_FACTOR = 0x94D049BB133111EB - 2**64


@kernel
def scramble(word: int) -> int:
    word = (word ^ shift_down(word, 30)) * _FIRST_FACTOR
    word = (word ^ shift_down(word, 27)) * _SECOND_FACTOR
    return word ^ shift_down(word, 31)


@kernel
def stream_for(key: int, number: int) -> int:
    """The start of stream `number` of those that belong to `key`."""
    return scramble(key + number * STEP)


@kernel
def next_word(game: Words, stream: int) -> int:
    """64 random bits from the stream kept in the word `stream`."""
    game[stream] += STEP
    return scramble(game[stream])


@kernel
def below(game: Words, stream: int, n: int) -> int:
    """A number from 0 to n - 1: the random bits, read as a fraction, times n. The bias is n in 2**64."""
    return high_product(next_word(game, stream), n)


@exported_kernel
def seat_random(game: Words) -> int:
    """53 bits, as many as a float holds."""
    return shift_down(next_word(game, at.SEAT_STREAMS + game[at.SEAT]), 11)


@exported_kernel
def seat_below(game: Words, n: int) -> int:
    return below(game, at.SEAT_STREAMS + game[at.SEAT], n)


@kernel
def seed_seats(game: Words, stream: int) -> None:
    """Gives each seat its own stretch of one stream, 2**56 numbers long."""
    for seat in range(at.MAX_PLAYERS):
        game[at.SEAT_STREAMS + seat] = stream + (seat << 56) * STEP
