"""`Model`: a trained function of a row of numbers, which compiles along with the strategy that calls it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.errors import InputError, shown
from sim.models.estimators import check_agreement, steps_of
from sim.models.steps import Features, Step, network_steps, row_of


class Model:
    """A trained function of a row of numbers. Make one with `from_sklearn` or `from_layers`.

    `model(features)` takes a list, tuple or array of `n_features` numbers, or several to be joined. It gives
    a float, or a tuple of floats if `n_outputs` is more than 1. The result has the same bits compiled,
    interpreted and on any processor.

    >>> model = Model.from_layers([([[2.0], [-1.0]], [0.5])])
    >>> model([3, 1])
    5.5
    """

    def __init__(self, steps: Sequence[Step], n_features: int, dtype: type = np.float64) -> None:
        self._steps, self._dtype = tuple(steps), dtype
        self.n_features = n_features
        self.n_outputs = len(self._outputs(np.zeros(n_features, dtype)))
        self._result = _number if self.n_outputs == 1 else _numbers

    @staticmethod
    def from_sklearn(estimator: object) -> Model:
        """A copy of a fitted scikit-learn estimator, alone or after scalers in a pipeline.

        It gives what a regressor's `predict` does, or a classifier's `predict_proba`: with two classes, just
        the probability of the second. Linear and logistic models, trees, forests, gradient boosting and
        multi-layer perceptrons are covered. Any other is refused by name.
        """
        model = Model(*steps_of(estimator))
        check_agreement(model, estimator)
        return model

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
        return Model(steps, len(arrays[0][0]), arrays[0][0].dtype.type)

    def __call__(self, *features: Features) -> Any:
        row = row_of(features, self._dtype)
        if len(row) != self.n_features:
            raise InputError(_wrong_length(self.n_features, len(row)))
        return self._result(self._outputs(row))

    def _outputs(self, row: np.ndarray) -> np.ndarray:
        for step in self._steps:
            row = step(row)
        return row

    def __repr__(self) -> str:
        return f"Model(n_features={self.n_features}, n_outputs={self.n_outputs})"


def _number(row: np.ndarray) -> float:
    return float(row[0])


def _numbers(row: np.ndarray) -> tuple[float, ...]:
    return tuple([float(value) for value in row])


def _wrong_length(wanted: int, given: int) -> str:
    return f"This model takes one row of {wanted} features, and was given {given}."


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
