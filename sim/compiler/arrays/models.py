"""The native side of `sim.Model`: filling a row, and a layer's sums in vector registers.

Each lane of a vector is one output, which adds up its terms in the order of the inputs. So the width of the
processor's registers changes no bit, and LLVM fuses no multiplication with an addition unless told to.
About half of the inputs are usually 0. They are found 64 at a time and passed over.
"""

from __future__ import annotations

from typing import Any

from sim.compiler.arrays import strided
from sim.compiler.arrays.calling import staged
from sim.compiler.arrays.strided import Strided, empty
from sim.compiler.arrays.words import Number, Word, at_least, each, emit, int_ir, machine
from sim.compiler.primitives.scalars import count_bits
from sim.compiler.registry import OUTLINED, replaces
from sim.compiler.values import integer, literal
from sim.models import features, learned, steps

# Every decision of a learned player calls these, and a copy in each would take seconds to compile.
OUTLINED.update(
    one.__code__ for one in (learned.values_of, learned.counted_values, features.read, features.features)
)

# Outputs are worked out this many vectors at a time while enough remain: additions then overlap.
_BLOCKS = (4, 2, 1)
_ZEROS = "zeroinitializer"


def _fill_sums(out: Strided, row: Strided, weights: Strided, floor: Strided) -> None:
    """All four are compact and of one type, since a `Model` makes them itself."""
    m, let, done = machine(), machine().block.let, 0
    element, size = strided.llvm_type(row.dtype), row.dtype.itemsize
    row, weights = row.view(row.shape, (1,)), weights.view(weights.shape, (out.size, 1))
    sums, left = let(f"alloca [{max(_BLOCKS) * steps.VECTOR_BYTES} x i8], align 64"), let("alloca i64")

    def loaded(pointer: str) -> str:
        return let(f"load {vector}, ptr {pointer}, align 4")

    def repeated(pointer: str) -> str:
        one = let(f"load <1 x {element}>, ptr {pointer}, align 4")
        return let(f"shufflevector <1 x {element}> {one}, <1 x {element}> poison, <{n} x i32> {_ZEROS}")

    for n in (count * steps.VECTOR_BYTES // size for count in _BLOCKS):
        vector, span, n_blocks = f"<{n} x {element}>", f"<64 x {element}>", (out.size - done) // n
        for column in (done + number * n for number in each(n_blocks)):
            emit(f"store {vector} {loaded(weights.pointer(0, column))}, ptr {sums}")
            for first in (64 * number for number in each((row.size + 63) // 64)):
                lanes = let(f"lshr i64 -1, {int_ir(at_least(0, first + 64 - row.size))}")
                mask = "<64 x i1>", let(f"bitcast i64 {lanes} to <64 x i1>")
                source = ("ptr", row.pointer(first)), ("i32", "4"), mask, (span, _ZEROS)
                inputs = m.call_native(span, f"llvm.masked.load.v64f{8 * size}.p0", *source)
                found = let(f"bitcast <64 x i1> {let(f'fcmp une {span} {inputs}, {_ZEROS}')} to i64")
                emit(f"store i64 {found}, ptr {left}")
                for _ in each(Word(count_bits.emit(m, literal("ctpop"), integer(found)))):
                    rest: Any = Word(integer(let(f"load i64, ptr {left}")))
                    emit(f"store i64 {int_ir(rest & (rest - 1))}, ptr {left}")
                    place = first + Word(count_bits.emit(m, literal("cttz"), rest.scalar))
                    factors = loaded(weights.pointer(place + 1, column))
                    terms = let(f"fmul {vector} {factors}, {repeated(row.pointer(place))}")
                    emit(f"store {vector} {let(f'fadd {vector} {loaded(sums)}, {terms}')}, ptr {sums}")
            totals, floors = loaded(sums), repeated(floor.pointer())
            is_low = let(f"fcmp olt {vector} {totals}, {floors}")
            results = let(f"select <{n} x i1> {is_low}, {vector} {floors}, {vector} {totals}")
            emit(f"store {vector} {results}, ptr {out.pointer(column)}, align 4")
        done += n_blocks * n


def _affine(row: Strided, weights: Strided, width: Number, floor: Number) -> Any:
    out, floors = empty(weights.shape[1:], row.dtype), strided.as_array(floor, row.dtype)
    strided.call_shared(_fill_sums, (out, row, weights, floors), '"min-legal-vector-width"="512"')
    return out.view((width,), (1,))


def _row_of(parts: Any, dtype: Any) -> Any:
    sizes = [part.shape[0] if isinstance(part, Strided) else len(part) for part in parts]
    row = empty((sum(sizes),), dtype)
    for number, part in enumerate(parts):
        target = row.view((sizes[number],), (1,), sum(sizes[:number]))
        strided.put(target, part)
    return row


replaces(steps.affine)(staged(_affine))
replaces(steps.row_of)(staged(_row_of))
