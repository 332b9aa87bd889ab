"""A strategy's parameters: its annotated fields and the arguments of its `__init__`."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import reprlib
import types
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from sim.errors import InputError, SimError, suggestion
from sim.strategy.declarations import (
    REQUIRED,
    annotations_of,
    arguments_of,
    declared,
    default_of,
    initialisers,
)
from sim.strategy.hints import fit, in_words

if TYPE_CHECKING:
    from sim.strategy.base import Strategy

S = TypeVar("S", bound="Strategy")

# The key in an instance's __dict__ of the arguments that it was made with.
_ARGUMENTS = "__arguments__"
_PLAIN = (bool, int, float, str)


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
    if initialisers(cls):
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
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{cls.__name__} cannot be created: its __init__ raised {reason}") from error
    for name in later:
        object.__setattr__(strategy, name, fitted[name])
    vars(strategy)[_ARGUMENTS] = fitted | {name: given[name] for name in given if type(fitted[name]) is float}
    return strategy


def remember_arguments(strategy: Strategy, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Check the arguments of a call of the class, and note them for `parameters`."""
    cls = type(strategy)
    if args and not initialisers(cls):
        example = next(iter(declared(cls)), None)
        if example is None:
            raise InputError(f"{cls.__name__} has no parameters, so call it as {cls.__name__}().")
        raise InputError(f"Give parameters by name, as in {cls.__name__}({example}={reprlib.repr(args[0])}).")
    given = dict(kwargs)
    for index, slot in enumerate(arguments_of(cls.__init__)[: len(args)]):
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
        if name not in declared(cls) and name not in annotations_of(cls):
            raise _unknown(cls, name)
        object.__setattr__(strategy, name, _checked(cls, name, value))
    unset = [name for name in fields if name not in vars(strategy) and not fields[name].is_argument]
    _refuse_missing(cls, [name for name in unset if fields[name].default is REQUIRED])
    for name in unset:
        default = getattr(strategy, name)
        if isinstance(default, dataclasses.Field):
            object.__setattr__(strategy, name, default_of(default))
        elif type(default) is int and fields[name].hint is float:
            object.__setattr__(strategy, name, float(default))


def _takes_any_name(cls: type) -> bool:
    own = initialisers(cls)
    return bool(own) and any(slot.kind is slot.VAR_KEYWORD for slot in arguments_of(vars(own[0])["__init__"]))


def _bypasses_init(cls: type, name: str) -> bool:
    """Whether `name` is a field that the class's own `__init__` would not accept."""
    return bool(initialisers(cls)) and not _takes_any_name(cls) and not declared(cls)[name].is_argument


def _positional(cls: type[Strategy], kwargs: dict[str, Any]) -> list[Any]:
    """Remove from `kwargs`, and return, the arguments that cannot be passed by name."""
    slots = arguments_of(cls.__init__)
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
    twin = vars(build(type(strategy), values))
    return {name: own[name] for name in differing if twin.get(name) != own[name]}


def _checked(cls: type, name: str, value: Any) -> Any:
    parameter = declared(cls).get(name)
    if parameter is None:
        return value
    with contextlib.suppress(TypeError):
        return fit(value, parameter.hint)
    # A default at odds with its annotation, as in `limit: int = None`, shows what else is welcome.
    if type(value) is type(parameter.default):
        try:
            fit(parameter.default, parameter.hint)
        except TypeError:
            return value
    shown = " ".join(reprlib.repr(value).split())
    raise InputError(f"Parameter {name!r} of {cls.__name__} must be {in_words(parameter.hint)}, not {shown}.")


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
    return is_plain and not name.startswith("_") and name not in annotations_of(cls)


def _unknown(cls: type, name: str) -> InputError:
    known = declared(cls)
    if _lacks_annotation(cls, name):
        value = getattr(cls, name)
        fix = f" To make it one, annotate it: `{name}: {type(value).__name__} = {reprlib.repr(value)}`."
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
