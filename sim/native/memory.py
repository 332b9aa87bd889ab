"""Memory that Python and machine code share."""

from __future__ import annotations

from array import array
from typing import Any


class Block:
    """Signed 64-bit words at a fixed address."""

    __slots__ = ("at", "words")

    def __init__(self, content: bytes) -> None:
        store = array("q", content)
        self.at = store.buffer_info()[0]
        # The memoryview keeps the array alive and forbids resizing it.
        self.words = memoryview(store)

    @classmethod
    def zeros(cls, n_words: int) -> Block:
        return cls(bytes(8 * n_words))

    def copy(self) -> Block:
        return Block(self.words.tobytes())

    def write_bytes(self, word: int, content: bytes) -> None:
        self.words.cast("B")[8 * word : 8 * word + len(content)] = content

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.words.tobytes(),)
