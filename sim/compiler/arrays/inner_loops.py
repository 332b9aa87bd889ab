"""Calls NumPy's own machine code. Ours names it by symbols, which each process binds before it loads any."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import llvmlite.binding as binding
import numpy as np

from sim.compiler.arrays.words import Number, int_ir, let, machine, require
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import HELPERS
from sim.compiler.values import Bound, Record

# Places in the tables of NumPy 2's C interface, and in its `PyArray_ArrFuncs`.
_GET_FUNCTIONS, _TAKE_FLAGS = 365, 28
_SLOTS = {"argmax": 26, "argsort": 36, "stable_argsort": 38, "argmin": 46}
FLAGS = {"divide": 1, "over": 2, "under": 4, "invalid": 8, "all": 15}
_ACCESS = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_size_t), ctypes.py_object, ctypes.c_char_p)
_words_in = _ACCESS(("PyCapsule_GetPointer", ctypes.pythonapi))
_CORE: Any = vars(np)["_core"]
_UNKNOWN = (f"array arithmetic in NumPy {np.__version__}", "install an earlier release of NumPy 2")


def _from_table(name: str, place: int) -> int:
    if not np.__version__.startswith("2."):
        raise Unsupported(*_UNKNOWN)
    return _words_in(getattr(_CORE._multiarray_umath, name), None)[place]


@functools.cache
def _loop_of(ufunc: Any, inputs: tuple[np.dtype[Any], ...]) -> tuple[str, Any]:
    """A symbol for the address of the loop and its two fixed arguments, and what keeps those alive."""
    try:
        _, capsule = ufunc._resolve_dtypes_and_context((*inputs, None))
        ufunc._get_strided_loop(capsule)
        address = ctypes.addressof(_words_in(capsule, b"numpy_1.24_ufunc_call_info").contents)
    except (AttributeError, ValueError):
        raise Unsupported(*_UNKNOWN) from None
    if ctypes.c_bool.from_address(address + 24).value:  # It needs the GIL.
        raise Unsupported(*_UNKNOWN)
    binding.add_symbol(symbol := "_".join(["numpy", ufunc.__name__, *map(str, inputs)]), address)
    return symbol, capsule


def run_loop(ufunc: Any, arrays: Sequence[Any], sizes: Sequence[Number], strides: Sequence[Number]) -> None:
    """One call of a ufunc's inner loop. The last of the arrays is the output."""
    block, symbol = machine().block, _loop_of(ufunc, tuple(each.dtype for each in arrays[:-1]))[0]
    machine().declarations[symbol] = f"@{symbol} = external constant [3 x ptr]"
    places = [f"getelementptr (ptr, ptr @{symbol}, i64 {place})" for place in range(3)]
    function, context, extra = (block.let(f"load ptr, ptr {place}") for place in places)
    start = block.let("ptrtoint ptr %operands to i64")
    for place, word in enumerate((*[each.address() for each in arrays], *sizes, *strides)):
        block.store(int_ir(word), start, place)
    lists = [block.pointer(start, place) for place in (0, len(arrays), len(arrays) + len(sizes))]
    status = block.let(f"call i32 {function}(ptr {', ptr '.join([context, *lists, extra])})")
    require(let(f"icmp eq i32 {status}, 0", "bool"))


@functools.cache
def _function_of(name: str, dtype: np.dtype[Any]) -> str:
    address = _ACCESS(_from_table("_ARRAY_API", _GET_FUNCTIONS))(dtype, None)[_SLOTS[name]]
    if address and name == "argsort":  # Its ties are in no set order, so see that NumPy uses this one.
        keys, order = (np.arange(300) ** 2 % 7).astype(dtype), np.arange(300)
        sort = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)(address)
        sort(keys.ctypes.data, order.ctypes.data, len(keys), None)
        address *= np.array_equal(order, keys.argsort())
    if not address:
        raise Unsupported(f"`{name}` in NumPy {np.__version__}", _UNKNOWN[1])
    binding.add_symbol(symbol := f"numpy_{name}_{dtype}", address)
    return symbol


def run_on_row(name: str, row: Any, *arguments: Number) -> None:
    """Call one of the functions that a type has for sorting and searching."""
    words = [("i64", int_ir(each)) for each in (row.address(), *arguments, 0)]
    status = machine().call_native("i32", _function_of(name, row.dtype), *words, attributes="nounwind")
    require(let(f"icmp eq i32 {status}, 0", "bool"))


def flags_of(**actions: Any) -> int:
    if not all(name in FLAGS and action == "ignore" for name, action in actions.items()):
        raise Unsupported('`numpy.errstate` with anything but "ignore"', "test the numbers first")
    return min(sum(FLAGS[name] for name in actions), FLAGS["all"])


def ignored_flags() -> int:
    """Those of each `with np.errstate` that is open. Its exit waits on the stack until the block ends."""
    held = [each.items[1] for frame in machine().state.frames for each in frame.stack if type(each) is Bound]
    masks = [x.items[0].known or 0 for x in held if type(x) is Record and x.meta is HELPERS["Errstate"]]
    return functools.reduce(int.__or__, masks, 0)


@contextlib.contextmanager
def unless_it_warns(excused: int) -> Iterator[None]:
    """Give up if the code within sets a flag of the processor at which NumPy warns. A read clears them."""
    m = machine()
    binding.add_symbol("numpy_take_flags", _from_table("_UFUNC_API", _TAKE_FLAGS))
    m.call_native("i32", "numpy_take_flags", attributes="nounwind")
    yield
    flags = m.call_native("i32", "numpy_take_flags", attributes="nounwind")
    excused |= FLAGS["under"] * m.assume(lambda _: np.geterr()["under"] == "ignore", None)
    is_quiet = let(f"icmp eq i32 {m.block.let(f'and i32 {flags}, {~excused}')}, 0", "bool")
    require(is_quiet, "a NumPy operation that warns")
