"""Calls NumPy's own machine code. Ours names it by symbols, which each process binds before it loads any."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as binding
import numpy as np

from sim.compiler.arrays.words import Number, block, int_ir, label, let, machine, require
from sim.compiler.refusals import Unsupported

_CALL_INFO = b"numpy_1.24_ufunc_call_info"
# Places in the tables of NumPy 2's C interface, and in its `PyArray_ArrFuncs`.
_GET_FUNCTIONS, _TAKE_FLAGS = 365, 28
_SLOTS = {"argmax": 26, "sort": 33, "stable_sort": 35, "argsort": 36, "stable_argsort": 38, "argmin": 46}
_UNDERFLOW, _ALL_FLAGS = 4, 15
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Loop(NamedTuple):
    """A ufunc's loop for some types. Its symbol is the address of the function and its two arguments."""

    symbol: str
    dtypes: tuple[np.dtype[Any], ...]
    capsule: Any


def _unreachable(name: str) -> Unsupported:
    return Unsupported(f"`numpy.{name}`, which cannot be called directly in NumPy {np.__version__}", "")


def _word_at(address: int, place: int) -> int:
    return ctypes.c_void_p.from_address(address + 8 * place).value or 0


def _from_table(name: str, place: int) -> int:
    if not np.__version__.startswith("2."):
        raise _unreachable(name)
    return _word_at(_pointer_in(getattr(np._core._multiarray_umath, name), None), place)  # type: ignore[attr-defined]


@functools.cache
def loop_of(ufunc: Any, *inputs: np.dtype[Any]) -> Loop:
    try:
        dtypes, capsule = ufunc._resolve_dtypes_and_context((*inputs, None))
        ufunc._get_strided_loop(capsule)
        address = _pointer_in(capsule, _CALL_INFO)
    except (AttributeError, ValueError):
        raise _unreachable(ufunc.__name__) from None
    if ctypes.c_bool.from_address(address + 24).value:  # It needs the GIL.
        raise _unreachable(ufunc.__name__)
    symbol = f"numpy_{ufunc.__name__}_{''.join(each.char for each in inputs).replace('?', '_')}"
    binding.add_symbol(symbol, address)
    return Loop(symbol, dtypes, capsule)


def run(loop: Loop, addresses: Sequence[Number], sizes: Sequence[Number], strides: Sequence[Number]) -> None:
    machine().declarations[loop.symbol] = f"@{loop.symbol} = external constant [3 x ptr]"
    places = [f"getelementptr (ptr, ptr @{loop.symbol}, i64 {place})" for place in range(3)]
    function, context, extra = (block().let(f"load ptr, ptr {place}") for place in places)
    arguments, start = [context], block().let("ptrtoint ptr %operands to i64")
    for place, word in enumerate((*addresses, *sizes, *strides)):
        block().store(int_ir(word), start, place)
        if place in (0, len(addresses), len(addresses) + len(sizes)):
            arguments.append(block().pointer(start, place))
    require(
        let(f"icmp eq i32 {block().let(f'call i32 {function}({_pointers(*arguments, extra)})')}, 0", "bool")
    )


def _pointers(*names: str) -> str:
    return ", ".join(f"ptr {name}" for name in names)


@functools.cache
def _function_of(name: str, dtype: np.dtype[Any]) -> str:
    get_functions = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)
    address = _word_at(get_functions(_from_table("_ARRAY_API", _GET_FUNCTIONS))(dtype), _SLOTS[name])
    if address and name == "argsort":  # Its ties are in no set order, so see that NumPy uses this one.
        keys, order = (np.arange(300) ** 2 % 7).astype(dtype), np.arange(300)
        sort = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)(address)
        sort(keys.ctypes.data, order.ctypes.data, len(keys), None)
        address *= np.array_equal(order, keys.argsort())
    if not address:
        raise _unreachable(name.removeprefix("stable_"))
    binding.add_symbol(symbol := f"numpy_{name}_{dtype.name}", address)
    return symbol


def run_on_row(name: str, dtype: np.dtype[Any], *arguments: Number) -> None:
    """Call one of the functions that a type has for sorting and searching."""
    words = [("i64", int_ir(each)) for each in (*arguments, 0)]
    status = machine().call_native("i32", _function_of(name, dtype), *words, attributes="nounwind")
    require(let(f"icmp eq i32 {status}, 0", "bool"))


def _minds_underflow(_: Any) -> bool:
    return np.geterr()["under"] != "ignore"


def unless_it_warns(may_warn: bool = True) -> Iterator[None]:
    """Give up if the body of a `for` over this sets a flag of the processor at which NumPy warns.

    The flag may have been set earlier. To read it clears it, so the body then runs once more.
    """
    if not may_warn:
        yield
        return
    binding.add_symbol("numpy_take_flags", _from_table("_UFUNC_API", _TAKE_FLAGS))
    again, before = block().name(), block().last_label
    label(f"{again[1:]}.try")
    block().lines.append(f"{again} = phi i1 [false, %{before}], [true, {again}.warned]")
    yield
    flags = machine().call_native("i32", "numpy_take_flags", attributes="nounwind")
    mask = _ALL_FLAGS if machine().assume(_minds_underflow, None) else _ALL_FLAGS - _UNDERFLOW
    warns = block().let(f"icmp ne i32 {block().let(f'and i32 {flags}, {mask}')}, 0")
    block().forbid(block().let(f"and i1 {warns}, {again}"), "a NumPy operation that warns")
    label(f"{again[1:]}.warned")
    label(f"{again[1:]}.done", f"br i1 {warns}, label {again}.try, label {again}.done, !prof !1")
