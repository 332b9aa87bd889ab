"""Attributes whose names vary. Each name that the object has, or that any code uses, gets a path."""

from __future__ import annotations

import functools
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

from sim.cards.cards import Card
from sim.compiler import attributes
from sim.compiler.calls import call_helper
from sim.compiler.destructuring import HIDDEN
from sim.compiler.inspection import class_of, known
from sim.compiler.machine import Machine
from sim.compiler.memory import Layout
from sim.compiler.operators import plain
from sim.compiler.refusals import Raises, Unsupported, unbuilt_text
from sim.compiler.registry import MISSING, member_of, primitive, replaces
from sim.compiler.values import Object, Scalar, Static, Value, integer, static, text_word
from sim.strategy.state.code import is_users_module

_VARYING = "an attribute whose name varies"


def _each_attribute(m: Machine, layout: Layout, visit: Callable[[int, str], None]) -> None:
    """Visit the number and name of each attribute once, even of one that is first used later."""
    seen: list[str] = []

    def catch_up() -> None:
        for name in [name for each in layout.samples for name in m.inference.attributes_of(each, layout)]:
            m.inference.slot(layout, name)
        for name in list(layout.slots)[len(seen) :]:
            visit(len(seen), name)
            seen.append(name)

    m.flow.when_idle.append(catch_up)
    catch_up()


@primitive
def field_count(m: Machine, owner: Object) -> Value:
    return integer(m.block.measure(lambda: len(owner.meta.slots)))


@primitive
def field_name(m: Machine, owner: Object, number: Scalar) -> None:
    """As a Static, the name keeps the paths apart."""
    add_case = m.switch(m.block.as_int(number))

    def push(name: str) -> None:
        attributes.refuse_shadowing(m, owner.meta.cls, name)
        m.push(static(sys.intern(name)))

    _each_attribute(m, owner.meta, lambda place, name: add_case(place, functools.partial(push, name)))


@replaces(getattr)
@primitive
def _getattr(m: Machine, owner: Value, name: Value, default: Value | None = None, /) -> None:
    if known(name) is not MISSING:
        return attributes.get_attribute(m, owner, known(name), default)
    cls = owner.target if isinstance(owner, Static) and isinstance(owner.target, type) else class_of(owner)
    owners = [each for each in cls.__mro__ if each is Card or is_users_module(each.__module__)]
    members = {key for each in owners for key in vars(each) if not re.fullmatch("_.*_|_abc_.*", key)}
    if not (members or isinstance(owner, Object)):
        raise Unsupported(_VARYING, "choose with `if`, or keep the values in a dict")

    def read(key: str | None) -> None:
        if key is None and isinstance(owner, Object):
            attributes.refuse_hooks(m, cls, "__getattribute__", "__getattr__")
            call_helper(m, "unnamed_field", owner, name, default or static(MISSING))
        elif key is None or (key not in members and hasattr(cls, key)):
            m.give_up(_VARYING)
        else:
            attributes.get_attribute(m, owner, key, default)

    return _by_name(m, owner, name, dir(cls), read)


@replaces(setattr)
@primitive
def _setattr(m: Machine, owner: Value, name: Value, value: Value, /) -> None:
    if known(name) is not MISSING or not isinstance(owner, Object):
        return attributes.set_attribute(m, owner, "..." if known(name) is MISSING else known(name), value)
    cls = owner.meta.cls
    attributes.refuse_hooks(m, cls, "__setattr__")
    code = [key for key in dir(cls) if hasattr(type(member_of(cls, key)), "__get__")]

    def write(key: str | None) -> None:
        if key is None and cls.__dictoffset__:
            call_helper(m, "keep_unnamed_field", owner, name, value)
        elif key is None or (key in code and not inspect.ismemberdescriptor(member_of(cls, key))):
            m.give_up(_VARYING)
        else:
            attributes.set_attribute(m, owner, key, value)

    return _by_name(m, owner, name, code, write)


def _by_name(m: Machine, owner: Value, name: Value, members: list[str], act: Callable[[Any], None]) -> None:
    """Switch to `act` for each of the members and attributes, and with None for any other name."""
    name = plain(m, name)
    if not isinstance(name, Scalar) or name.kind != "str":
        raise unbuilt_text() if class_of(name) is str else Raises
    add_case = m.switch(name.ir)

    def add_name(key: str | None) -> None:
        add_case(None if key is None else text_word(key), functools.partial(act, key))

    for key in (None, *members):
        add_name(key)
    if isinstance(owner, Object):
        _each_attribute(m, owner.meta, lambda _, key: None if key in (*members, *HIDDEN) else add_name(key))
