"""Primitives on types, attributes and tuples."""

import types
import typing
from typing import Any

from sim.compiler import attributes, calls, exceptions, limits, operators
from sim.compiler import values as v
from sim.compiler.blocks import common_kind
from sim.compiler.inspection import class_of, known
from sim.compiler.machine import Machine
from sim.compiler.memory import structure_of
from sim.compiler.refusals import Raises, Unsupported
from sim.compiler.registry import HELPERS, MISSING, member_of, predicate, primitive, procedure, replaces
from sim.strategy.state.code import is_our_file

#: Whether the value is the same on every path that has come here.
is_known = predicate(lambda m, value: known(value) is not MISSING)
#: Whether this is a tuple whose length is known.
is_fixed = predicate(lambda m, value: isinstance(value, v.Tuple))
#: Whether this is an object that is no more than its attributes.
is_instance = predicate(lambda m, value: isinstance(value, v.Object))
is_hashable = predicate(lambda m, value: class_of(value).__hash__ is not None)
#: Whether the class is being translated in this mode. See `refusals`.
in_mode = predicate(lambda m, mode: mode.known in m.modes)
#: Whether a function of this name is running.
is_within = predicate(lambda m, name: m.is_within(name.known))

plain = primitive(operators.plain)
call_starred = primitive(calls.call_starred)


@primitive
def evaluated(m: Machine, function: v.Static, *args: v.Value) -> v.Value:
    """The result of a pure function on known arguments, worked out now."""
    return calls.evaluate(m, function.target, args)


@primitive
def assumed(m: Machine, function: v.Static, *args: v.Value) -> v.Value:
    """A bool that is worked out now, and again before each later use of the code."""
    values = [known(arg) for arg in args]
    if any(value is MISSING for value in values):
        raise Unsupported("a logger or level that varies", "write it out")
    return v.literal(m.assume(function.target, *values))


@primitive
def refuse(m: Machine, *reason: v.Scalar) -> v.Value:
    raise Unsupported(*[each.known for each in reason])


@primitive
def throw(m: Machine, cls: v.Static) -> None:
    """Raise just what Python would, so that the strategy's `except` can catch it."""
    exceptions.throw(m, v.Error(cls.target))


@procedure
def charge(m: Machine, amount: v.Scalar) -> None:
    limits.charge(m.block, amount.ir)


@primitive
def record(m: Machine, cls: v.Static, *fields: v.Value) -> v.Value:
    return v.Record(cls.target, fields)


@primitive
def model(m: Machine, value: v.Record) -> v.Value:
    """The prelude's class of a record, where `type` gives the class that it stands for."""
    return v.static(value.meta)


@primitive
def invoke(m: Machine, name: v.Scalar, value: v.Value, *args: v.Value) -> None:
    operators.method(m, name.known, value, *args)


replaces(iter)(primitive(operators.iterate))
replaces(bool)(primitive(lambda m, value=v.NONE: operators.truth(m, value)))


def _classes_in(value: v.Value) -> tuple[Any, ...]:
    if isinstance(value, v.Tuple):
        return tuple(cls for item in value.items for cls in _classes_in(item))
    if not isinstance(value, v.Static):
        raise Raises
    return typing.get_args(value.target) if isinstance(value.target, types.UnionType) else (value.target,)


@replaces(isinstance)
@primitive
def _isinstance(m: Machine, value: v.Value, classes: v.Value) -> v.Value:
    wanted = _classes_in(classes)
    answer = m.assume(issubclass, class_of(value), wanted)
    if not (isinstance(value, v.Scalar) and value.kind == "mixed") or answer == issubclass(int, wanted):
        return v.literal(answer)
    return v.Scalar("bool", m.block.let(f"xor i1 {value.is_int}, {v.literal(answer).ir}"))


@replaces(type)
@primitive
def _type(m: Machine, value: v.Value) -> v.Value | None:
    if isinstance(value, v.Scalar) and value.kind == "mixed":
        calls.call_helper(m, "type_of_number", value)
        return None
    return v.static(class_of(value))


@replaces(callable)
@primitive
def _callable(m: Machine, value: v.Value) -> v.Value:
    return v.literal(any("__call__" in vars(owner) for owner in class_of(value).__mro__))


def _attribute_name(name: v.Value) -> str:
    if known(name) is MISSING:
        raise Unsupported("an attribute whose name varies", "choose with `if`, or keep the values in a dict")
    return known(name)


@replaces(getattr)
@primitive
def _getattr(m: Machine, owner: v.Value, name: v.Value, default: v.Value | None = None, /) -> None:
    attributes.get_attribute(m, owner, _attribute_name(name), default)


@replaces(setattr)
@primitive
def _setattr(m: Machine, owner: v.Value, name: v.Value, value: v.Value, /) -> None:
    attributes.set_attribute(m, owner, _attribute_name(name), value)


@primitive
def load_field(m: Machine, owner: v.Object, name: v.Value) -> None:
    """What the instance itself holds under this name, or MISSING."""
    attributes.load_field(m, owner, known(name), MISSING, v.static(MISSING))


@procedure
def store_field(m: Machine, owner: v.Object, name: v.Value, value: v.Value) -> None:
    m.need_order()
    attributes.store(m, *attributes.field(m, owner, _attribute_name(name)), value)


@primitive
def address_of(m: Machine, value: v.Compound) -> v.Value:
    """The word that tells it from others of its kind. For a card or an enum's member, that is its place."""
    return value.items[0]


@replaces(super)
@primitive
def _super(m: Machine, cls: Any = None, instance: Any = None) -> v.Value:
    if cls is None:
        frame = m.state.frames[-1]
        if "__class__" not in frame.routine.names:
            raise Raises
        cls = v.static(frame.locals[frame.routine.names.index("__class__")].target.cell_contents)
        instance = frame.locals[0]
        instance = m.state.content(instance) if isinstance(instance, v.Cell) else instance
    return v.Super(cls.target, (instance,))


@primitive
def pairs_in(m: Machine, keywords: v.Keywords) -> v.Value:
    return v.pack(*map(v.pack, map(v.literal, keywords.meta), keywords.items))


@predicate
def defines(m: Machine, value: v.Value, name: v.Scalar) -> bool:
    """Whether the value's class has this special method from the user, or from `dataclasses`."""
    member = isinstance(value, v.Object | v.Tuple) and m.assume(member_of, class_of(value), name.known)
    return isinstance(member, types.FunctionType) and not is_our_file(member.__code__.co_filename)


@primitive
def is_live(m: Machine, value: v.Value) -> v.Value:
    """Whether this is a tuple that reads the game on demand, or a fixed tuple with one inside."""
    if isinstance(value, v.Tuple):
        return v.literal(any(is_live.emit(m, item).known for item in value.items))
    return v.literal(isinstance(value, v.Record) and hasattr(value.meta, "_IS_LIVE"))


@primitive
def retyped(m: Machine, items: v.Tuple, like: v.Tuple) -> v.Value:
    return v.Tuple(like.meta, items.items)


def _replaced(m: Machine, row: v.Tuple, /, **changes: v.Value) -> v.Value:
    """A named tuple's `_replace`."""
    if not changes.keys() <= set(row.meta._fields):
        raise Raises
    return v.Tuple(row.meta, tuple(map(changes.get, row.meta._fields, row.items)))


HELPERS["replaced"] = primitive(_replaced)


@primitive
def fixed_length(m: Machine, items: v.Tuple) -> v.Value:
    return v.literal(len(items.items))


@primitive
def fixed_slice(m: Machine, items: v.Tuple, where: v.Value) -> v.Value:
    return v.pack(*items.items[known(where)])


@primitive
def concatenated(m: Machine, first: v.Tuple, second: v.Tuple) -> v.Value:
    return v.pack(*first.items, *second.items)


@primitive
def may_grow(m: Machine, first: v.Tuple, second: v.Tuple) -> v.Value:
    """Whether their sum looks like a step of a recursion that collects items, as `(meld, *melds)` does."""
    structures = {structure_of(v.shape_of(item), []) for item in (*first.items, *second.items)}
    is_users = any(not frame.routine.is_library for frame in m.state.frames[-4:-2])
    is_uniform = len(structures) == 1 and type(structures.pop()) is not str
    return v.literal(m.origin.function.entry is not None and is_users and is_uniform)


@primitive
def fixed_item(m: Machine, items: v.Tuple, index: v.Scalar) -> v.Value | None:
    """The item at an index that is in range. Items of different shapes each get a path."""
    if index.known is not None:
        return items.items[index.known]
    # Ints of any size can share a register as long as no float joins them.
    has_floats = not {"float", "mixed"}.isdisjoint(v.parts_of(v.shape_of(items)))
    groups: dict[v.Shape, dict[int, v.Value]] = {}
    for place, item in enumerate(items.items):
        groups.setdefault(v.shape_of(item, v.family) if has_floats else v.shape_of(item), {})[place] = item
    word = m.block.as_int(index)
    if len(groups) == 1:
        return _select(m, word, *groups.values())
    numbers = {place: v.literal(number) for number, rows in enumerate(groups.values()) for place in rows}
    if not numbers:
        raise Raises
    add_case = m.switch(_select(m, word, numbers).ir)
    for number, rows in enumerate(groups.values()):
        add_case(number, lambda rows=rows: m.push(_select(m, word, rows)))  # type: ignore[misc]
    return None


def _select(m: Machine, index: str, choices: dict[int, Any]) -> Any:
    """The choice at this index, among values of one shape."""
    first, *others = choices.values()
    if isinstance(first, v.Compound):
        columns = [{place: each.items[n] for place, each in choices.items()} for n in range(len(first.items))]
        return type(first)(first.meta, tuple([_select(m, index, column) for column in columns]))
    if all(each.ir == first.ir and each.kind == first.kind for each in others):
        return first
    if all(each.known is not None and each.kind == first.kind for each in others) and first.known is not None:
        llvm_type = v.LLVM_TYPES[first.kind]
        words = [f"{llvm_type} {choices.get(place, first).ir}" for place in range(max(choices) + 1)]
        content = f"[{len(words)} x {llvm_type}] [{', '.join(words)}]"
        table = m.tables.setdefault(content, f"@t{len(m.tables)}")
        pointer = m.block.let(f"getelementptr {llvm_type}, ptr {table}, i64 {index}")
        return v.Scalar(first.kind, m.block.let(f"load {llvm_type}, ptr {pointer}"))
    for place, each in list(choices.items())[1:]:
        first = choose.emit(m, v.Scalar("bool", m.block.let(f"icmp eq i64 {index}, {place}")), each, first)
    return first


@primitive
def choose(m: Machine, condition: v.Scalar, yes: v.Scalar, no: v.Scalar) -> v.Value:
    """`yes if condition else no` for scalars of one family, without a branch."""
    if condition.known is not None:
        return yes if condition.known else no
    kind, select = common_kind(yes.kind, no.kind), f"select i1 {condition.ir}"
    yes, no, llvm_type = m.block.as_kind(yes, kind), m.block.as_kind(no, kind), v.LLVM_TYPES[kind]
    is_int = m.block.let(f"{select}, i1 {yes.is_int}, i1 {no.is_int}") if kind == "mixed" else ""
    return v.Scalar(kind, m.block.let(f"{select}, {llvm_type} {yes.ir}, {llvm_type} {no.ir}"), is_int)
