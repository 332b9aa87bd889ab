"""A strategy's parameters, which are its annotated fields and the arguments of its `__init__`."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import inspect
import itertools
import numbers
import re
import sys
import types
import typing
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard, TypeVar

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.errors import InputError, SimError, brief, shown, suggestion
from sim.strategy.state.code import functions_in, names_in

if TYPE_CHECKING:
    from sim.strategy.base import Strategy

S = TypeVar("S", bound="Strategy")

#: Stands for the default of a parameter that has none.
REQUIRED: Any = inspect.Parameter.empty
#: The key in an instance's __dict__ of the arguments that it was made with.
_ARGUMENTS = "__arguments__"
_BASE = "sim.strategy.base"
_DATACLASS = "__dataclass_fields__"
_PLAIN = (bool, int, float, str)
_NOT_A_FIELD = re.compile(r"(\w+\.)?(ClassVar|KW_ONLY)\b")
_WORDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}
_UNIONS = (typing.Union, types.UnionType)


# From 3.14 annotations are evaluated when they are read, and may name what only a type checker imports.
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _own_annotations = functools.partial(inspect.get_annotations, format=Format.FORWARDREF)
    signature_of = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    _own_annotations, signature_of = inspect.get_annotations, inspect.signature


class Parameter(NamedTuple):
    """One parameter of a class."""

    default: Any
    hint: Any
    is_field: bool  # kept on the instance under its own name


def is_strategy_class(value: Any) -> TypeGuard[type[Strategy]]:
    """Whether `value` is Strategy or a subclass. It goes by name, as Strategy's module imports this one."""
    return isinstance(value, type) and any(owner.__module__ == _BASE for owner in value.__mro__)


def parameters(strategy: Strategy | type[Strategy]) -> dict[str, Any]:
    """The values of an instance's parameters, or the defaults of a class's (`REQUIRED` if it has none)."""
    if isinstance(strategy, type):
        return {name: parameter.default for name, parameter in declared(strategy).items()}
    values = parameters(type(strategy)) | vars(strategy).get(_ARGUMENTS, {})
    for name, parameter in declared(type(strategy)).items():
        if parameter.is_field:
            now = getattr(strategy, name, values[name])
            if isinstance(now, types.MethodType) and name not in vars(strategy):
                now = now.__func__
            # A 2 that was given for a float is reported as it was typed.
            if not (type(values[name]) is int and type(now) is float and now == values[name]):
                values[name] = now
    return values | _assigned_later(strategy, values)


def with_parameters(strategy: S, /, **changes: Any) -> S:
    """A new instance like `strategy`, with some parameters changed."""
    cls = type(strategy)
    if _initialisers(cls):
        return build(cls, parameters(strategy) | changes)
    changed = copy.copy(strategy)
    set_fields(changed, changes)
    vars(changed)[_ARGUMENTS] = vars(strategy).get(_ARGUMENTS, {}) | changes
    return changed


def attributes(strategy: Strategy) -> dict[str, Any]:
    """All the data that the strategy can reach as `self.x`, of its class and its own."""
    found: dict[str, Any] = {}
    for owner in reversed(type(strategy).__mro__):
        for name, value in vars(owner).items():
            if isinstance(value, types.MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    found[name] = value.__get__(strategy)
            elif not hasattr(type(value), "__get__"):
                found[name] = value
            else:
                found.pop(name, None)
    found |= vars(strategy)
    return {name: value for name, value in found.items() if not is_machinery(name)}


def is_machinery(name: str) -> bool:
    """Whether an attribute of this name is Python's bookkeeping or ours, not a strategy's data."""
    return (name.startswith("__") and name.endswith("__")) or name in ("_abc_impl", "_is_protocol")


def build(cls: type[S], values: Mapping[str, Any]) -> S:
    """An instance of `cls` with these parameters. Whatever goes wrong is an InputError."""
    known = declared(cls)
    given = {name: value for name, value in values.items() if value is not REQUIRED}
    fitted = {name: _checked(cls, name, value) for name, value in given.items()}
    _refuse_missing(cls, [name for name in known if known[name].default is REQUIRED and name not in given])
    later = [name for name in given if not _init_takes(cls, name)]
    kwargs = {name: value for name, value in fitted.items() if name not in later}
    try:
        strategy = cls(*_positional(cls, kwargs), **kwargs)
    except SimError:
        raise
    except Exception as error:
        raise InputError(f"{cls.__name__} cannot be created: its __init__ raised {brief(error)}.") from error
    for name in later:
        object.__setattr__(strategy, name, fitted[name])
    vars(strategy)[_ARGUMENTS] = fitted | {name: given[name] for name in given if type(fitted[name]) is float}
    return strategy


def remember_arguments(strategy: Strategy, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Check the arguments of a call of the class, and note them for `parameters`."""
    cls = type(strategy)
    if args and not _initialisers(cls):
        if example := next(iter(declared(cls)), None):
            raise InputError(f"Give parameters by name, as in {cls.__name__}({example}={shown(args[0])}).")
        raise InputError(f"{cls.__name__} has no parameters, so call it as {cls.__name__}().")
    try:
        _, *by_place = signature_of(cls.__init__).bind_partial(strategy, *args).arguments.items()
    except TypeError:  # There are too many, as the call of __init__ will say.
        return
    given = vars(strategy)[_ARGUMENTS] = kwargs | dict(by_place)
    for name, value in given.items():
        _checked(cls, name, value)
        if not _init_takes(cls, name):
            raise InputError(
                f"The parameter {name!r} of {cls.__name__} does not pass through its __init__. "
                "Add it there, or take **parameters and call super().__init__(**parameters)."
            )


def set_fields(strategy: Strategy, values: dict[str, Any]) -> None:
    """Give the annotated fields their values, each as the type of its annotation."""
    cls = type(strategy)
    fields = {name: parameter for name, parameter in declared(cls).items() if parameter.is_field}
    for name, value in values.items():
        if name not in declared(cls) and name not in _annotations_of(cls):
            raise _unknown(cls, name)
        object.__setattr__(strategy, name, _checked(cls, name, value) if name in declared(cls) else value)
    unset = [name for name in fields if name not in (*vars(strategy), *getattr(cls, _DATACLASS, ()))]
    _refuse_missing(cls, [name for name in unset if fields[name].default is REQUIRED])
    for name in unset:
        default = getattr(strategy, name)
        if isinstance(default, dataclasses.Field):
            object.__setattr__(strategy, name, _default_of(default))
        elif type(default) is int and fields[name].hint is float:
            object.__setattr__(strategy, name, float(default))


def _init_takes(cls: type[Strategy], name: str) -> bool:
    return any(slot.name == name or slot.kind is slot.VAR_KEYWORD for slot in _arguments_of(cls.__init__))


def _positional(cls: type[Strategy], kwargs: dict[str, Any]) -> list[Any]:
    """Remove from `kwargs`, and return, the arguments that cannot be passed by name."""
    slots = _arguments_of(cls.__init__)
    rest = next((kwargs.pop(slot.name, ()) for slot in slots if slot.kind is slot.VAR_POSITIONAL), ())
    first = [s for s in slots if s.kind is s.POSITIONAL_ONLY or (rest and s.kind is s.POSITIONAL_OR_KEYWORD)]
    return [*(kwargs.pop(slot.name, slot.default) for slot in first), *rest]


def _assigned_later(strategy: Strategy, values: dict[str, Any]) -> dict[str, Any]:
    """The arguments that were overwritten on the instance, as by `strategy.bonus = 3`."""
    own = vars(strategy)
    differing = [
        name
        for name, value in values.items()
        if type(own.get(name)) in _PLAIN and type(value) in _PLAIN and own[name] != value
    ]
    # __init__ may have made the difference itself (self.bonus = 2 * bonus); a second instance tells.
    second = vars(build(type(strategy), values)) if differing else {}
    return {name: own[name] for name in differing if second.get(name) != own[name]}


def _checked(cls: type[Strategy], name: str, value: Any) -> Any:
    """`value` as the parameter's type. An `__init__` of the user's may take other names too."""
    if name not in declared(cls):
        if _initialisers(cls) and _init_takes(cls, name):
            return value
        raise _unknown(cls, name)
    default, hint, _ = declared(cls)[name]
    with contextlib.suppress(TypeError):
        return _fit(value, hint)
    # A default at odds with its annotation, as in `limit: int = None`, shows what else is welcome.
    if type(value) is type(default):
        try:
            _fit(default, hint)
        except TypeError:
            return value
    wanted = _WORDS.get(hint) or f"of the type {inspect.formatannotation(hint)}"
    raise InputError(f"Parameter {name!r} of {cls.__name__} must be {wanted}, not {shown(value)}.")


def refuse_unannotated(cls: type, name: str) -> None:
    """Raise InputError if `name` is a class attribute that only lacks an annotation to be a parameter."""
    value = getattr(cls, name, None)
    is_plain = type(value) in (*_PLAIN, tuple, list)
    if is_plain and not name.startswith("_") and name not in _annotations_of(cls):
        raise InputError(
            f"{cls.__name__} has no parameter {name!r}. To make it one, annotate it: "
            f"`{name}: {type(value).__name__} = {shown(value)}`."
        )


def _unknown(cls: type, name: str) -> InputError:
    refuse_unannotated(cls, name)
    known = declared(cls)
    names = f"Its parameters are: {', '.join(known)}." if known else "It has no parameters."
    return InputError(f"{cls.__name__} has no parameter {name!r}.{suggestion(name, known)} {names}")


def _refuse_missing(cls: type, names: list[str]) -> None:
    if names:
        example = ", ".join(f"{name}=..." for name in names)
        raise InputError(
            f"{cls.__name__} needs a value for {', '.join(map(repr, names))}: "
            f"write {cls.__name__}({example}), or give a default in the class."
        )


# What a class declares


def declared(cls: type) -> dict[str, Parameter]:
    """The parameters of a strategy class, by name."""
    # A notebook's autoreload edits a class in place.
    hints = [repr(_own_annotations(owner)) for owner in cls.__mro__[:-1]]
    codes = [getattr(vars(owner).get("__init__"), "__code__", None) for owner in cls.__mro__]
    return _declared(cls, (*hints, *codes))


@functools.lru_cache(maxsize=256)
def _declared(cls: type, version: tuple[object, ...]) -> dict[str, Parameter]:
    return _fields(cls) | _arguments(cls)


def _annotations_of(cls: type) -> dict[str, tuple[Any, type]]:
    """Each annotation of the class and its bases, with the class that wrote it."""
    return {
        name: (hint, owner)
        for owner in reversed(cls.__mro__)
        for name, hint in _own_annotations(owner).items()
    }


def _fields(cls: type) -> dict[str, Parameter]:
    found = {}
    members = [member for owner in cls.__mro__ for member in vars(owner).values()]
    for name, (hint, owner) in _annotations_of(cls).items():
        if name.startswith("_") or _NOT_A_FIELD.match(str(hint)) or name in getattr(cls, _DATACLASS, ()):
            continue
        default = inspect.getattr_static(cls, name, REQUIRED)
        # An annotation may only declare the type of something that the class sets for itself.
        setters = members if default is REQUIRED else [vars(own)["__init__"] for own in _initialisers(cls)]
        if not isinstance(default, property | types.MemberDescriptorType) and not _assigns(setters, name):
            found[name] = Parameter(_default_of(default), _evaluated(hint, owner), is_field=True)
    return found


def _arguments(cls: type) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for depth, owner in enumerate(_initialisers(cls)):
        slots = _arguments_of(vars(owner)["__init__"])
        fields = vars(owner).get(_DATACLASS, {})
        for slot in slots:
            if slot.kind is slot.VAR_POSITIONAL and not depth:
                found[slot.name] = Parameter((), Any, is_field=False)
            elif slot.kind not in (slot.VAR_POSITIONAL, slot.VAR_KEYWORD) and slot.name not in found:
                field = fields.get(slot.name)
                default = _default_of(field or slot.default)
                hint = _evaluated(field.type if field else slot.annotation, owner)
                # __post_init__ may derive a field's value from the one given.
                is_field = field is not None and not hasattr(cls, "__post_init__")
                if default is not REQUIRED or not depth:
                    found[slot.name] = Parameter(default, hint, is_field)
        if not any(slot.kind is slot.VAR_KEYWORD for slot in slots):
            break
    return found


def _initialisers(cls: type) -> list[type]:
    """The classes, nearest first, whose `__init__` comes before that of Strategy."""
    before = itertools.takewhile(lambda owner: owner.__module__ != _BASE, cls.__mro__)
    return [owner for owner in before if "__init__" in vars(owner)]


def _arguments_of(initialiser: Any) -> list[inspect.Parameter]:
    """The arguments of an `__init__`, after `self`."""
    return list(signature_of(initialiser).parameters.values())[1:]


def _default_of(default: Any) -> Any:
    """A class attribute, or if it is a dataclass field, its default or REQUIRED."""
    if not isinstance(default, dataclasses.Field):
        return default
    if default.default_factory is not dataclasses.MISSING:
        return default.default_factory()
    return REQUIRED if default.default is dataclasses.MISSING else default.default


def _assigns(members: list[Any], name: str) -> bool:
    functions = [function for member in members for function in functions_in(member)]
    return any(name in names_in(each) and name in names_in(each, "STORE_ATTR") for each in functions)


# Checking a value against its annotation


def _evaluated(hint: Any, owner: type) -> Any:
    """An annotation of class `owner` as an object, or Any if it is text that cannot be looked up."""
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    scope = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    try:
        return typing.get_type_hints(holder, scope)["hint"]
    except Exception:
        return Any


def _fit(value: Any, hint: Any) -> Any:
    """`value` as the type that `hint` names (2 becomes 2.0 for a float). Raises TypeError if it is none.

    Only plain types are checked: any value passes for an annotation such as a protocol or a model's class.
    """
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    is_flag = isinstance(value, bool | np.bool_)
    if kind in _UNIONS:
        for option in sorted(inner, key=lambda option: option is not type(value)):
            with contextlib.suppress(TypeError):
                return _fit(value, option)
    elif kind is typing.Literal:
        if value in inner:
            return value
    elif kind is bool:
        if is_flag or (isinstance(value, numbers.Integral) and value in (0, 1)):
            return bool(value)
    elif kind in (int, float):
        if isinstance(value, numbers.Real) and not is_flag and (kind is float or value % 1 == 0):
            return kind(value)
    elif kind in (tuple, list):
        if isinstance(value, np.ndarray) or (isinstance(value, tuple) and hasattr(value, "_fields")):
            return value
        if isinstance(value, tuple | list | range):
            return _sequence(value, kind, inner)
    elif kind is np.ndarray:
        if not isinstance(value, str | numbers.Number):
            return np.array(value) if isinstance(value, tuple | list) else value
    elif kind in (Card, CardSet) and isinstance(value, str):
        return kind(value)
    elif kind not in (str, dict, type(None), Card, CardSet) or isinstance(value, kind):
        return value
    raise TypeError


def _sequence(value: Any, kind: type, inner: tuple[Any, ...]) -> Any:
    if not inner:
        return value if isinstance(value, kind) else kind(value)
    hints = [inner[0]] * len(value) if kind is list or inner[-1] is ... else inner
    if len(hints) != len(value):
        raise TypeError
    return kind(map(_fit, value, hints))
