"""Runs the same code natively and in the interpreter, and compares."""

import ctypes
import functools
import random
import warnings

import numpy as np
import pandas as pd

import sim
from sim.compiler import Program, compile_methods, compile_strategy
from sim.compiler.primitives.buffers import outlined
from sim.compiler.values import float_word
from sim.games import ENCODERS
from sim.runs.tables import build_tables
from tests.compiling import unoptimised
from tests.runs.support import make_plan, play_chunk
from tests.stacked import Game

_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
BAILED_OUT = -1
NUMBERS = (0, 1, 2, 3, 7, 13, -1, -4, 100, 0.0, 0.1, 0.5, 2.5, -2.5, 3.0, 2.675, 1e-3, -7.25, 1234.5678)


@functools.cache
def positions():
    """Views from real games, with and without jokers."""
    views = []
    player = sim.Strategy()
    for seed, rules in enumerate(
        [None, sim.Rules(jokers=2, aces="wrap", hand_size=9, stock_out="turn_over")] * 2
    ):
        game = Game(2 + seed, rules=rules, seed=seed)
        for step in range(70):
            if game.outcome:
                break
            view = game.view()
            if step % 3 == 0:
                views.append(view)
            method = {"draw": player.take_discard, "play": player.play, "discard": player.discard}[view.phase]
            game.step(method(view))
    return views


def call_native(seat, method, view):
    return _FUNCTION(seat.methods[method])(view._at, seat.self_at)


def _mix(code, number):
    return (code * 1_000_003 + number % 2_147_483_647) % 2_147_483_647


def digest(value):
    """A number that depends on the types in a value, and on every bit of it but the sign of a zero."""
    if value is None:
        return 1
    if isinstance(value, np.generic):
        return _mix(2 + isinstance(value, np.float32) + 2 * isinstance(value, np.int64), digest(value.item()))
    if isinstance(value, bool):
        return 5 + value
    if isinstance(value, int | float):
        return _digest_of_number(value)
    if isinstance(value, sim.Card):
        return _mix(12, value._index)
    if isinstance(value, sim.CardSet | sim.Meld):
        return _mix(13, value._bits)
    return _digest_of_items(value)


@outlined
def _digest_of_number(value):
    if isinstance(value, int):
        return _mix(7, value)
    return _mix(11, float_word(value + 0.0)) if value == value else 8


@outlined
def _digest_of_items(items):
    code = 14 + isinstance(items, list) + 2 * isinstance(items, str)
    for item in items:
        code = _mix(code, ord(item) if isinstance(items, str) else digest(item))
    return code


def compiled(strategy, optimise=False):
    """The code of a probe's one method, or why there is none."""
    with unoptimised(unless=optimise):
        return compile_methods(strategy, {"take_discard": ENCODERS["take_discard"]})


def probe(function):
    """A class whose `take_discard` says whether `function(view, a, b)` gives the expected value."""

    class Probe(sim.Strategy):
        a: float = 0
        b: float = 0
        expected: int = 0

        def take_discard(self, view):
            return digest(function(view, self.a, self.b)) == self.expected

    return Probe


def assert_same_values(function, n_cases=120, optimise=False):
    """Where Python gives a value, so does native code, and the same one. Where it raises, that bails out."""
    strategy, draw, answered = probe(function)(), random.Random(0), 0
    for view in draw.choices(positions(), k=n_cases):
        strategy.a, strategy.b = a, b = draw.choices(NUMBERS, k=2)
        try:
            with warnings.catch_warnings(action="error"):
                value = function(view.copy(), a, b)
                strategy.expected, wanted = digest(value), 1
            answered += 1
        except Exception as error:
            value, wanted = error, BAILED_OUT
        program = compiled(strategy, optimise)
        assert isinstance(program, Program), str(program)
        reply = call_native(program.seat(), "take_discard", view.copy())
        assert reply == wanted, f"native code replied {reply} for a={a}, b={b}, expecting {value!r}\n{view!r}"
    assert answered >= n_cases // 10, f"nearly every case raised, the last with {value!r}"


def assert_bails_out(function):
    """It compiles, and native code leaves the decision to the interpreter."""
    program = compiled(probe(function)())
    assert isinstance(program, Program), str(program)
    assert call_native(program.seat(), "take_discard", positions()[0].copy()) == BAILED_OUT


def assert_same_games(
    strategy, interpreted=(), n_games=40, rules=None, others=("greedy", "counter"), optimise=False
):
    """Only the methods named are interpreted, no game is replayed, and the moves are the interpreter's."""
    with unoptimised(unless=optimise):
        program = compile_strategy(strategy)
    assert set(program.interpreted) == set(interpreted), str(program.fallback)
    plans = [make_plan([strategy, *others], seed=5, rules=rules, compile=mode) for mode in (True, False)]
    native, python = (play_chunk(plan, 0, n_games) for plan in plans)
    assert not native.replays, f"native code bailed out in these games: {native.replays}"
    if not np.array_equal(native.moves, python.moves):
        pd.testing.assert_frame_equal(*(build_tables(plans[0], [each])["moves"] for each in (native, python)))
