"""`compile_strategy`, the translations that it remembers, and the memory of a compiled strategy in a seat."""

from __future__ import annotations

import collections
import contextlib
from typing import Any, cast

import numpy as np

from sim.compiler import memory, refusals
from sim.compiler.blocks import Line
from sim.compiler.inspection import is_plain_class, own_attributes
from sim.compiler.opcodes import IS_KNOWN_PYTHON
from sim.compiler.seat_data import SeatData, ShapeMismatch
from sim.compiler.translation import ROOT_LINE, Entries, Translation, decisions
from sim.compiler.values import EXACT, Identity
from sim.games import DECISIONS
from sim.native.library import engine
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
_FORMLESS = refusals.Unsupported("data that has no native form", "keep numbers, lists, dicts and arrays")

_large: collections.deque[tuple[Translation, SeatData]] = collections.deque(maxlen=6)
#: For each class and entries: its translations, newest first, each with the types of the data that it met.
_translations: collections.OrderedDict[Any, list[tuple[Translation, Any]]] = collections.OrderedDict()


class NativeSeat:
    """What the engine needs to call a strategy. Every function is `i64 f(i64 view_at, i64 self_at)`.

    The addresses are good while this object lives, and for one thread at a time.
    """

    def __init__(self, program: Program, arenas: tuple[np.ndarray, np.ndarray] | None = None) -> None:
        self._program, translation, data = program, program.translation, program.data
        left_out = (*program.interpreted, "reset")
        #: The function of each method that is compiled.
        self.methods = {name: at for name, at in translation.addresses.items() if name not in left_out}
        #: To be called before each game, unless it is 0.
        self.reset = translation.addresses["reset"] if translation.has_state else 0
        #: The LLVM module that defines the functions, under the names of the methods and `reset`.
        self.text = translation.text
        self.reads_history = translation.reads_history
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
        room = max(_ARENA_BYTES // n_tables, _LEAST_ARENA_BYTES) * self._program.translation.uses_arenas
        return NativeSeat(self._program, (np.empty(room, np.uint8), self._arenas[1]))

    def fixed_code(self) -> tuple[Line, ...]:
        """The module for this strategy alone. Data that is a few unchanging numbers becomes constants."""
        lines, data = self._program.translation.lines, self._program.data
        points_elsewhere = data.handles or (data.addresses >= memory.ROOT).any()
        if self.reset or points_elsewhere or len(data.words) > _FEW_WORDS:
            return lines
        words = [f"i64 {word}" for word in data.words[memory.ROOT :].tolist()]
        constant = f"@data = private constant [{len(words)} x i64] [{', '.join(words)}]"
        return constant, *[
            "%root = ptrtoint ptr @data to i64" if line == ROOT_LINE else line for line in lines
        ]

    def take_exit(self) -> list[Any]:
        """For a `traced_seat`: the line and the cause of its first exit since this was last asked."""
        notes = self._pristine[memory.EXIT_PLACE : memory.EXIT_CAUSE + 1]
        found, notes[:] = [self._program.translation.traced[number] for number in notes], 0
        return found


class Program:
    """Machine code for some methods of an object, and the object's data as it was when they were compiled."""

    def __init__(self, subject: Any, translation: Translation) -> None:
        self.translation = translation
        self.data = _data_of(subject, translation)
        #: Why the strategy's own methods are interpreted, and their names. The code is then the defaults'.
        self.fallback: refusals.Fallback | None = None
        self.interpreted: tuple[str, ...] = ()

    def __eq__(self, other: object) -> bool:
        """Equal programs play alike."""
        return (
            isinstance(other, Program)
            and (self.translation, self.interpreted) == (other.translation, other.interpreted)
            and self.data.handles == other.data.handles
            and self.data.words.tobytes() == other.data.words.tobytes()
        )

    def seat(self) -> NativeSeat:
        """Fresh memory for one seat in one thread."""
        return NativeSeat(self)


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
            if translation.addresses:
                with contextlib.suppress(ShapeMismatch, refusals.Unsupported, RecursionError):
                    program = Program(subject, translation)
                    return translation.fallback or program
            elif data_types == _types_in(subject):  # Other data might compile where this did not.
                return cast(refusals.Fallback, translation.fallback)
        engine()  # If this fails, the strategy is not to blame.
        translation = Translation(subject, entries, variant)
        versions.insert(0, (translation, _types_in(subject)))
        try:
            return translation.fallback or Program(subject, translation)
        except Exception:
            translation.addresses, translation.fallback = {}, refusals.fallback_of(subject, None, _FORMLESS)
            return translation.fallback


def traced_seat(strategy: Strategy, variant: Variant) -> NativeSeat:
    """A seat for a strategy that compiles, whose code notes where it gives up."""
    with COMPILING:
        translation = Translation(strategy, decisions(variant), variant, refusals.TRACES_EXITS)
        return Program(strategy, translation).seat()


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
        if owner is translation and data.is_of(subject):
            return data
    data = SeatData(subject, translation.root, translation.globals, translation.long_texts)
    if len(data.words) > _LARGE_WORDS:
        _large.append((translation, data))
    return data
