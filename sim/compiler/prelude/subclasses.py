"""The methods of `list`, `dict` and `set` as a subclass finds them, or a call such as `set.union(a, b)`.

An instance of a subclass of `list` or `dict` is an object like any other, with a plain one as an attribute.
"""

from __future__ import annotations

from typing import Any

from sim.compiler.destructuring import CONTENTS
from sim.compiler.prelude.lists import List
from sim.compiler.prelude.mappings import Dict
from sim.compiler.prelude.sets import FrozenSet, Set
from sim.compiler.primitives.objects import is_instance, load_field, refuse
from sim.compiler.registry import MISSING, extends


def contents(container: Any) -> Any:
    found = load_field(container, CONTENTS) if is_instance(container) else container
    if found is MISSING:
        raise TypeError
    return found


class _List:
    def __init__(self: Any, items: Any = (), /) -> None:
        contents(self).clear()
        contents(self).extend(items)

    def __iadd__(self: Any, items: Any) -> Any:
        contents(self).extend(items)
        return self


class _Dict:
    def __init__(self: Any, other: Any = (), /, **named: Any) -> None:
        contents(self).update(other, **named)

    def __getitem__(self: Any, key: Any) -> Any:
        if is_instance(self) and hasattr(type(self), "__missing__") and key not in contents(self):
            return type(self).__missing__(self, key)
        return _plain(self, dict)[key]


def _plain(container: Any, cls: type) -> Any:
    if type(contents(container)) is not cls:
        refuse("a method of one type of container called on another", "call it on the container itself")
    return contents(container)


def _forwarded(cls: type, name: str) -> Any:
    return lambda *args, **kwargs: getattr(_plain(args[0], cls), name)(*args[1:], **kwargs)


for _cls, _model, _base in (
    (list, List, _List),
    (dict, Dict, _Dict),
    (set, Set, object),
    (frozenset, FrozenSet, object),
):
    _names = (vars(_cls).keys() & dir(_model)) - {*vars(_base), *vars(object), "__imul__", "__ior__"}
    _names |= {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")}
    extends(_cls)(type("Forwarding", (_base,), {name: _forwarded(_cls, name) for name in _names}))
