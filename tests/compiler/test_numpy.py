"""NumPy, compiled and interpreted: the same games, and the same bits."""

import ast
import inspect
import re

import numpy as np
import pytest

import sim
from sim.compiler import compile_strategy
from sim.compiler.arrays import inner_loops
from sim.compiler.primitives.buffers import outlined
from sim.compiler.values import float_word
from tests.compiler import numpy_fuzzer, numpy_users
from tests.compiler.harness import assert_bails_out, assert_same_games, assert_same_values, probe
from tests.compiling import unoptimised

TABLE = np.random.default_rng(0).normal(size=(9, 20))
SHORT_GAMES = sim.Rules(max_turns=30)


class Noting(sim.Strategy):
    """Whether it takes a discard depends on every bit of the floats that it has noted."""

    trace = 0

    @outlined
    def note(self, value):
        for each in np.ravel(value):
            self.trace = (self.trace * 31 + float_word(float(each) + 0.0) % 1_000_003) % 1_000_003

    def take_discard(self, view):
        return bool(super().take_discard(view)) != (self.trace % 3 == 1)


class NoteAssignments(ast.NodeTransformer):
    def visit_Assign(self, node):
        name = getattr(node.targets[0], "id", None)
        noting = f"if isinstance({name}, (np.ndarray, np.floating)): self.note({name})"
        return [node, *ast.parse(noting).body] if name else node

    def visit_FunctionDef(self, node):
        return node if node.name == "__init__" else self.generic_visit(node)


@pytest.mark.parametrize("cls", numpy_users.CLASSES, ids=lambda cls: cls.__name__)
def test_strategies_as_data_scientists_write_them(cls):
    scope = dict(vars(numpy_users))
    exec(ast.unparse(NoteAssignments().visit(ast.parse(inspect.getsource(cls)))), scope)
    strategy = type(cls.__name__, (Noting, scope[cls.__name__]), {})()
    optimise = cls in numpy_users.CLASSES[::4]
    assert_same_games(strategy, n_games=4, rules=SHORT_GAMES, others=["greedy"], optimise=optimise)


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions(seed):
    found = list(numpy_fuzzer.outcomes(numpy_fuzzer.texts_of(seed, 6), sizes=[(4, 13), (9, 20), (11, 1)]))
    assert [each for each in found if each[0] not in ("agrees", "raises", "gives up")] == []
    assert sum(each[0] == "agrees" for each in found) > len(found) / 2


@unoptimised()
def test_functions_that_are_built_from_others():
    texts = """np.percentile(g, [10, 50, 100], axis=1); np.select([g > 0, m], [g, 2.5], u);
        np.meshgrid(u, k)[0]; np.apply_along_axis(np.cumsum, 0, f); np.nanstd(np.where(s > -2, s, np.nan), 0);
        np.indices((r, c)); np.logaddexp.reduce(f, 1); np.intersect1d(k, i * 1.0); s + np.finfo(float).eps;
        quietly(np.log, i * 1.0); quietly(np.divide, f, i); quietly(np.divide, u[0] * 0, k[0] * 0)"""
    found = numpy_fuzzer.outcomes([each.strip() for each in texts.split(";")], sizes=[(4, 13), (9, 20)])
    assert [each for each in found if each[0] != "agrees"] == []


@unoptimised()
def test_functions_whose_order_depends_on_the_processor():
    texts = ["np.argpartition(i, 2)", "np.partition(g, -1, 0)", "np.einsum('id,jd->ij', f, f[::-1])"]
    for outcome, text, _ in numpy_fuzzer.outcomes(texts, sizes=[(4, 13), (9, 20)]):
        assert re.search("agrees|this processor|this build", outcome), text


@unoptimised()
def test_the_fuzzer_sees_a_sum_in_another_order(monkeypatch):
    monkeypatch.setattr("sim.compiler.arrays.ufuncs.order_of", lambda arrays: int.__gt__)
    assert next(numpy_fuzzer.outcomes(["g.sum(axis=1)"], sizes=[(9, 20)]))[0] == "DIFFERS"


def list_plus_array(v, a, b):
    scores = [a, b]
    scores += TABLE[0, :2]
    return scores, [1, 2] * TABLE[1, :2], np.int64(2) * [a], [a, b] - TABLE[0, 0]


def changed_after_it_was_written(v, a, b):
    numbers = [1, 2]
    numbers[0] = a
    return np.array(numbers)


def looked_up(v, a, b):
    cards, suits = np.array(list(v.hand)), np.array([card.suit for card in v.hand])
    return suits[:, None] != suits, list(cards["h" == suits]), v.best_discard == cards, str(suits[-1])  # noqa: SIM300


@pytest.mark.parametrize(
    "function",
    [
        looked_up,
        list_plus_array,
        changed_after_it_was_written,
        lambda v, a, b: ~np.array([card.rank > a for card in v.hand if card.rank > 11]),  # floats if empty
        lambda v, a, b: (0.9 ** np.int64(v.turn), np.float64(0.9) ** v.turn, np.float32(0.7) ** a),
        lambda v, a, b: np.array([row * 2 for row in TABLE[:2, :3]]) + TABLE[:2, :3],
        lambda v, a, b: np.argsort(np.arange(52) * v.turn % 5),
    ],
)
def test_corners(function):
    assert_same_values(function, n_cases=25)


def warns_after_errstate(v, a, b):
    with np.errstate(all="ignore"):
        np.log(TABLE * 0)
    return np.log(TABLE * 0)


def writes_to_windows(v, a, b):
    np.lib.stride_tricks.sliding_window_view(np.zeros(4), 2)[0] = 1


@pytest.mark.parametrize(
    "function",
    [
        writes_to_windows,
        warns_after_errstate,
        lambda v, a, b: numpy_fuzzer.quietly(np.exp, TABLE * 1000),
        lambda v, a, b: numpy_fuzzer.quietly(np.divide, TABLE, TABLE * 0),
        lambda v, a, b: np.log(TABLE * a),
        lambda v, a, b: np.arange(3) ** (a - 1),
        lambda v, a, b: TABLE + TABLE.T,
        lambda v, a, b: np.einsum("ij,ij->", TABLE, TABLE),
        lambda v, a, b: np.ones(9000).sum(),
    ],
)
def test_what_warns_raises_or_is_unsure_is_left_to_the_interpreter(function):
    assert_bails_out(function)


@outlined
def last_of(items):
    return items[-1:]


class Features(sim.Strategy):
    """Six arrays from lists of ints, an array that starts as None, and one helper for cards and numbers."""

    last = None

    def discard(self, view):
        cards = list(view.discardable)
        ranks = np.array([card.rank for card in cards])
        points = np.array([view.points(card) for card in cards])
        left = np.array([view.deadwood(view.hand - card) for card in cards])
        pairs = np.array([len(view.hand.of_rank(card.rank)) for card in cards])
        outs = np.array([len(view.outs(view.hand - card)) for card in cards])
        theirs = np.array([card.rank for card in view.known[view.next_seat]])
        scores = points - left - pairs + outs - np.isin(ranks, theirs)
        if self.last is not None:
            scores = scores + (ranks == self.last)
        self.last = np.array(last_of([card.rank for card in last_of(cards)])) + 1
        return cards[scores.argmax()]


def test_lists_of_ints_and_of_cards_keep_the_code_small(monkeypatch):
    monkeypatch.setattr("sim.compiler.translation.MOST_STEPS", 80_000)
    assert_same_games(Features(), n_games=4, rules=SHORT_GAMES, others=["greedy"])


class Summing(sim.Strategy):
    def __init__(self, table):
        self.table, self.padding = table, list(range(2000))

    def discard(self, view):
        cards = list(view.discardable)
        bits = float_word(float((self.table.sum(axis=1) * view.turn).sum())) + self.padding[len(self.table)]
        return cards[bits % len(cards)]


def test_arrays_on_self_have_one_layout_in_both_modes():
    large = np.random.default_rng(1).normal(size=(120, 100))
    for table in (TABLE, TABLE.T, TABLE.T[::2], TABLE[::-1, 1:], large.T, large.T[::2]):
        assert_same_games(Summing(table), n_games=2, rules=SHORT_GAMES, others=["greedy"])


def test_an_array_that_is_reshaped_in_place_is_read_anew():
    strategy = Summing(TABLE.copy())
    for shape in ((9, 20), (20, 9)):
        strategy.table.resize(shape, refcheck=False)
        assert_same_games(strategy, n_games=2, rules=SHORT_GAMES, others=["greedy"])


def test_a_numpy_whose_loops_cannot_be_reached_is_refused(monkeypatch):
    monkeypatch.setattr(inner_loops.np, "__version__", "3.0.0")
    fallback = compile_strategy(probe(lambda v, a, b: np.exp(TABLE))()).fallback
    assert "array arithmetic in NumPy" in fallback.construct
