"""`Model`: a trained function of a row of numbers, which compiles along with the strategy that calls it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.errors import InputError, shown
from sim.models.estimators import parts_of
from sim.models.steps import Features, Scaling, Step, network_steps, row_of, through


class Model:
    """A trained function of a row of numbers. Make one with `from_sklearn` or `from_layers`.

    `model(features)` takes a list, tuple or array of `n_features` numbers, or several to be joined. Any
    names that they have must be in the order of training. It gives a float, or a tuple of floats if
    `n_outputs` is more than 1. The result has the same bits compiled, interpreted and on any processor.

    >>> model = Model.from_layers([([[2.0], [-1.0]], [0.5])])
    >>> model([3, 1])
    5.5
    """

    # A saved run knows its players by their attributes, so a model has these only if it needs them.
    _scalings: tuple[Scaling, ...] = ()
    _names: tuple[str, ...] = ()

    def __init__(
        self,
        steps: Sequence[Step],
        n_features: int,
        scalings: Sequence[Scaling] = (),
        names: tuple[str, ...] = (),
        dtype: type = np.float64,
    ) -> None:
        self._steps, self._dtype = tuple(steps), dtype
        if scalings or names:
            self._scalings, self._names = tuple(scalings), names
        self.n_features = n_features
        self.n_outputs = len(through(steps, np.zeros(n_features, dtype)))
        self._result = _number if self.n_outputs == 1 else _numbers

    @staticmethod
    def from_sklearn(estimator: object) -> Model:
        """A copy of a fitted scikit-learn estimator, alone or after scalers in a pipeline.

        It gives what a regressor's `predict` does, or a classifier's `predict_proba`: with two classes, just
        the probability of the second. Linear and logistic models, trees, forests, gradient boosting and
        multi-layer perceptrons are covered. Any other is refused by name.
        """
        return Model(*parts_of(estimator))

    @staticmethod
    def from_layers(
        layers: Iterable[tuple[ArrayLike, ArrayLike]], activation: str = "relu", output: str = "identity"
    ) -> Model:
        """A network from `(W, b)` pairs. A layer is `row @ W + b`, so `W` has a row for each input.

        `activation` follows each layer but the last, and `output` follows that. Each is "identity", "relu",
        "logistic", "tanh", "exp" or "softmax". If every `W` is float32, so is the arithmetic, which is
        about twice as fast. The weights are copied.
        """
        arrays = _checked_layers(layers)
        steps = network_steps(arrays, activation, output)
        return Model(steps, len(arrays[0][0]), dtype=arrays[0][0].dtype.type)

    def __call__(self, *features: Features) -> Any:
        row = row_of(features, self._dtype)
        if len(row) != (wanted := self.n_features):
            raise InputError(f"This model takes one row of {wanted} features, and was given {len(row)}.")
        if self._names:
            self._check_names(features)
        for scaling in self._scalings:
            row = scaling(row, _is_single(features))
        return self._result(through(self._steps, row))

    def _check_names(self, features: tuple[Any, ...]) -> None:
        """Refuses features whose names are not those of training at their places."""
        start = 0
        for part in features:
            for place, name in enumerate(_names_in(part), start):
                # A named tuple may have names of its own.
                is_meant = name in self._names if isinstance(part, tuple) else isinstance(name, str)
                if is_meant and name != self._names[place]:
                    raise InputError(
                        f"Feature {place} is {self._names[place]!r} in training, but {name!r} in this row. "
                        f"Give them as {self._names}."
                    )
            start += len(part) if hasattr(part, "__len__") else 0

    def __repr__(self) -> str:
        return f"Model(n_features={self.n_features}, n_outputs={self.n_outputs})"


def _names_in(part: Any) -> Any:
    """Those of a pandas row, a NumPy record or a named tuple."""
    if isinstance(part, np.void):
        return part.dtype.names
    return part.keys() if hasattr(part, "keys") else getattr(part, "_fields", ())


def _is_single(features: tuple[Any, ...]) -> bool:
    """Whether scikit-learn would work on these features in single precision."""
    is_single = True
    for part in features:
        # The compiler can tell the type of a number, but cannot compare two dtypes.
        zero = np.zeros(1, np.asarray(part).dtype)[0] if hasattr(part, "dtype") else 0.0
        if isinstance(zero, np.float16):
            raise InputError("A model with a scaler takes no float16 row. Give it as float32 or float64.")
        is_single = is_single and isinstance(zero, np.float32)
    return is_single


def _number(row: np.ndarray) -> float:
    return float(row[0])


def _numbers(row: np.ndarray) -> tuple[float, ...]:
    return tuple([float(value) for value in row])


def _checked_layers(layers: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The layers as arrays of one type. A `W` of one dimension is a layer with one output."""
    try:
        given = [(np.asarray(weights), np.asarray(bias)) for weights, bias in layers]
    except (TypeError, ValueError):
        given = []
    if not given or any(array.dtype.kind not in "biuf" for layer in given for array in layer):
        raise InputError(f"layers must be a list of (W, b) pairs of arrays of numbers, not {shown(layers)}.")
    dtype = np.float32 if all(weights.dtype == np.float32 for weights, _ in given) else np.float64
    arrays: list[tuple[np.ndarray, np.ndarray]] = []
    for number, (weights, bias) in enumerate(given):
        matrix, vector = weights[:, None] if weights.ndim == 1 else weights, np.atleast_1d(bias)
        if matrix.ndim != 2 or not matrix.size or vector.shape != matrix.shape[1:]:
            raise InputError(
                f"In layer {number}, W has shape {weights.shape} and b has shape {bias.shape}. They must be "
                "(inputs, outputs) and (outputs,). PyTorch's weights are the other way round: pass W.T."
            )
        if arrays and len(matrix) != len(arrays[-1][1]):
            raise InputError(
                f"Layer {number} takes {len(matrix)} inputs, but the one before gives {len(arrays[-1][1])}."
            )
        if not (np.isfinite(matrix).all() and np.isfinite(vector).all()):
            raise InputError(f"Layer {number} holds a NaN or an infinity, so its training probably diverged.")
        arrays.append((matrix.astype(dtype), vector.astype(dtype)))
    return arrays
