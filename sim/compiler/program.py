"""`compile_strategy`, the translations that it remembers, and the memory of a compiled strategy in a seat."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import ctypes
import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from sim.compiler import memory, refusals
from sim.compiler.blocks import EXIT_TRACE, DataAddress, Line
from sim.compiler.inspection import is_plain_class, own_attributes
from sim.compiler.opcodes import IS_KNOWN_PYTHON
from sim.compiler.seat_data import Marshaller, ShapeMismatch
from sim.compiler.translation import Entries, ExitTrace, Translation
from sim.compiler.values import EXACT, Identity
from sim.games import DECISIONS, ENCODERS
from sim.native.library import compile_ir, engine
from sim.native.locks import COMPILING
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Variant
from sim.strategy.base import Strategy
from sim.strategy.parameters import attributes

_MOST_CLASSES = 128
_MOST_VERSIONS = 16
_LARGE_WORDS = 1000
# Pages that are never touched cost nothing.
_ARENA_BYTES, _LEAST_ARENA_BYTES = 128 * 2**20, 64 * 2**10
_FEW_WORDS = 500
_USUAL = Variant(game_of(Rules()))
_UNTRIED = refusals.Fallback("", "", 0, "code that the compiler cannot read", "")

_large: collections.deque[tuple[Translation, SeatData]] = collections.deque(maxlen=6)
#: For each class and entries: its translations, newest first, each with the types of the data that it met.
_translations: collections.OrderedDict[Any, list[tuple[Translation, Any]]] = collections.OrderedDict()


class SeatData:
    """A strategy's data, ready to be copied into seats. ShapeMismatch if the code is not for it."""

    def __init__(self, strategy: Any, translation: Translation) -> None:
        self.marshaller = marshaller = Marshaller()  # It keeps alive what the words point into.
        marshaller.fill(strategy, translation.root, translation.globals)
        if translation.long_texts is not None:
            marshaller.spell_out(translation.long_texts)
        self.words, self.addresses, self.handles = marshaller.words()
        self.n_restored = len(marshaller.restored)
        marshaller.restored, marshaller.fixed = [], []


class NativeSeat:
    """What the engine needs to call a strategy. Every function is `i64 f(i64 view_at, i64 self_at)`.

    The addresses are good while this object lives, and for one thread at a time.
    """

    def __init__(
        self,
        translation: Translation,
        addresses: dict[str, int],
        data: SeatData,
        arenas: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        #: The function of each method that is compiled.
        self.methods = {name: address for name, address in addresses.items() if name != "reset"}
        #: To be called before each game, unless it is 0.
        self.reset = addresses["reset"] if translation.has_state else 0
        #: The LLVM module that defines the functions, under the names of the methods and `reset`.
        self.text = translation.text
        self.reads_history = translation.reads_history
        self._lines, self._source, self._translation = translation.lines, data, translation
        self._words = own = data.words.copy()
        self.self_at: int = own.ctypes.data
        own[data.addresses] += self.self_at
        for place, handle in data.handles.items():
            own[place] = handle._table_at(translation.variant)
        self._arenas = arenas or np.empty((2, _ARENA_BYTES * translation.uses_arenas), np.uint8)
        if translation.uses_arenas:
            for word, arena in zip((memory.GAME_ARENA, memory.CALL_ARENA), self._arenas, strict=True):
                own[word : word + 2] = arena.ctypes.data, arena.ctypes.data + arena.nbytes
            own[memory.CALL_ARENA_START] = own[memory.CALL_ARENA]
            own[memory.TEXT_ARENA] = memory.GAME_ARENA if translation.has_state else memory.CALL_ARENA
        self._pristine = np.empty(data.n_restored, np.int64)
        own[memory.PRISTINE], own[memory.PRISTINE_BYTES] = self._pristine.ctypes.data, self._pristine.nbytes
        self._pristine[:] = own[: data.n_restored]

    def another(self, n_tables: int) -> NativeSeat:
        """For one of many tables in this thread. They divide a game's arena, and share a call's."""
        room = max(_ARENA_BYTES // n_tables, _LEAST_ARENA_BYTES) * self._translation.uses_arenas
        addresses, arenas = self.methods | {"reset": self.reset}, (np.empty(room, np.uint8), self._arenas[1])
        return NativeSeat(self._translation, addresses, self._source, arenas)

    def fixed_code(self) -> tuple[Line, ...]:
        """The module for this strategy alone. Data that is a few unchanging numbers becomes constants."""
        source = self._source
        points_elsewhere = source.handles or (source.addresses >= memory.ROOT).any()
        if self.reset or points_elsewhere or len(source.words) > _FEW_WORDS:
            return self._lines
        # LLVM reads a constant at an offset only if that was added to a pointer, not to a number.
        address = "{} = ptrtoint ptr getelementptr (i64, ptr @data, i64 {}) to i64"
        lines = [
            address.format(line.result, line.word - memory.ROOT) if isinstance(line, DataAddress) else line
            for line in self._lines
        ]
        data = [f"i64 {word}" for word in source.words[memory.ROOT :].tolist()]
        return *lines, f"@data = private constant [{len(data)} x i64] [{', '.join(data)}]"


class Program:
    """Machine code for some methods of an object, and the object's data as it was when they were compiled."""

    def __init__(self, subject: Any, translation: Translation) -> None:
        self.translation = translation
        self._data = _data_of(subject, translation)
        #: Why the strategy's own methods are interpreted, and their names. The code is then the defaults'.
        self.fallback: refusals.Fallback | None = None
        self.interpreted: tuple[str, ...] = ()

    def __eq__(self, other: object) -> bool:
        """Equal programs play alike."""
        return (
            isinstance(other, Program)
            and (self.translation, self.interpreted) == (other.translation, other.interpreted)
            and self._data.handles == other._data.handles
            and self._data.words.tobytes() == other._data.words.tobytes()
        )

    def seat(self) -> NativeSeat:
        """Fresh memory for one seat in one thread."""
        addresses = _addresses(self.translation)
        kept = {name: address for name, address in addresses.items() if name not in self.interpreted}
        return NativeSeat(self.translation, kept, self._data)


def compile_strategy(strategy: Strategy, variant: Variant = _USUAL) -> Program:
    """The strategy's methods for one game as native code. It never raises or warns.

    If any of its methods cannot be compiled, all of its own are left to the interpreter, so that its data is
    in one place. The methods that it inherits from `Strategy` use no data, and stay compiled.
    """
    entries = decisions(variant)
    result = _UNTRIED if is_never_compiled(strategy) else compile_methods(strategy, entries, variant)
    if isinstance(result, Program):
        return result
    program = compile_methods(Strategy(), entries if IS_KNOWN_PYTHON else {}, variant)
    assert isinstance(program, Program), program
    program.fallback = result
    program.interpreted = tuple(
        name for name in entries if not (IS_KNOWN_PYTHON and is_inherited(strategy, name))
    )
    return program


def is_never_compiled(strategy: Strategy) -> bool:
    """Whether no rewrite could help: this Python is unknown, or the class wraps foreign code."""
    return not IS_KNOWN_PYTHON or getattr(strategy, "_ALWAYS_INTERPRETED", False)


def decisions(variant: Variant) -> Entries:
    return {name: ENCODERS[name] for name in variant.game.methods}


def is_inherited(strategy: Strategy, method: str) -> bool:
    """Whether the strategy leaves this method, and any that it relies on, as `Strategy` has them."""
    names = [method, *(name for one in DECISIONS if one.method == method for name in one.relies_on)]
    return all(
        getattr(getattr(strategy, name), "__func__", None) is getattr(Strategy, name) for name in names
    )


def compile_methods(subject: Any, entries: Entries, variant: Variant = _USUAL) -> Program | refusals.Fallback:
    """Native code for these methods of any plain object, each of `(self, view)`, or the reason for none."""
    if entries and not IS_KNOWN_PYTHON:
        return _UNTRIED
    with COMPILING:
        key = (type(subject), variant, *entries.items())
        versions = _translations.setdefault(key, [])
        _translations.move_to_end(key)
        if len(_translations) > _MOST_CLASSES:
            _translations.popitem(last=False)
        versions[:] = [version for version in versions[:_MOST_VERSIONS] if version[0].is_current()]
        for translation, data_types in versions:
            if translation.has_code:
                with contextlib.suppress(ShapeMismatch, refusals.Unsupported, RecursionError):
                    program = Program(subject, translation)
                    return translation.fallback or program
            elif data_types == _types_in(subject):  # Other data might compile where this did not.
                return cast(refusals.Fallback, translation.fallback)
        engine()  # If this fails, the strategy is not to blame.
        try:
            translation = Translation(subject, entries, variant)
        except Exception as error:
            return refusals.fallback_of(subject, None, refusals.cannot_follow(error))
        versions.insert(0, (translation, _types_in(subject)))
        return translation.fallback or _loaded(subject, translation)


def traced_seat(strategy: Strategy, variant: Variant) -> tuple[NativeSeat, Callable[[], Any]]:
    """A seat for a strategy that compiles, and a function that gives the place and cause of its last exit."""
    trace = ExitTrace()
    with COMPILING:
        context = contextvars.copy_context()
        context.run(EXIT_TRACE.set, trace)
        translation = context.run(Translation, strategy, decisions(variant), variant, trace)
        take_exit = ctypes.CFUNCTYPE(ctypes.c_int64)(compile_ir(translation.text).address("take_exit"))
        return Program(strategy, translation).seat(), lambda: trace.read(take_exit())


def _loaded(subject: Any, translation: Translation) -> Program | refusals.Fallback:
    """The program of a new translation, unless the data cannot be written or LLVM rejects the code."""
    try:
        _addresses(translation)
        return Program(subject, translation)
    except (ShapeMismatch, refusals.Unsupported, RecursionError):
        refusal = refusals.Unsupported(
            "data that has no native form", "keep numbers, lists, dicts and arrays"
        )
    except Exception as error:
        refusal = refusals.cannot_follow(error)
    translation.has_code, translation.fallback = False, refusals.fallback_of(subject, None, refusal)
    return translation.fallback


def _types_in(subject: Any) -> list[Any]:
    def described(value: Any, depth: int) -> Any:
        if depth and is_plain_class(type(value)):
            return type(value), [described(each, depth - 1) for each in own_attributes(value).values()]
        if depth and type(value) in (tuple, list, dict) and len(value) < _LARGE_WORDS:
            items = value.values() if type(value) is dict else value
            return type(value), [described(each, depth - 1) for each in items]
        if callable(value) or type(value) in (bool, str):
            return value if type(value) is str else Identity(value)
        return type(value), str(getattr(value, "dtype", "")), type(value) is int and abs(value) >= EXACT

    return [(name, described(value, 4)) for name, value in attributes(subject).items()]


def _data_of(subject: Any, translation: Translation) -> SeatData:
    """A large table takes a while to write, so the last few are remembered."""
    for owner, data in _large:
        if owner is translation and data.marshaller.is_of(subject):
            return data
    data = SeatData(subject, translation)
    if len(data.words) > _LARGE_WORDS:
        _large.append((translation, data))
    return data


@functools.lru_cache(maxsize=_MOST_CLASSES)
def _addresses(translation: Translation) -> dict[str, int]:
    library = compile_ir(translation.text)
    return {name: library.address(name) for name in (*translation.names, "reset")}
