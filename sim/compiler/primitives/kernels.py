"""Loops over bare words. They are written and lowered as the engine's kernels are, so they cost no steps.

To the prelude each is a primitive on ints. A first parameter named `seat` is supplied: the seat's memory.
A result of FAILED deoptimises.
"""

import functools
from collections.abc import Callable
from typing import Any

from sim.compiler import memory
from sim.compiler.machine import Machine
from sim.compiler.registry import helper, primitive
from sim.compiler.values import FIRST_CHAR, FIRST_SYMBOL, SHORT_TEXT, TEXT_PRIME, Scalar, Value, integer
from sim.engine.layout import HISTORY, HISTORY_SIZE
from sim.native.kernel import Kernel, Words
from sim.native.lowering import Lowering, parameters, signature
from sim.native.primitives import address, int64s, rarely, shift_down

FAILED = 2**63 - 1
_FULL_ARENA = "too many lists, dicts or objects in one decision or game"
_KERNELS: dict[str, Kernel] = {}


@functools.cache
def definitions(name: str) -> dict[str, str]:
    """The LLVM function of a kernel and of all that it calls, by name. None of them is the engine's."""
    kernel, found = _KERNELS[name], {}

    def symbol(callee: str, *_: Any) -> str:
        found.update(definitions(callee))
        return callee

    body = Lowering(kernel, symbol, {}, kernels=_KERNELS).body
    manner = "alwaysinline" if kernel.inlined else "noinline optsize"
    return {name: f"define internal {signature(name, kernel)} {manner} nounwind {{\n{body}\n}}"} | found


def _call(name: str, why: str | None, m: Machine, *args: Scalar) -> Value:
    m.declarations |= definitions(name)
    words = [arg.ir if arg.kind == "str" else m.block.as_int(arg) for arg in args]
    kinds = parameters(_KERNELS[name])
    if "seat" in kinds:
        m.allocating.add(m.origin.function.method)
        words.insert(0, "%self")
    pairs = zip(kinds.values(), words, strict=True)
    typed = [f"{kind} {m.block.pointer(word) if kind == 'ptr' else word}" for kind, word in pairs]
    result = m.block.let(f"call i64 @{name}({', '.join(typed)})")
    m.block.require(m.block.let(f"icmp ne i64 {result}, {FAILED}"), why)
    return integer(result)


def native(why: str | None = None, is_inlined: bool = False) -> Callable[[Callable[..., int]], Any]:
    """Marks a kernel. `why` is the reason that it fails, if it can."""

    def mark(function: Callable[..., int]) -> Any:
        _KERNELS[function.__name__] = Kernel(function, False, is_inlined, False)
        marked = primitive(functools.partial(_call, function.__name__, why))
        marked.__name__ = function.__name__
        return marked

    return mark


@helper
@native(_FULL_ARENA, is_inlined=True)
def allocate(seat: Words, arena: int, n_words: int) -> int:
    start = seat[arena]
    if rarely(not 0 <= n_words < shift_down(seat[arena + 1] - start, 3)):
        return FAILED
    seat[arena] = start + 8 * n_words
    return start


@native()
def _grow(seat: Words, buffer: Words, size: int) -> int:
    """A buffer grows in the arena that has its header."""
    is_for_a_call = seat[memory.CALL_ARENA_START] <= address(buffer) < seat[memory.CALL_ARENA + 1]
    capacity, old = 2 * buffer[memory.CAPACITY] + 16, int64s(buffer[memory.DATA])
    new = allocate(seat, memory.CALL_ARENA if is_for_a_call else memory.GAME_ARENA, capacity * size)
    if new == FAILED:
        return FAILED
    for word in range(buffer[memory.CAPACITY] * size):
        int64s(new)[word] = old[word]
    buffer[memory.CAPACITY], buffer[memory.DATA] = capacity, new
    return 0


@native(_FULL_ARENA, is_inlined=True)
def make_room(seat: Words, buffer: Words, size: int) -> int:
    """For one more element of `size` words."""
    return _grow(seat, buffer, size) if buffer[memory.LENGTH] == buffer[memory.CAPACITY] else 0


@native()
def note_exit(seat: int, is_passed: int, place: int, cause: int) -> int:
    """An exit from a called function is followed by one from its caller, so the first of each is kept."""
    notes = int64s(int64s(seat)[memory.PRISTINE])  # There they outlast a reset.
    if not is_passed:
        notes[memory.EXIT_PLACE] = notes[memory.EXIT_PLACE] or place
        notes[memory.EXIT_CAUSE] = notes[memory.EXIT_CAUSE] or cause
    return 0


# Strings, as words (see `text_word`). The characters of a long one are in a node, found by its word.
# The nodes of constants and data are in the seat's KNOWN_TEXTS. Others are added to MADE_TEXTS, once each, so
# that two strings are equal just if their words are. Both are tables of chains.

_NEXT, _WORD, _LENGTH, _CODES = range(4)
_MADE_CHAINS = 4096
_FIRST_SHIFT, _CHAR_BITS = 53, 7
_N_ASCII = 128 - FIRST_CHAR
_FULL = "too much text in one decision or game"


@native()
def _in_table(table: int, chain: int, word: int) -> int:
    node = int64s(table)[chain] if table else 0
    while node and int64s(node)[_WORD] != word:
        node = int64s(node)[_NEXT]
    return node


@native()
def known_node(seat: Words, word: int) -> int:
    return _in_table(seat[memory.KNOWN_TEXTS], word & memory.KNOWN_CHAINS - 1, word)


@native()
def _node(seat: Words, word: int) -> int:
    return known_node(seat, word) or _in_table(seat[memory.MADE_TEXTS], word & _MADE_CHAINS - 1, word)


@native(is_inlined=True)
def text_length(seat: Words, word: int) -> int:
    return word & 15 if word >= 0 else int64s(_node(seat, word))[_LENGTH]


@native(is_inlined=True)
def text_code(seat: Words, word: int, place: int) -> int:
    if word < 0:
        return int64s(_node(seat, word))[_CODES + place]
    letter = word >> _FIRST_SHIFT - _CHAR_BITS * place & 127
    return letter + (FIRST_CHAR if letter < _N_ASCII else FIRST_SYMBOL - _N_ASCII)


@native(is_inlined=True)
def _letter(code: int) -> int:
    """The place in ALPHABET, or -1."""
    if FIRST_SYMBOL <= code < FIRST_SYMBOL + FIRST_CHAR:
        return code - FIRST_SYMBOL + _N_ASCII
    return code - FIRST_CHAR if FIRST_CHAR <= code < 128 else -1


@native()
def _draft(seat: Words, count: int) -> int:
    """An empty node, with room for this many characters, in the arena's free space. 0 if there is none."""
    node = seat[seat[memory.TEXT_ARENA]]
    if (seat[seat[memory.TEXT_ARENA] + 1] - node) // 8 - _CODES - _MADE_CHAINS <= count:
        return 0
    int64s(node)[_LENGTH] = 0
    return node


@native()
def _extend(seat: Words, node: int, word: int, start: int, count: int, step: int) -> int:
    draft = int64s(node)
    for place in range(count):
        draft[_CODES + draft[_LENGTH] + place] = text_code(seat, word, start + place * step)
    draft[_LENGTH] += count
    return node


@native()
def _finished(seat: Words, node: int) -> int:
    """The word of a draft. If it is a new long string, the draft is kept."""
    draft = int64s(node)
    count = draft[_LENGTH]
    short, word = count if count <= SHORT_TEXT else -1, 0
    for place in range(count):
        word = (word ^ shift_down(word, 29) ^ draft[_CODES + place] + 1) * TEXT_PRIME
        if short >= 0:
            short |= _letter(draft[_CODES + place]) << _FIRST_SHIFT - _CHAR_BITS * place
    if short >= 0:
        return short
    word = ~shift_down(word, 1)
    old = _node(seat, word)
    if old:
        for place in range(_LENGTH, _CODES + count):
            if int64s(old)[place] != draft[place]:
                return FAILED
        return word
    end = node + 8 * (_CODES + count)
    if not seat[memory.MADE_TEXTS]:
        for chain in range(_MADE_CHAINS):
            int64s(end)[chain] = 0
        seat[memory.MADE_TEXTS], end = end, end + 8 * _MADE_CHAINS
    seat[seat[memory.TEXT_ARENA]] = end
    draft[_NEXT], draft[_WORD] = int64s(seat[memory.MADE_TEXTS])[word & _MADE_CHAINS - 1], word
    int64s(seat[memory.MADE_TEXTS])[word & _MADE_CHAINS - 1] = node
    return word


@native(_FULL)
def text_of_code(seat: Words, code: int) -> int:
    node = _draft(seat, 1)
    if not node or not 0 <= code < 0x110000:
        return FAILED
    int64s(node)[_LENGTH], int64s(node)[_CODES] = 1, code
    return _finished(seat, node)


@native()
def _spliced(seat: Words, word: int, start: int, count: int, step: int, ending: int) -> int:
    """A slice of one string, and then all of another."""
    more = text_length(seat, ending)
    node = _draft(seat, count + more)
    if not node:
        return FAILED
    return _finished(seat, _extend(seat, _extend(seat, node, word, start, count, step), ending, 0, more, 1))


@native(_FULL, is_inlined=True)
def text_part(seat: Words, word: int, start: int, count: int, step: int) -> int:
    if word < 0 or step != 1:
        return _spliced(seat, word, start, count, step, 0)
    return word << _CHAR_BITS * start & (1 << 60) - (1 << 60 - _CHAR_BITS * count) | count


@native(_FULL, is_inlined=True)
def text_sum(seat: Words, first: int, second: int) -> int:
    count = (first & 15) + (second & 15)
    if first | second < 0 or count > SHORT_TEXT:
        return _spliced(seat, first, 0, text_length(seat, first), 1, second)
    return first & ~15 | (second & ~15) >> _CHAR_BITS * (first & 15) | count


@native(_FULL)
def text_of_int(seat: Words, number: int) -> int:
    word, rest = 0, number
    while word != FAILED and (rest or not word):
        digit = -rest % 10 if number < 0 else rest % 10
        word = text_sum(seat, ord("0") + digit - FIRST_CHAR << _FIRST_SHIFT | 1, word)
        rest = (rest + digit if number < 0 else rest) // 10
    if number >= 0 or word == FAILED:
        return word
    return text_sum(seat, ord("-") - FIRST_CHAR << _FIRST_SHIFT | 1, word)


@native("a change of case beyond ASCII")
def text_moved(seat: Words, word: int, first: int, distance: int) -> int:
    """With the 26 letters from `first` on moved to the other case."""
    count = text_length(seat, word)
    node = _draft(seat, count)
    if not node:
        return FAILED
    draft = int64s(_extend(seat, node, word, 0, count, 1))
    for place in range(_CODES, _CODES + count):
        if _letter(draft[place]) < 0:
            return FAILED
        if first <= draft[place] < first + 26:
            draft[place] += distance
    return _finished(seat, node)


@native()
def text_find(seat: Words, word: int, part: int, start: int) -> int:
    count = text_length(seat, part)
    for place in range(start, text_length(seat, word) - count + 1):
        alike = 0
        while alike < count and text_code(seat, word, place + alike) == text_code(seat, part, alike):
            alike += 1
        if alike == count:
            return place
    return -1


@native()
def _long_order(seat: Words, first: int, second: int) -> int:
    count, other, place = text_length(seat, first), text_length(seat, second), 0
    while place < count and place < other:
        difference = text_code(seat, first, place) - text_code(seat, second, place)
        if difference:
            return difference
        place += 1
    return count - other


@helper
@native(is_inlined=True)
def text_order(seat: Words, first: int, second: int) -> int:
    """Below, at or above zero, as the first string is to the second."""
    return first - second if first | second >= 0 else _long_order(seat, first, second)


# A view that is kept on self. As in the interpreter, it moves to a copy of the game when the call ends.
# So memory holds the address of that copy from the start, and reading it in the same call gives the game.


@helper
@native(_FULL_ARENA)
def stored_view(seat: Words, game: int, view: int) -> int:
    if view == game and not seat[memory.KEPT_VIEW]:
        copy = allocate(seat, memory.GAME_ARENA, HISTORY + int64s(game)[HISTORY_SIZE])
        if copy == FAILED:
            return FAILED
        seat[memory.KEPT_VIEW] = copy
    return seat[memory.KEPT_VIEW] if view == game else view


@helper
@native(is_inlined=True)
def loaded_view(seat: Words, game: int, view: int) -> int:
    return game if view == seat[memory.KEPT_VIEW] else view


@native()
def copy_if_kept(seat: Words, game: Words) -> int:
    """The address of the copy, or 0."""
    copy, seat[memory.KEPT_VIEW] = seat[memory.KEPT_VIEW], 0
    for word in range(HISTORY + game[HISTORY_SIZE] if copy else 0):
        int64s(copy)[word] = game[word]
    return copy
