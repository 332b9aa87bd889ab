"""What can be said of a value at translation time."""

from __future__ import annotations

import types
from typing import Any

from sim.compiler.destructuring import RECORDS
from sim.compiler.marshalling import decoded
from sim.compiler.registry import MISSING
from sim.compiler.values import (
    Bound,
    Closure,
    Error,
    Generator,
    Keywords,
    Member,
    Object,
    Record,
    Scalar,
    Static,
    Tuple,
    Value,
)

_CLASSES: dict[Any, type] = {
    "bool": bool,
    "int": int,
    "wide": int,
    "float": float,
    "mixed": float,
    "str": str,
    Closure: types.FunctionType,
    Bound: types.MethodType,
    Generator: types.GeneratorType,
    Keywords: dict,
}


def model_of(value: Value) -> type:
    """The class in which the value's members are looked for."""
    if isinstance(value, Scalar):
        return _CLASSES[value.kind]
    if isinstance(value, Static):
        return type(value.target)
    if isinstance(value, Record | Tuple | Member | Error):
        return value.meta
    return value.meta.cls if isinstance(value, Object) else _CLASSES.get(type(value), object)


def class_of(value: Value) -> type:
    """What `type` would give in the interpreter. For a mixed number, that is `float` or else `int`."""
    model = model_of(value)
    if isinstance(value, Record) and getattr(model, "_FIELDS", ())[-1:] == ("_class",):
        return value.items[-1].target
    return getattr(model, "_REAL", model)


def known(value: Value) -> Any:
    """The Python object for a value that is the same on every path, or else MISSING."""
    if isinstance(value, Scalar):
        return MISSING if value.known is None else value.known
    if isinstance(value, Static):
        return value.target
    items = [known(item) for item in value.items]
    if any(item is MISSING for item in items):
        return MISSING
    if isinstance(value, Member):
        return list(value.meta)[items[0]]
    if isinstance(value, Tuple):
        return tuple.__new__(value.meta, items)
    if isinstance(value, Record) and value.meta in RECORDS:
        return decoded((Record, value.meta, ("int",) * len(items)), iter(items))
    return class_of(value)(*items) if class_of(value) in (slice, range) else MISSING


def name_of(thing: Any) -> str:
    """A function, class or instance as the user would write it."""
    owner = getattr(thing, "__self__", None)
    if isinstance(thing, types.BuiltinMethodType) and not isinstance(owner, types.ModuleType | None):
        return f"{name_of(owner)}.{thing.__name__}"
    named = thing if hasattr(thing, "__name__") else type(thing)
    package = (getattr(named, "__module__", None) or "builtins").partition(".")[0].lstrip("_")
    name = getattr(named, "__qualname__", named.__name__)
    return name if package in ("builtins", "main__", "sim") else f"{package}.{name}"
