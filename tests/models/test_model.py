import ctypes
import itertools
import math
import pickle
import warnings
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import ensemble, linear_model, neighbors, neural_network, preprocessing, svm, tree
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sim
from sim.compiler import compile_methods, compile_strategy
from sim.engine.layout import BAILED_OUT
from sim.models.estimators import _PREDICTORS
from sim.models.steps import exp

RNG = np.random.default_rng(1)
X, FRESH = (RNG.integers(0, 12, (n, 4)) / RNG.choice([1, 3], (n, 4)) for n in (120, 30))
AMOUNT = np.exp(X @ [0.1, -0.1, 0.05, 0.0] + RNG.normal(0, 0.1, len(X)))
TARGETS = {
    "amount": AMOUNT,
    "amounts": np.column_stack([AMOUNT, X[:, 3]]),
    "two": np.where(AMOUNT > 1.2, "take", "leave"),
    "three": np.digitize(AMOUNT, [1.0, 1.5]),
}
FEW = {"n_estimators": 5}
CASES = [
    ("amount", linear_model.LinearRegression(fit_intercept=False)),
    ("amounts", linear_model.Ridge()),
    ("amount", linear_model.TweedieRegressor(power=0)),
    ("amount", linear_model.PoissonRegressor()),
    ("two", linear_model.LogisticRegression()),
    ("three", linear_model.LogisticRegression()),
    ("two", linear_model.SGDClassifier(loss="log_loss")),
    ("three", svm.LinearSVC()),
    ("amounts", tree.DecisionTreeRegressor()),
    ("three", tree.DecisionTreeClassifier(max_depth=3, class_weight="balanced")),
    ("two", ensemble.RandomForestClassifier(**FEW)),
    ("amount", ensemble.ExtraTreesRegressor(**FEW)),
    ("amount", ensemble.GradientBoostingRegressor(loss="huber", **FEW)),
    ("two", ensemble.GradientBoostingClassifier(loss="exponential", **FEW)),
    ("three", ensemble.GradientBoostingClassifier(**FEW)),
    ("amount", ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5)),
    ("two", ensemble.HistGradientBoostingClassifier(max_iter=5)),
    ("three", ensemble.HistGradientBoostingClassifier(max_iter=5)),
    ("amounts", neural_network.MLPRegressor(hidden_layer_sizes=(70, 9), max_iter=5)),
    ("two", neural_network.MLPClassifier((9,), "tanh", max_iter=5)),
    ("three", neural_network.MLPClassifier((9,), "logistic", max_iter=5)),
    ("two", make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression())),
    ("amount", make_pipeline(preprocessing.StandardScaler(with_mean=False), linear_model.Ridge())),
    ("amount", make_pipeline(preprocessing.MinMaxScaler((1, 2), clip=True), linear_model.Ridge())),
    (
        "two",
        make_pipeline(preprocessing.RobustScaler(), preprocessing.MaxAbsScaler(), tree.ExtraTreeClassifier()),
    ),
    ("amount", GridSearchCV(linear_model.Ridge(), {"alpha": [1, 10]}, cv=2)),
]


def fitted(target, estimator, rows=X):
    seeds = {name: 1 for name in estimator.get_params() if name.endswith("random_state")}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # So few steps do not converge.
        return estimator.set_params(**seeds).fit(rows, TARGETS[target])


def assert_predicts_alike(estimator, rows=FRESH):
    model = sim.Model.from_sklearn(estimator)
    if hasattr(estimator, "predict_proba"):
        expected = estimator.predict_proba(rows)
        expected = expected[:, 1] if expected.shape[1] == 2 else expected
    else:
        expected = getattr(estimator, "decision_function", estimator.predict)(rows)
    np.testing.assert_allclose([model(row) for row in np.asarray(rows)], expected, rtol=1e-11, atol=1e-12)


def network(sizes, dtype=np.float64, **options):
    rng = np.random.default_rng(2)
    pairs = itertools.pairwise(sizes)
    layers = [
        (rng.integers(-99, 99, shape).astype(dtype) / 97, rng.integers(-9, 9, shape[1]) / 7)
        for shape in pairs
    ]
    return layers, sim.Model.from_layers(layers, **options)


class Checker:
    """Counts the rows on which compiled code gets exactly what the interpreter got."""

    def __init__(self, model, rows):
        self.model, self.rows, self.expected = model, rows, [model(row) for row in rows]

    def count(self, view):
        return sum(self.model(row) == self.expected[place] for place, row in enumerate(self.rows))


def as_int(view, result):
    return result


def natively(subject):
    program = compile_methods(subject, {"count": as_int})
    assert hasattr(program, "seat"), program
    seat, view = program.seat(), sim.position("7h 8h")
    return ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(seat.methods["count"])(view._at, seat.self_at)


@pytest.mark.parametrize(("target", "estimator"), CASES, ids=lambda value: str(value).partition("(")[0])
def test_it_predicts_as_the_estimator_does(target, estimator):
    assert_predicts_alike(fitted(target, estimator))


def test_every_class_that_is_named_as_covered_is():
    from sklearn.utils import all_estimators

    classes = dict(all_estimators(["classifier", "regressor"]))
    for name in _PREDICTORS:
        estimator = classes[name]()
        small = {
            key: 3
            for key in ("n_estimators", "max_iter", "max_subpopulation")
            if key in estimator.get_params()
        }
        target = "two" if hasattr(estimator, "decision_function") or "Classifier" in name else "amount"
        assert_predicts_alike(fitted(target, estimator.set_params(**small)))


@pytest.mark.parametrize("cls", [ensemble.RandomForestRegressor, ensemble.HistGradientBoostingRegressor])
def test_trees_send_a_missing_value_where_the_estimator_does(cls):
    rows = np.where(AMOUNT[:, None] * [1, 0, 0, 0] > 1.3, np.nan, X)
    assert_predicts_alike(fitted("amount", cls(max_depth=2), rows), rows[:30])


def test_trees_round_a_row_to_single_precision_as_the_estimator_does():
    estimator = tree.DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    assert sim.Model.from_sklearn(estimator)([0.5 + 1e-12]) == estimator.predict([[0.5 + 1e-12]])[0] == 0


@pytest.mark.filterwarnings("error")
def test_an_estimator_may_have_been_fitted_on_a_dataframe():
    frame = pd.DataFrame(X, columns=list("abcd"))
    assert_predicts_alike(fitted("two", linear_model.LogisticRegression(), frame), frame)


@pytest.mark.parametrize("fitted_as", [np.float32, np.float64])
@pytest.mark.parametrize(
    "scalers",
    [
        [preprocessing.StandardScaler()],
        [preprocessing.MinMaxScaler((0.1, 0.7), clip=True)],
        [preprocessing.RobustScaler(), preprocessing.MaxAbsScaler()],
    ],
    ids=str,
)
def test_scalers_keep_the_precision_of_the_row_so_that_it_takes_the_same_branches(scalers, fitted_as):
    rows = np.random.default_rng(1).normal(50, 9, (600, 2)).round(1).astype(fitted_as)
    estimator = make_pipeline(*scalers, ensemble.HistGradientBoostingRegressor(max_iter=2))
    estimator.fit(rows, np.sin(rows[:, 0]) + rows[:, 1] / 9)
    for dtype in (np.float32, np.float64):
        assert_predicts_alike(estimator, rows[:200].astype(dtype))
    with pytest.raises(sim.InputError, match="float16"):
        sim.Model.from_sklearn(estimator)(rows[0].astype(np.float16))


def test_named_features_must_be_in_the_order_of_training():
    frame = pd.DataFrame(X, columns=list("abcd"))
    estimator = fitted("amount", make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge()), frame)
    model, swapped = sim.Model.from_sklearn(estimator), frame[list("acbd")]

    def forms(frame):
        row = frame.iloc[0]
        named = next(frame.itertuples(index=False)), frame.to_records(index=False)[0], row
        return [*([one] for one in named), [row[:1].tolist(), row[1:]]]

    unnamed = [pd.Series(X[0])], [namedtuple("Own", "w x y z")(*X[0])]
    for parts in (*forms(frame), *unnamed):
        assert model(*parts) == pytest.approx(estimator.predict(frame)[0])
    for parts in (*forms(swapped), [frame.iloc[0].rename({"b": "c"})]):
        with pytest.raises(sim.InputError, match="Feature 1 is 'b' in training, but 'c' in this row"):
            model(*parts)
    for unordered in (dict(enumerate(X[0])), {1, 2, 3, 4}, pd.DataFrame(X[:1])):
        with pytest.raises(sim.InputError, match="one row of numbers in order"):
            model(unordered)


@pytest.mark.parametrize("multi_class", ["multinomial", "ovr"])
def test_older_kinds_of_logistic_regression_are_matched_or_refused(multi_class):
    if "multi_class" not in linear_model.LogisticRegression().get_params():
        pytest.skip("This release of scikit-learn has one kind.")
    two, three = (
        fitted(target, linear_model.LogisticRegression(multi_class=multi_class, max_iter=999), X + 100)
        for target in ("two", "three")
    )
    assert_predicts_alike(two, X + 100)
    if multi_class == "ovr":
        with pytest.raises(sim.InputError, match="these options"):
            sim.Model.from_sklearn(three)
    else:
        assert_predicts_alike(three, X + 100)


class Contrary(linear_model.Ridge):
    def predict(self, rows):
        return -super().predict(rows)


@pytest.mark.parametrize(
    ("target", "estimator", "message"),
    [
        ("two", svm.SVC(), "SVC cannot be made a Model"),
        ("two", neighbors.KNeighborsClassifier(), "KNeighborsClassifier cannot"),
        (
            "amount",
            make_pipeline(preprocessing.PolynomialFeatures(), linear_model.Ridge()),
            "PolynomialFeatures",
        ),
        ("amount", Contrary(), "Contrary cannot"),
        (
            "two",
            linear_model.SGDClassifier(loss="modified_huber"),
            "SGDClassifier with loss='modified_huber'",
        ),
        ("amount", ensemble.GradientBoostingRegressor(init=linear_model.Ridge(), **FEW), "an init estimator"),
        (None, linear_model.Ridge(), "Ridge is not fitted"),
        (None, linear_model.Ridge, "is a class"),
        (None, "model.pkl", "str cannot"),
    ],
)
def test_other_estimators_are_refused_by_name(target, estimator, message):
    with pytest.raises(sim.InputError, match=message):
        sim.Model.from_sklearn(fitted(target, estimator) if target else estimator)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
def test_layers_are_matrix_products(dtype, tolerance):
    ((w0, b0), (w1, b1)), model = network([4, 21, 3], dtype)
    expected = np.maximum(FRESH @ w0 + b0, 0) @ w1 + b1
    np.testing.assert_allclose([model(row) for row in FRESH], expected, atol=tolerance)
    assert (model.n_features, model.n_outputs) == (4, 3)
    assert pickle.loads(pickle.dumps(model))(FRESH[0]) == model(FRESH[0])


def test_a_vector_of_weights_is_one_output_and_is_copied():
    weights = np.array([1.0, 2.0, 3.0])
    model = sim.Model.from_layers([(weights, 0.5)])
    weights[:] = 0
    assert model([1, True, 0.5]) == model((1,), [1, 0.5]) == 5.0


@pytest.mark.parametrize(
    ("layers", "options", "message"),
    [
        ([], {}, "list of"),
        (np.ones((3, 3)), {}, "list of"),
        ([(["a"], 0)], {}, "list of"),
        ([(np.ones((3, 2)), np.ones(3))], {}, r"shape \(3, 2\).*W\.T"),
        ([(np.ones((3, 2)), np.ones(2)), (np.ones(3), 0)], {}, "Layer 1 takes 3 inputs.*gives 2"),
        ([([math.nan], 0)], {}, "NaN"),
        ([([1], 0)], {"activation": "gelu"}, "activation must be one of.*gelu"),
    ],
)
def test_bad_layers_are_refused(layers, options, message):
    with pytest.raises(sim.InputError, match=message):
        sim.Model.from_layers(layers, **options)


def test_an_estimator_that_predicts_in_an_unknown_way_only_in_its_own_range_is_refused():
    linear = fitted("amount", linear_model.Ridge())
    linear.predict = lambda rows: rows @ linear.coef_ + linear.intercept_ + 1
    logistic = fitted("two", linear_model.LogisticRegression(max_iter=999), X * [1, 2, 1, 1] + 1000)
    logistic.predict_proba = lambda rows: expit(np.outer(logistic.decision_function(rows), [-2, 2]))
    trees = fitted("amount", tree.DecisionTreeRegressor(), X + 1000)
    trees.predict = lambda rows, real=trees.predict: real(rows + 1)
    scaled = fitted("amount", make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge()))
    scaled[0].transform = lambda rows, real=scaled[0].transform: real(rows).round(3)
    for estimator in (linear, logistic, trees, scaled):
        with pytest.raises(sim.InputError, match="with these options"):
            sim.Model.from_sklearn(estimator)


def test_exp_is_accurate_and_never_overflows():
    assert all(
        math.isclose(exp(x), math.exp(x), rel_tol=1e-15) for x in np.linspace(-700, 700, 1001).tolist()
    )
    logistic = sim.Model.from_layers([([1.0], 0)], output="logistic")
    assert [round(logistic([x]), 300) for x in (-math.inf, 0, 1e9)] == [0, 0.5, 1]
    assert math.isnan(logistic([math.nan]))


def test_the_bits_are_the_same_on_every_machine():
    double = network([4, 21, 1], activation="tanh", output="logistic")[1]
    single = network([4, 21, 1], np.float32)[1]
    assert [model([1, 2, 3, 0.1]).hex() for model in (double, single)] == [
        "0x1.4b80ab6526c10p-6",
        "0x1.5eb2640000000p-2",
    ]


@pytest.mark.parametrize(("case", "dtype"), [(14, "f8"), (20, "f8"), (21, "f4"), ("float32", "f8")])
def test_compiled_code_gives_the_same_bits(case, dtype):
    # The wide layer has a block of each size: four vectors, two and one.
    model = (
        network([4, 110, 5, 1], np.float32)[1]
        if case == "float32"
        else sim.Model.from_sklearn(fitted(*CASES[case]))
    )
    assert natively(Checker(model, FRESH.astype(dtype))) == len(FRESH)


def test_compiled_code_checks_the_order_of_a_named_tuple():
    model = sim.Model.from_sklearn(
        fitted("amount", linear_model.Ridge(), pd.DataFrame(X, columns=list("abcd")))
    )
    checker = Checker(model, [namedtuple("Right", "a b c d")(1, 2, 3, 4)])
    assert natively(checker) == 1
    checker.rows = [namedtuple("Wrong", "b a c d")(1, 2, 3, 4)]
    assert natively(checker) == BAILED_OUT


class Modelled(sim.Strategy):
    def __init__(self, model):
        self.model = model

    def discard(self, view):
        def score(card):
            return self.model((view.points(card), card in view.near_melds()), [view.turn, 0.5])

        return max(view.discardable, key=score)


@pytest.mark.filterwarnings("error")
def test_a_strategy_with_a_model_plays_the_same_games_compiled():
    lineup = [Modelled(network([4, 9, 1])[1]), "greedy"]
    compiled, interpreted = (sim.simulate(lineup, 30, seed=1, n_jobs=1, compile=on) for on in (True, False))
    assert all(compiled.compiled.values())
    assert compiled.moves.equals(interpreted.moves)
    with pytest.raises(sim.StrategyError, match="one row of 3 features, and was given 4"):
        sim.simulate([Modelled(network([3, 9, 1])[1]), "greedy"], 2, n_jobs=1)


def test_text_is_no_feature():
    with pytest.raises(TypeError):
        network([1, 1])[1](["1"])


def test_the_warning_for_scikit_learn_points_here():
    forest = fitted(*CASES[10])

    class Forest(sim.Strategy):
        def take_discard(self, view):
            return forest.predict([[view.turn, 1, 2, 3]])[0] == "take"

    assert "sim.Model" in str(compile_strategy(Forest()).fallback)
