"""Dicts: a buffer of keys and one of values, in the order of insertion.

A dict made during a game is small, and is searched key by key. A large one that existed before also has
`_index`, a hash table of the places of the keys that it had then.
"""

from __future__ import annotations

import collections
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.compiler.prelude.language import borrowed, opposite_of_equal
from sim.compiler.prelude.lists import remove_at
from sim.compiler.prelude.sequences import each_in, for_each, kept, same, steady_places
from sim.compiler.primitives import buffers, objects
from sim.compiler.primitives.scalars import word_of
from sim.compiler.registry import CLASS_MEMBERS, MISSING, helper, replaces

_PRIME = 2_147_483_647


@helper
def key_hash(key: Any) -> int:
    """Equal for equal keys; -1 if there is no telling. This one is run too, to fill the index."""
    if isinstance(key, str):
        return word_of(key) % _PRIME
    if isinstance(key, (int, np.integer, np.bool_)):
        return int(key) % _PRIME
    if isinstance(key, (float, np.floating)):
        return int(key) % _PRIME if abs(float(key)) < 9e18 else 0
    if isinstance(key, Card):
        return key._index
    if isinstance(key, CardSet):
        return key._bits % _PRIME
    if isinstance(key, tuple):
        code = 1
        for part in key:
            part_code = key_hash(part)
            if part_code < 0:
                return -1
            code = (code * 1_000_003 + part_code) % _PRIME
        return code
    return 0 if key is None else -1


@helper
def home_slot(code: int, size: int) -> int:
    """Where the search for a hash begins. Squaring scatters the regular hashes that tables of keys have."""
    return (code * code % _PRIME * 48_271 + code) % _PRIME % size


def _same_key(key: Any, other: Any) -> bool:
    """Keys are found by `==` alone, which is right only if equal keys have equal hashes."""
    if not same(other, key):
        return False
    if (_has_own_key(key) or _has_own_key(other)) and not _hash_alike(key, other):
        raise ValueError("keys that are equal, but whose `__hash__` differs")
    return True


@buffers.outlined
def _hash_alike(key: Any, other: Any) -> bool:
    return _hash(key) == _hash(other)


def _has_own_key(value: Any) -> bool:
    is_own = objects.defines(value, "__eq__") or objects.defines(value, "__hash__")
    return is_own or (isinstance(value, tuple) and for_each(_has_own_key, value))


def check_hashable(key: Any) -> None:
    """Raise where `hash` would. A dataclass or a tuple may hold a list."""
    if not objects.is_hashable(key):
        raise TypeError
    if objects.defines(key, "__hash__"):
        objects.invoke("__hash__", key)
    elif isinstance(key, tuple):
        for_each(check_hashable, key)


@replaces(hash)
def _hash_for_a_key(value: Any, /) -> int:
    if not objects.is_within("__hash__"):
        objects.refuse("`hash` outside a `__hash__` method", "work out a number of your own")
    check_hashable(value)
    return _hash(value)


def _hash(value: Any) -> int:
    """Not Python's number, but as good for telling keys apart."""
    if objects.defines(value, "__hash__"):
        return objects.invoke("__hash__", value)
    if not isinstance(value, (tuple, frozenset)):
        return objects.address_of(value) if objects.is_instance(value) else key_hash(value)
    code = 1
    for part in value if isinstance(value, tuple) else each_in(value._keys):  # type: ignore[attr-defined]
        code = (code * (1_000_003 if isinstance(value, tuple) else 1) + _hash(part) % _PRIME) % _PRIME
    return code


class Keyed:
    """What dicts and sets share."""

    _keys: Any
    _index: Any

    def _find(self, key: Any) -> int:
        """The place of the key, or -1."""
        check_hashable(key)
        keys, place = self._keys, 0
        if self._index is not None and buffers.length(self._index):
            code, size = key_hash(key), buffers.length(self._index)
            if code >= 0:
                slot = home_slot(code, size)
                while (found := buffers.item(self._index, slot)) >= 0:
                    if _same_key(key, buffers.item(keys, found)):
                        return found
                    slot = slot + 1 if slot + 1 < size else 0
                place = size >> 1  # the keys added since
        objects.charge(buffers.length(keys) - place)
        while place < buffers.length(keys):
            if _same_key(key, buffers.item(keys, place)):
                return place
            place += 1
        return -1

    def _drop_index(self) -> None:
        if self._index is not None:
            buffers.truncate(self._index, 0)

    def _places(self) -> Iterator[int]:
        return steady_places(self._keys, buffers.version(self._keys))

    def __len__(self) -> int:
        return buffers.length(self._keys)

    def __contains__(self, key: Any) -> bool:
        return self._find(key) >= 0

    def _declined(self, other: Any, /) -> Any:
        return NotImplemented

    __ne__ = opposite_of_equal
    __lt__ = __le__ = __gt__ = __ge__ = __ror__ = __rand__ = __rsub__ = _declined


@helper
class Dict(Keyed):
    _REAL: type = dict
    _FIELDS = ("_keys", "_index", "_values", "_factory")
    _values: Any
    _factory: Any

    def __getitem__(self, key: Any) -> Any:
        place = self._find(key)
        return buffers.item(self._values, place, key) if place >= 0 else self._missing(key)

    def _missing(self, key: Any) -> Any:
        return objects.throw(KeyError)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._store(self._place_for(key), buffers.labelled(key, kept(value)))

    def _place_for(self, key: Any) -> int:
        """The place of the key. If it is new it is added, and its value must follow."""
        place = self._find(key)
        if place >= 0:
            return place
        buffers.append(self._keys, kept(key))
        return buffers.length(self._values)

    def _store(self, place: int, entry: Any) -> None:
        if place < buffers.length(self._values):
            buffers.put(self._values, place, entry)
        else:
            buffers.append(self._values, entry)

    def _add(self, key: Any, value: Any) -> Any:
        buffers.append(self._keys, kept(key))
        buffers.append(self._values, buffers.labelled(key, kept(value)))
        return value

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def get(self, key: Any, default: Any = None, /) -> Any:
        place = self._find(key)
        return buffers.item(self._values, place, key) if place >= 0 else default

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        place = self._find(key)
        return buffers.item(self._values, place, key) if place >= 0 else self._add(key, default)

    def pop(self, key: Any, default: Any = MISSING, /) -> Any:
        place = self._find(key)
        if place < 0:
            if default is MISSING:
                objects.throw(KeyError)
            return default
        value = buffers.item(self._values, place, key)
        self._drop_index()
        remove_at(self._keys, place)
        remove_at(self._values, place)
        return value

    def popitem(self) -> tuple[Any, Any]:
        if not self:
            objects.throw(KeyError)
        key = buffers.item(self._keys, len(self) - 1)
        return key, self.pop(key)

    def clear(self) -> None:
        self._drop_index()
        buffers.truncate(self._keys, 0)
        buffers.truncate(self._values, 0)

    def _add_all(self, other: Any) -> None:
        if isinstance(other, dict):
            for place in other._places():  # type: ignore[attr-defined]
                key, entry = buffers.item(other._keys, place), buffers.entry_at(other._values, place)  # type: ignore[attr-defined]
                self._store(self._place_for(key), entry)
        else:
            for key, value in other:
                self[key] = value

    def update(self, other: Any = (), /, **named: Any) -> None:
        self._add_all(other)
        for_each(lambda pair: self.__setitem__(*pair), objects.pairs_in(named))

    def __ior__(self, other: Any) -> Any:
        self._add_all(other)
        return self

    def copy(self) -> Any:
        return self._copied(lambda each: each)

    def _copied(self, copy: Any) -> Any:
        """A dict of the same class, with `copy` of each key and value."""
        result = _empty(objects.model(self), self._factory)
        for place in self._places():
            entry = buffers.entry_at(self._values, place)
            buffers.append(result._values, buffers.labelled_like(entry, copy(buffers.unlabelled(entry))))
            buffers.append(result._keys, copy(buffers.item(self._keys, place)))
        return result

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all(
            key in other and same(value, other[key]) for key, value in self.items()
        )

    def __or__(self, other: Any) -> Any:
        if type(self) is not dict or type(other) is not dict:
            objects.refuse("`|` on anything but two plain dicts", "use `update`")
        return {**self, **other}

    def __iter__(self) -> Iterator[Any]:
        return (buffers.item(self._keys, place) for place in self._places())

    def __reversed__(self) -> Iterator[Any]:
        return (buffers.item(self._keys, len(self) - 1 - place) for place in self._places())

    def keys(self) -> Any:
        return objects.record(_Keys, self)

    def values(self) -> Any:
        return objects.record(_Values, self)

    def items(self) -> Any:
        return objects.record(_Items, self)


@helper
class DefaultDict(Dict):
    _REAL = collections.defaultdict

    def _missing(self, key: Any) -> Any:
        if not buffers.may_grow(self._keys):
            raise ValueError("a new key in a global `defaultdict`")
        return self._add(key, self._factory())


@helper
class Counter(Dict):
    _REAL = collections.Counter

    def _missing(self, key: Any) -> int:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def update(self, other: Any, /) -> None:  # type: ignore[override]
        if isinstance(other, dict) and not self:
            return self._add_all(other)
        for key in other:
            amount = other[key] if isinstance(other, dict) else 1
            place = self._find(key)
            if place >= 0:
                buffers.put(self._values, place, buffers.item(self._values, place) + amount)
            else:
                self._add(key, amount)

    def most_common(self, n: int | None = None) -> list[Any]:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def elements(self) -> Iterator[Any]:
        return (key for key, count in self.items() for _ in range(count))


for _name in ("add", "sub", "and", "or", "iadd", "isub", "iand", "ior", "eq", "lt", "le", "gt", "ge"):
    setattr(Counter, f"__{_name}__", borrowed(getattr(collections.Counter, f"__{_name}__")))
for _name in ("subtract", "total", "_keep_positive"):
    setattr(Counter, _name, borrowed(getattr(collections.Counter, _name)))


class _View:
    _FIELDS = ("_dict",)
    _dict: Any

    def __len__(self) -> int:
        return len(self._dict)


class _Keys(_View):
    _REAL: type = type({}.keys())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dict)

    def __contains__(self, key: Any) -> bool:
        return key in self._dict


class _Values(_View):
    _REAL: type = type({}.values())

    def __iter__(self) -> Iterator[Any]:
        return (buffers.item(self._dict._values, place) for place in self._dict._places())


class _Items(_View):
    _REAL: type = type({}.items())

    def __iter__(self) -> Iterator[Any]:
        keys, values = self._dict._keys, self._dict._values
        return ((buffers.item(keys, place), buffers.item(values, place)) for place in self._dict._places())


def _empty(model: type, factory: Any = None) -> Any:
    return objects.record(model, buffers.counted_buffer(), None, buffers.new_buffer(), factory)


@helper
def dict_of(values: tuple[Any, ...], keys: tuple[Any, ...]) -> Any:
    result = _empty(Dict)
    entries = buffers.all_labelled(keys, kept(values))
    for place in range(len(keys)):
        result._store(result._place_for(keys[place]), entries[place])
    return result


@helper
def dict_of_alternating(items: tuple[Any, ...]) -> Any:
    return dict_of(items[1::2], items[::2]) if items else _empty(Dict)


@replaces(dict)
def _dict(other: Any = (), /, **named: Any) -> Any:
    result = _empty(Dict)
    result.update(other, **named)
    return result


@helper
def dict_of_keywords(keywords: Any) -> Any:
    return _dict(**keywords)


def _fromkeys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}


CLASS_MEMBERS[dict, "fromkeys"] = _fromkeys


@replaces(collections.defaultdict)
def _defaultdict(factory: Any = None, other: Any = (), /) -> Any:
    if factory is not None and not callable(factory):
        raise TypeError
    result = _empty(DefaultDict, factory)
    result._add_all(other)
    return result


@replaces(collections.Counter)
def _counter(other: Any = (), /) -> Any:
    result = _empty(Counter)
    result.update(other)
    return result
