"""A small neural network and its training, in NumPy alone. `Model.from_layers` takes its weights."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

Layers = list[tuple[np.ndarray, np.ndarray]]

_BATCH = 512
_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8
#: A feature that seldom varies is not magnified by more than the inverse of this.
_LEAST_SPREAD = 0.3


def blank_layers(n_features: int, hidden: Sequence[int]) -> Layers:
    """Weights of a network's shape that give 0 for every row."""
    shapes = itertools.pairwise((n_features, *hidden, 1))
    return [(np.zeros(shape, np.float32), np.zeros(shape[1], np.float32)) for shape in shapes]


class Network:
    """Rectified units in layers of the sizes in `hidden`, fitted by Adam. Rows are scaled as in `sample`."""

    def __init__(self, sample: np.ndarray, rng: np.random.Generator, hidden: Sequence[int]) -> None:
        spread = sample.std(axis=0)
        self._centre = sample.mean(axis=0).astype(np.float32)
        self._scale = 1 / np.maximum(spread, _LEAST_SPREAD).astype(np.float32)
        self._rng, self._steps = rng, 0
        self._shapes = [weights.shape for weights, _ in blank_layers(sample.shape[1], hidden)]
        size = sum((inputs + 1) * outputs for inputs, outputs in self._shapes)
        # One array of each kind, so that a step of Adam is a few operations.
        self._weights, self._gradient, self._mean, self._square = np.zeros((4, size), np.float32)
        self._layers, self._slopes = self._split(self._weights), self._split(self._gradient)
        for weights, _ in self._layers[:-1]:
            weights[:] = rng.normal(0, len(weights) ** -0.5, weights.shape)
        # A feature that never varies in training, such as the number of players, must count for nothing.
        self._layers[0][0][spread == 0] = 0

    def _split(self, flat: np.ndarray) -> Layers:
        ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in self._shapes])
        parts = zip(np.split(flat, ends[:-1]), self._shapes, strict=True)
        return [
            (part[:-outputs].reshape(inputs, outputs), part[-outputs:]) for part, (inputs, outputs) in parts
        ]

    def layers(self) -> Layers:
        """A copy of the weights, for features that are not scaled."""
        (weights, bias), *rest = [(weights.copy(), bias.copy()) for weights, bias in self._layers]
        weights *= self._scale[:, None]
        return [(weights, bias - self._centre @ weights), *rest]

    def fit(self, rows: np.ndarray, targets: np.ndarray, rate: float, batch_size: int = _BATCH) -> None:
        """One pass over the rows in a random order, to lower the squared error."""
        order = self._rng.permutation(len(rows))
        for batch in np.array_split(order, max(len(rows) // batch_size, 1)):
            inputs = rows[batch].astype(np.float32)
            inputs -= self._centre
            inputs *= self._scale
            self._find_gradient(inputs, targets[batch])
            self._step(rate)

    def _find_gradient(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        values = [inputs]
        for weights, bias in self._layers:
            sums = values[-1] @ weights
            sums += bias
            values.append(sums if len(values) == len(self._layers) else np.maximum(sums, 0, out=sums))
        error = (values.pop() - targets[:, None].astype(np.float32)) / np.float32(len(targets))
        ones = np.ones(len(targets), np.float32)
        for (weights, _), (slopes, bias_slopes) in zip(self._layers[::-1], self._slopes[::-1], strict=True):
            below = values.pop()
            np.matmul(below.T, error, out=slopes)
            np.matmul(ones, error, out=bias_slopes)
            if values:
                error = np.dot(error, weights.T)
                error *= below > 0

    def _step(self, rate: float) -> None:
        self._steps += 1
        self._mean += (1 - _MOMENTUM) * (self._gradient - self._mean)
        self._square += (1 - _SQUARES_MOMENTUM) * (self._gradient**2 - self._square)
        unbiased = (1 - _SQUARES_MOMENTUM**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        self._weights -= rate * unbiased * self._mean / (np.sqrt(self._square) + _EPSILON)
