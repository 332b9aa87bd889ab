"""Between Python objects and values: how an object is taken apart, and what is known of a value."""

import collections
import contextlib
import enum
import functools
import inspect
import operator
import random
import types
from typing import Any, NamedTuple

import numpy as np

from sim.cards.cards import Card, CardSet, card_at, cards_of
from sim.cards.plays import GoRummy, LayOff, Meld, lay_off_of, meld_of
from sim.compiler import values as v
from sim.compiler.refusals import Unsupported
from sim.compiler.registry import HELPERS, MISSING, is_foreign
from sim.rules.rules import Rules

SCALARS = {bool: "bool", int: "int", float: "float", str: "str"}
_CLASSES: dict[Any, type] = {kind: cls for cls, kind in SCALARS.items()} | {
    "wide": int,
    "mixed": float,
    v.Closure: types.FunctionType,
    v.Bound: types.MethodType,
    v.Generator: types.GeneratorType,
    v.Keywords: dict,
}
#: The library's values that are held as their fields, and how each is made from those.
RECORDS: dict[type, Any] = {
    Card: card_at,
    CardSet: cards_of,
    Meld: meld_of,
    LayOff: lay_off_of,
    GoRummy: GoRummy,
}
LONGEST_FIXED_TUPLE = 16
_LONGEST_UNINDEXED = 16
_HEAP_TYPE = 1 << 9
_NOT_DATA = ("sim.compiler", "sim.native", "sim.strategy.view")


class Parts(NamedTuple):
    """One level of an object. For a Buffer, `items` are its elements; for Memory and Object, the object."""

    kind: type
    meta: Any
    items: Any


class Handle(NamedTuple):
    """The `_at` of an object such as a Rollouts: an address, read when a seat is made."""

    owner: Any


def parts(value: Any, is_parameter: bool = False, is_global: bool = False) -> Parts:
    """How any object but a scalar is held. A parameter's tuple has a run-time length: others may differ."""
    cls: Any = type(value)
    if cls is Parts:
        return value
    if cls in RECORDS:
        return Parts(v.Record, cls, [getattr(value, name) for name in cls._FIELDS])
    if cls is tuple and (len(value) > LONGEST_FIXED_TUPLE or (is_parameter and _is_uniform(value))):
        return _model("LongTuple", _buffer(value))
    if cls is tuple or (isinstance(value, tuple) and hasattr(cls, "_fields")):
        return Parts(v.Tuple, cls, value)
    if cls is list:
        return _model("List", _buffer(value))
    if cls is collections.deque:
        return _model("Deque", _buffer(value), value.maxlen)
    if cls in (dict, collections.defaultdict, collections.Counter):
        name = {dict: "Dict", collections.Counter: "Counter"}.get(cls, "DefaultDict")
        factory = getattr(value, "default_factory", None)
        return _model(name, _buffer(value), _index(value), Parts(v.Buffer, "values", value), factory)
    if cls in (set, frozenset):
        return _model("Set" if cls is set else "FrozenSet", _buffer(value), _index(value), _buffer(()))
    if cls in (range, slice):
        return _model(cls.__name__.title(), value.start, value.stop, value.step)
    if cls is operator.itemgetter:
        return _model("ItemGetter", Parts(v.Tuple, tuple, value.__reduce__()[1]))
    if cls is operator.attrgetter:  # An attribute's name must be a constant.
        names = [Parts(v.Static, v.Identity(name), ()) for name in value.__reduce__()[1]]
        return _model("AttributeGetter", Parts(v.Tuple, tuple, names))
    if cls is types.MethodType:
        return Parts(v.Bound, None, (value.__func__, value.__self__))
    if cls is functools.partial and not value.keywords:
        return _model("Partial", value.func, Parts(v.Tuple, tuple, value.args))
    if isinstance(value, np.generic) and is_plain_dtype(value.dtype):
        return _model("NumpyScalar", value.item(), cls)
    if cls in (np.ndarray, np.memmap) and is_plain_dtype(value.dtype):
        # In both modes, a game has a compact copy of an array on self.
        seen = value if value.flags.aligned and (is_global or value.flags.forc) else value.copy("A")
        steps = tuple(stride // value.itemsize for stride in seen.strides)
        geometry = Parts(v.Tuple, tuple, value.shape), Parts(v.Tuple, tuple, steps)
        return _model("Array", Parts(v.Memory, seen, value), 0, value.dtype.type, *geometry)
    if getattr(cls, "_NATIVE_HANDLE", False):
        return Parts(v.Record, cls, (Handle(value),))
    if isinstance(value, enum.Enum):
        places = [place for place, member in enumerate(cls) if member is value]
        return Parts(v.Member, cls, places) if places else Parts(v.Static, v.Identity(value), ())
    if is_plain_class(cls):
        return Parts(v.Object, cls, value)
    refuse_container_subclass(cls)
    return Parts(v.Static, v.Identity(value), ())


def _model(name: str, *fields: Any) -> Parts:
    return Parts(v.Record, HELPERS[name], fields)


def _buffer(elements: Any) -> Parts:
    return Parts(v.Buffer, None, elements)


def elements_of(buffer: Parts) -> Any:
    return buffer.items.values() if buffer.meta == "values" else buffer.items


def _is_uniform(items: tuple[Any, ...]) -> bool:
    return len({float if type(item) is int else type(item) for item in items}) <= 1


def _index(keys: Any) -> Parts | None:
    """A hash table of the places of the keys, if they are too many to search one by one."""
    if len(keys) <= _LONGEST_UNINDEXED:
        return None
    table = [-1] * (2 * len(keys) + 1)
    key_hash, home_slot = HELPERS["key_hash"], HELPERS["home_slot"]
    for place, key in enumerate(keys):
        code = key_hash(key)
        if code < 0:
            return None
        slot = home_slot(code, len(table))
        while table[slot] >= 0:
            slot = (slot + 1) % len(table)
        table[slot] = place
    return _buffer(table)


def is_plain_dtype(dtype: np.dtype[Any]) -> bool:
    return dtype.isnative and (dtype.kind in "biu" or dtype in (np.float32, np.float64))


def is_plain_class(cls: type) -> bool:
    """Whether an instance is no more than its attributes."""
    if cls in (types.SimpleNamespace, random.Random):
        return True
    bases = [base for base in cls.__mro__[:-1] if base.__module__ not in ("abc", "typing")]
    if not bases or cls is Rules or cls.__module__.startswith(_NOT_DATA):
        return False
    return all(base.__flags__ & _HEAP_TYPE and not is_foreign(base) for base in bases)


def refuse_container_subclass(cls: type) -> None:
    if issubclass(cls, list | dict | set) and not is_foreign(cls):
        raise Unsupported(
            f"`{cls.__name__}`, a subclass of a built-in container", "write a class that holds one"
        )


def own_attributes(value: Any) -> dict[str, Any]:
    """What an instance holds in its `__dict__` and its slots."""
    found = dict(getattr(value, "__dict__", ()))
    for owner in type(value).__mro__[:-1]:
        for name, member in vars(owner).items():
            if inspect.ismemberdescriptor(member) and not name.startswith("__"):
                with contextlib.suppress(AttributeError):
                    found[name] = member.__get__(value)
    return found


def model_of(value: v.Value) -> type:
    """The class in which the value's members are looked for."""
    if isinstance(value, v.Scalar):
        return _CLASSES[value.kind]
    if isinstance(value, v.Static):
        return type(value.target)
    if isinstance(value, v.Record | v.Tuple | v.Member | v.Error):
        return value.meta
    return value.meta.cls if isinstance(value, v.Object) else _CLASSES.get(type(value), object)


def class_of(value: v.Value) -> type:
    """What `type` would give in the interpreter. For a mixed number, that is `float` or else `int`."""
    model = model_of(value)
    if isinstance(value, v.Record) and getattr(model, "_FIELDS", ())[-1:] == ("_class",):
        return value.items[-1].target
    return getattr(model, "_REAL", model)


def known(value: v.Value) -> Any:
    """The Python object for a value that is the same on every path, or else MISSING."""
    if isinstance(value, v.Scalar):
        return MISSING if value.known is None else value.known
    if isinstance(value, v.Static):
        return value.target
    items = [known(item) for item in value.items]
    if any(item is MISSING for item in items):
        return MISSING
    if isinstance(value, v.Member):
        return list(value.meta)[items[0]]
    if isinstance(value, v.Tuple):
        return tuple.__new__(value.meta, items)
    if isinstance(value, v.Record) and value.meta in RECORDS:
        return RECORDS[value.meta](*items)
    return class_of(value)(*items) if class_of(value) in (slice, range) else MISSING


def name_of(thing: Any) -> str:
    """A function, class or instance as the user would write it."""
    owner = getattr(thing, "__self__", None)
    if isinstance(thing, types.BuiltinMethodType) and not isinstance(owner, types.ModuleType | None):
        return f"{name_of(owner)}.{thing.__name__}"
    named = thing if hasattr(thing, "__name__") else type(thing)
    module = getattr(named, "__module__", None) or "builtins"
    package = module if module in ("numpy.linalg", "numpy.random") else module.partition(".")[0].lstrip("_")
    name = getattr(named, "__qualname__", named.__name__)
    return name if package in ("builtins", "main__", "sim") else f"{package}.{name}"
