"""A fresh copy of a strategy for each game, without copying its look-up tables each time."""

from __future__ import annotations

import collections
import contextlib
import copy
import enum
import functools
import gc
import inspect
import io
import pickle
import types
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.strategy.base import Strategy
from sim.strategy.parameters import attributes
from sim.strategy.state.code import functions_in, is_our_file, is_users_module, names_in
from sim.strategy.state.fingerprint import fingerprint, is_global_generator, reached

# Up to these sizes a copy costs less than an interpreted game.
_SMALL_ARRAY_BYTES = 2**20
_SMALL_PICKLE_BYTES = 16_384
_SMALL_LENGTH = 16_384

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, object})
_HOLDERS = (
    *(list, tuple, dict, set, frozenset, collections.deque, types.SimpleNamespace, functools.partial),
    *(types.CellType, types.MethodType, types.BuiltinMethodType),
)
_new = object.__new__
#: For each cached function of the user's, a fingerprint of all that its results may have come from.
_sources: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


class Copier:
    """Makes the instance that plays one seat in one game. The strategy given is never changed.

    Small mutable attributes, those of the class too, are copied for each game. Large ones are shared
    between games on trust: arrays as read-only views, others as one private copy that `tampered` checks.
    """

    def __init__(self, strategy: Strategy, may_share: bool = True) -> None:
        self._strategy = strategy
        self._class = type(strategy)
        self._owned = OwnedState(strategy)
        self._may_share = may_share
        self._state: dict[str, Any] | None = None  # sorted on first use: compiled play never needs it
        self._quick: list[tuple[str, Callable[[], Any]]] = []
        self._deep: _Snapshot | None = None
        self._checks: list[Callable[[], bool]] = []
        self._slots: list[str] = []
        self._shares = self._shares_arrays = False

    def fresh(self) -> Strategy:
        """An instance as the strategy was before any game."""
        state = self._state
        if state is None:
            try:
                state = self._sort_attributes()
            except RecursionError:
                raise InputError(
                    f"{self._class.__name__} keeps data that is nested too deeply to be copied for each "
                    "game. Keep it in a flat list or dict, or build it in start_game."
                ) from None
        instance = _new(self._class)
        own = instance.__dict__
        own.update(state)
        for name, make in self._quick:
            own[name] = make()
        if self._deep is not None:
            own.update(self._deep.restore(instance))
        for name in self._slots:
            object.__setattr__(instance, name, own.pop(name))
        return instance

    def tampered(self) -> bool:
        """Whether a game has changed a shared value, so that later games may have seen the change."""
        return not all(is_intact() for is_intact in self._checks)

    def stop_sharing(self) -> bool:
        """Copy everything from now on, starting from the original. False if nothing was shared."""
        shared = self._shares
        if shared:
            self._may_share = False
            self._sort_attributes()
        return shared

    def _sort_attributes(self) -> dict[str, Any]:
        strategy = self._strategy
        values, found = attributes(strategy), reached(strategy)
        _forget_stale_results(found)
        self._shares_arrays = self._may_share and not any(map(_may_hide_a_write, found))
        self._quick, self._checks, self._deep, self._shares = [], [], None, False
        self._slots = [name for name in values if _is_slot(self._class, name)]
        mutable = {name: value for name, value in values.items() if not self._owned.is_constant(value)}
        state = {name: values[name] for name in values if name in vars(strategy) or name in self._slots}
        small = {}
        shared: dict[int, Any] = {}
        for name, value in mutable.items():
            if id(value) not in shared and self._may_share:
                shared |= self._share(value, set(map(id, mutable.values())) - {id(value)})
            if id(value) in shared:
                state[name] = shared[id(value)]
            else:
                small[name] = value
        # Values that may refer to each other are copied together, so that the copies do too.
        if len(set(map(id, small.values()))) == len(small) and all(map(self._is_flat, small.values())):
            self._quick = [(name, _flat_copier(value)) for name, value in small.items()]
        else:
            self._deep = _SnapshotAround(small, self._owned, self._shares_arrays, shared)
        self._shares = bool(shared) or (self._deep is not None and self._deep.has_views)
        self._state = state
        return state

    def _share(self, value: Any, others: set[int]) -> dict[int, Any]:
        """The stand-in that all games use for `value`, by the id of `value`.

        Empty if it is small, or holds one of the `others`, the ids of the strategy's other attributes.
        """
        if _is_plain_array(value):
            is_shared = self._shares_arrays and value.nbytes > _SMALL_ARRAY_BYTES
            return {id(value): _read_only(value)} if is_shared else {}
        if self._is_flat(value):
            if len(value) <= _SMALL_LENGTH:
                return {}
            private = value.copy()
            self._checks.append(lambda: private == value)
            return {id(value): private}
        take = functools.partial(_Snapshot, owned=self._owned, share_arrays=self._shares_arrays)
        snapshot = take(value)
        # A new DataFrame around the same arrays would still have to build its index again.
        is_large = len(snapshot.data) > _SMALL_PICKLE_BYTES or (snapshot.has_views and _is_pandas(value))
        if not is_large or snapshot.has_owner or others & snapshot.memo.copy().keys():
            return {}
        private = snapshot.restore(self._strategy)
        before = take(private)
        self._checks.append(lambda: before.matches(take(private)))
        return {id(value): private}

    def _is_flat(self, value: Any) -> bool:
        """Whether a shallow copy of `value` is a whole one."""
        if type(value) in (list, set, dict):
            items = [*value, *value.values()] if isinstance(value, dict) else value
            return ATOMS.issuperset(map(type, items)) or all(map(self._owned.is_constant, items))
        return _is_plain_array(value)


def _may_hide_a_write(value: Any) -> bool:
    """Whether this is code in which a write to a read-only array might not reach us as an error.

    It has a `try` or a `with`, or it uses a ufunc's `at`, which writes regardless.
    """
    if not isinstance(value, types.FunctionType) or is_our_file(value.__code__.co_filename):
        return False
    return bool(names_in(value, "PUSH_EXC_INFO")) or "at" in names_in(value)


def _forget_stale_results(found: list[Any]) -> None:
    """Empty a `functools.cache` that may be older than an edit. Compiled code and workers never see it."""
    objects = [
        one for one in found if is_users_module(type(one).__module__) and not isinstance(one, Strategy)
    ]
    for each in found:
        if isinstance(each, functools._lru_cache_wrapper) and is_users_module(each.__module__):
            if _sources.get(each) != (source := fingerprint((each, objects))):
                each.cache_clear()
            _sources[each] = source


class OwnedState:
    """Which of the things that a strategy holds are its own, and so are copied for each game."""

    def __init__(self, strategy: Any) -> None:
        self.strategy = strategy

    def is_constant(self, value: Any) -> bool:
        """Whether every game can have this very object."""
        kind = type(value)
        if kind in (tuple, frozenset):
            return ATOMS.issuperset(map(type, value)) or all(map(self.is_constant, value))
        if kind is types.FunctionType:
            return not self.is_tied(value)
        return is_immutable(value) or id(value) in self._sentinels

    def is_tied(self, value: Any) -> bool:
        """Whether it reaches the strategy or its data, as `lambda card: self.bonus` from `__init__` does."""
        pending, seen = [value], set()
        while pending:
            value = pending.pop()
            if id(value) in self._own:
                return True
            if id(value) not in seen and not is_immutable(value):
                seen.add(id(value))
                if isinstance(value, types.FunctionType):
                    pending += [value.__closure__, value.__defaults__, value.__kwdefaults__]
                elif isinstance(value, _HOLDERS) or is_users_module(type(value).__module__):
                    pending += gc.get_referents(value)
        return False

    def is_tied_indirectly(self, function: types.FunctionType) -> bool:
        """Whether the function is tied otherwise than by naming `self`."""
        held = [each for each in gc.get_referents(*function.__closure__ or ()) if each is not self.strategy]
        return self.is_tied([*held, function.__defaults__, function.__kwdefaults__])

    @functools.cached_property
    def _own(self) -> set[int]:
        values = attributes(self.strategy).values()
        data = [each for each in values if not (callable(each) or isinstance(each, tuple | frozenset))]
        return {id(self.strategy)} | {id(each) for each in data if not self.is_constant(each)}

    @functools.cached_property
    def _sentinels(self) -> set[int]:
        """The globals that hold nothing and that the methods of play name: only `is` can make use of them."""
        owners = type(self.strategy).__mro__
        members = [member for owner in owners for name, member in vars(owner).items() if name != "__init__"]
        functions = [function for member in members for function in functions_in(member)]
        named = [function.__globals__.get(name) for function in functions for name in names_in(function)]
        return {id(each) for each in named if _holds_nothing(each)}


def is_immutable(value: Any) -> bool:
    kind = type(value)
    return (
        kind in ATOMS
        or isinstance(value, type | types.ModuleType | enum.Enum | np.number | np.bool_)
        or kind.__module__.startswith(("sim.cards.", "sim.rules."))
        or getattr(kind, "_NATIVE_HANDLE", False)
    )


def _holds_nothing(value: Any) -> bool:
    with contextlib.suppress(Exception):
        is_plain = type(value).__bases__ == (object,)
        return is_plain and value.__reduce_ex__(2)[1:] == ((type(value),), None, None, None)
    return False


class _Snapshot(pickle.Pickler):
    """A value in a form from which copies are quickly made, several times faster than by `copy.deepcopy`.

    Code, constants and what cannot be copied (an open file, a lock) are kept by reference. References to
    the strategy become references to the new instance. The bytes never leave this object.
    """

    def __init__(self, value: Any, owned: OwnedState, share_arrays: bool, shared: Any = None) -> None:
        file = io.BytesIO()
        super().__init__(file, protocol=5)
        self.has_owner = self.has_views = False
        self._owned, self._owner = owned, owned.strategy
        self._share_arrays, self._shared = share_arrays, shared
        self._kept: list[Any] = [self._owner]
        self.dump(value)
        self.data = file.getvalue()

    def restore(self, owner: Strategy) -> Any:
        reader = _Reader(io.BytesIO(self.data))
        reader.kept = [owner, *self._kept[1:]]
        return reader.load()

    def matches(self, other: _Snapshot) -> bool:
        return self.data == other.data and all(map(_is_same, self._kept, other._kept))

    def reducer_override(self, value: Any) -> Any:
        if value is _kept:
            return NotImplemented
        if value is self._owner:
            self.has_owner = True
            return _kept, (0,)
        if isinstance(value, types.FunctionType) and self._owned.is_tied(value):
            state = {name: getattr(value, name) for name in ("__defaults__", "__kwdefaults__", "__dict__")}
            return _with_cells, (weakref.ref(value), value.__closure__), state, None, None, _set_attributes
        if isinstance(value, types.CellType) and self._owned.is_tied(value):
            return types.CellType, (), {"cell_contents": value.cell_contents}, None, None, _set_attributes
        if isinstance(value, functools._lru_cache_wrapper) and self._owned.is_tied(value.__wrapped__):
            return cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, types.MethodType):
            return types.MethodType, (value.__func__, value.__self__)
        if _is_plain_array(value):
            if self._share_arrays and value.nbytes > _SMALL_ARRAY_BYTES:
                self.has_views = True
                return _kept, (self._index(_read_only(value)),)
            return NotImplemented if value.flags.forc else value.copy().__reduce_ex__(5)
        if not self._owned.is_constant(value) and not is_global_generator(value):
            try:
                may_be_single = hasattr(value, "__deepcopy__") and not _is_pandas(value)
                is_single = may_be_single and copy.deepcopy(value) is value
                recipe = value.__reduce_ex__(5)
                if not is_single and not isinstance(recipe, str):
                    return recipe
            except RecursionError:
                raise
            except Exception:
                pass
        return _kept, (self._index(value),)

    def _index(self, value: Any) -> int:
        self._kept.append(value)
        return len(self._kept) - 1


class _SnapshotAround(_Snapshot):
    """A snapshot in which the shared values, given by id, are replaced by their stand-ins."""

    def persistent_id(self, value: Any) -> int | None:
        return self._index(self._shared[id(value)]) if id(value) in self._shared else None


class _Reader(pickle.Unpickler):
    kept: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.kept.__getitem__ if name == _kept.__name__ else super().find_class(module, name)

    def persistent_load(self, index: int) -> Any:
        return self.kept[index]


def _kept(index: int) -> Any:
    """Stands in a snapshot for the look-up of a kept value, which `_Reader` supplies."""
    raise NotImplementedError


def _with_cells(reference: Any, cells: tuple[types.CellType, ...]) -> types.FunctionType:
    function = reference()  # A weak reference cannot be copied, so a snapshot keeps it as it is.
    return types.FunctionType(function.__code__, function.__globals__, function.__name__, None, cells)


def cached(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    """The function under a new, empty `lru_cache`."""
    return functools.lru_cache(**options)(function)


def _set_attributes(target: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(target, name, value)


def _is_slot(cls: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(cls, name, None), types.MemberDescriptorType)


def _is_same(one: Any, other: Any) -> bool:
    if _is_plain_array(one) and _is_plain_array(other):
        return bool(one.__array_interface__ == other.__array_interface__)
    return one is other or (type(one) is type(other) and is_immutable(one) and bool(one == other))


def _is_pandas(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == "pandas"


def _is_plain_array(value: Any) -> bool:
    return type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject


def _flat_copier(value: Any) -> Callable[[], Any]:
    return functools.partial(value.copy, "A") if _is_plain_array(value) else value.copy


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view() if array.flags.forc else array.copy()
    view.flags.writeable = False
    return view
