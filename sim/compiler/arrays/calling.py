"""From a call in the strategy to a function of this package, and back with its result."""

from __future__ import annotations

import collections
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.compiler import limits
from sim.compiler import values as v
from sim.compiler.arrays.strided import STAND_INS, Strided, as_array, leaves
from sim.compiler.arrays.words import STAGE, Undecided, Word, int_ir, number_of
from sim.compiler.calls import call_helper
from sim.compiler.inspection import class_of
from sim.compiler.machine import Machine
from sim.compiler.operators import plain
from sim.compiler.refusals import Raises, Unsupported
from sim.compiler.registry import HELPERS, MISSING, primitive, procedure, replaces

#: Primitives by name. An array has those that `ndarray` has.
METHODS: dict[str, Any] = {}
SEQUENCES = (list, tuple, range, collections.deque)
_GAP = v.static(MISSING)
# To these an empty list holds ints. To all others it holds floats.
_TAKE_PLACES = ("__getitem__", "assign", "at", "take", "ix_", "delete", "bincount")


def stand_in(name: str, function: Any) -> None:
    """It replaces NumPy's function and method of this name. `Strided` parameters get arrays."""
    signature = inspect.signature(function)
    arrays = [x.name for x in signature.parameters.values() if x.name == "self" or x.annotation == "Strided"]

    @functools.wraps(function)
    def on_arrays(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.arguments.update({key: as_array(bound.arguments[key]) for key in arrays})
        return function(*bound.args, **bound.kwargs)

    STAND_INS[name] = on_arrays
    METHODS[name] = staged(on_arrays, name)
    for module in [each for each in (np, np.linalg, np.lib.stride_tricks) if hasattr(each, name)][:1]:
        replaces(getattr(module, name))(METHODS[name])


def stand_ins(cls: Any) -> Any:
    """Each method of the class is a `stand_in`, whose first argument is `self`."""
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and name != "__annotate_func__":
            stand_in(name, member)
    return cls


def staged(function: Callable[..., Any], name: str = "") -> Any:
    """The primitive that calls a function of Words and Strideds. Lists of unknown length become arrays."""

    def emit(m: Machine, /, *args: v.Value, **kwargs: v.Value) -> None:
        args = (kwargs.pop("a"), *args) if "a" in kwargs else args  # NumPy's usual name for `self`
        try:
            (signature := inspect.signature(function)).bind(*args, **kwargs)
        except TypeError:
            unknown = [f"`{each}=` for" for each in kwargs if each not in signature.parameters]
            taken = ", ".join(signature.parameters).replace("self", "the array")
            raise Unsupported(f"{(unknown or ['this form of'])[0]} `{name}`", f"pass only {taken}") from None
        go_on(m, as_written.emit(m, v.pack(v.pack(*args), v.Keywords((*kwargs,), (*kwargs.values(),)))))

    def go_on(m: Machine, given: v.Value, array: v.Value | None = None) -> None:
        if array is not None:
            given = _swapped(given, lambda x: v.is_static(x, MISSING), array)[0]
        rest, items = _swapped(given, lambda x: type(x) is v.Record and class_of(x) in SEQUENCES, _GAP)
        if items is None:
            return _run(m, function, given, ())
        if_empty = v.static(np.intp if name in _TAKE_PLACES else float)
        return call_helper(m, "with_array", v.static(resume), rest, items, if_empty)

    resume = primitive(go_on)
    return primitive(emit)


@primitive
def as_written(m: Machine, value: v.Value) -> v.Value:
    """With each list that was just written out, as `[a, b]`, as a tuple that is marked as a list."""
    if isinstance(value, v.Record) and value.meta is HELPERS["List"]:
        address, items = m.displays.get(value.items[0].meta, (None, ()))
        value = v.Tuple(list, items) if address == value.items[0].items[0].ir else value
    if isinstance(value, v.Tuple | v.Keywords):
        return type(value)(value.meta, tuple(as_written.emit(m, item) for item in value.items))
    return value


@procedure
def limit_empty_arrays(m: Machine, items: v.Compound) -> None:
    """An empty list gives floats, so each array from a list of ints would double the code that follows.

    From the fifth such array in the variables, a path goes on only if no more than the last of them is empty.
    """
    held = [each for frame in m.state.frames for each in (*frame.locals, *frame.stack)]
    held = [m.state.content(each) if type(each) is v.Cell else each for each in held]
    arrays = [_as_object(m, x) for x in held if type(x) is v.Record and x.meta is HELPERS["Array"]]
    rows = [(type(x.shape[0]) is int and not x.shape[0], x.dtype.kind) for x in arrays if x.ndim == 1]
    are_empty = [is_empty for is_empty, kind in rows if is_empty or kind != "f"]
    is_of_floats = any(type(each) is v.Buffer and each.meta.shapes == ["float"] for each in items.items)
    if len(are_empty) > 3 and any(are_empty[:-1]) and not is_of_floats:
        raise Raises("an array from an empty list, without `dtype=`, among five or more arrays")


def _swapped(value: Any, is_wanted: Callable[[Any], bool], new: v.Value) -> tuple[Any, Any]:
    """The arguments with the first that is wanted replaced, and that one or None."""
    if is_wanted(value):
        return new, value
    for place, item in enumerate(value.items if isinstance(value, v.Tuple | v.Keywords) else ()):
        changed, found = _swapped(item, is_wanted, new)
        if found is not None:
            return type(value)(value.meta, (*value.items[:place], changed, *value.items[place + 1 :])), found
    return value, None


def _run(m: Machine, function: Any, given: v.Value, answers: tuple[bool, ...]) -> None:
    block, n_lines, last_label = m.block, len(m.block.lines), m.block.last_label
    token = STAGE.set((m, iter(answers)))
    try:
        args, kwargs = _as_object(m, given)
        for array in (each for each in leaves(args) if isinstance(each, Strided)):
            limits.charge(m.block, int_ir(array.size))
        m.push(_as_value(m, function(*args, **kwargs)))
        if answers:
            m.meet()
    except Undecided as question:
        add_case = m.switch(m.block.as_int(question.args[0]))
        for answer in (False, True):
            add_case(int(answer), functools.partial(_run, m, function, given, (*answers, answer)))
    except (Raises, Unsupported, TypeError, ValueError, IndexError, ArithmeticError) as error:
        m.block, block.last_label = block, last_label
        del block.lines[n_lines:]  # A loop may be half written.
        raise error if isinstance(error, Raises | Unsupported) else Raises from None
    finally:
        STAGE.reset(token)


def _as_object(m: Machine, value: Any) -> Any:
    value, cls = plain(m, value), class_of(value)
    if isinstance(value, v.Scalar):
        return value if value.kind == "str" and value.known is None else number_of(value)
    if isinstance(value, v.Static):
        return value.target
    is_array = hasattr(value.meta, "_IS_WRITABLE")
    if not (is_array or isinstance(value, v.Tuple | v.Keywords) or issubclass(cls, slice | np.generic)):
        return value
    items = [_as_object(m, item) for item in value.items]
    if is_array:
        return Strided(items[0], items[1], np.dtype(items[2]), items[3], items[4], value.meta._IS_WRITABLE)
    if issubclass(cls, np.generic):
        return Word(value.items[0], np.dtype(cls))
    if cls is dict:
        return dict(zip(value.meta, items, strict=True))
    return slice(*items) if cls is slice else items if cls is list else tuple(items)


def _as_value(m: Machine, result: Any) -> Any:
    if isinstance(result, Strided):
        fields = _as_value(m, (result.start, result.dtype.type, result.shape, result.steps)).items
        return v.Record(HELPERS["Array" if result.is_writable else "ReadOnlyArray"], (result.data, *fields))
    if isinstance(result, Word) and result.dtype is not None:
        return v.Record(HELPERS["NumpyScalar"], (result.scalar, v.static(result.dtype.type)))
    if isinstance(result, tuple):
        return v.pack(*[_as_value(m, each) for each in result])
    return result.scalar if isinstance(result, Word) else m.lift(result)
