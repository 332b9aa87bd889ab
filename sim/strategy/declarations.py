"""Which parameters a strategy class declares, read from its annotations and its `__init__`."""

from __future__ import annotations

import dataclasses
import inspect
import re
import types
import weakref
from typing import Any, NamedTuple

from sim.strategy.hints import evaluated, own_annotations, signature_of
from sim.strategy.state.code import functions_in, names_in

REQUIRED: Any = inspect.Parameter.empty
"""Stands for the default of a parameter that has none."""

_NOT_A_FIELD = re.compile(r"(\w+\.)?(ClassVar|KW_ONLY)\b")


class Parameter(NamedTuple):
    """One parameter of a class."""

    default: Any
    hint: Any
    is_field: bool  # kept on the instance under its own name
    is_argument: bool  # goes through an __init__ of the user's or of a dataclass


_declared: weakref.WeakKeyDictionary[type, tuple[list[Any], dict[str, Parameter]]] = (
    weakref.WeakKeyDictionary()
)


def declared(cls: type) -> dict[str, Parameter]:
    """The parameters of a strategy class, by name."""
    # A notebook's autoreload edits a class in place.
    version: list[Any] = [repr(own_annotations(owner)) for owner in cls.__mro__[:-1]]
    version += [getattr(vars(owner).get("__init__"), "__code__", None) for owner in cls.__mro__]
    if cls not in _declared or _declared[cls][0] != version:
        _declared[cls] = version, _fields(cls) | _arguments(cls)
    return _declared[cls][1]


def annotations_of(cls: type) -> dict[str, tuple[Any, type]]:
    """Each annotation of the class and its bases, with the class that wrote it."""
    return {
        name: (hint, owner)
        for owner in reversed(cls.__mro__)
        for name, hint in own_annotations(owner).items()
    }


def _fields(cls: type) -> dict[str, Parameter]:
    found = {}
    members = [member for owner in cls.__mro__ for member in vars(owner).values()]
    for name, (hint, owner) in annotations_of(cls).items():
        if name.startswith("_") or _NOT_A_FIELD.match(str(hint)) or name in _dataclass_fields(cls):
            continue
        default = inspect.getattr_static(cls, name, REQUIRED)
        # An annotation may only declare the type of something that the class sets for itself.
        setters = members if default is REQUIRED else [vars(own)["__init__"] for own in initialisers(cls)]
        if isinstance(default, property | types.MemberDescriptorType) or _assigns(setters, name):
            continue
        if isinstance(default, dataclasses.Field):
            default = default_of(default)
        found[name] = Parameter(default, evaluated(hint, owner), is_field=True, is_argument=False)
    return found


def _arguments(cls: type) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for owner in initialisers(cls):
        slots = arguments_of(vars(owner)["__init__"])
        fields = _dataclass_fields(owner) if "__dataclass_fields__" in vars(owner) else {}
        for slot in slots:
            if slot.kind is slot.VAR_POSITIONAL and owner is initialisers(cls)[0]:
                found[slot.name] = Parameter((), Any, is_field=False, is_argument=True)
            elif slot.kind not in (slot.VAR_POSITIONAL, slot.VAR_KEYWORD) and slot.name not in found:
                field = fields.get(slot.name)
                default = default_of(field) if field else slot.default
                hint = evaluated(field.type if field else slot.annotation, owner)
                # __post_init__ may derive a field's value from the one given.
                is_field = field is not None and not hasattr(cls, "__post_init__")
                if default is not REQUIRED or owner is initialisers(cls)[0]:
                    found[slot.name] = Parameter(default, hint, is_field, is_argument=True)
        if not any(slot.kind is slot.VAR_KEYWORD for slot in slots):
            break
    return found


def initialisers(cls: type) -> list[type]:
    """The classes, nearest first, whose `__init__` comes before that of Strategy."""
    found = []
    for owner in cls.__mro__:
        if owner.__module__ == "sim.strategy.base":
            break
        if "__init__" in vars(owner):
            found.append(owner)
    return found


def arguments_of(initialiser: Any) -> list[inspect.Parameter]:
    """The arguments of an `__init__`, after `self`."""
    return list(signature_of(initialiser).parameters.values())[1:]


def _dataclass_fields(cls: type) -> dict[str, dataclasses.Field[Any]]:
    return getattr(cls, "__dataclass_fields__", {})


def default_of(field: dataclasses.Field[Any]) -> Any:
    """A dataclass field's default, or REQUIRED."""
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return REQUIRED if field.default is dataclasses.MISSING else field.default


def _assigns(members: list[Any], name: str) -> bool:
    functions = [function for member in members for function in functions_in(member)]
    return any(name in names_in(each) and name in names_in(each, "STORE_ATTR") for each in functions)
