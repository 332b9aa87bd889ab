"""The native side of `sim.Model`: filling a row, and a layer's sums in vector registers.

Each lane of a vector is one output, which adds up its terms in the order of the inputs. So the width of the
processor's registers changes no bit, and LLVM fuses no multiplication with an addition unless told to.
About half of the inputs are usually 0. They are found 64 at a time and passed over.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from sim.compiler.machine import Machine
from sim.compiler.prelude.arrays import Array
from sim.compiler.primitives.buffers import new_memory, write_element
from sim.compiler.primitives.objects import record
from sim.compiler.registry import OUTLINED, primitive, replaces
from sim.compiler.values import NONE, Memory, Scalar, Static, Tuple, Value, integer, literal
from sim.models import learned, reading
from sim.models import steps as model_steps
from sim.models.steps import VECTOR_BYTES

# Every decision of a learned player calls these, and a copy in each would take seconds to compile.
OUTLINED.update(
    one.__code__ for one in (learned.values_of, learned.counted_values, reading.read, reading.features)
)

# Outputs are worked out this many vectors at a time while enough remain: additions then overlap.
_BLOCKS = (4, 2, 1)

_HEAD = """
define internal void @affine_{t}(i64 %row_at, i64 %weights_at, i64 %out_at, i64 %rows, i64 %columns,
                                 double %least) noinline nounwind "min-legal-vector-width"="512" {{
entry:
  %row = inttoptr i64 %row_at to ptr
  %weights = inttoptr i64 %weights_at to ptr
  %out = inttoptr i64 %out_at to ptr
  %floor = {narrowed} double %least to {t}
  %inputs = sub i64 %rows, 1
  %lacking = sub i64 0, %inputs
  %spare = and i64 %lacking, 63
  %last_lanes = lshr i64 -1, %spare
  br label %test0
"""
_BLOCK = """
test{k}:
  %column{k} = phi i64 [{first}, %{before}], [%end{k}, %store{k}]
  %end{k} = add i64 %column{k}, {n}
  %fits{k} = icmp sle i64 %end{k}, %columns
  br i1 %fits{k}, label %start{k}, label %test{following}
start{k}:
  %bias_at{k} = getelementptr {t}, ptr %weights, i64 %column{k}
  %bias{k} = load {v}, ptr %bias_at{k}, align 4
  br label %span{k}
span{k}:
  %from{k} = phi i64 [0, %start{k}], [%to{k}, %spanned{k}]
  %span_sums{k} = phi {v} [%bias{k}, %start{k}], [%sums{k}, %spanned{k}]
  %to{k} = add i64 %from{k}, 64
  %is_last{k} = icmp sge i64 %to{k}, %inputs
  %lanes{k} = select i1 %is_last{k}, i64 %last_lanes, i64 -1
  %mask{k} = bitcast i64 %lanes{k} to <64 x i1>
  %span_at{k} = getelementptr {t}, ptr %row, i64 %from{k}
  %span_xs{k} = call <64 x {t}> @llvm.masked.load.v64f{bits}.p0(ptr %span_at{k}, i32 4, <64 x i1> %mask{k},
                                                                <64 x {t}> zeroinitializer)
  %are_set{k} = fcmp une <64 x {t}> %span_xs{k}, zeroinitializer
  %set{k} = bitcast <64 x i1> %are_set{k} to i64
  %first_row{k} = or i64 %from{k}, 1
  %offset{k} = mul i64 %first_row{k}, %columns
  %rows_at{k} = getelementptr {t}, ptr %bias_at{k}, i64 %offset{k}
  br label %pick{k}
pick{k}:
  %left{k} = phi i64 [%set{k}, %span{k}], [%rest{k}, %add{k}]
  %sums{k} = phi {v} [%span_sums{k}, %span{k}], [%new_sums{k}, %add{k}]
  %more{k} = icmp ne i64 %left{k}, 0
  br i1 %more{k}, label %add{k}, label %spanned{k}
add{k}:
  %place{k} = call i64 @llvm.cttz.i64(i64 %left{k}, i1 true)
  %x_at{k} = getelementptr {t}, ptr %span_at{k}, i64 %place{k}
  %x{k} = load {t}, ptr %x_at{k}
  %x_lane{k} = insertelement {v} poison, {t} %x{k}, i64 0
  %xs{k} = shufflevector {v} %x_lane{k}, {v} poison, <{n} x i32> zeroinitializer
  %row_start{k} = mul i64 %place{k}, %columns
  %at{k} = getelementptr {t}, ptr %rows_at{k}, i64 %row_start{k}
  %factors{k} = load {v}, ptr %at{k}, align 4
  %terms{k} = fmul {v} %factors{k}, %xs{k}
  %new_sums{k} = fadd {v} %sums{k}, %terms{k}
  %lower{k} = sub i64 %left{k}, 1
  %rest{k} = and i64 %left{k}, %lower{k}
  br label %pick{k}
spanned{k}:
  br i1 %is_last{k}, label %store{k}, label %span{k}
store{k}:
  %floor_lane{k} = insertelement {v} poison, {t} %floor, i64 0
  %floors{k} = shufflevector {v} %floor_lane{k}, {v} poison, <{n} x i32> zeroinitializer
  %low{k} = fcmp olt {v} %sums{k}, %floors{k}
  %results{k} = select <{n} x i1> %low{k}, {v} %floors{k}, {v} %sums{k}
  %results_at{k} = getelementptr {t}, ptr %out, i64 %column{k}
  store {v} %results{k}, ptr %results_at{k}, align 4
  br label %test{k}
"""


def _affine_text(element: str, size: int) -> str:
    parts = [_HEAD.format(t=element, narrowed="fptrunc" if element == "float" else "bitcast")]
    for k, vectors in enumerate(_BLOCKS):
        n = vectors * VECTOR_BYTES // size
        first, before = (f"%column{k - 1}", f"test{k - 1}") if k else (0, "entry")
        names = {"first": first, "before": before, "following": k + 1, "bits": 8 * size}
        parts.append(_BLOCK.format(k=k, n=n, t=element, v=f"<{n} x {element}>", **names))
    return "".join(parts) + f"test{len(_BLOCKS)}:\n  ret void\n}}"


@primitive
def _fill_sums(m: Machine, cls: Static, row: Memory, weights: Memory, out: Memory, *numbers: Scalar) -> Value:
    size = np.dtype(cls.target).itemsize
    element = "float" if size == 4 else "double"
    m.declarations[f"affine_{element}"] = _affine_text(element, size)
    m.will_write(out.meta)
    rows, columns, floor = numbers
    words = [*(data.items[0].ir for data in (row, weights, out)), rows.ir, columns.ir]
    arguments = "".join(f"i64 {word}, " for word in words) + f"double {m.block.as_float(floor)}"
    m.block.lines.append(f"call void @affine_{element}({arguments})")
    return NONE


def _room(count: int, dtype: Any) -> Any:
    """No more memory than the numbers need, which leaves the processor's cache to the weights."""
    return new_memory((count + 1) >> 1 if dtype is np.float32 else count)


@replaces(model_steps.affine)
def _affine(row: Any, weights: Any, width: int, floor: float) -> Any:
    """Both arrays are whole and of one type, since a `Model` makes them itself."""
    rows, columns = weights.shape
    out = _room(columns, weights._element)
    _fill_sums(weights._element, row._data, weights._data, out, rows, columns, floor)
    return record(Array, out, 0, weights._element, (width,), (1,))


@primitive
def _fill_from_tuple(m: Machine, data: Memory, start: Scalar, cls: Static, features: Value) -> Value:
    """Writes a fixed tuple of plain numbers without a loop. False if the features are anything else."""
    if not isinstance(features, Tuple) or not all(
        isinstance(item, Scalar) and item.kind != "str" for item in features.items
    ):
        return literal(False)
    for place, item in enumerate(features.items):
        write_element.emit(m, data, integer(m.block.let(f"add i64 {start.ir}, {place}")), cls, item)
    return literal(True)


def _fill(data: Any, start: int, dtype: Any, parts: Any) -> None:
    if parts:
        if not _fill_from_tuple(data, start, dtype, parts[0]):
            for place, feature in enumerate(parts[0]):
                if isinstance(feature, str):
                    raise TypeError
                write_element(data, start + place, dtype, float(feature))
        _fill(data, start + len(parts[0]), dtype, parts[1:])


def _total_length(parts: Any) -> int:
    return len(parts[0]) + _total_length(parts[1:]) if parts else 0


@replaces(model_steps.row_of)
def _row_of(parts: Any, dtype: Any) -> Any:
    size = _total_length(parts)
    data = _room(size, dtype)
    _fill(data, 0, dtype, parts)
    return record(Array, data, 0, dtype, (size,), (1,))
