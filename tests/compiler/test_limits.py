"""A decision can neither run for ever nor overflow its thread's stack."""

import ctypes
import itertools
import re
import subprocess
import sys

import numpy as np
import pytest

import sim
from sim.compiler import limits
from sim.engine import layout as at
from tests.compiler.harness import BAILED_OUT, assert_bails_out, call_native, compiled, positions, probe

LONG, TABLE = list(range(3_000)), np.ones(100_000)
ROLLOUTS = sim.Rollouts("greedy")


def clock_that_is(monkeypatch, seconds):
    """Each look at it is so many seconds after the first. It makes counted work show without a wait."""
    later = f"%is_first = icmp eq i64 %began, 0\n\\1 = select i1 %is_first, i64 1, i64 {1 + seconds}"
    monkeypatch.setattr(limits, "RUNTIME", re.sub(r"(\S+) = call i64 @time.*", later, limits.RUNTIME))


def searches(v, a, b):
    memo = {}
    while len(memo) < 400:
        memo[len(memo)] = 1


def grows(v, a, b):
    items = [1]
    for item in items:
        if len(items) < 3_000:
            items.append(item)


# But for the first two, each has too few turns of `while` and `range` to look at the clock.
@pytest.mark.parametrize(
    "function",
    [
        lambda v, a, b: sum(range(3_000)),
        lambda v, a, b: any(number > 3_000 for number in itertools.count()),
        searches,
        grows,
        lambda v, a, b: sum(each * a for each in LONG),
        lambda v, a, b: sum(1 for _ in itertools.combinations(v.unseen, 4)),
        lambda v, a, b: sum(1 for w in v.hand for x in v.hand for y in v.hand for z in v.hand),
        lambda v, a, b: [TABLE.max() for _ in range(3)],
        lambda v, a, b: ROLLOUTS.value(v, False, 48, 1).win_rate,
    ],
)
def test_every_kind_of_work_counts(monkeypatch, function):
    strategy, view = probe(function)(), positions()[0].copy()
    clock_that_is(monkeypatch, 2)
    assert call_native(compiled(strategy).seat(), "take_discard", view) == BAILED_OUT


@pytest.mark.parametrize("seconds, is_sooner", [(0, False), (1, True)])
def test_a_slow_decision_finishes_and_brings_the_engines_pause_forward(monkeypatch, seconds, is_sooner):
    clock_that_is(monkeypatch, seconds)
    seat = compiled(probe(lambda v, a, b: sum(range(3_000)))()).seat()
    view = positions()[0].copy()
    turns = ctypes.c_int64.from_address(view._at + 8 * at.FUEL)
    turns.value = 10**6
    assert call_native(seat, "take_discard", view) == 0
    assert turns.value == (view.rules.max_turns + 1 if is_sooner else 10**6)


def endless(v, a, b):
    while v.stock_size:
        pass


def test_an_endless_loop_is_left_to_the_interpreter():
    assert_bails_out(endless)


DEEP = """
import threading, sim

def look(cards, depth):
    return max(look(cards, depth - 1), sim.deadwood(cards[depth % 3 :])) if depth else 0

class Deep(sim.Strategy):
    def take_discard(self, view):
        return look(list(view.hand), 480 if view.turn == 1 else 1) % 2 == 0 and view.fits(view.top_discard)

def play():
    runs.append(sim.simulate([Deep(), "greedy"], 2, seed=1, n_jobs=1).moves)

runs = []
play()
threading.stack_size(128 * 1024)
(thread := threading.Thread(target=play)).start()
thread.join()
assert runs[0].equals(runs[1])
"""


def test_deep_recursion_in_a_thread_with_a_small_stack():
    subprocess.run([sys.executable, "-W", "ignore", "-c", DEEP], check=True)
