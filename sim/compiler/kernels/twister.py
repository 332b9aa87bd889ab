"""The Mersenne Twister of `random.Random` (see _randommodule.c). Its state is 624 words and a place."""

from __future__ import annotations

from sim.compiler.kernels import native
from sim.native.kernel import Words

SIZE = 624
_MASK = 0xFFFFFFFF


@native()
def twister_seed(state: Words, seed: int) -> int:
    state[0] = 19650218
    for place in range(1, SIZE):
        state[place] = 1812433253 * (state[place - 1] ^ state[place - 1] >> 30) + place & _MASK
    place = 1
    for turn in range(2 * SIZE - 1):
        before, half = state[place - 1] ^ state[place - 1] >> 30, turn & 1 if seed >> 32 else 0
        if turn < SIZE:
            state[place] = (state[place] ^ before * 1664525) + (seed >> 32 * half) + half & _MASK
        else:
            state[place] = (state[place] ^ before * 1566083941) - place & _MASK
        place += 1
        if place == SIZE:
            state[0], place = state[SIZE - 1], 1
    state[0], state[SIZE] = 0x80000000, 0
    return 0


@native()
def twister_next(state: Words) -> int:
    """32 bits."""
    place = state[SIZE]
    state[SIZE] = (place + 1) % SIZE
    word = state[place] & 0x80000000 | state[state[SIZE]] & 0x7FFFFFFF
    state[place] = word = state[(place + 397) % SIZE] ^ word >> 1 ^ (word & 1) * 0x9908B0DF
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18
