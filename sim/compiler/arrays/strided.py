"""The array itself: its elements, its layout in memory, and the one loop that copies, casts and broadcasts."""

from __future__ import annotations

import contextvars
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sim.compiler import memory
from sim.compiler.arrays import words
from sim.compiler.arrays.words import Number, Word, all_of, any_of, int_ir, let, require, select, when
from sim.compiler.blocks import Block, text_of
from sim.compiler.inspection import is_plain_dtype
from sim.compiler.primitives.buffers import read_element, write_element
from sim.compiler.primitives.scalars import single_precision, truncated
from sim.compiler.refusals import Unsupported
from sim.compiler.values import Memory, integer, static

Shape = tuple[Number, ...]
#: Whether the first axis lies inside the second in memory, so that its steps are the shorter.
Order = Callable[[int, int], Number]
#: What stands in for each function of NumPy. For a ufunc's methods, `__getitem__` and the like, by name.
STAND_INS: dict[Any, Callable[..., Any]] = {}
ODD_LAYOUT = "a NumPy operation on axes that lie in an unusual order in memory"
_LONGEST = 2**28


@dataclasses.dataclass(frozen=True, eq=False)
class Strided(NDArrayOperatorsMixin):
    """The element at `index` is `start + sum(index * steps)` elements in. NumPy's functions work on it."""

    data: Memory
    start: Number
    dtype: np.dtype[Any]
    shape: Shape
    steps: Shape
    is_writable: bool = True
    is_number: bool = False  # NumPy would give its one element, and not an array without dimensions.

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        return STAND_INS[method](ufunc, *args, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return STAND_INS[function](*args, **kwargs)

    def __getitem__(self, index: Any) -> Any:
        return STAND_INS["__getitem__"](self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        target = self[index]
        copy_into(target, broadcast(as_array(value, self.dtype), target.shape))

    __iter__ = None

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
        return Strided(self.data, self.start + offset, self.dtype, (*shape,), (*steps,), self.is_writable)

    def along(self, axes: Sequence[int]) -> Any:
        return self.view([self.shape[axis] for axis in axes], [self.steps[axis] for axis in axes])

    def at(self, *index: Number) -> Any:
        """What lies at these places along the first axes. They are not checked."""
        offset = sum(place * step for place, step in zip(index, self.steps, strict=False))
        return self.view(self.shape[len(index) :], self.steps[len(index) :], offset)

    def address(self) -> Number:
        return self.base + self.start * self.dtype.itemsize

    def read(self) -> Number:
        place = words.scalar_of(self.start)
        return Word(read_element.emit(words.machine(), self.data, place, static(self.dtype)), self.dtype)

    def write(self, value: Number) -> None:
        place, element = words.scalar_of(self.start), words.scalar_of(cast(value, self.dtype))
        write_element.emit(words.machine(), self.data, place, static(self.dtype), element)

    def has_steps(self, steps: Shape) -> Number:
        triples = zip(self.shape, self.steps, steps, strict=True)
        return all_of((size == 1) | (own == other) for size, own, other in triples)

    def is_contiguous(self, order: Order | None = None) -> Number:
        return self.has_steps(steps_for(self.shape, order or c_order))


def as_result(array: Any) -> Any:
    return dataclasses.replace(array, is_number=not array.ndim)


def read_only(array: Any) -> Any:
    return dataclasses.replace(array, is_writable=False)


def plain_dtype(dtype: Any) -> np.dtype[Any]:
    if not is_plain_dtype(np.dtype(dtype)):
        raise Unsupported(f"the NumPy type {np.dtype(dtype)}", "use ints, bools, float32 or float64")
    return np.dtype(dtype)


def class_of(value: Any) -> Any:
    """The dtype of an array or a NumPy number. Python's ints and floats adapt, and so give their class."""
    if getattr(value, "dtype", None) is not None:
        return value.dtype
    if not isinstance(value, Word | int | float):
        raise Unsupported(
            "a NumPy array of anything but numbers", "keep the objects in a list, and index that"
        )
    scalar = words.scalar_of(value)
    if scalar.kind == "mixed":
        return int if let(f"or i1 {scalar.is_int}, false", "bool") else float
    return {"bool": np.dtype(bool), "float": float}.get(scalar.kind, int)


def cast(value: Number, dtype: np.dtype[Any]) -> Number:
    """A number that the type can hold. NumPy would wrap, warn or raise where this gives up."""
    source = value.dtype if isinstance(value, Word) else None
    if source is not None and np.can_cast(source, dtype):
        return value
    if dtype.kind == "b":
        return value != 0
    if dtype == np.float32:
        scalar = words.scalar_of(value)
        require(let(f"or i1 {words.block().is_small(scalar)}, false", "bool"), "a huge int as a float32")
        narrow: Any = Word(single_precision.emit(words.machine(), scalar))
        require(
            all_of((narrow != end) | (value == end) for end in (math.inf, -math.inf)), "a float32 overflow"
        )
    elif dtype.kind != "f":
        value = words.number_of(truncated.emit(words.machine(), words.scalar_of(value)))
        limits = np.iinfo(dtype)
        require(
            (value >= limits.min) & (value <= min(limits.max, 2**63 - 1)), "a NumPy integer that wraps around"
        )
    return value


def whole(value: Any) -> Number:
    """An argument that must be an integer."""
    if isinstance(value, Strided) and not value.ndim:
        value = value.read()
    scalar = words.scalar_of(value) if isinstance(value, Word | int) else None
    if scalar is None or scalar.kind == "bool":
        raise TypeError
    return (
        scalar.known if type(scalar.known) is int and scalar.kind == "int" else Word(integer(int_ir(value)))
    )


def fixed(value: Any, choices: range) -> int:
    """An integer that decides what code is emitted. If it varies, the path forks for each choice."""
    value = whole(value)
    for choice in choices:
        if value == choice:
            return choice
    raise IndexError


def axis_of(axis: Any, ndim: int) -> int:
    return fixed(axis, range(-ndim, ndim)) % ndim


def axes_of(axis: Any, ndim: int) -> list[int]:
    given = range(ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    axes = [axis_of(each, ndim) for each in given]
    require(len(set(axes)) == len(axes))
    return axes


def c_order(axis: int, other: int) -> Number:
    return axis > other


def f_order(axis: int, other: int) -> Number:
    return axis < other


def order_of(arrays: Sequence[Strided], counts_repeats: bool = False) -> Order:
    """Two axes leave C's order if some array has them the other way round, and none has them that way.

    An array has no say on an axis of length 1, nor usually on one along which it repeats.
    """
    swaps = {}
    for pair in itertools.combinations(range(arrays[0].ndim), 2):
        says, agrees = [], []
        for array in arrays:
            first, second = (select(array.steps[k] < 0, 0 - array.steps[k], array.steps[k]) for k in pair)
            is_long = all_of(array.shape[axis] != 1 for axis in pair)
            says.append(is_long & (counts_repeats or (first != 0) & (second != 0)))
            agrees.append((says[-1] == 0) | (first < second))
        swaps[pair] = any_of(says) & all_of(agrees)
    return lambda axis, other: swaps[axis, other] if axis < other else swaps[other, axis] == 0


def require_c_order(arrays: Sequence[Strided], counts_repeats: bool = False) -> None:
    order = order_of(arrays, counts_repeats)
    require(
        all_of(order(*pair) == 0 for pair in itertools.combinations(range(arrays[0].ndim), 2)), ODD_LAYOUT
    )


def steps_for(shape: Shape, order: Order) -> Shape:
    axes = range(len(shape))
    steps = [math.prod(select(order(k, axis), shape[k], 1) for k in axes if k != axis) for axis in axes]
    if len(shape) > 2 and order not in (c_order, f_order):  # Votes on pairs can go round in a circle.
        last = sum((size - 1) * step for size, step in zip(shape, steps, strict=True))
        require((last + 1 == math.prod(shape)) | (math.prod(shape) == 0), ODD_LAYOUT)
    return tuple(steps)


def empty(shape: Sequence[Number], dtype: Any, order: Order = c_order) -> Any:
    """New memory. As in NumPy, it starts at a multiple of 16 bytes and does not touch any other array."""
    m, dtype, size = words.machine(), plain_dtype(dtype), 1
    for length in shape:
        require((length >= 0) & (length < _LONGEST) & (size < _LONGEST))
        size *= length
    site = m.inference.places.made_site(m.context())
    m.allocating.add(m.origin.method)
    room = memory.allocate(m.block, site, int_ir(size * dtype.itemsize // 8 + 3), is_cleared=False)
    data = Memory(site, (integer(m.block.let(f"and i64 {m.block.let(f'add i64 {room}, 8')}, -16")),))
    return Strided(data, 0, dtype, tuple(shape), steps_for(tuple(shape), order))


def constant(values: np.ndarray) -> Any:
    """A new copy of an array that is known now."""
    m, result = words.machine(), empty(values.shape, values.dtype)
    text = "".join(f"\\{byte:02X}" for byte in values.tobytes())
    table = m.tables.setdefault(f'[{values.nbytes} x i8] c"{text}", align 8', f"@t{len(m.tables)}")
    _copy_bytes(result, table)
    return result


def _copy_bytes(target: Strided, source: str) -> None:
    start, count = words.block().pointer(int_ir(target.base)), int_ir(target.size * target.dtype.itemsize)
    words.block().lines.append(
        f"call void @llvm.memcpy.p0.p0.i64(ptr {start}, ptr {source}, i64 {count}, i1 0)"
    )


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def as_array(value: Any, dtype: Any = None) -> Any:
    """An array as it is. A number, or nested lists of numbers and arrays, become one of this type."""
    if isinstance(value, Strided):
        return value
    parts = leaves(value)
    if dtype is None:
        classes = [class_of(each) for each in parts if not is_mixed(each)]
        mixed = [let(f"or i1 {each.scalar.is_int}, false", "bool") for each in parts if is_mixed(each)]
        if mixed and np.result_type(bool, *classes) != np.float64:
            classes.append(int if all_of(mixed) else float)
        dtype = np.result_type(*classes) if classes else float
    if not isinstance(value, list | tuple):
        is_mixed(value) or class_of(value)
        (result := empty((), dtype)).write(value)
        return as_result(result)
    if all(isinstance(each, int | float) for each in parts):
        return constant(np.array(value, dtype))
    rows = [as_array(each, dtype) if isinstance(each, list | tuple) else each for each in value]
    result = empty((len(rows), *getattr(rows[0], "shape", ())), dtype)
    for place, row in enumerate(rows):
        put_row(result.at(place), row)
    return result


def is_mixed(value: Any) -> bool:
    """Whether Python holds an int here in some games, and a float in others."""
    return isinstance(value, Word) and value.scalar.kind == "mixed"


def put_row(target: Strided, row: Any) -> None:
    """Write a number or an array of just the target's shape."""
    require(all_of(one == other for one, other in zip(target.shape, getattr(row, "shape", ()), strict=True)))
    if isinstance(row, Word | int | float):
        target.write(row)
    else:
        copy_into(target, as_array(row))


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """The shape to which all broadcast, if they do."""
    columns = itertools.zip_longest(*[shape[::-1] for shape in shapes], fillvalue=1)
    # A length that is known comes first, and then settles the matter now.
    lengths = [sorted(column, key=lambda size: isinstance(size, Word)) for column in columns]
    return tuple(functools.reduce(lambda one, other: select(one == 1, other, one), each) for each in lengths)[
        ::-1
    ]


def broadcast(array: Strided, shape: Shape) -> Any:
    n_new = len(shape) - array.ndim
    require(n_new >= 0)
    triples = list(zip(array.shape, array.steps, shape[n_new:], strict=True))
    require(all_of((size == wanted) | (size == 1) for size, _, wanted in triples))
    return array.view(shape, [*[0] * n_new, *[select(size == to, step, 0) for size, step, to in triples]])


def copy_into(target: Strided, source: Strided) -> None:
    """They have one shape, and share no memory."""
    if not target.ndim:
        return target.write(source.read())
    m, name = words.machine(), f"copy_{source.dtype.name}_{target.dtype.name}_{target.ndim}"
    if name not in m.declarations:
        caller, m.block = m.block, m.block.sibling()
        m.declarations[name] = contextvars.Context().run(_copier, name, target, source, words.STAGE.get())
        m.block = caller
    given = (target.address(), source.address(), *target.shape, *target.steps, *source.steps)
    status = let(f"call i64 @{name}({', '.join(f'i64 {int_ir(each)}' for each in given)})")
    return require(status == 0, "a number that the type of its NumPy array cannot hold")


def _copier(name: str, target: Strided, source: Strided, stage: Any) -> str:
    """The text of a function that copies between any arrays of these types and dimensions."""
    words.STAGE.set(stage)
    block: Block = words.block()
    given = [integer(f"%given{place}") for place in range(2 + 3 * target.ndim)]
    shape, *steps = (tuple(map(Word, given[2 + k * target.ndim :][: target.ndim])) for k in range(3))
    to, of = (
        Strided(Memory(like.data.meta, (given[k],)), 0, like.dtype, shape, steps[k])
        for k, like in enumerate((target, source))
    )
    is_flat = to.dtype == of.dtype and to.is_contiguous() & of.is_contiguous()
    for _ in when(is_flat):
        _copy_bytes(to, block.pointer(given[1].ir))
    for _ in when(is_flat == 0):
        for index in words.each_index(shape):
            to.at(*index).write(of.at(*index).read())
    block.ending = "ret i64 0\nbail:\nret i64 -1\n}"
    head = (
        f"define internal i64 @{name}({', '.join(f'i64 {each.ir}' for each in given)}) noinline nounwind {{"
    )
    return text_of([head, *block.finished()])


def copied(array: Strided, dtype: Any = None, order: Order = c_order) -> Any:
    result = empty(array.shape, array.dtype if dtype is None else dtype, order)
    copy_into(result, array)
    return result


def copied_if(flag: Number, array: Strided, order: Order = c_order) -> Any:
    """The array itself, or a copy if the flag is set at run time."""
    if not isinstance(flag, Word):
        return copied(array, None, order) if flag else array
    spare = empty(array.shape, array.dtype, order)
    for _ in when(flag):
        copy_into(spare, array)
    data = Memory(array.data.meta, (select(flag, spare.base, array.base).scalar,))
    steps = tuple(select(flag, *pair) for pair in zip(spare.steps, array.steps, strict=True))
    return dataclasses.replace(array, data=data, start=select(flag, 0, array.start), steps=steps)


def compact(array: Strided, dtype: Any = None, order: Order = c_order) -> Any:
    """The elements without gaps, in this type and order. They are copied only if need be."""
    if dtype is not None and dtype != array.dtype:
        return copied(array, dtype, order)
    return copied_if(array.is_contiguous(order) == 0, array, order)


def sizes_of(shape: Any) -> Shape:
    """An argument that is a shape. A list whose length varies has become an array."""
    if isinstance(shape, Strided) and shape.ndim == 1:
        shape = [shape[place] for place in range(fixed(shape.shape[0], range(1, 4)))]
    return tuple(map(whole, shape if isinstance(shape, list | tuple) else (shape,)))
