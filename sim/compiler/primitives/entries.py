"""The values of dicts that serve as records, such as `{"rank": 7, "suit": "h", "melds": []}`.

All values of a dict share a site. To read one would fork a path for each of their types, and all their lists
would be twins. So a value that is stored under a constant string is Labelled with it.
"""

from __future__ import annotations

from sim.compiler.machine import Machine
from sim.compiler.primitives.buffers import address_in
from sim.compiler.registry import primitive
from sim.compiler.values import Buffer, Labelled, Scalar, Tuple, Value, family, flatten, pack


@primitive
def labelled(m: Machine, key: Value, value: Value) -> Value:
    name = key.known if isinstance(key, Scalar) else None
    return Labelled(name, (value,)) if type(name) is str else value


@primitive
def labelled_like(m: Machine, entry: Value, value: Value) -> Value:
    return Labelled(entry.meta, (value,)) if type(entry) is Labelled else value


@primitive
def all_labelled(m: Machine, keys: Value, values: Tuple) -> Value:
    """A table of plain numbers or strings is left as it is."""
    if not isinstance(keys, Tuple) or {flatten(each, [], family) for each in values.items} in (
        {"number"},
        {"str"},
    ):
        return values
    return pack(*[labelled.emit(m, *pair) for pair in zip(keys.items, values.items, strict=True)])


@primitive
def unlabelled(m: Machine, entry: Value) -> Value:
    return entry.items[0] if type(entry) is Labelled else entry


@primitive
def entry_at(m: Machine, values: Buffer, place: Scalar) -> None:
    """A value with its label, to be stored under the same key."""
    m.load(values.meta, address_in(m, values, m.block.as_int(place)), label=...)


@primitive
def value_under(m: Machine, values: Buffer, place: Scalar, key: Value) -> None:
    label = key.known if isinstance(key, Scalar) and key.kind == "str" else None
    m.load(values.meta, address_in(m, values, m.block.as_int(place)), label=label)
