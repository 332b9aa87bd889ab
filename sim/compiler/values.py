"""What the translator holds in place of Python values: a structure known now, over words known later."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from sim.compiler.refusals import Unsupported

T = TypeVar("T")

# A "mixed" number is a double with a flag that says whether Python would hold an int. It lets a variable
# be 0 on one path and 2.5 on another without doubling the code. Its ints are kept below this bound.
EXACT = 2**52
# A "wide" int comes from a constant beyond 63 bits, such as a mask. It has room for the product of two.
WIDE_BITS = 256
NUMBERS = ("int", "wide", "float", "mixed")
LLVM_TYPES = {
    "int": "i64",
    "wide": f"i{WIDE_BITS}",
    "str": "i64",
    "bool": "i1",
    "float": "double",
    "mixed": "double",
}

#: A scalar's kind, or `(Compound subclass, meta, shapes of the items)`.
Shape = Any

SHORT_TEXT = 8
TEXT_PRIME = 0x9E3779B97F4A7C15
# ASCII, in which eight control characters make way for the symbols of the suits.
FIRST_CHAR, FIRST_SYMBOL = 8, ord("♠")
ALPHABET = "".join(map(chr, [*range(FIRST_CHAR, 128), *range(FIRST_SYMBOL, FIRST_SYMBOL + FIRST_CHAR)]))

LONG_TEXTS: dict[int, str] = {}
#: Collects the long strings that become words during a translation, which a seat may have to spell out.
TEXTS_MET: ContextVar[set[str]] = ContextVar("texts_met")


@dataclass(slots=True, eq=False)
class Scalar:
    """A number, bool or string in a register. `known` is its value if that is the same on every path."""

    kind: str
    ir: str
    is_int: str = ""  # the flag of a mixed number
    known: Any = None

    def is_same(self, other: Scalar) -> bool:
        return self.ir == other.ir and self.kind == other.kind and self.is_int == other.is_int


@dataclass(slots=True, eq=False)
class Compound:
    """Any other value: `meta` is fixed at translation time, and `items` are values."""

    meta: Any
    items: tuple[Any, ...] = ()


Value = Scalar | Compound


@dataclass(slots=True, eq=False)
class Identity:
    """Makes any object a dictionary key that equals only itself."""

    target: Any

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and other.target is self.target


class Static(Compound):
    """A Python object that takes no room at run time: None, a function, a class, a module."""

    @property
    def target(self) -> Any:
        return self.meta.target


class Tuple(Compound):
    """A tuple whose length is known. `meta` is `tuple` or a named tuple's class."""


class Record(Compound):
    """An immutable instance of the class `meta`, with an item for each name in its `_FIELDS`."""


class Member(Compound):
    """A member of the enum `meta`. Its item is its place among them."""


class Buffer(Compound):
    """The address of a growable array of the values that the Site `meta` lists."""


class Memory(Compound):
    """The address of a NumPy array's data. `meta` is its Site."""


class Object(Compound):
    """The address of an instance whose attributes lie as the Layout `meta` says."""


class Labelled(Compound):
    """A dict's value, which is its item, in memory. `meta` is its key: see `primitives.buffers`."""


class Closure(Compound):
    """A function made at run time. `meta` is (routine, globals); the items are its defaults and cells."""


class Bound(Compound):
    """A method: the function and its first argument."""


class Super(Compound):
    """The result of `super()`: `meta` is the class to search after, and the item is the instance."""


class Keywords(Compound):
    """A `**kwargs` parameter. `meta` holds the names."""


class StarArguments(Compound):
    """The argument of `f(*items)` when the number of items is not known."""


class Cell(Compound):
    """A variable shared with inner functions. `meta` is its key in the state's heap."""


class Sealed(Compound):
    """Stands for a cell, or in one, once a function that has it is in memory. Its item may not change."""


class Generator(Compound):
    """A generator or iterator. `meta` is the key of its suspended frame in the state's heap."""


class Error(Compound):
    """An exception of the class `meta`. Its arguments are not kept."""


class Handling(Compound):
    """Lies on the stack while an `except` or `finally` clause deals with its item, an Error."""


def family(scalar: Scalar) -> str:
    """Scalars of one family can share a register where paths meet."""
    if scalar.kind not in NUMBERS:
        return scalar.kind
    return "large" if type(scalar.known) is int and abs(scalar.known) >= EXACT else "number"


def shape_of(value: Any, name: Callable[[Scalar], str] = lambda scalar: scalar.kind) -> Shape:
    if type(value) is Scalar:
        return name(value)
    return type(value), value.meta, tuple([shape_of(item, name) for item in value.items])


def parts_of(shape: Shape) -> Iterator[Shape]:
    """A shape and all those within it, in order."""
    yield shape
    if type(shape) is not str:
        for item in shape[2]:
            yield from parts_of(item)


def reachable(start: T, successors: Callable[[T], Iterable[T]]) -> dict[T, None]:
    """The nodes of a graph that `start` leads to, itself first."""
    found, pending = {start: None}, [start]
    while pending:
        for node in successors(pending.pop()):
            if node not in found:
                found[node] = None
                pending.append(node)
    return found


def static(target: Any) -> Static:
    return Static(Identity(target))


def is_static(value: Any, target: Any) -> bool:
    return type(value) is Static and value.target is target


def pack(*items: Any) -> Tuple:
    return Tuple(tuple, items)


def integer(ir: str) -> Scalar:
    return Scalar("int", ir)


def literal(value: Any) -> Scalar:
    """The scalar for a Python bool, int, float or str."""
    if type(value) is bool:
        return Scalar("bool", "true" if value else "false", known=value)
    if type(value) is int:
        if value.bit_length() >= WIDE_BITS:
            raise Unsupported(f"an integer beyond {WIDE_BITS - 1} bits", "use a smaller one, or `math.inf`")
        return Scalar("int" if -(2**63) <= value < 2**63 else "wide", str(value), known=value)
    if type(value) is float:
        return Scalar("float", f"0x{float_word(value) % 2**64:016X}", known=value)
    return Scalar("str", str(text_word(value)), known=value)


def float_word(value: float) -> int:
    return struct.unpack("q", struct.pack("d", value))[0]


def text_word(text: str) -> int:
    """A string as one word.

    Up to eight characters of ALPHABET take seven bits each, first character highest, above four bits of
    length: such words order as their strings do. Any other string is a negative hash (`primitives.kernels`).
    """
    if len(text) <= SHORT_TEXT and all(char in ALPHABET for char in text):
        return sum(ALPHABET.index(char) << (53 - 7 * place) for place, char in enumerate(text)) | len(text)
    word = 0
    for char in text:
        word = (word ^ word >> 29 ^ ord(char) + 1) * TEXT_PRIME % 2**64
    word = ~(word >> 1)
    if LONG_TEXTS.setdefault(word, text) != text:
        raise Unsupported("two strings with one hash", "change one of them")
    TEXTS_MET.get(set()).add(text)
    return word


def word_text(word: int) -> str:
    if word < 0:
        return LONG_TEXTS[word]
    return "".join(ALPHABET[word >> (53 - 7 * place) & 127] for place in range(word & 15))


NONE = static(None)
TRUE, FALSE = literal(True), literal(False)
