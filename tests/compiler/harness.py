"""Runs the same code natively and in the interpreter, and compares."""

import ctypes
import functools
import math
import random
import warnings

import numpy as np
import pandas as pd

import sim
from sim.compiler import compile_strategy
from sim.runs.tables import build_tables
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
    if isinstance(value, int):
        return _mix(7, value)
    if isinstance(value, float):
        if value == 0 or not math.isfinite(value):
            return 8 + (value > 0) + 2 * (value < 0)
        shift = 0
        while not 2.0**52 <= abs(value) < 2.0**53:
            value, shift = (value * 2, shift + 1) if abs(value) < 2.0**52 else (value / 2, shift - 1)
        return _mix(_mix(11, int(value)), shift)
    if isinstance(value, sim.Card):
        return _mix(12, value._index)
    if isinstance(value, sim.CardSet | sim.Meld):
        return _mix(13, value._bits)
    code = 14 + isinstance(value, list) + 2 * isinstance(value, str)
    for item in value:
        code = _mix(code, ord(item) if isinstance(value, str) else digest(item))
    return code


def probe(function):
    """A class whose `take_discard` says whether `function(view, a, b)` gives the expected value."""

    class Probe(sim.Strategy):
        a: float = 0
        b: float = 0
        expected: int = 0

        def take_discard(self, view):
            return digest(function(view, self.a, self.b)) == self.expected

    return Probe


def assert_same_values(function, n_cases=120):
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
        program = compile_strategy(strategy)
        assert not program.fallback, str(program.fallback)
        reply = call_native(program.seat(), "take_discard", view.copy())
        assert reply == wanted, f"native code replied {reply} for a={a}, b={b}, expecting {value!r}\n{view!r}"
    assert answered >= n_cases // 10, f"nearly every case raised, the last with {value!r}"


def assert_bails_out(function):
    """It compiles, and native code leaves the decision to the interpreter."""
    program = compile_strategy(probe(function)())
    assert program.fallback is None
    assert call_native(program.seat(), "take_discard", positions()[0].copy()) == BAILED_OUT


def assert_same_games(strategy, interpreted=(), n_games=40, rules=None, others=("greedy", "counter")):
    """Only the methods named are interpreted, no game is replayed, and the moves are the interpreter's."""
    program = compile_strategy(strategy)
    assert set(program.interpreted) == set(interpreted), str(program.fallback)
    plans = [make_plan([strategy, *others], seed=5, rules=rules, compile=mode) for mode in (True, False)]
    native, python = (play_chunk(plan, 0, n_games) for plan in plans)
    assert not native.replays, f"native code bailed out in these games: {native.replays}"
    if not np.array_equal(native.moves, python.moves):
        pd.testing.assert_frame_equal(*(build_tables(plans[0], [each])["moves"] for each in (native, python)))
