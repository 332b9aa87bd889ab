"""From a call in the strategy to a function of this package, and back with its result."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.compiler import values as v
from sim.compiler.arrays import words
from sim.compiler.arrays.strided import STAND_INS, Strided, as_array
from sim.compiler.arrays.words import STAGE, Undecided, Word
from sim.compiler.calls import call_helper
from sim.compiler.inspection import class_of
from sim.compiler.machine import Machine
from sim.compiler.operators import plain
from sim.compiler.refusals import Raises, Unsupported
from sim.compiler.registry import HELPERS, MISSING, primitive, replaces

#: The members of `ndarray`, by name.
METHODS: dict[str, Any] = {}
_GAP = v.static(MISSING)
# To these an empty list holds ints. To all others it holds floats.
_TAKE_PLACES = ("__getitem__", "__setitem__", "at", "take", "ix_", "delete", "bincount")


def stands_for(*names: str) -> Callable[[Any], Any]:
    """Registers a function as those of NumPy with these names. A name with a dot first is a method.

    An argument whose parameter is annotated `Strided` is made an array.
    """

    def register(function: Any) -> Any:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def on_arrays(*args: Any, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            for name, value in bound.arguments.items():
                if signature.parameters[name].annotation == "Strided":
                    bound.arguments[name] = as_array(value)
            return function(*bound.args, **bound.kwargs)

        for name in names:
            if name.startswith("."):
                METHODS[name[1:]] = staged(on_arrays, f"numpy.ndarray{name}")
                STAND_INS[name[1:]] = on_arrays
            else:
                original = operator.attrgetter(name)(np)
                STAND_INS[original] = on_arrays
                replaces(original)(staged(on_arrays, f"numpy.{name}"))
        return on_arrays

    return register


def staged(function: Callable[..., Any], name: str = "") -> Any:
    """The primitive that calls a function of Words and Strideds. Lists become arrays first."""

    def emit(m: Machine, /, *args: v.Value, **kwargs: v.Value) -> None:
        _check_form(function, name, args, kwargs)
        given = v.pack(v.pack(*args), v.Keywords(tuple(kwargs), tuple(kwargs.values())))
        go_on(m, as_written.emit(m, given))

    def go_on(m: Machine, given: v.Value, array: v.Value | None = None) -> None:
        if array is not None:
            given = _swapped(given, lambda each: v.is_static(each, MISSING), array)[0]
        rest, items = _swapped(given, _is_sequence, _GAP)
        if items is None:
            return _run(m, function, given, ())
        if_empty = v.static(np.intp if name.rpartition(".")[2] in _TAKE_PLACES else float)
        return call_helper(m, "with_array", v.static(resume), rest, items, if_empty)

    resume = primitive(go_on)
    return primitive(emit)


def _check_form(function: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        unknown = [f"`{each}=` for `{name}`" for each in kwargs if each not in signature.parameters]
        construct = unknown[0] if unknown else f"`{name}` with these {len(args) + len(kwargs)} arguments"
        raise Unsupported(construct, f"pass only these: {', '.join(signature.parameters)}") from None


@primitive
def as_written(m: Machine, value: v.Value) -> v.Value:
    """With each list that was just written out, as `[a, b]`, as a tuple that is marked as a list."""
    if isinstance(value, v.Record) and value.meta is HELPERS["List"]:
        buffer = value.items[0]
        address, items = m.displays.get(buffer.meta, (None, ()))
        value = v.Tuple(list, items) if address == buffer.items[0].ir else value
    if isinstance(value, v.Tuple | v.Keywords):
        return type(value)(value.meta, tuple(as_written.emit(m, item) for item in value.items))
    return value


def _is_sequence(value: v.Value) -> bool:
    return isinstance(value, v.Record) and hasattr(value.meta, "_FAMILY")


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
    def answered(answer: bool) -> None:
        _run(m, function, given, (*answers, answer))
        if m.is_running:
            m.meet()

    block, n_lines, last_label = m.block, len(m.block.lines), m.block.last_label
    token = STAGE.set((m, iter(answers)))
    try:
        args, kwargs = _as_object(m, given)
        with np.errstate(all="raise", under="ignore"):
            result = function(*args, **kwargs)
        if isinstance(result, list):
            call_helper(m, "list_of", _as_value(m, tuple(result)))
        else:
            m.push(_as_value(m, result))
    except Undecided as question:
        add_case = m.switch(m.block.as_int(question.args[0]))
        for answer in (False, True):
            add_case(int(answer), functools.partial(answered, answer))
    except (Raises, TypeError, ValueError, IndexError, ArithmeticError) as error:
        m.block, block.last_label = block, last_label
        del block.lines[n_lines:]  # A loop may be half written.
        raise error if isinstance(error, Raises) else Raises from None
    finally:
        STAGE.reset(token)


def _as_object(m: Machine, value: Any) -> Any:
    value = plain(m, value)
    if isinstance(value, v.Scalar):
        if value.kind == "str" and value.known is None:
            raise Unsupported("a string that varies, passed to NumPy", "write it out")
        return words.number_of(value)
    if isinstance(value, v.Static):
        return value.target
    cls = class_of(value)
    if not isinstance(value, v.Tuple | v.Keywords) and not issubclass(cls, slice | np.ndarray | np.generic):
        return value
    items = [_as_object(m, item) for item in value.items]
    if cls is np.ndarray:
        data, start, element, shape, steps = items
        return Strided(data, start, np.dtype(element), shape, steps, value.meta is HELPERS["Array"])
    if issubclass(cls, np.generic):
        return Word(value.items[0], np.dtype(cls))
    if cls is dict:
        return dict(zip(value.meta, items, strict=True))
    return slice(*items) if cls is slice else items if cls is list else tuple(items)


def _as_value(m: Machine, result: Any) -> v.Value:
    if isinstance(result, Strided) and result.is_number:
        return v.Record(HELPERS["NumpyScalar"], (result.read().scalar, v.static(result.dtype.type)))
    if isinstance(result, Strided):
        fields = _as_value(m, (result.start, result.dtype.type, result.shape, result.steps))
        assert isinstance(fields, v.Tuple)
        model = HELPERS["Array" if result.is_writable else "ReadOnlyArray"]
        return v.Record(model, (result.data, *fields.items))
    if isinstance(result, tuple):
        return v.pack(*[_as_value(m, each) for each in result])
    return result.scalar if isinstance(result, Word) else m.lift(result)
