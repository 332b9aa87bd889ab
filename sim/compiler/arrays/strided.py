"""The array itself: its elements, its layout in memory, and the one loop that copies and broadcasts."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sim.compiler.arrays import words
from sim.compiler.arrays.words import Number, Word, all_of, int_ir, let, machine, require, select, when
from sim.compiler.blocks import LONG_INT, Block
from sim.compiler.inspection import is_plain_dtype
from sim.compiler.primitives.scalars import as_float, truncated
from sim.compiler.refusals import Raises, Unsupported
from sim.compiler.values import LLVM_TYPES, Memory, integer

Shape = tuple[Number, ...]
#: Whether the first axis lies inside the second in memory, so that its steps are the shorter.
Order = Callable[[int, int], Number]
C_ORDER: Order = int.__gt__
F_ORDER: Order = int.__lt__
#: What stands in for each function of NumPy, by its name. A Strided has them all as methods.
STAND_INS: dict[str, Callable[..., Any]] = {}
NOT_NUMBERS = ("this use of NumPy on what may not be numbers", "keep other objects in a list of their own")
_ODD_LAYOUT = "a NumPy operation on axes that lie in an unusual order in memory"
_LONGEST = 2**28


@dataclasses.dataclass(frozen=True, eq=False)
class Strided(NDArrayOperatorsMixin):
    """The element at `index` is `start + sum(index * steps)` elements in."""

    data: Memory
    start: Number
    dtype: np.dtype[Any]
    shape: Shape
    steps: Shape
    is_writable: bool = True

    def __getattr__(self, name: str) -> Any:
        return functools.partial(STAND_INS[name], self) if name in STAND_INS else getattr(object, name)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        return STAND_INS["apply"](ufunc, *args, **kwargs)

    def __getitem__(self, index: Any) -> Any:
        return STAND_INS["__getitem__"](self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        """For a new array, and an index that gives a view."""
        copy_into(target := self[index], as_array(value, self.dtype).spread(target.shape))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Number:
        return math.prod(self.shape)

    @property
    def base(self) -> Number:
        return Word(self.data.items[0])

    def view(self, shape: Sequence[Number], steps: Sequence[Number], offset: Number = 0) -> Any:
        return dataclasses.replace(self, start=self.start + offset, shape=(*shape,), steps=(*steps,))

    def along(self, axes: Sequence[int]) -> Any:
        return self.view([self.shape[axis] for axis in axes], [self.steps[axis] for axis in axes])

    def at(self, *index: Number) -> Any:
        """What lies at these places along the first axes. They are not checked."""
        offset = sum(place * step for place, step in zip(index, self.steps, strict=False))
        return self.view(self.shape[len(index) :], self.steps[len(index) :], offset)

    def spread(self, shape: Shape) -> Any:
        """Broadcast to this shape."""
        n_new = len(shape) - self.ndim
        axes = list(zip(self.shape, self.steps, shape[max(n_new, 0) :], strict=True))
        require(all_of((size == wanted) | (size == 1) for size, _, wanted in axes))
        return self.view(shape, [0] * n_new + [select(size == to, step, 0) for size, step, to in axes])

    def address(self) -> Number:
        return self.base + self.start * self.dtype.itemsize

    def pointer(self, *index: Number) -> str:
        start, place = machine().block.pointer(int_ir(self.base)), int_ir(self.at(*index).start)
        return machine().block.let(f"getelementptr {llvm_type(self.dtype)}, ptr {start}, i64 {place}")

    def read(self, *index: Number) -> Number:
        held, kind = llvm_type(self.dtype), {"f": "float", "b": "bool"}.get(self.dtype.kind, "int")
        word = let(f"load {held}, ptr {self.pointer(*index)}", kind)
        if held != LLVM_TYPES[kind]:
            change = {"f": "fpext", "b": "trunc", "i": "sext", "u": "zext"}[self.dtype.kind]
            word = let(f"{change} {held} {word.scalar.ir} to {LLVM_TYPES[kind]}", kind)
        require(self.dtype != np.uint64 or word >= 0, LONG_INT)
        return Word(word.scalar, self.dtype)

    def write(self, value: Number) -> None:
        held, scalar = llvm_type(self.dtype), cast(value, self.dtype).scalar
        if held != LLVM_TYPES[scalar.kind]:
            change = {"float": "fptrunc", "bool": "zext", "int": "trunc"}[scalar.kind]
            scalar = let(f"{change} {LLVM_TYPES[scalar.kind]} {scalar.ir} to {held}").scalar
        words.emit(f"store {held} {scalar.ir}, ptr {self.pointer()}")

    def or_number(self) -> Any:
        return self if self.ndim else self.read()

    def is_compact(self, order: Order = C_ORDER) -> Number:
        axes = zip(self.shape, self.steps, steps_for(self.shape, order), strict=True)
        return all_of((size == 1) | (step == wanted) for size, step, wanted in axes)

    def copied(self, dtype: Any = None, order: Order = C_ORDER) -> Any:
        copy_into(result := empty(self.shape, self.dtype if dtype is None else dtype, order), self)
        return result

    def copied_if(self, flag: Number, order: Order = C_ORDER) -> Any:
        """The array itself, or a copy if the flag is set at run time."""
        if not isinstance(flag, Word):
            return self.copied(None, order) if flag else self
        spare = empty([select(flag, self.size, 0)], self.dtype)
        spare = spare.view(self.shape, steps_for(self.shape, order))
        for _ in when(flag):
            copy_into(spare, self)
        data = Memory(self.data.meta, (select(flag, spare.base, self.base).scalar,))
        steps = tuple(select(flag, *pair) for pair in zip(spare.steps, self.steps, strict=True))
        return dataclasses.replace(self, data=data, start=select(flag, 0, self.start), steps=steps)

    def compact(self, dtype: Any = None, order: Order = C_ORDER) -> Any:
        """The elements without gaps, in this type and order. They are copied only if need be."""
        if dtype is not None and dtype != self.dtype:
            return self.copied(dtype, order)
        return self.copied_if(self.is_compact(order) == 0, order)


def llvm_type(dtype: np.dtype[Any]) -> str:
    return {"f": "float", "d": "double"}.get(dtype.char, f"i{8 * dtype.itemsize}")


def not_numbers(*values: Any) -> Exception:
    """An attribute that starts as None may be None at each read, for all that the compiler knows."""
    return Raises("None in NumPy") if any(each is None for each in values) else Unsupported(*NOT_NUMBERS)


def class_of(value: Any) -> Any:
    """The dtype of an array or a NumPy number. Python's ints and floats adapt, and so give their class."""
    if not isinstance(value, Strided | Word | int | float):
        raise not_numbers(value)
    if isinstance(value, Strided | Word) and value.dtype is not None:
        return value.dtype
    if is_mixed(value):
        return int if let(f"or i1 {words.scalar_of(value).is_int}, false", "bool") else float
    return {"bool": np.dtype(bool), "float": float}.get(words.scalar_of(value).kind, int)


def is_mixed(value: Any) -> bool:
    """Whether Python holds an int here in some games, and a float in others."""
    return isinstance(value, Word) and value.scalar.kind == "mixed"


def common_type(values: Sequence[Any], adapts: bool = False) -> np.dtype[Any]:
    """The type that holds them all. Python's numbers count as int64 and float64, unless they may adapt."""
    classes = [class_of(each) for each in values if not is_mixed(each)]
    if len(classes) < len(values):
        flags = [let(f"or i1 {each.scalar.is_int}, false", "bool") for each in filter(is_mixed, values)]
        classes.append(float if np.result_type(bool, *classes).kind == "f" or not all_of(flags) else int)
    return np.result_type(*[x(1) if adapts and isinstance(x, type) else x for x in classes or [float]])


def cast(value: Number, dtype: np.dtype[Any]) -> Number:
    """The number as this type holds it. NumPy would wrap, warn or raise where this gives up."""
    if not isinstance(value, Word | int | float):
        raise not_numbers(value)
    m, scalar, source = machine(), words.scalar_of(value), getattr(value, "dtype", None)
    may_not_fit = source is None or not np.can_cast(source, dtype)
    if dtype.kind == "b":
        return Word(words.scalar_of(value != 0), dtype)
    result: Any = Word((as_float if dtype.kind == "f" else truncated).emit(m, scalar))
    if may_not_fit and dtype == np.float32:
        m.block.require(m.block.is_small(scalar), "a huge int as a float32")
        step = f"sitofp i64 {scalar.ir}" if scalar.kind == "int" else f"fptrunc double {result.scalar.ir}"
        result = let(f"fpext float {m.block.let(f'{step} to float')} to double", "float")
        if scalar.kind in ("float", "mixed"):
            require((result - result == 0) | (result == value) | (value != value), "a float32 that overflows")
    elif may_not_fit and dtype.kind != "f":
        result = Word(integer(int_ir(result)))
        low, high = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
        require((result >= low) & (result <= high), "a NumPy integer that wraps around")
    return Word(result.scalar, dtype)


def whole(value: Any) -> Number:
    """An argument that must be an integer."""
    value = value.or_number() if isinstance(value, Strided) else value
    require(isinstance(value, Word | int) and words.scalar_of(value).kind != "bool")
    known = words.scalar_of(value).known
    return known if type(known) is int and abs(known) < 2**63 else Word(integer(int_ir(value)))


def fixed(value: Any, choices: range) -> int:
    """An integer that decides what code is emitted. If it varies, the path forks for each choice."""
    return choices[operator.indexOf((bool(whole(value) == choice) for choice in choices), True)]


def axis_of(axis: Any, ndim: int) -> int:
    return fixed(axis, range(-ndim, ndim)) % ndim


def axes_of(axis: Any, ndim: int) -> list[int]:
    axes = [axis_of(each, ndim) for each in (range(ndim) if axis is None else sizes_of(axis))]
    require(len(set(axes)) == len(axes))
    return axes


def sizes_of(shape: Any) -> Shape:
    """One integer or several. A list whose length varies has become an array."""
    if isinstance(shape, Strided) and shape.ndim == 1:
        shape = [shape[place] for place in range(fixed(shape.size, range(1, 4)))]
    return tuple(map(whole, shape if isinstance(shape, list | tuple) else (shape,)))


def order_of(arrays: Sequence[Strided], counts_repeats: bool = False) -> Order:
    """Two axes leave C's order if some array has them the other way round, and none has them that way.

    An array has no say on an axis of length 1, nor usually on one along which it repeats.
    """
    swaps = {}
    for pair in itertools.combinations(range(arrays[0].ndim), 2):
        is_wanted, is_allowed = False, True
        for array in arrays:
            first, second = (words.at_least(0 - array.steps[axis], array.steps[axis]) for axis in pair)
            has_say = all_of((array.shape[k] != 1) & (counts_repeats or array.steps[k] != 0) for k in pair)
            is_wanted, is_allowed = is_wanted | has_say, is_allowed & ((has_say == 0) | (first < second))
        swaps[pair] = is_wanted & is_allowed
    return lambda axis, other: swaps[axis, other] if axis < other else swaps[other, axis] == 0


def require_c_order(arrays: Sequence[Strided], counts_repeats: bool = False) -> None:
    order, pairs = order_of(arrays, counts_repeats), itertools.combinations(range(arrays[0].ndim), 2)
    require(all_of(order(*pair) == 0 for pair in pairs), _ODD_LAYOUT)


def steps_for(shape: Shape, order: Order) -> Shape:
    axes = range(len(shape))
    steps = [math.prod(select(order(k, axis), shape[k], 1) for k in axes if k != axis) for axis in axes]
    if len(shape) > 2 and order not in (C_ORDER, F_ORDER):  # Votes on pairs can go round in a circle.
        last = sum((size - 1) * step for size, step in zip(shape, steps, strict=True))
        require((last + 1 == math.prod(shape)) | (math.prod(shape) == 0), _ODD_LAYOUT)
    return tuple(steps)


def broadcast(arrays: Sequence[Strided]) -> list[Any]:
    shape: list[Number] = []
    for sizes in itertools.zip_longest(*[each.shape[::-1] for each in arrays], fillvalue=1):
        known_first = sorted(sizes, key=lambda size: isinstance(size, Word))
        shape.insert(0, functools.reduce(lambda one, other: select(one == 1, other, one), known_first))
    return [each.spread(tuple(shape)) for each in arrays]


def empty(shape: Sequence[Number], dtype: Any, order: Order = C_ORDER) -> Any:
    """New memory. As in NumPy, it starts at a multiple of 16 bytes and does not touch any other array."""
    m, dtype, size = machine(), np.dtype(dtype), 1
    if not is_plain_dtype(dtype):
        raise Unsupported(f"the NumPy type {dtype}", "use ints, bools, float32 or float64")
    for length in shape:
        require((length >= 0) & (length < _LONGEST) & (size < _LONGEST))
        size *= length
    site = m.inference.places.made_site(m.context())
    room = m.allocate(site, int_ir(size * dtype.itemsize // 8 + 3), is_cleared=False)
    data = Memory(site, (let(f"and i64 {m.block.let(f'add i64 {room}, 8')}, -16").scalar,))
    return Strided(data, 0, dtype, tuple(shape), steps_for(tuple(shape), order))


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def as_array(value: Any, dtype: Any = None) -> Any:
    """An array as it is. A number, or nested lists of numbers and arrays, become one of this type."""
    if isinstance(value, Strided):
        return value
    dtype, shape, first = common_type(leaves(value)) if dtype is None else dtype, list[int](), value
    while isinstance(first, list | tuple):
        shape, first = [*shape, len(first)], first[0] if first else None
    put(result := empty((*shape, *getattr(first, "shape", ())), dtype), value)
    return result


def put(target: Strided, value: Any) -> None:
    """Write a number, an array or nested lists, of just the target's shape."""
    if isinstance(value, list | tuple):
        require(target.shape[0] == len(value))
        for place, item in enumerate(value):
            put(target.at(place), item)
    else:
        require(words.are_equal(target.shape, getattr(value, "shape", ())))
        copy_into(target, value) if isinstance(value, Strided) else target.write(value)


def copy_into(target: Strided, source: Strided) -> None:
    """They have one shape, and share no memory."""
    call_shared(_copy, (target, source)) if target.ndim else target.write(source.read())


def _copy(target: Strided, source: Strided) -> None:
    is_flat = target.dtype == source.dtype and target.is_compact() & source.is_compact()
    for _ in when(is_flat):
        count = target.size * target.dtype.itemsize
        machine().block.copy(*map(int_ir, (target.address(), source.address(), count)))
    for _ in when(is_flat == 0):
        for index in words.each_index(target.shape):
            target.at(*index).write(source.read(*index))


def call_shared(function: Callable[..., None], arrays: Sequence[Strided], attributes: str = "") -> None:
    """The function's code is not inlined: one copy serves all arrays of these types and dimensions."""
    m, name = machine(), function.__name__ + "".join(f"_{each.dtype}_{each.ndim}" for each in arrays)
    given = [int_ir(word) for each in arrays for word in (each.address(), *each.shape, *each.steps)]
    if name not in m.declarations:
        parameters = [Word(integer(f"%given{place}")) for place in range(len(given))]
        head, own = ", i64 ".join(map(int_ir, parameters)), []
        for array in arrays:
            base, *axes = (parameters.pop(0) for _ in range(1 + 2 * array.ndim))
            shape, steps = (*axes[: array.ndim],), (*axes[array.ndim :],)
            own.append(Strided(Memory(None, (base.scalar,)), 0, array.dtype, shape, steps))
        caller, m.block = m.block, Block()  # Its exits are not traced: its callers note the line.
        function(*own)
        head = f"internal i64 @{name}(i64 {head}) noinline nounwind {attributes}"
        m.declarations[name], m.block = m.block.defining(head), caller
    status = let(f"call i64 @{name}(i64 {', i64 '.join(given)})")
    require(status == 0, "a number that the type of its NumPy array cannot hold")
