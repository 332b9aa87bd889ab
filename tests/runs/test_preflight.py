"""The net under the compiler, and the search for strategies that the seed does not decide."""

import itertools
import logging
import os
import random
import re
import time
import warnings

import numpy as np
import pytest

import sim
from sim.compiler import program, refusals, translation
from sim.compiler.registry import REPLACEMENTS
from sim.compiler.values import Identity
from sim.native import cache
from sim.runs import differential as both_ways
from sim.runs import preflight as vetting
from sim.runs.plan import make_plan


def play(strategy, n_games=6, **options):
    """The run, and the text of its warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        run = sim.simulate({"it": strategy, "other": "greedy"}, n_games, seed=1, n_jobs=1, **options)
    assert {each.filename for each in caught} <= {__file__}
    return run, [str(each.message) for each in caught]


def picking(number, **members):
    """A new class that discards by `number(self, view)`."""

    def discard(self, view):
        cards = list(view.discardable)
        return cards[int(number(self, view)) % len(cards)]

    return type("Picking", (sim.Strategy,), {"discard": discard, **members})


@pytest.fixture
def own_cache(monkeypatch):
    """Passes and refusals go to this dict, and machine code to the disk as usual."""
    entries, read, write = {}, cache.read, cache.write
    is_verdict = lambda key: key.startswith(("pass-", "refusal-"))  # noqa: E731
    monkeypatch.setattr(cache, "read", lambda key: (entries.get if is_verdict(key) else read)(key))
    monkeypatch.setattr(
        cache, "write", lambda key, data: (entries.__setitem__ if is_verdict(key) else write)(key, data)
    )
    return entries


def late(turn):
    return turn


@pytest.mark.parametrize("miscompiled", [lambda turn: turn + (turn > 8), lambda turn: 0])
def test_code_that_plays_otherwise_is_withdrawn(monkeypatch, own_cache, miscompiled):
    monkeypatch.setitem(REPLACEMENTS, Identity(late), miscompiled)
    cls = picking(lambda self, view: late(view.turn))
    for _ in range(2):
        run, said = play(cls)
        assert run.compiled == {"it": False, "other": True}
        assert len(said) == 1 and re.search(r"compiled and interpreted play in game \d+ ", said[0])
        assert run.moves.equals(play(cls, compile=False)[0].moves)
    plan = make_plan({"it": cls, "other": "greedy"})
    with pytest.warns(sim.CompileWarning):
        plan.prepare()
    assert plan.__reduce__()[1][-1] == {"it"}, "a worker must be told"


def test_an_error_that_compiled_code_would_hide_is_raised(monkeypatch, own_cache):
    monkeypatch.setitem(REPLACEMENTS, Identity(next), lambda items: 0)
    with pytest.raises(sim.StrategyError, match="TypeError"):
        play(picking(lambda self, view: next(view.turn)))


def test_a_pass_is_remembered_for_other_values_and_other_processes(monkeypatch, own_cache):
    cls = picking(lambda self, view: self.step * view.turn, step=1, __annotations__={"step": int})
    assert play(cls)[1] == [] and own_cache
    monkeypatch.setattr(both_ways, "Trial", None)
    assert play(cls(step=2))[0].compiled["it"]
    monkeypatch.setattr(program, "_translations", type(program._translations)())
    assert all(sim.simulate([cls(step=3), cls(step=4)], 2).compiled.values())


def test_a_trial_that_runs_out_of_time_changes_nothing(monkeypatch, own_cache):
    monkeypatch.setattr(both_ways, "_SECONDS", 1e-4)
    cls = picking(lambda self, view: sum(range(20_000)) + view.turn)
    run, said = play(cls, 1)
    assert run.compiled["it"] and not said


def test_a_slow_refusal_is_kept_until_the_code_changes(monkeypatch, own_cache):
    monkeypatch.setattr(program, "_SLOW_REFUSAL_SECONDS", -1)
    cls = picking(lambda self, view: eval("1"))
    refusal = program.compile_strategy(cls()).fallback
    monkeypatch.setattr(program, "_translations", type(program._translations)())
    with monkeypatch.context() as patch:
        patch.setattr(translation, "Machine", None)
        assert refusals.read_refusal((cls(), sim.strategy.base.METHODS)) == refusal
        assert "`eval`" in program.compile_methods(cls(), program._decisions(program.METHODS)).construct
    cls.discard = sim.Strategy.discard
    assert program.compile_strategy(cls()).fallback is None


def test_an_unknown_python_interprets_all_with_one_warning(monkeypatch):
    expected = play("expert")[0].moves
    for module in (program, vetting):
        monkeypatch.setattr(module, "IS_KNOWN_PYTHON", False)
    vetting._warn_of_this_python.cache_clear()
    run, said = play("expert")
    assert not any(run.compiled.values()) and run.moves.equals(expected)
    assert len(said) == 1 and "cannot compile strategies on CPython 3." in said[0]
    assert play("expert")[1] == []


COUNT, LOG, MEMO, TICKETS = 0, [], {}, itertools.count()
GENERATOR = np.random.default_rng(1)


def counting(self, view):
    global COUNT
    COUNT += 1
    return COUNT


def on_the_class(self, view):
    type(self).calls = getattr(type(self), "calls", 0) + 1
    return type(self).calls


def in_a_default(self, view, seen=[]):  # noqa: B006
    seen.append(view.turn)
    return len(seen)


def rarely_random(self, view):
    from random import random

    return random() < 1e-9


@pytest.mark.parametrize(
    "number",
    [
        counting,
        on_the_class,
        in_a_default,
        rarely_random,
        lambda self, view: next(TICKETS),
        lambda self, view: GENERATOR.integers(10),
        lambda self, view: np.random.rand() * 10,
        lambda self, view: random.Random().random() * 10,
        lambda self, view: os.urandom(1)[0],
        lambda self, view: time.perf_counter_ns() // 100,
    ],
)
@pytest.mark.parametrize("compile", [True, False])
def test_whatever_outlives_a_game_is_warned_of(number, compile):
    said = [text for text in play(picking(number), compile=compile)[1] if "interpreter" not in text]
    assert len(said) == 1 and "same seed" in said[0] and "view.rng" in said[0]


def test_state_that_shows_only_after_many_games_is_warned_of():
    games = []
    cls = picking(lambda self, view: len(games) > 30, start_game=lambda self, view: games.append(1))
    assert ["same seed" in text for text in play(cls, 40, compile=False)[1]] == [True]


def noting(self, view):
    print("turn", view.turn)
    logging.getLogger(__name__).warning("turn")
    LOG.append(view.turn)
    return MEMO.setdefault(view.hand, view.deadwood())


def test_a_log_or_a_memo_is_no_fault_and_shows_nothing_of_the_trial(capsys, caplog):
    LOG.clear()
    run, said = play(picking(noting), compile=False)
    turns = run.moves.query("strategy == 'it' and action == 'discard'")["turn"].tolist()
    assert not said and turns == LOG
    assert len(capsys.readouterr().out.splitlines()) == len(caplog.records) == len(turns)


def test_a_log_is_no_fault_under_other_rules_either():
    for rules in (None, {"hand_size": 5}, "gin"):
        LOG.clear()
        MEMO.clear()
        assert not play(picking(noting), compile=False, rules=rules)[1]


def reseed(self, view):
    self.chance.seed(view.rng.randrange(10**6))


@pytest.mark.parametrize(
    "number, members, is_biased",
    [
        (lambda self, view: self.chance.random() * 9, {"chance": random.Random(1)}, True),
        (lambda self, view: self.chance.random() < 1e-9, {"chance": np.random.default_rng(1)}, True),
        (lambda self, view: self.chance[0].rand() * 9, {"chance": [np.random.RandomState(1)]}, True),
        (
            lambda self, view: self.chance.random() * 9,
            {"chance": random.Random(1), "start_game": reseed},
            False,
        ),
        (lambda self, view: view.turn, {"chance": random.Random(1)}, False),
        (lambda self, view: random.Random(view.turn).random() * 9, {}, False),
    ],
)
def test_a_generator_that_every_game_rewinds_is_warned_of(number, members, is_biased):
    said = play(picking(number, **members), compile=False)[1]
    assert ["generator on self" in text and "view.rng" in text for text in said] == [True] * is_biased


def test_the_check_fails_a_generator_on_self():
    with pytest.warns(sim.SimWarning, match="generator on self"):
        cls = picking(lambda self, view: self.chance.random() * 9, chance=random.Random(1))
        check = sim.check_strategy(cls, n_games=5, seed=1)
    assert check.legal and check.agree and not check.ok
    assert "FAILED" in str(check) and "view.rng" in str(check)
