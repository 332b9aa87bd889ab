"""`compile_strategy`, and the translations that it remembers."""

from __future__ import annotations

import collections
import contextlib
import functools
import threading
import types
import warnings
from collections.abc import Sequence
from typing import Any

from sim.compiler.destructuring import is_plain_class, own_attributes
from sim.compiler.instances import NativeSeat, Words
from sim.compiler.marshalling import Misfit
from sim.compiler.reach import Reach
from sim.compiler.refusals import Fallback, Unsupported, cannot_follow, fallback_of
from sim.compiler.translation import Entries, Translation
from sim.compiler.values import Identity
from sim.engine.native.library import compile_ir, engine
from sim.errors import SimWarning, users_level
from sim.strategy.base import METHODS, Strategy
from sim.strategy.fingerprint import is_global_generator
from sim.strategy.parameters import attributes
from sim.strategy.replies import ENCODERS

_METHODS = (types.MethodType, types.BuiltinMethodType)
_MOST_CLASSES = 128
_MOST_VERSIONS = 16
_LARGE_WORDS = 1000

_lock = threading.RLock()
_large: collections.deque[tuple[Translation, Words]] = collections.deque(maxlen=6)
#: For each class and entries: its translations, newest first, each with the types of the data that it met.
_translations: collections.OrderedDict[Any, list[tuple[Translation, Any]]] = collections.OrderedDict()


class Program:
    """Machine code for some methods of an object, and the object's data as it was when they were compiled."""

    def __init__(self, subject: Any, translation: Translation) -> None:
        self._translation = translation
        self._words = _words_of(subject, translation)
        #: Why the strategy's own methods are interpreted, and their names. The code is then the defaults'.
        self.fallback: Fallback | None = None
        self.interpreted: tuple[str, ...] = ()

    def __eq__(self, other: object) -> bool:
        """Equal programs play alike."""
        return (
            isinstance(other, Program)
            and (self._translation, self.interpreted) == (other._translation, other.interpreted)
            and self._words.handles == other._words.handles
            and self._words.words.tobytes() == other._words.words.tobytes()
        )

    @property
    def fallbacks(self) -> dict[str, Fallback]:
        return dict.fromkeys(self.interpreted, self.fallback) if self.fallback else {}

    def seat(self) -> NativeSeat:
        """Fresh memory for one seat in one thread."""
        addresses = _addresses(self._translation)
        kept = {name: address for name, address in addresses.items() if name not in self.interpreted}
        return NativeSeat(self._translation, kept, self._words)


def compile_strategy(strategy: Strategy, methods: Sequence[str] = METHODS) -> Program:
    """These methods of the strategy as native code. It never raises or warns.

    If any of its methods cannot be compiled, all of its own are left to the interpreter, so that its data is
    in one place. The methods that it inherits from `Strategy` use no data, and stay compiled.
    """
    program = compile_methods(strategy, _decisions(methods))
    return program if isinstance(program, Program) else interpreted_program(strategy, methods, program)


def interpreted_program(strategy: Strategy, methods: Sequence[str], fallback: Fallback) -> Program:
    """The program that leaves the strategy's own methods to the interpreter, for this reason."""
    program = compile_methods(Strategy(), _decisions(methods))
    assert isinstance(program, Program), program
    program.fallback = fallback
    program.interpreted = tuple(name for name in methods if not is_inherited(strategy, name))
    return program


def _decisions(methods: Sequence[str]) -> Entries:
    return {name: ENCODERS[METHODS.index(name)] for name in methods}


def is_inherited(strategy: Strategy, method: str) -> bool:
    """Whether the strategy leaves this method as `Strategy` has it."""
    return getattr(getattr(strategy, method), "__func__", None) is getattr(Strategy, method)


def compile_methods(subject: Any, entries: Entries) -> Program | Fallback:
    """Native code for these methods of any plain object, each of `(self, view)`, or the reason for none."""
    with _lock:
        key = (type(subject), *entries.items())
        versions = _translations.setdefault(key, [])
        _translations.move_to_end(key)
        if len(_translations) > _MOST_CLASSES:
            _translations.popitem(last=False)
        versions[:] = [version for version in versions[:_MOST_VERSIONS] if version[0].is_current()]
        for translation, data_types in versions:
            if translation.fallback is None:
                with contextlib.suppress(Misfit, Unsupported, RecursionError):
                    return Program(subject, translation)
            elif data_types == _types_in(subject):  # Other data might compile where this did not.
                return translation.fallback
        engine()  # If this fails, the strategy is not to blame.
        try:
            translation = Translation(subject, entries)
            result = translation.fallback or Program(subject, translation)
            if not translation.fallback:
                _addresses(translation)
        except (Misfit, Unsupported, RecursionError):
            refusal = Unsupported("data that has no native form", "keep numbers, lists, dicts and arrays")
        except Exception as error:
            refusal = cannot_follow(error)
        else:
            versions.insert(0, (translation, _types_in(subject)))
            return result
        return fallback_of(subject, None, refusal)


def _types_in(subject: Any) -> list[Any]:
    def described(value: Any, depth: int) -> Any:
        if depth and is_plain_class(type(value)):
            return type(value), [described(each, depth - 1) for each in own_attributes(value).values()]
        if callable(value) or type(value) is bool:
            return Identity(value)
        return type(value), str(getattr(value, "dtype", ""))

    return [(name, described(value, 3)) for name, value in attributes(subject).items()]


def _words_of(subject: Any, translation: Translation) -> Words:
    """A large table takes a while to write, so the last few are remembered."""
    for owner, words in _large:
        if owner is translation and words.image.is_of(subject):
            return words
    words = Words(subject, translation)
    if len(words.words) > _LARGE_WORDS:
        _large.append((translation, words))
    return words


@functools.lru_cache(maxsize=_MOST_CLASSES)
def _addresses(translation: Translation) -> dict[str, int]:
    library = compile_ir(translation.text)
    return {name: library.address(name) for name in (*translation.names, "reset")}


def warn_if_unrepeatable(strategy: Any, label: str) -> None:
    """Warn if the strategy draws from the global `random` or `numpy.random`."""
    for value in Reach(strategy, METHODS).values.values():
        is_module = isinstance(value, types.ModuleType) and value.__name__ in ("random", "numpy.random")
        if is_module or (isinstance(value, _METHODS) and is_global_generator(value.__self__)):
            warnings.warn(
                f"{label} uses the global random numbers of `random` or `numpy.random`, so the same seed "
                "will not give the same games. Use `view.rng` instead.",
                SimWarning,
                stacklevel=users_level(),
            )
            return
