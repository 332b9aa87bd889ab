import itertools

import pytest

from sim.native import llvm
from sim.native.kernel import Kernel
from sim.native.library import function_at
from sim.native.lowering import Lowering, Metadata

LIMIT = 3


def arithmetic(a: int, b: int) -> int:
    return a // (b or 1) * 1000 + a % (b or 1) * 10 - (-a ^ ~b) + (a << 2 >> 1) + min(a, b) * max(a, abs(b))


def logic(a: int, b: int) -> int:
    return ((a and b) or 7) + 10 * (-LIMIT < a <= b) + 100 * (not a) + (1000 if a != b else ~int(a > 0))


def loops(a: int, b: int) -> int:
    total = 0
    for step in range(a, b):
        if step == 1:
            continue
        step += 100  # As in Python, this does not move the loop on.
        total += step
    for step in range(LIMIT, a, -2):
        total ^= step
    while True:
        a, b = b, a + 1
        if a > LIMIT:
            break
    return total * 100 + a - b


def lists(a: int, b: int) -> int:
    return [a, b][0]


def body_of(function, metadata=None):
    return Lowering(Kernel(function, False, False, False), lambda *_: "", {}, metadata).body


@pytest.mark.parametrize("function", [arithmetic, logic, loops])
def test_a_kernel_means_what_it_means_in_python(function):
    body = body_of(function, metadata := Metadata())
    module = llvm.parse(metadata.module([f"define i64 @f(i64 %a, i64 %b) {{\n{body}\n}}"]))
    llvm.optimise(module)
    library = llvm.Library(llvm.emit(module))
    native = function_at(library.address("f"), 2)
    for a, b in itertools.product(range(-7, 8), repeat=2):
        assert native(a, b) == function(a, b), (a, b)


def test_anything_else_is_refused_with_its_line():
    with pytest.raises(SyntaxError, match=r"cannot say `\[a, b\]`") as caught:
        body_of(lists)
    assert caught.value.lineno == lists.__code__.co_firstlineno + 1
