"""Primitives on growable buffers and the values of dicts. None checks an index."""

from sim.compiler import limits
from sim.compiler import values as v
from sim.compiler.attributes import store
from sim.compiler.machine import Machine
from sim.compiler.memory import CAPACITY, DATA, LENGTH, REMOVALS
from sim.compiler.primitives.kernels import make_room
from sim.compiler.refusals import LOCKS_RESULTS, Unsupported
from sim.compiler.registry import OUTLINED, predicate, primitive, procedure


@primitive
def new_buffer(m: Machine, items: v.Tuple | None = None) -> v.Value:
    site = m.inference.places.made_site(m.context())
    buffer = v.Buffer(site, (v.integer(m.allocate(site, "4" if "counted" in site.marks else "3")),))
    for item in items.items if items else ():
        append.emit(m, buffer, item)
    if items:
        m.displays[site] = buffer.items[0].ir, items.items
    return buffer


@primitive
def counted_buffer(m: Machine) -> v.Value:
    """A new buffer that has a `version`."""
    m.inference.places.made_site(m.context()).marks.add("counted")
    return new_buffer.emit(m)


@primitive
def version(m: Machine, buffer: v.Buffer) -> v.Value:
    """A number that grows with each addition and each removal."""
    block, header = m.block, buffer.items[0].ir
    return v.integer(block.let(f"add i64 {block.load(header, REMOVALS)}, {block.load(header, LENGTH)}"))


@primitive
def length(m: Machine, buffer: v.Buffer) -> v.Value:
    if buffer.meta.is_global and not m.is_within("Dict.__getitem__"):
        buffer.meta.marks.add("surveyed")
    return v.integer(m.block.load(buffer.items[0].ir, LENGTH))


def _header_to_change(m: Machine, buffer: v.Buffer) -> str:
    m.will_write(buffer.meta)
    if LOCKS_RESULTS in m.modes:  # See `prelude.caches`.
        is_free = m.block.let(f"icmp sge i64 {m.block.load(buffer.items[0].ir, CAPACITY)}, 0")
        m.block.require(is_free, "a change to the result of a cached function")
    return buffer.items[0].ir


@procedure
def truncate(m: Machine, buffer: v.Buffer, count: v.Scalar) -> None:
    block, header = m.block, _header_to_change(m, buffer)
    if buffer.meta.is_imported or "counted" in buffer.meta.marks:
        removed = block.let(f"sub i64 {block.load(header, LENGTH)}, {block.as_int(count)}")
        twice = block.let(f"shl i64 {removed}, 1")  # so that `version` grows although the length falls
        block.store(block.let(f"add i64 {block.load(header, REMOVALS)}, {twice}"), header, REMOVALS)
    block.store(block.as_int(count), header, LENGTH)


def _size(m: Machine, buffer: v.Buffer) -> str:
    return m.block.measure(lambda: buffer.meta.size)


def _address_in(m: Machine, buffer: v.Buffer, index: str) -> str:
    words = m.block.let(f"mul i64 {index}, {_size(m, buffer)}")
    start = m.block.load(buffer.items[0].ir, DATA)
    return m.block.let(f"add i64 {start}, {m.block.let(f'shl i64 {words}, 3')}")


@primitive
def item(m: Machine, buffer: v.Buffer, index: v.Scalar, key: v.Value = v.NONE) -> None:
    """A dict's value is best read with its `key`: see `labelled`."""
    label = key.known if isinstance(key, v.Scalar) and key.kind == "str" else None
    m.load(buffer.meta, _address_in(m, buffer, m.block.as_int(index)), label=label)


@procedure
def put(m: Machine, buffer: v.Buffer, index: v.Scalar, value: v.Value) -> None:
    _header_to_change(m, buffer)
    store(m, buffer.meta, _address_in(m, buffer, m.block.as_int(index)), value)


@procedure
def append(m: Machine, buffer: v.Buffer, value: v.Value) -> None:
    block, header = m.block, _header_to_change(m, buffer)
    count = block.load(header, LENGTH)
    make_room.emit(m, *buffer.items, v.integer(_size(m, buffer)))
    block.store(block.let(f"add i64 {count}, 1"), header, LENGTH)
    store(m, buffer.meta, _address_in(m, buffer, count), value)


@procedure
def move(m: Machine, buffer: v.Buffer, target: v.Scalar, source: v.Scalar, count: v.Scalar) -> None:
    """Copy some elements within a buffer."""
    _header_to_change(m, buffer)
    block = m.block
    to, start = (_address_in(m, buffer, block.as_int(index)) for index in (target, source))
    words = block.let(f"mul i64 {block.as_int(count)}, {_size(m, buffer)}")
    limits.charge(block, words)
    block.copy(to, start, block.let(f"shl i64 {words}, 3"))


def outlined(function: v.T) -> v.T:
    """Marks a large prelude function that is called, and never inlined."""
    OUTLINED.add(function.__code__)  # type: ignore[attr-defined]
    return function


is_global = predicate(lambda m, buffer: buffer.meta.is_global)


@primitive
def may_grow(m: Machine, keys: v.Buffer) -> v.Value:
    """A global may not. A game that is played again adds the key, which only `[]` cannot tell."""
    refusal = Unsupported("a global `defaultdict` that is read both with `[]` and otherwise", "use a dict")
    m.refuse_if(lambda: "surveyed" in keys.meta.marks, refusal)
    return v.literal(not keys.meta.is_global)


# A dict may serve as a record: `{"rank": 7, "suit": "h", "melds": []}`. All its values share a site, so to
# read one would fork a path for each of their types, and the sites of all their lists would be unified.
# So a value that is stored under a constant string is Labelled with it.


@primitive
def labelled(m: Machine, key: v.Value, value: v.Value) -> v.Value:
    name = key.known if isinstance(key, v.Scalar) else None
    return v.Labelled(name, (value,)) if type(name) is str else value


@primitive
def labelled_like(m: Machine, entry: v.Value, value: v.Value) -> v.Value:
    return v.Labelled(entry.meta, (value,)) if type(entry) is v.Labelled else value


@primitive
def all_labelled(m: Machine, keys: v.Value, values: v.Tuple) -> v.Value:
    """A table of plain numbers or strings is left as it is."""
    shapes = {v.shape_of(each, v.family) for each in values.items}
    if not isinstance(keys, v.Tuple) or shapes in ({"number"}, {"str"}):
        return values
    return v.pack(*[labelled.emit(m, *pair) for pair in zip(keys.items, values.items, strict=True)])


@primitive
def unlabelled(m: Machine, entry: v.Value) -> v.Value:
    return entry.items[0] if type(entry) is v.Labelled else entry


@primitive
def entry_at(m: Machine, values: v.Buffer, place: v.Scalar) -> None:
    """A value with its label, to be stored under the same key."""
    m.load(values.meta, _address_in(m, values, m.block.as_int(place)), label=...)
