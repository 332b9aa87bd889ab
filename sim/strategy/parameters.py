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
import weakref
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard, TypeVar

from sim.errors import InputError, SimError, brief, shown, suggestion
from sim.strategy.state.code import functions_in, names_in

if TYPE_CHECKING:
    from sim.strategy.base import Strategy

S = TypeVar("S", bound="Strategy")

#: Stands for the default of a parameter that has none.
REQUIRED: Any = inspect.Parameter.empty
#: The key in an instance's __dict__ of the arguments that it was made with.
_ARGUMENTS = "__arguments__"
_PLAIN = (bool, int, float, str)
_NOT_A_FIELD = re.compile(r"(\w+\.)?(ClassVar|KW_ONLY)\b")
_WORDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a tuple",
    list: "a list",
    dict: "a dict",
    type(None): "None",
}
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
    is_argument: bool  # goes through an __init__ of the user's or of a dataclass


_declared: weakref.WeakKeyDictionary[type, tuple[list[Any], dict[str, Parameter]]] = (
    weakref.WeakKeyDictionary()
)


def is_strategy_class(value: Any) -> TypeGuard[type[Strategy]]:
    """Whether `value` is Strategy or a subclass. It goes by name, as Strategy's module imports this one."""
    return isinstance(value, type) and any(map(_is_base, value.__mro__))


def _is_base(cls: type) -> bool:
    return _is_named(cls, "sim.strategy.base", "Strategy")


def parameters(strategy: Strategy | type[Strategy]) -> dict[str, Any]:
    """The values of an instance's parameters, or the defaults of a class's (`REQUIRED` if it has none)."""
    if isinstance(strategy, type):
        return {name: parameter.default for name, parameter in declared(strategy).items()}
    known = declared(type(strategy))
    values = parameters(type(strategy)) | vars(strategy).get(_ARGUMENTS, {})
    for name, parameter in known.items():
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
    _refuse_unknown(cls, given)
    _refuse_missing(cls, [name for name in known if known[name].default is REQUIRED and name not in given])
    fitted = {name: _checked(cls, name, value) for name, value in given.items()}
    later = [name for name in given if _bypasses_init(cls, name)]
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
        example = next(iter(declared(cls)), None)
        if example is None:
            raise InputError(f"{cls.__name__} has no parameters, so call it as {cls.__name__}().")
        raise InputError(f"Give parameters by name, as in {cls.__name__}({example}={shown(args[0])}).")
    given = dict(kwargs)
    for index, slot in enumerate(_arguments_of(cls.__init__)[: len(args)]):
        if slot.kind is slot.VAR_POSITIONAL:
            given[slot.name] = args[index:]
            break
        given[slot.name] = args[index]
    _refuse_unknown(cls, given)
    for name, value in given.items():
        if _bypasses_init(cls, name):
            raise InputError(
                f"The parameter {name!r} of {cls.__name__} does not pass through its __init__. "
                "Add it there, or take **parameters and call super().__init__(**parameters)."
            )
        _checked(cls, name, value)
    vars(strategy)[_ARGUMENTS] = given


def set_fields(strategy: Strategy, values: dict[str, Any]) -> None:
    """Give the annotated fields their values, each as the type of its annotation."""
    cls = type(strategy)
    fields = {name: parameter for name, parameter in declared(cls).items() if parameter.is_field}
    for name, value in values.items():
        if name not in declared(cls) and name not in _annotations_of(cls):
            raise _unknown(cls, name)
        object.__setattr__(strategy, name, _checked(cls, name, value))
    unset = [name for name in fields if name not in vars(strategy) and not fields[name].is_argument]
    _refuse_missing(cls, [name for name in unset if fields[name].default is REQUIRED])
    for name in unset:
        default = getattr(strategy, name)
        if isinstance(default, dataclasses.Field):
            object.__setattr__(strategy, name, _default_of(default))
        elif type(default) is int and fields[name].hint is float:
            object.__setattr__(strategy, name, float(default))


def _takes_any_name(cls: type) -> bool:
    own = _initialisers(cls)
    return bool(own) and any(
        slot.kind is slot.VAR_KEYWORD for slot in _arguments_of(vars(own[0])["__init__"])
    )


def _bypasses_init(cls: type, name: str) -> bool:
    """Whether `name` is a field that the class's own `__init__` would not accept."""
    return bool(_initialisers(cls)) and not _takes_any_name(cls) and not declared(cls)[name].is_argument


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
    if not differing:
        return {}
    # __init__ may have made the difference itself (self.bonus = 2 * bonus); a second instance tells.
    second = vars(build(type(strategy), values))
    return {name: own[name] for name in differing if second.get(name) != own[name]}


def _checked(cls: type, name: str, value: Any) -> Any:
    parameter = declared(cls).get(name)
    if parameter is None:
        return value
    with contextlib.suppress(TypeError):
        return _fit(value, parameter.hint)
    # A default at odds with its annotation, as in `limit: int = None`, shows what else is welcome.
    if type(value) is type(parameter.default):
        try:
            _fit(parameter.default, parameter.hint)
        except TypeError:
            return value
    wanted = _in_words(parameter.hint)
    raise InputError(f"Parameter {name!r} of {cls.__name__} must be {wanted}, not {shown(value)}.")


def _refuse_unknown(cls: type, names: Iterable[str]) -> None:
    for name in names:
        if name not in declared(cls) and not _takes_any_name(cls):
            raise _unknown(cls, name)


def refuse_unannotated(cls: type, name: str) -> None:
    """Raise InputError if `name` is a class attribute that only lacks an annotation to be a parameter."""
    if _lacks_annotation(cls, name):
        raise _unknown(cls, name)


def _lacks_annotation(cls: type, name: str) -> bool:
    is_plain = type(getattr(cls, name, None)) in (*_PLAIN, tuple, list)
    return is_plain and not name.startswith("_") and name not in _annotations_of(cls)


def _unknown(cls: type, name: str) -> InputError:
    known = declared(cls)
    if _lacks_annotation(cls, name):
        value = getattr(cls, name)
        fix = f" To make it one, annotate it: `{name}: {type(value).__name__} = {shown(value)}`."
    elif known:
        fix = f"{suggestion(name, known)} Its parameters are: {', '.join(known)}."
    else:
        fix = " It has no parameters."
    return InputError(f"{cls.__name__} has no parameter {name!r}.{fix}")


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
    version: list[Any] = [repr(_own_annotations(owner)) for owner in cls.__mro__[:-1]]
    version += [getattr(vars(owner).get("__init__"), "__code__", None) for owner in cls.__mro__]
    if cls not in _declared or _declared[cls][0] != version:
        _declared[cls] = version, _fields(cls) | _arguments(cls)
    return _declared[cls][1]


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
        if name.startswith("_") or _NOT_A_FIELD.match(str(hint)) or name in _dataclass_fields(cls):
            continue
        default = inspect.getattr_static(cls, name, REQUIRED)
        # An annotation may only declare the type of something that the class sets for itself.
        setters = members if default is REQUIRED else [vars(own)["__init__"] for own in _initialisers(cls)]
        if isinstance(default, property | types.MemberDescriptorType) or _assigns(setters, name):
            continue
        if isinstance(default, dataclasses.Field):
            default = _default_of(default)
        found[name] = Parameter(default, _evaluated(hint, owner), is_field=True, is_argument=False)
    return found


def _arguments(cls: type) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for owner in _initialisers(cls):
        slots = _arguments_of(vars(owner)["__init__"])
        fields = _dataclass_fields(owner) if "__dataclass_fields__" in vars(owner) else {}
        for slot in slots:
            if slot.kind is slot.VAR_POSITIONAL and owner is _initialisers(cls)[0]:
                found[slot.name] = Parameter((), Any, is_field=False, is_argument=True)
            elif slot.kind not in (slot.VAR_POSITIONAL, slot.VAR_KEYWORD) and slot.name not in found:
                field = fields.get(slot.name)
                default = _default_of(field) if field else slot.default
                hint = _evaluated(field.type if field else slot.annotation, owner)
                # __post_init__ may derive a field's value from the one given.
                is_field = field is not None and not hasattr(cls, "__post_init__")
                if default is not REQUIRED or owner is _initialisers(cls)[0]:
                    found[slot.name] = Parameter(default, hint, is_field, is_argument=True)
        if not any(slot.kind is slot.VAR_KEYWORD for slot in slots):
            break
    return found


def _initialisers(cls: type) -> list[type]:
    """The classes, nearest first, whose `__init__` comes before that of Strategy."""
    before = itertools.takewhile(lambda owner: not _is_base(owner), cls.__mro__)
    return [owner for owner in before if "__init__" in vars(owner)]


def _arguments_of(initialiser: Any) -> list[inspect.Parameter]:
    """The arguments of an `__init__`, after `self`."""
    return list(signature_of(initialiser).parameters.values())[1:]


def _dataclass_fields(cls: type) -> dict[str, dataclasses.Field[Any]]:
    return getattr(cls, "__dataclass_fields__", {})


def _default_of(field: dataclasses.Field[Any]) -> Any:
    """A dataclass field's default, or REQUIRED."""
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return REQUIRED if field.default is dataclasses.MISSING else field.default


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
    if kind in _UNIONS:
        for option in sorted(inner, key=lambda option: option is not type(value)):
            try:
                return _fit(value, option)
            except TypeError:
                continue
    elif kind is typing.Literal:
        if value in inner:
            return value
    elif kind in (bool, int, float):
        return _number(value, kind)
    elif kind in (tuple, list):
        if _is_named(type(value), "numpy", "ndarray"):
            return value
        if isinstance(value, tuple | list | range):
            return _sequence(value, kind, inner)
    elif kind in (str, dict, type(None)):
        if isinstance(value, kind):
            return value
    elif _is_named(kind, "numpy", "ndarray"):
        if isinstance(value, tuple | list):
            return sys.modules["numpy"].array(value)
        if not isinstance(value, str | numbers.Number):
            return value
    elif _is_named(kind, "sim.cards.cards", "Card", "CardSet"):
        if isinstance(value, str | kind):
            return kind(value) if isinstance(value, str) else value
    else:
        return value
    raise TypeError


def _in_words(hint: Any) -> str:
    """What `hint` asks for, to end the sentence "It must be ..."."""
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in _UNIONS:
        return " or ".join(map(_in_words, inner))
    if kind is typing.Literal:
        return "one of " + ", ".join(map(repr, inner))
    if inner and kind in (tuple, list):
        return f"a {hint}"
    return _WORDS.get(kind) or ("an array" if kind.__name__ == "ndarray" else f"a {kind.__name__}")


def _is_named(kind: Any, module: str, *names: str) -> bool:
    return isinstance(kind, type) and kind.__module__ == module and kind.__name__ in names


def _number(value: Any, kind: type) -> Any:
    is_flag = isinstance(value, bool) or _is_named(type(value), "numpy", "bool")
    if kind is bool:
        if is_flag or (isinstance(value, numbers.Integral) and value in (0, 1)):
            return bool(value)
    elif isinstance(value, numbers.Real) and not is_flag and (kind is float or value % 1 == 0):
        return kind(value)
    raise TypeError


def _sequence(value: Any, kind: type, inner: tuple[Any, ...]) -> Any:
    if hasattr(value, "_fields"):
        return value
    if not inner:
        return value if isinstance(value, kind) else kind(value)
    hints = [inner[0]] * len(value) if kind is list or inner[-1] is ... else inner
    if len(hints) != len(value):
        raise TypeError
    return kind(map(_fit, value, hints))
