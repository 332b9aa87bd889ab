"""A `random.Random` that the game itself has seeded. One that it has not is left to the interpreter."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from sim.compiler.calls import new_instance
from sim.compiler.machine import Machine
from sim.compiler.ordering import need_order
from sim.compiler.prelude.language import borrowed
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.kernels import native
from sim.compiler.primitives.objects import address_of, load_field, refuse
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import MISSING, extends, primitive, procedure, replaces
from sim.compiler.values import Object
from sim.native.kernel import Words

_UNSEEDED = "a generator of `random` that the game has not seeded"
_SEED_IT = "use `view.rng`, or make `random.Random(view.rng.randrange(2**32))` in `start_game`"
_BORROWED = (
    *("_randbelow", "randrange", "randint", "choice", "choices", "sample", "shuffle", "uniform"),
    *("triangular", "gauss", "normalvariate", "lognormvariate", "expovariate", "gammavariate", "betavariate"),
)
# The state of the Mersenne Twister (see _randommodule.c) is this many words and a place.
_SIZE = 624
_MASK = 0xFFFFFFFF

_blank = primitive(lambda m: new_instance(m, random.Random))


@native()
def twister_seed(state: Words, seed: int) -> int:
    state[0] = 19650218
    for place in range(1, _SIZE):
        state[place] = 1812433253 * (state[place - 1] ^ state[place - 1] >> 30) + place & _MASK
    place = 1
    for turn in range(2 * _SIZE - 1):
        before, half = state[place - 1] ^ state[place - 1] >> 30, turn & 1 if seed >> 32 else 0
        if turn < _SIZE:
            state[place] = (state[place] ^ before * 1664525) + (seed >> 32 * half) + half & _MASK
        else:
            state[place] = (state[place] ^ before * 1566083941) - place & _MASK
        place += 1
        if place == _SIZE:
            state[0], place = state[_SIZE - 1], 1
    state[0], state[_SIZE] = 0x80000000, 0
    return 0


@native()
def twister_next(state: Words) -> int:
    """32 bits."""
    place = state[_SIZE]
    state[_SIZE] = (place + 1) % _SIZE
    word = state[place] & 0x80000000 | state[state[_SIZE]] & 0x7FFFFFFF
    state[place] = word = state[(place + 397) % _SIZE] ^ word >> 1 ^ (word & 1) * 0x9908B0DF
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@procedure
def _expect_a_seed(m: Machine, generator: Object) -> None:
    refusal = Unsupported(_UNSEEDED, _SEED_IT)
    if generator.meta.is_global:
        raise refusal
    m.refuse_in_a_comparison("a random number")
    m.refuse_if(lambda: twister_seed.__name__ not in m.declarations, refusal)


@replaces(random.Random)
def _random(x: Any = None, /) -> Any:
    generator = _blank()
    if x is not None:
        generator.seed(x)
    return generator


@extends(random.Random)
class _Random:
    def seed(self, a: Any = None) -> None:
        if not isinstance(a, (int, float)):
            refuse("a seed for `random` that is no number", _SEED_IT)
        if isinstance(a, float):  # Its hash is the seed.
            if not (0 <= a < 1 and (a * 2.0**61).is_integer()):
                raise ValueError("a seed that is a float, but not from `random()`")
            a = int(a * 2.0**61)
        self._state, self.gauss_next = np.zeros(_SIZE + 1, np.int64)._data, None  # type: ignore[attr-defined]
        twister_seed(address_of(self._state), abs(a))

    def _next(self) -> int:
        _expect_a_seed(self)
        need_order()
        state = load_field(self, "_state")
        if state is MISSING:
            raise ValueError("a generator of `random` that the game has not seeded")
        return twister_next(address_of(state))

    def random(self) -> float:
        return ((self._next() >> 5 << 26) + (self._next() >> 6)) * 2.0**-53

    def getrandbits(self, k: Any, /) -> int:
        count = index_of(k)
        if not 0 < count < 64:
            raise OverflowError("`getrandbits` of none, or of more than 63")
        return self._next() >> 32 - count if count <= 32 else self._next() | self._next() >> 64 - count << 32


for _name in _BORROWED:  # These are plain Python, and differ between versions.
    replaces(getattr(random.Random, _name))(borrowed(getattr(random.Random, _name)))
