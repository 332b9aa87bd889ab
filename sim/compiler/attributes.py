"""Reading and writing attributes, by Python's rules of look-up."""

import functools
import inspect
import logging
import operator
import types
from typing import Any

from sim.compiler import limits, memory
from sim.compiler import values as v
from sim.compiler.blocks import KernelCall
from sim.compiler.calls import CACHED, call, call_helper, unsupported
from sim.compiler.exceptions import throw
from sim.compiler.inspection import class_of, model_of, name_of
from sim.compiler.machine import CONSTRUCTORS, Machine
from sim.compiler.memory import Site, reachable_from
from sim.compiler.operators import plain
from sim.compiler.refusals import GLOBAL_CHANGE, KEEPS_VIEWS, LATE_VARIABLE, ON_SELF, Raises, Unsupported
from sim.compiler.registry import HELPERS, MISSING, Primitive, is_foreign, member_of, stand_in_for
from sim.native import K
from sim.rules.rules import OPTIONS, Rules
from sim.strategy.view import View

_RANDOM_KERNELS = ("seat_random", "seat_below")
_LOGGERS = (logging.Logger, logging.RootLogger)


def get_attribute(m: Machine, owner: v.Value, name: str, default: v.Value | None = None) -> None:
    """Push `owner.name`. If there is none, push `default`, or raise if that is None."""
    if name == "__class__":
        return call(m, v.static(type), (owner,))
    if isinstance(owner, v.Static):
        return _of_static(m, owner, name, default)
    if isinstance(owner, v.Super):
        instance = owner.items[0]
        is_class = isinstance(instance, v.Static) and isinstance(instance.target, type)
        cls = instance.target if is_class else model_of(instance)
        return _bind(m, m.assume(member_of, cls, name, owner.meta), instance, cls, name, default)
    cls = model_of(owner)
    if isinstance(owner, v.Record | v.Tuple):
        fields = getattr(cls, "_fields", ()) if isinstance(owner, v.Tuple) else _fields_of(cls)
        if name in fields:
            return m.push(owner.items[fields.index(name)])
    member = m.assume(member_of, cls, name)
    if isinstance(owner, v.Member):
        is_held = (m.assume(operator.contains, vars(each), name) for each in owner.meta)
        if name in ("name", "value") or any(is_held):
            values = v.pack(*[m.lift(m.assume(getattr, each, name)) for each in owner.meta])
            return call(m, v.static(HELPERS["FixedTuple"]._at), (values, *owner.items))
        if getattr(member, "__module__", "").startswith("sim.compiler"):  # It is one of `str` or `int`.
            owner = plain(m, owner)
    if isinstance(owner, v.Tuple) and name == "_replace" and is_foreign(member):
        member = HELPERS["replaced"]
    if isinstance(owner, v.Object):
        _refuse_hooks(m, cls, "__getattribute__", *(["__getattr__"] if member is MISSING else []))
        if isinstance(member, functools.cached_property):
            return call_helper(m, "cached", owner, v.literal(name), v.static(member.func))
        layout = owner.meta
        is_own = any(name in sample for sample in layout.samples)
        if _is_data(member) or (is_own and not isinstance(member, property)):
            return load_field(m, owner, name, member if _is_data(member) else MISSING, default)
        layout.methods.add(name)
    return _bind(m, member, owner, cls, name, default)


def _fields_of(cls: type) -> tuple[str, ...]:
    return ("_at",) if getattr(cls, "_NATIVE_HANDLE", False) else member_of(cls, "_FIELDS")


def _is_data(member: Any) -> bool:
    return not hasattr(type(member), "__get__") or inspect.ismemberdescriptor(member)


def _refuse_hooks(m: Machine, cls: type, *hooks: str) -> None:
    for hook in hooks:
        if isinstance(m.assume(member_of, cls, hook), types.FunctionType):
            raise Unsupported(f"`{cls.__name__}.{hook}`", "use plain attributes or properties")


def _bind(m: Machine, member: Any, owner: v.Value, cls: type, name: str, default: v.Value | None) -> None:
    if member is MISSING:
        if default is not None:
            m.push(default)
        elif isinstance(owner, v.Object) or v.is_static(owner, None):
            throw(m, v.Error(AttributeError))
        else:
            raise Raises
    elif isinstance(member, property):
        call(m, v.static(member.fget), (owner,))
    elif isinstance(member, staticmethod):
        m.push(v.static(member.__func__))
    elif isinstance(member, classmethod):
        m.push(v.Bound(None, (v.static(member.__func__), v.static(cls))))
    elif isinstance(member, Primitive) or (callable(member) and not _is_data(member)):
        m.push(v.Bound(None, (v.static(member), owner)))
    elif hasattr(type(member), "__get__"):
        raise unsupported(f"{name_of(class_of(owner))}.{name}")
    else:
        m.push(m.lift(member))


def _of_static(m: Machine, owner: v.Static, name: str, default: v.Value | None) -> None:
    target = owner.target
    if member := stand_in_for(target, name):
        m.push(v.static(member))
    elif target is K:
        m.push(v.static(_kernel(name)))
    elif isinstance(target, types.ModuleType):
        value = m.assume(getattr, target, name, MISSING)
        if value is MISSING:
            _bind(m, MISSING, owner, type(target), name, default)
        else:
            m.push(m.lift(value))
    elif isinstance(target, type):
        _of_class(m, owner, name, default)
    elif isinstance(target, Rules) and name in OPTIONS:
        m.push(m.lift(m.assume(getattr, target, name)))
    elif type(target) is CACHED and name == "cache_clear":
        m.push(v.static(_nothing))
    elif target is None or isinstance(target, Rules) or _is_log_method(target, name):
        _bind(m, m.assume(member_of, type(target), name), owner, type(target), name, default)
    else:
        raise unsupported(f"{name_of(target)}.{name}")


@functools.cache
def _kernel(name: str) -> Primitive:
    """`K.name`: one of the engine's exported kernels."""

    def emit(m: Machine, *args: Any) -> v.Value:
        if name in _RANDOM_KERNELS:
            m.need_order()
            m.refuse_in_a_comparison("a random number")
        if name == "roll_out":  # It plays whole games.
            limits.charge(m.block, str(limits.FUEL))
        numbers = [each.items[0] if model_of(each) is HELPERS["NumpyScalar"] else each for each in args]
        m.declarations[f"rummy_{name}"] = f"declare i64 @rummy_{name}({', '.join(['i64'] * len(args))})"
        line = KernelCall(m.block.name(), name, tuple(map(m.block.as_int, numbers)))
        m.block.lines.append(line)
        return v.integer(line.result)

    return Primitive(emit)


def _nothing() -> None:
    pass


def _is_log_method(target: Any, name: str) -> bool:
    return (
        type(target) in _LOGGERS and callable(getattr(type(target), name, None)) and name not in vars(target)
    )


def _of_class(m: Machine, owner: v.Static, name: str, default: v.Value | None) -> None:
    cls = owner.target
    member = m.assume(member_of, cls, name)
    if name == "__name__" or name in getattr(cls, "__members__", ()):
        m.push(m.lift(getattr(cls, name)))
    elif member is MISSING and hasattr(cls, name):
        raise unsupported(f"{name_of(cls)}.{name}")
    elif cls in (list, dict, set, frozenset) and inspect.ismethoddescriptor(member):
        raise Unsupported(f"`{cls.__name__}.{name}`", f"call it on the container, as in `items.{name}(...)`")
    elif isinstance(member, staticmethod | classmethod) or _is_data(member):
        _bind(m, member, owner, cls, name, default)
    else:
        m.push(v.static(member))


def field(m: Machine, owner: v.Object, name: str) -> tuple[Site, str]:
    """The site and the address of an attribute. LLVM reads a constant only at an offset from a pointer."""
    site = m.inference.slot(owner.meta, name)
    pointer = m.block.pointer(owner.items[0].ir, m.block.measure(lambda: site.offset))
    return site, m.block.let(f"ptrtoint ptr {pointer} to i64")


def load_field(m: Machine, owner: v.Object, name: str, member: Any, default: v.Value | None) -> None:
    """Push what the instance itself holds; failing that its class's `member`; failing that `default`."""

    def deliver(value: v.Value) -> None:
        if v.is_static(value, MISSING):
            inherited = MISSING if inspect.ismemberdescriptor(member) else member
            _bind(m, inherited, owner, owner.meta.cls, name, default)
        else:
            m.push(m.lift(value.target) if isinstance(value, v.Static) else value)

    site, address = field(m, owner, name)
    if m.is_within("__hash__"):  # Python would look for such a key under the hash that it once had.
        refusal = Unsupported(f"a `__hash__` of `{name}`, which changes", "use a tuple as the key")
        m.refuse_if(lambda: m.is_changed_after_it_is_made([site]), refusal)
    m.load(site, address, deliver)


def set_attribute(m: Machine, owner: v.Value, name: str, value: v.Value) -> None:
    if isinstance(owner, v.Static) and owner.target is not None:
        raise Unsupported(f"a write to `{name_of(owner.target)}.{name}`", ON_SELF)
    if isinstance(owner, v.Member):
        raise Unsupported(*GLOBAL_CHANGE)
    if not isinstance(owner, v.Object):
        raise Raises
    cls = owner.meta.cls
    _refuse_hooks(m, cls, "__setattr__")
    member = m.assume(member_of, cls, name)
    if isinstance(member, property):
        return call(m, v.static(member.fset), (owner, value))
    if not _is_data(member) and not isinstance(member, functools.cached_property):
        raise Unsupported(f"an assignment to the method `{name}`", "choose with `if` inside the method")
    if member is MISSING and not cls.__dictoffset__:
        raise Raises
    if not m.is_within(*CONSTRUCTORS):
        m.refuse_in_a_comparison("a write to an attribute")
    return call_helper(m, "keep_field", owner, v.literal(name), value)


def store(m: Machine, site: Site, address: str, value: v.Value) -> None:
    m.will_write(site)
    value = _storable(m, site, value, ())
    m.block.store(str(site.tag(v.shape_of(value))), address)
    memory.write(m.block, value, address)


def _storable(m: Machine, site: Site, value: v.Value, within: tuple[int, ...]) -> v.Value:
    """The value, with the cells of its inner functions sealed. `within` are those being sealed."""
    if isinstance(value, v.Scalar) or not (value.items or type(value) in (v.Cell, v.Generator)):
        return value
    if type(value) is v.Generator:
        raise Unsupported("a generator kept in a container or attribute", "keep a list of its results")
    if type(value) is v.Cell:
        content = m.state.heap[value.meta]
        if content is None or value.meta in within:
            raise Unsupported(*LATE_VARIABLE)
        m.state.heap[value.meta] = content = (
            content if type(content) is v.Sealed else v.Sealed(None, (content,))
        )
        return _storable(m, site, content, (*within, value.meta))
    if type(value) is v.Record and value.meta is View:
        if KEEPS_VIEWS in m.modes:
            return v.Record(View, (HELPERS["stored_view"].emit(m, v.integer("%view"), *value.items),))
        refusal = Unsupported("a view kept on self", mode=KEEPS_VIEWS)
        m.refuse_if(lambda: not reachable_from(m.inference.root).keys().isdisjoint(site.group), refusal)
    return type(value)(value.meta, tuple([_storable(m, site, item, within) for item in value.items]))
