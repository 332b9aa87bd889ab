"""Operators and protocols on any values: scalars directly, all else through special methods."""

import collections
import enum
import operator
import types
from typing import Any

from sim.cards.cards import Card
from sim.compiler import blocks
from sim.compiler import values as v
from sim.compiler.calls import call, call_helper, evaluate, unsupported
from sim.compiler.inspection import class_of, known, model_of, name_of
from sim.compiler.machine import Machine
from sim.compiler.refusals import Raises, Unsupported
from sim.compiler.registry import HELPERS, MISSING, Primitive, is_foreign, member_of, stand_in_for

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_DIVISIONS = ("truediv", "floordiv", "mod")
_CONTAINERS = (list, dict, set, frozenset, collections.deque, collections.defaultdict, collections.Counter)
_NO_OPERATORS = (
    "__init__",
    "__new__",
    "__new_member__",
    "__repr__",
    "__str__",
    "__format__",
    "__annotate_func__",
)
_CODE = (type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType, type(None))


def special(m: Machine, value: v.Value, name: str) -> v.Static | None:
    """The value's special method, unbound. None if it has none, or only that of `object`."""
    if isinstance(value, v.Static):
        if not isinstance(value.target, _CODE):
            raise unsupported(name_of(value.target))
        return None
    if isinstance(value, v.Bound) and name in ("__eq__", "__ne__"):
        raise Raises("a method that is compared")
    member = m.assume(member_of, model_of(value), name)
    if member is MISSING or member is None or member is vars(object).get(name):
        return None
    if isinstance(value, v.Scalar) and not isinstance(member, types.FunctionType | Primitive):
        return None
    return v.static(member)


def plain(m: Machine, value: v.Value) -> v.Value:
    """A member of an enum of ints or strings acts as its value."""
    if type(value) is not v.Member or not issubclass(value.meta, int | str):
        return value
    if issubclass(value.meta, enum.Flag):
        raise unsupported("enum.IntFlag")
    for owner in value.meta.__mro__:
        for name, member in vars(owner).items() if not is_foreign(owner) else ():
            is_own = type(member) is types.FunctionType and not is_foreign(member)
            if is_own and name.startswith("__") and name not in _NO_OPERATORS:
                raise Unsupported(f"`{owner.__name__}.{name}`", "make it a plain Enum, or drop the method")
    values = [v.literal(int(each) if isinstance(each, int) else str.__str__(each)) for each in value.meta]
    return HELPERS["FixedTuple"]._at.emit(m, v.pack(*values), *value.items)


def binary(m: Machine, name: str, left: v.Value, right: v.Value) -> None:
    left, right = plain(m, left), plain(m, right)
    if isinstance(left, v.Scalar) and isinstance(right, v.Scalar) and "str" not in (left.kind, right.kind):
        if name == "matmul":
            raise Raises
        if name in _DIVISIONS and not m.state.frames[-1].routine.is_prelude and m.may_catch():
            return call_helper(m, "divided", v.static(getattr(operator, name)), left, right)
        may_grow = name in ("lshift", "mul") and left.kind == "int" and right.kind != "float"
        if may_grow and _may_outgrow(m, name, left, right):
            left = m.block.as_kind(left, "wide")
        result = blocks.binary(m.block, name, left, right)
        return call_helper(m, f"number_{name}", left, right) if result is None else m.push(result)
    if name == "or" and isinstance(left, v.Static) and isinstance(right, v.Static):  # a union of types
        return m.push(evaluate(m, operator.or_, (left, right)))
    forward, backward = special(m, left, f"__{name}__"), special(m, right, f"__r{name}__")
    is_subclass = _is_of_subclass(right, left)
    if backward and is_subclass and backward.target is not member_of(model_of(left), f"__r{name}__"):
        left, right, forward, backward = right, left, backward, forward
    return call_helper(m, "either_way", left, right, forward or v.NONE, backward or v.NONE)


def _may_outgrow(m: Machine, name: str, left: v.Scalar, right: v.Scalar) -> bool:
    """Whether to allow for a result beyond 63 bits, as the user's code names such numbers."""
    frame = m.state.frames[-1]
    if frame.routine.is_library or None not in (left.known, right.known):
        return False
    if name == "mul":
        return any(type(each.known) is int and abs(each.known) >= 2**31 for each in (left, right))
    code, names = frame.routine.code, frame.globals.target
    named = (*code.co_consts, *map(names.get, code.co_names))
    m.has_wide_ints = m.has_wide_ints or any(type(each) is int and each >= 2**63 for each in named)
    return m.has_wide_ints


def _is_of_subclass(value: v.Value, other: v.Value) -> bool:
    return isinstance(value, v.Object | v.Tuple) and class_of(other) in class_of(value).__mro__[1:]


def in_place(m: Machine, name: str, left: v.Value, right: v.Value) -> None:
    method = None if isinstance(left, v.Scalar) else special(m, left, f"__i{name}__")
    return call(m, method, (left, right)) if method else binary(m, name, left, right)


def compare(m: Machine, name: str, left: v.Value, right: v.Value) -> None:
    left, right = plain(m, left), plain(m, right)
    if isinstance(left, v.Scalar) and isinstance(right, v.Scalar):
        orders_text = left.kind == right.kind == "str" and name not in ("eq", "ne")
        if orders_text and None in (left.known, right.known):
            left, right = HELPERS["text_order"].emit(m, left, right), v.literal(0)
        return m.push(blocks.compare(m.block, name, left, right))
    if _is_of_subclass(right, left):  # Python asks that side first.
        left, right, name = right, left, _MIRRORED[name]
    forward, backward = special(m, left, f"__{name}__"), special(m, right, f"__{_MIRRORED[name]}__")
    if name == "ne":  # a class with only `__eq__` has its opposite
        opposite = v.static(HELPERS["opposite_of_equal"])
        forward = forward or (opposite if special(m, left, "__eq__") else None)
        backward = backward or (opposite if special(m, right, "__eq__") else None)
    if_identical = {"eq": v.TRUE, "ne": v.FALSE}.get(name, v.NONE)
    return call_helper(m, "either_way", left, right, forward or v.NONE, backward or v.NONE, if_identical)


def unary(m: Machine, name: str, value: v.Value) -> None:
    value = plain(m, value)
    if isinstance(value, v.Scalar):
        return m.push(blocks.unary(m.block, name, value))
    return method(m, f"__{name}__", value)


def method(m: Machine, name: str, value: v.Value, *args: v.Value) -> None:
    if isinstance(value, v.Static) and isinstance(value.target, enum.EnumMeta):
        if name == "__getitem__" and known(args[0]) not in list(value.target.__members__):
            return method(m, name, m.lift(value.target._member_map_), *args)  # It varies, or is a KeyError.
        if name == "__reversed__":
            return iterate(m, m.lift(tuple(value.target)[::-1]))
    if isinstance(value, v.Static) and isinstance(value.target, type):  # `list[int]`, `len(Mode)`
        operation = {"__getitem__": operator.getitem, "__len__": len}.get(name)
        if operation:
            return m.push(evaluate(m, operation, (value, *args)))
    if isinstance(value, v.Static) and (member := stand_in_for(value.target, name)):
        return call(m, v.static(member), args)
    if isinstance(value, v.Keywords):
        raise Unsupported("the contents of `**kwargs`", "name the arguments")
    value = plain(m, value)
    found = special(m, value, name)
    if found is None:
        raise Raises
    return call(m, found, (value, *args))


def truth(m: Machine, value: v.Value) -> None:
    value = plain(m, value)
    if isinstance(value, v.Scalar):
        return m.push(blocks.truth(m.block, value))
    if isinstance(value, v.Tuple | v.Keywords):
        return m.push(v.literal(bool(value.items)))
    if isinstance(value, v.Static) and value.target is None:
        return m.push(v.FALSE)
    if found := special(m, value, "__bool__"):
        return call(m, found, (value,))
    return call_helper(m, "has_length", value) if special(m, value, "__len__") else m.push(v.TRUE)


def contains(m: Machine, item: v.Value, container: v.Value) -> None:
    found = special(m, container, "__contains__")
    return call(m, found, (container, item)) if found else call_helper(m, "is_among", item, container)


def iterate(m: Machine, value: v.Value) -> None:
    if isinstance(value, v.Generator):
        return m.push(value)
    if isinstance(value, v.Static) and isinstance(value.target, enum.EnumMeta):
        value = m.lift(tuple(value.target))
    if isinstance(value, v.Object) and not special(m, value, "__iter__") and special(m, value, "__getitem__"):
        return call_helper(m, "indexed", value)
    return method(m, "__iter__", value)


def identical(m: Machine, left: Any, right: Any) -> v.Scalar:
    if isinstance(left, v.Static) or isinstance(right, v.Static):
        return v.literal(type(left) is type(right) and left.meta == right.meta)
    kinds = {getattr(left, "kind", None), getattr(right, "kind", None)}
    if class_of(left) is not class_of(right) and kinds not in ({"mixed", "int"}, {"mixed", "wide"}):
        return v.FALSE
    cls, routine = class_of(left), m.state.frames[-1].routine
    # There is one object for each card and each bool, and a container has its own address.
    while isinstance(left, v.Record) and class_of(left) in _CONTAINERS:
        left, right = left.items[0], right.items[0]
    # Asking `is` as a short cut to `==` is harmless. The prelude does, and so do dataclasses.
    if isinstance(left, v.Buffer | v.Object) and not (routine.is_prelude or routine.code.co_name == "__eq__"):
        m.refuse_if(
            lambda: cls in m.cached_classes,
            Unsupported("`is` between values that a cached function may return", "compare with `==`"),
        )
    if isinstance(left, v.Buffer | v.Object | v.Member) or cls is Card:
        return blocks.compare(m.block, "eq", left.items[0], right.items[0])
    if kinds == {"bool"}:
        return blocks.compare(m.block, "eq", left, right)
    if kinds == {"int"}:  # CPython has one object for each small int.
        same = blocks.compare(m.block, "eq", left, right)
        is_small = m.block.let(f"icmp ule i64 {m.block.let(f'add i64 {left.ir}, 5')}, 261")
        m.block.require(m.block.let(f"icmp ule i1 {same.ir}, {is_small}"), "`is` between large ints")
        return same
    raise Unsupported(f"`is` between two values of type {class_of(left).__name__}", "compare with `==`")
