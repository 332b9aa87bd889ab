"""Copies a fitted scikit-learn estimator into the steps of a `Model`.

Estimators are known by the name of their class, so nothing here imports scikit-learn.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError, shown
from sim.models.steps import Each, Layer, Scaling, Step, Trees, exp, logistic, network_steps, softmax, through

# scikit-learn has no type annotations, and most of what is read here exists only after `fit`.
Estimator = Any

_COVERED = (
    "sim.Model takes scikit-learn's linear and logistic models, decision trees, forests, gradient boosting "
    "and multi-layer perceptrons, alone or in a pipeline after StandardScaler, MinMaxScaler, MaxAbsScaler "
    "or RobustScaler."
)
_N_TRIALS = 16
#: Loose enough for an estimator that works in single precision.
_TOLERANCE = 1e-3


def parts_of(estimator: Estimator) -> tuple[list[Step], int, list[Scaling], tuple[str, ...]]:
    """The steps that predict as its last stage does, their number of features, the scalers, and the names.

    Each stage is tried on some rows, in case of an option or a release that predicts in another way.
    """
    *scalers, last = stages = _stages(estimator)
    for stage in stages:
        if _name(stage) not in (_PREDICTORS if stage is last else _SCALERS):
            raise _refusal(stage)
        if not hasattr(stage, "n_features_in_"):
            raise InputError(f"This {_name(stage)} is not fitted yet. Call its fit(X, y) first.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The rows have no feature names.
        scalings, steps = list(map(_scaling, scalers)), _PREDICTORS[_name(last)](last)
        _check_predictor(last, steps)
    return steps, last.n_features_in_, scalings, tuple(getattr(stages[0], "feature_names_in_", ()))


def _name(estimator: Estimator) -> str:
    """Its class's name, with the module unless that is scikit-learn's: a subclass may predict otherwise."""
    cls = type(estimator)
    return cls.__name__ if cls.__module__.startswith("sklearn.") else f"{cls.__module__}.{cls.__name__}"


def _stages(estimator: Estimator) -> list[Estimator]:
    if isinstance(estimator, type):
        raise InputError(f"{shown(estimator)} is a class. Make an instance of it, and fit that.")
    if _name(estimator) in ("GridSearchCV", "RandomizedSearchCV") and hasattr(estimator, "best_estimator_"):
        return _stages(estimator.best_estimator_)
    if _name(estimator) != "Pipeline":
        return [estimator]
    parts = [part for _, part in estimator.steps if part not in (None, "passthrough")]
    return [stage for part in parts for stage in _stages(part)] or [estimator]


def _refusal(estimator: Estimator, option: str = "") -> InputError:
    return InputError(f"{_name(estimator)}{option and ' with '}{option} cannot be made a Model. {_COVERED}")


def _scaling(scaler: Estimator) -> Scaling:
    """Some releases round a scaler's terms for a float32 row and others do not, so both ways are tried."""
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    low, high = getattr(scaler, "feature_range", (-1, 1)) if getattr(scaler, "clip", False) else (None, None)
    terms = (
        {"factor": scaler.scale_, "offset": scaler.min_}
        if hasattr(scaler, "min_")
        else {"spread": scaler.scale_}
    )
    scaling = Scaling(scaler.n_features_in_, centre=centre, low=low, high=high, **terms)
    scaled = np.random.default_rng(0).normal(0, 2, (_N_TRIALS, scaler.n_features_in_))
    rows = np.asarray(scaler.inverse_transform(scaled))

    def agrees(dtype: type) -> bool:
        given: np.ndarray = rows.astype(dtype)
        found = [scaling(row.astype(np.float64), dtype is np.float32) for row in given]
        return np.array_equal(found, scaler.transform(given), equal_nan=True)

    if not agrees(np.float32):
        scaling.terms[1] = scaling.terms[1].astype(np.float32)
    if not (agrees(np.float32) and agrees(np.float64)):
        raise _refusal(scaler, "these options")
    return scaling


def _check_predictor(estimator: Estimator, steps: list[Step]) -> None:
    rows = _telling_rows(steps, estimator.n_features_in_)
    method = next(one for one in ("predict_proba", "decision_function", "predict") if hasattr(estimator, one))
    expected = np.reshape(getattr(estimator, method)(rows), (_N_TRIALS, -1))
    if method == "predict_proba" and expected.shape[1] == 2:
        expected = expected[:, 1:]
    found, finite = np.array([through(steps, row) for row in rows]), np.abs(expected) < 1e30
    if found.shape != expected.shape or not np.allclose(
        found[finite], expected[finite], _TOLERANCE, _TOLERANCE
    ):
        raise _refusal(estimator, "these options")


def _telling_rows(steps: list[Step], n_features: int) -> np.ndarray:
    """Rows from the estimator's own range. Far from that, it gives 0 or 1, or the same leaf, to them all."""
    rng, first = np.random.default_rng(0), steps[0]
    rows = rng.normal(0, 2, (_N_TRIALS, n_features))
    if isinstance(first, Trees):
        for feature in range(n_features):
            splits = first.thresholds[(first.nodes[:, 0] == feature) & np.isfinite(first.thresholds)]
            rows[:, feature] = rng.choice(splits, _N_TRIALS) if len(splits) else 0
    elif isinstance(first, Layer) and len(steps) > 1:  # They are moved to where the layer's sums are small.
        bias, weights = np.split(first.packed[:, : first.width], [1])
        gaps = rng.normal(0, 2, (_N_TRIALS, first.width)) - rows @ weights - bias
        rows += gaps @ np.linalg.pinv(weights, 1e-6)
    return rows


def _link(estimator: Estimator, n_scores: int) -> list[Step]:
    """The step, if there is one, from a linear or boosted model's scores to its predictions."""
    if hasattr(estimator, "predict_proba"):
        return [Each(logistic) if n_scores == 1 else softmax]
    loss = getattr(estimator, "_base_loss", getattr(estimator, "_loss", None))
    return [Each(exp)] if type(getattr(loss, "link", None)).__name__ == "LogLink" else []


# Linear models and networks


def _linear(estimator: Estimator) -> list[Step]:
    if _name(estimator) == "SGDClassifier" and hasattr(estimator, "predict_proba"):
        if estimator.loss != "log_loss":
            raise _refusal(estimator, f"loss={estimator.loss!r}")
        if len(estimator.classes_) > 2:
            raise _refusal(estimator, "probabilities for more than two classes")
    coefficients = estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_
    weights = np.atleast_2d(coefficients).T.astype(np.float64)
    bias = np.broadcast_to(estimator.intercept_, weights.shape[1:])
    # In releases that have it, this option gives two classes the scores -s and s, not 0 and s.
    sharpness = 2 if len(bias) == 1 and getattr(estimator, "multi_class", "") == "multinomial" else 1
    return [Layer(sharpness * weights, sharpness * bias), *_link(estimator, len(bias))]


def _perceptron(network: Estimator) -> list[Step]:
    if network.out_activation_ == "logistic" and network.n_outputs_ > 1:
        raise _refusal(network, "several labels a row")
    pairs = zip(network.coefs_, network.intercepts_, strict=True)
    layers = [(weights.astype(np.float64), bias) for weights, bias in pairs]
    return network_steps(layers, network.activation, network.out_activation_)


# Trees


class _Tree(NamedTuple):
    """Arrays by node. `values` are added to the outputs from `first_output` on."""

    features: np.ndarray  # negative in a leaf
    left: np.ndarray
    right: np.ndarray
    missing_go_left: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray
    first_output: int


def _joined(trees: Sequence[_Tree], start: np.ndarray, precision: type) -> Trees:
    roots = np.cumsum([0, *(len(tree.features) for tree in trees[:-1])])
    nodes = []
    for root, tree in zip(roots, trees, strict=True):
        missing = np.where(tree.missing_go_left, tree.left, tree.right)
        nodes.append(np.column_stack([tree.features, root + tree.left, root + tree.right, root + missing]))
    return Trees(
        np.column_stack([roots, [tree.first_output for tree in trees]]),
        np.concatenate(nodes).astype(np.int32),
        np.concatenate([tree.thresholds for tree in trees]),
        np.concatenate([tree.values for tree in trees]),
        np.array(start, np.float64).ravel(),
        precision,
    )


def _plain_tree(estimator: Estimator, values: np.ndarray, first_output: int = 0) -> _Tree:
    tree = estimator.tree_
    links = (tree.feature, tree.children_left, tree.children_right, tree.missing_go_to_left)
    return _Tree(*links, tree.threshold, values, first_output)


def _forest(forest: Estimator) -> list[Step]:
    """The mean of the trees' predictions. A lone tree is a forest of one."""
    members = getattr(forest, "estimators_", [forest])
    is_classifier = hasattr(forest, "classes_")
    if is_classifier and forest.n_outputs_ > 1:
        raise _refusal(forest, "several labels a row")
    trees = []
    for member in members:
        values = member.tree_.value.reshape(member.tree_.node_count, -1)
        if is_classifier:
            values = values / values.sum(axis=1, keepdims=True)
            values = values[:, 1:] if values.shape[1] == 2 else values
        trees.append(_plain_tree(member, values / len(members)))
    return [_joined(trees, np.zeros(trees[0].values.shape[1]), np.float32)]


def _boosting(booster: Estimator) -> list[Step]:
    if booster.init not in (None, "zero"):
        raise _refusal(booster, "an init estimator")
    sharpness = 2 if booster.loss == "exponential" else 1
    start = sharpness * booster._raw_predict_init(np.zeros((1, booster.n_features_in_), np.float32))
    trees = [
        _plain_tree(member, sharpness * booster.learning_rate * member.tree_.value[:, 0], output)
        for stage in booster.estimators_
        for output, member in enumerate(stage)
    ]
    return [_joined(trees, start, np.float32), *_link(booster, start.size)]


def _histogram_boosting(booster: Estimator) -> list[Step]:
    if booster.is_categorical_ is not None:
        raise _refusal(booster, "categorical features")
    trees = []
    for stage in booster._predictors:
        for output, predictor in enumerate(stage):
            nodes = predictor.nodes
            links = [nodes[name] for name in ("left", "right", "missing_go_to_left", "num_threshold")]
            features = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
            trees.append(_Tree._make([features, *links, nodes["value"][:, None], output]))
    start = booster._baseline_prediction
    return [_joined(trees, start, np.float64), *_link(booster, start.size)]


def _both(*families: str) -> list[str]:
    return [family + kind for family in families for kind in ("Classifier", "Regressor")]


_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_LINEAR = """
    LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LarsCV LassoLars LassoLarsCV
    BayesianRidge ARDRegression HuberRegressor QuantileRegressor TheilSenRegressor SGDRegressor LinearSVR
    PoissonRegressor GammaRegressor TweedieRegressor LogisticRegression LogisticRegressionCV SGDClassifier
    RidgeClassifier RidgeClassifierCV Perceptron LinearSVC LinearDiscriminantAnalysis
"""
_PREDICTORS = {
    **dict.fromkeys(_LINEAR.split(), _linear),
    **dict.fromkeys(_both("MLP"), _perceptron),
    **dict.fromkeys(_both("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"), _forest),
    **dict.fromkeys(_both("GradientBoosting"), _boosting),
    **dict.fromkeys(_both("HistGradientBoosting"), _histogram_boosting),
}
