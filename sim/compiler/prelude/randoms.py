"""A `random.Random` that the game itself has seeded. One that it has not is left to the interpreter."""

from __future__ import annotations

import random
from types import FunctionType
from typing import Any

from sim.compiler.calls import new_instance
from sim.compiler.kernels.twister import SIZE, twister_next, twister_seed
from sim.compiler.machine import Machine
from sim.compiler.prelude.sequences import index_of
from sim.compiler.primitives.buffers import need_order, new_memory
from sim.compiler.primitives.objects import address_of, load_field, refuse
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import MISSING, extends, primitive, replaces
from sim.compiler.values import NONE, Object, Value

_UNSEEDED = "a generator of `random` that the game has not seeded"
_SEED_IT = "use `view.rng`, or make `random.Random(view.rng.randrange(2**32))` in `start_game`"
_AS_WRITTEN = (
    *("_randbelow", "randint", "choice", "choices", "sample", "shuffle", "uniform", "triangular"),
    *("gauss", "normalvariate", "lognormvariate", "expovariate", "gammavariate", "betavariate"),
)

_blank = primitive(lambda m: new_instance(m, random.Random))


@primitive
def _expect_a_seed(m: Machine, generator: Object) -> Value:
    refusal = Unsupported(_UNSEEDED, _SEED_IT)
    if generator.meta.is_global:
        raise refusal
    m.refuse_if(lambda: twister_seed.__name__ not in m.declarations, refusal)
    return NONE


@replaces(random.Random)
def _random(x: Any = None, /) -> Any:
    generator = _blank()
    if x is not None:
        generator.seed(x)
    return generator


@extends(random.Random)
class _Random:
    _randbelow: Any

    def seed(self, a: Any = None) -> None:
        if not isinstance(a, (int, float)):
            refuse("a seed for `random` that is no number", _SEED_IT)
        if isinstance(a, float):  # Its hash is the seed.
            if not (0 <= a < 1 and (a * 2.0**61).is_integer()):
                raise ValueError("a seed that is a float, but not from `random()`")
            a = int(a * 2.0**61)
        self._state, self.gauss_next = new_memory(SIZE + 1), None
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

    def randrange(self, start: Any, stop: Any = None, step: Any = MISSING) -> int:
        if step is MISSING:
            numbers = range(start) if stop is None else range(start, stop)
        else:
            numbers = range(start, stop, step)
        if len(numbers) == 0:
            raise ValueError
        return numbers[self._randbelow(len(numbers))]


_GLOBALS = vars(random) | {"__name__": __name__}
for _name in _AS_WRITTEN:  # These are plain Python, and differ between versions.
    _original = getattr(random.Random, _name)
    _copy = FunctionType(_original.__code__.replace(co_filename=__file__), _GLOBALS)
    _copy.__defaults__, _copy.__kwdefaults__ = _original.__defaults__, _original.__kwdefaults__
    replaces(_original)(_copy)
