"""CPython's hashes of the values whose hashes are the same in every process. They decide a set's order."""

from __future__ import annotations

from typing import Any

from sim.cards.cards import Card, CardSet
from sim.compiler.machine import Machine
from sim.compiler.prelude.sequences import each_in
from sim.compiler.primitives.objects import is_fixed
from sim.compiler.primitives.scalars import is_scalar, is_sometimes_int
from sim.compiler.registry import primitive
from sim.compiler.values import Scalar, Value, integer

# The primes of xxHash, as signed words.
_PRIME_1, _PRIME_2, _PRIME_5 = -7046029288634856825, -4417276706812531889, 2870177450012600261


def python_hash(value: Any) -> int | None:
    """`hash(value)` for ints, cards, and tuples and sets of those. None for anything else."""
    if isinstance(value, Card):
        return value._index
    if isinstance(value, tuple):
        return _tuple_hash(value)
    if isinstance(value, (CardSet, frozenset)):
        return _set_hash(value)
    if not is_scalar(value) or not is_sometimes_int(value):
        return None
    if abs(value) >= 2**51 or value != int(value):
        raise OverflowError("a fraction or a very large int in a set whose order matters")
    return -2 if value == -1 else int(value)


@primitive
def _word(m: Machine, operation: Scalar, left: Scalar, right: Scalar) -> Value:
    """An LLVM operation on two words. It wraps around, as C's unsigned arithmetic does."""
    return integer(m.block.let(f"{operation.known} i64 {m.block.as_int(left)}, {m.block.as_int(right)}"))


def _tuple_hash(items: Any) -> int | None:
    """See tupleobject.c."""
    code = _with_parts(_word("add", _PRIME_5, 0), items)
    return None if code is None else _word("add", code, len(items) ^ _PRIME_5 ^ 3527539)


def _with_parts(code: Any, items: Any) -> Any:
    if is_fixed(items):  # Unrolled, so that a part without a hash is seen to be on every path.
        return _with_parts(_with_part(code, items[0]), items[1:]) if items else code
    for each in items:
        code = _with_part(code, each)
    return code


def _with_part(code: int | None, part: Any) -> int | None:
    lane = python_hash(part)
    if code is None or lane is None:
        return None
    code = _word("add", code, _word("mul", lane, _PRIME_2))
    return _word("mul", _word("or", _word("shl", code, 31), _word("lshr", code, 33)), _PRIME_1)


def _set_hash(items: Any) -> int | None:
    """See setobject.c."""
    code = (len(items) + 1) * 1927868237
    for each in items if isinstance(items, CardSet) else each_in(items._keys):
        part = python_hash(each)
        if part is None:
            return None
        code ^= _word("mul", part ^ 89869747 ^ _word("shl", part, 16), 3644798167)
    code ^= _word("lshr", code, 11) ^ _word("lshr", code, 25)
    return _word("add", _word("mul", code, 69069), 907133923)
