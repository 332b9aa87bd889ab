"""The memory of one compiled strategy in one seat."""

from __future__ import annotations

from typing import Any

import numpy as np

from sim.compiler.blocks import DataAddress, Line
from sim.compiler.marshalling import Marshaller
from sim.compiler.memory import (
    CALL_ARENA,
    CALL_ARENA_START,
    GAME_ARENA,
    PRISTINE,
    PRISTINE_BYTES,
    ROOT,
    TEXT_ARENA,
)
from sim.compiler.translation import Translation

# Pages that are never touched cost nothing.
_ARENA_BYTES = 128 * 2**20
_FEW_WORDS = 500


class NativeSeat:
    """What the engine needs to call a strategy. Every function is `i64 f(i64 view_at, i64 self_at)`.

    The addresses are good while this object lives, and for one thread at a time.
    """

    def __init__(self, translation: Translation, addresses: dict[str, int], data: SeatData) -> None:
        #: The function of each method that is compiled.
        self.methods = {name: address for name, address in addresses.items() if name != "reset"}
        #: To be called before each game, unless it is 0.
        self.reset = addresses["reset"] if translation.has_state else 0
        #: The LLVM module that defines the functions, under the names of the methods and `reset`.
        self.text = translation.text
        self._lines, self._source = translation.lines, data
        self._words = own = data.words.copy()
        self.self_at: int = own.ctypes.data
        own[data.addresses] += self.self_at
        for place, handle in data.handles.items():
            own[place] = handle._at
        if translation.uses_arenas:
            self._arenas = np.empty(2 * _ARENA_BYTES, np.uint8)
            start = self._arenas.ctypes.data
            own[GAME_ARENA : GAME_ARENA + 2] = start, start + _ARENA_BYTES
            own[CALL_ARENA : CALL_ARENA + 2] = start + _ARENA_BYTES, start + 2 * _ARENA_BYTES
            own[CALL_ARENA_START] = own[CALL_ARENA]
            own[TEXT_ARENA] = GAME_ARENA if translation.has_state else CALL_ARENA
        self._pristine = np.empty(data.n_restored, np.int64)
        own[PRISTINE], own[PRISTINE_BYTES] = self._pristine.ctypes.data, self._pristine.nbytes
        self._pristine[:] = own[: data.n_restored]

    def fixed_code(self) -> tuple[Line, ...]:
        """The module for this strategy alone. Data that is a few unchanging numbers becomes constants."""
        source = self._source
        points_elsewhere = source.handles or (source.addresses >= ROOT).any()
        if self.reset or points_elsewhere or len(source.words) > _FEW_WORDS:
            return self._lines
        # LLVM reads a constant at an offset only if that was added to a pointer, not to a number.
        lines = [
            f"{line.result} = ptrtoint ptr getelementptr (i64, ptr @data, i64 {line.word - ROOT}) to i64"
            if isinstance(line, DataAddress)
            else line
            for line in self._lines
        ]
        data = [f"i64 {word}" for word in source.words[ROOT:].tolist()]
        return *lines, f"@data = private constant [{len(data)} x i64] [{', '.join(data)}]"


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
