"""`compile_strategy`, and the translations that it remembers."""

from __future__ import annotations

import collections
import contextlib
import functools
import threading
import types
import warnings
from typing import Any

from sim.compiler.instances import NativeSeat, Words
from sim.compiler.marshalling import Misfit
from sim.compiler.reach import Reach
from sim.compiler.refusals import Unsupported, cannot_follow
from sim.compiler.translation import Translation
from sim.engine.native.library import compile_ir, engine
from sim.errors import CompileWarning, SimWarning, users_level
from sim.strategy.base import METHODS
from sim.strategy.fingerprint import is_global_generator

_METHODS = (types.MethodType, types.BuiltinMethodType)
_MOST_CLASSES = 128
_MOST_VERSIONS = 16
_LARGE_WORDS = 1000

_lock = threading.RLock()
_large: collections.deque[tuple[Translation, Words]] = collections.deque(maxlen=6)
_translations: collections.OrderedDict[type, list[Translation]] = collections.OrderedDict()


class Program:
    """A strategy's machine code, and its data as it was when `compile_strategy` was called."""

    def __init__(self, strategy: Any, translation: Translation) -> None:
        self._translation = translation
        self._words = _words_of(strategy, translation)
        #: The methods that are interpreted, and why.
        self.fallbacks = dict(translation.fallbacks)

    def __eq__(self, other: object) -> bool:
        """Equal programs play alike."""
        return (
            isinstance(other, Program)
            and self._translation is other._translation
            and self._words.handles == other._words.handles
            and self._words.words.tobytes() == other._words.words.tobytes()
        )

    def warn(self, label: str) -> None:
        for fallback in self.fallbacks.values():
            warnings.warn(f"{label}: {fallback}", CompileWarning, stacklevel=users_level())

    def seat(self) -> NativeSeat:
        """Fresh memory for one seat in one thread."""
        return NativeSeat(self._translation, _addresses(self._translation), self._words)


def _words_of(strategy: Any, translation: Translation) -> Words:
    """A large table takes a while to write, so the last few are remembered."""
    for owner, words in _large:
        if owner is translation and words.image.is_of(strategy):
            return words
    words = Words(strategy, translation)
    if len(words.words) > _LARGE_WORDS:
        _large.append((translation, words))
    return words


@functools.lru_cache(maxsize=_MOST_CLASSES)
def _addresses(translation: Translation) -> dict[str, int]:
    names = (*METHODS, "reset")
    if len(translation.fallbacks) == len(METHODS):
        return dict.fromkeys(names, 0)
    library = compile_ir(translation.text)
    return {name: 0 if name in translation.fallbacks else library.address(name) for name in names}


def compile_strategy(strategy: Any) -> Program:
    """The strategy as native code, but for the methods in `fallbacks`. It never raises or warns."""
    with _lock:
        versions = _translations.setdefault(type(strategy), [])
        _translations.move_to_end(type(strategy))
        if len(_translations) > _MOST_CLASSES:
            _translations.popitem(last=False)
        versions[:] = [each for each in versions[:_MOST_VERSIONS] if each.is_current()]
        for translation in versions:
            # Other data might compile where the data that was refused did not.
            if not translation.fallbacks or translation.is_for(strategy):
                with contextlib.suppress(Misfit, Unsupported, RecursionError):
                    return Program(strategy, translation)
        engine()  # If this fails, the strategy is not to blame.
        try:
            program = Program(strategy, Translation(strategy))
            _addresses(program._translation)
        except (Misfit, Unsupported, RecursionError):
            refusal = Unsupported("data that has no native form", "keep numbers, lists, dicts and arrays")
        except Exception as error:
            refusal = cannot_follow(error)
        else:
            versions.insert(0, program._translation)
            return program
        return Program(strategy, Translation(strategy, refusal))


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
