"""The steps that a `Model` is made of. Each takes a row of numbers and gives the next.

The strategy compiler reads these definitions. They use only additions, multiplications and divisions, in a
fixed order, and IEEE 754 fixes every bit of those. A matrix product or the C library's `exp` would not do:
their last digits depend on the processor.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.errors import InputError, shown

#: A row of weights is padded to a multiple of this, the size of the widest vector register.
VECTOR_BYTES = 64

Step = Callable[[np.ndarray], np.ndarray]
Features = Sequence[float] | np.ndarray

# ln 2 in two parts. The first ends in zero bits, so that a whole multiple of it is exact.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LARGEST_EXPONENT = 700.0


def row_of(parts: tuple[Features, ...], dtype: type) -> np.ndarray:
    """The features of all the parts, as one array. Compiled code has its own version."""
    for part in parts:
        if type(part) is not tuple and (isinstance(part, Mapping | Set) or getattr(part, "ndim", 1) > 1):
            raise InputError(f"A model takes one row of numbers in order, not this {type(part).__name__}.")
    # An `array` takes any number, but unlike NumPy no text and no None.
    return np.array(array("d", [feature for part in parts for feature in part]), dtype)


def through(steps: Sequence[Step], row: np.ndarray) -> np.ndarray:
    for step in steps:
        row = step(row)
    return row


def affine(row: np.ndarray, weights: np.ndarray, width: int, floor: float) -> np.ndarray:
    """The bias (the first row of `weights`), plus each input but 0 times its row in turn; at least `floor`.

    Compiled code has its own version, which does the same sums for many outputs at once.
    """
    with np.errstate(all="ignore"):
        terms = weights[np.append(True, row != 0), :width]
        terms[1:] *= row[row != 0, None]
        sums = np.add.accumulate(terms)[-1]
    return np.where(sums < floor, sums.dtype.type(floor), sums)


class Layer:
    """`row @ weights + bias`, with negative results made 0 if it `rectifies`."""

    def __init__(self, weights: np.ndarray, bias: np.ndarray, rectifies: bool = False) -> None:
        self.width = len(bias)
        self.floor = 0.0 if rectifies else -math.inf
        lanes = VECTOR_BYTES // weights.itemsize
        shape = (1 + len(weights), math.ceil(self.width / lanes) * lanes)
        room = np.zeros(math.prod(shape) + lanes, weights.dtype)
        start = -room.ctypes.data % VECTOR_BYTES // weights.itemsize  # Aligned loads are twice as fast.
        self.packed = room[start : start + math.prod(shape)].reshape(shape)
        self.packed[:, : self.width] = np.vstack([bias, weights])

    def __call__(self, row: np.ndarray) -> np.ndarray:
        return affine(row, self.packed, self.width, self.floor)

    def __reduce__(self) -> tuple[Any, ...]:
        return Layer, (self.packed[1:, : self.width], self.packed[0, : self.width], self.floor == 0)


class Scaling:
    """`(row - centre) / spread * factor + offset`, kept from `low` to `high`: any of the usual scalers.

    They keep a float32 row in single precision, which decides the side of a tree's split that it falls on.
    """

    def __init__(self, n_features: int, **terms: np.ndarray | float | None) -> None:
        neutral = {"centre": 0, "spread": 1, "factor": 1, "offset": 0, "low": -math.inf, "high": math.inf}
        columns = [default if terms.get(name) is None else terms[name] for name, default in neutral.items()]
        table = np.column_stack([np.full(n_features, column, np.float64) for column in columns])
        #: For a row in double precision, and for one in single.
        self.terms = np.stack([table, table])

    def __call__(self, row: np.ndarray, is_single: bool) -> np.ndarray:
        def rounded(value: float) -> float:
            return float(np.float32(value)) if is_single else value

        for place in range(len(row)):
            term = self.terms[int(is_single), place]
            value = rounded(rounded(float(row[place]) - float(term[0])) / float(term[1]))
            value = rounded(value * float(term[2])) + float(term[3])
            row[place] = rounded(min(max(value, float(term[4])), float(term[5])))
        return row


@dataclass(eq=False)
class Trees:
    """`start`, plus the values of the leaf that the row reaches in each tree.

    A tree is its first node and the first output that it adds to. A node is the feature that it tests (-1 in
    a leaf), and the next node if that is at most the threshold, above it, or NaN.
    """

    trees: np.ndarray
    nodes: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray
    start: np.ndarray
    precision: type

    def __call__(self, row: np.ndarray) -> np.ndarray:
        nodes, thresholds, values = self.nodes, self.thresholds, self.values
        row, sums = row_of((row,), self.precision), self.start.copy()
        for tree in self.trees:
            node = int(tree[0])
            while nodes[node, 0] >= 0:
                value = float(row[nodes[node, 0]])
                node = int(nodes[node, 1 + (value > float(thresholds[node])) + 2 * math.isnan(value)])
            for place, value in enumerate(values[node]):
                sums[tree[1] + place] += value
        return sums


class Each:
    """A function of one number, applied to each."""

    def __init__(self, function: Callable[[float], float]) -> None:
        self.function = function

    def __call__(self, row: np.ndarray) -> np.ndarray:
        for place in range(len(row)):
            row[place] = self.function(float(row[place]))
        return row


def exp(x: float) -> float:
    """e to the x, as a power of two times a short Taylor series. It is good to about 15 digits."""
    if math.isnan(x):
        return x
    x = min(max(x, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)
    twos = math.floor(x / _LN2_HIGH + 0.5)
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * 2.0**twos


_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


def logistic(x: float) -> float:
    return 1.0 / (1.0 + exp(-x))


def tanh(x: float) -> float:
    return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)


def softmax(row: np.ndarray) -> np.ndarray:
    largest, total = max(float(score) for score in row), 0.0
    for place in range(len(row)):
        row[place] = exp(float(row[place]) - largest)
        total += float(row[place])
    for place in range(len(row)):
        row[place] = float(row[place]) / total
    return row


#: The step that follows a layer. ReLU is part of the layer itself.
_ACTIVATIONS: dict[str, tuple[Step, ...]] = {
    "identity": (),
    "relu": (),
    "logistic": (Each(logistic),),
    "tanh": (Each(tanh),),
    "exp": (Each(exp),),
    "softmax": (softmax,),
}


def network_steps(
    layers: Sequence[tuple[np.ndarray, np.ndarray]], activation: str, output: str
) -> list[Step]:
    """The steps of a network: `activation` follows each layer but the last, and `output` follows that."""
    for argument, name in (("activation", activation), ("output", output)):
        if not isinstance(name, str) or name not in _ACTIVATIONS:
            raise InputError(f"{argument} must be one of {', '.join(_ACTIVATIONS)}, not {shown(name)}.")
    steps: list[Step] = []
    for (weights, bias), name in zip(layers, [activation] * (len(layers) - 1) + [output], strict=True):
        steps += [Layer(weights, bias, rectifies=name == "relu"), *_ACTIVATIONS[name]]
    return steps
