"""The net under the compiler, and the search for strategies that the seed does not decide."""

import abc
import builtins
import collections
import copy
import dataclasses
import enum
import functools
import itertools
import logging
import os
import random
import re
import sys
import threading
import time
import types
import warnings

import numpy as np
import pytest

import sim
from sim.compiler import program
from sim.compiler.registry import REPLACEMENTS
from sim.compiler.values import Identity
from sim.native import cache
from sim.runs import preflight, runner
from tests.runs.support import make_plan, play_chunk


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
    """Passes go to this dict, and machine code to the disk as usual."""
    entries, read, write = {}, cache.read, cache.write
    is_verdict = lambda key: key.startswith("pass-")  # noqa: E731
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
    prepared = runner.Runner(make_plan({"it": cls, "other": "greedy"}))
    with pytest.warns(sim.CompileWarning):
        prepared.prepare()
    assert copy.copy(prepared).interpreted == {"it"}, "a worker must be told"


def test_an_error_that_compiled_code_would_hide_is_raised(monkeypatch, own_cache):
    monkeypatch.setitem(REPLACEMENTS, Identity(next), lambda items: 0)
    with pytest.raises(sim.StrategyError, match="TypeError"):
        play(picking(lambda self, view: next(view.turn)))


def test_a_pass_is_remembered_for_other_values_and_other_processes(monkeypatch, own_cache):
    cls = picking(lambda self, view: self.step * view.turn, step=1, __annotations__={"step": int})
    assert play(cls)[1] == [] and own_cache
    monkeypatch.setattr(preflight, "Trial", None)
    assert play(cls(step=2))[0].compiled["it"]
    monkeypatch.setattr(program, "_translations", type(program._translations)())
    assert all(sim.simulate([cls(step=3), cls(step=4)], 2).compiled.values())


def test_a_trial_that_runs_out_of_time_changes_nothing(monkeypatch, own_cache):
    monkeypatch.setattr(preflight, "_DIFFERENTIAL_SECONDS", 1e-4)
    cls = picking(lambda self, view: sum(range(20_000)) + view.turn)
    run, said = play(cls, 1)
    assert run.compiled["it"] and not said


def test_an_unknown_python_interprets_all_with_one_warning(monkeypatch):
    expected = play("expert")[0].moves
    for module in (program, runner):
        monkeypatch.setattr(module, "IS_KNOWN_PYTHON", False)
    runner._warn_of_this_python.cache_clear()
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
        lambda self, view: random.SystemRandom().random() * 10,
        lambda self, view: np.sqrt(next(TICKETS) ** 2),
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


class Kind(enum.Enum):
    DISCARD = 1


Entry = collections.namedtuple("Entry", "kind turn")


@dataclasses.dataclass(slots=True)
class Journal:
    entries: list = dataclasses.field(default_factory=list)


JOURNAL = Journal()
JOURNAL_ENTRIES = JOURNAL.entries.append


def traced(function):
    @functools.wraps(function)
    def call(self, view):
        JOURNAL_ENTRIES(Entry(Kind.DISCARD, view.turn))
        return function(self, view)

    return call


@functools.cache
def cached(turn):
    MEMO[turn] = turn
    return turn


class Base(sim.Strategy, abc.ABC):
    @staticmethod
    def half(turn):
        return cached(turn) // 2

    @property
    def offset(self):
        return 0

    @functools.cached_property
    def one(self):
        return 1

    def discard(self, view):
        cards = list(view.discardable)
        return cards[(self.half(view.turn) + self.offset + self.one) % len(cards)]


class Elaborate(Base):
    path: str = ""

    @traced
    def discard(self, view):
        from sys import stderr

        stderr.write("turn\n")
        with open(self.path, "a") as file:
            print(view.turn, file=file)
        return super().discard(view)


class ElaborateCounter(Elaborate):
    @property
    def offset(self):
        return len(JOURNAL.entries)


@pytest.mark.parametrize("cls", [Elaborate, ElaborateCounter])
def test_the_trial_follows_all_of_a_users_code_and_leaves_no_trace_in_it(cls, tmp_path, capsys):
    JOURNAL.entries.clear()
    MEMO.clear()
    cached.cache_clear()
    run, said = play(cls(path=str(tmp_path / "log")), compile=False)
    turns = run.moves.query("strategy == 'it' and action == 'discard'")["turn"].tolist()
    assert len(said) == len(run.unrepeatable) == (cls is ElaborateCounter)
    assert [entry.turn for entry in JOURNAL.entries] == turns and set(MEMO) == set(turns)
    assert (tmp_path / "log").read_text().split() == list(map(str, turns))
    assert capsys.readouterr().err == "turn\n" * len(turns)


@pytest.mark.parametrize("resets", [True, False])
def test_a_module_that_a_method_imports_is_copied_whole(monkeypatch, resets):
    notes = types.ModuleType("my_notes")
    exec("count = total = 0\ndef reset():\n    global count\n    count = 0", vars(notes))
    monkeypatch.setitem(sys.modules, "my_notes", notes)

    def start_game(self, view):
        import my_notes

        if resets:
            my_notes.reset()

    def number(self, view):
        import my_notes

        my_notes.count += 1
        my_notes.total += 1
        return my_notes.count

    run, said = play(picking(number, start_game=start_game), compile=False)
    assert bool(said) != resets
    assert notes.total == len(run.moves.query("strategy == 'it' and action == 'discard'"))


def test_the_trial_asks_for_no_input(monkeypatch):
    asked = []
    monkeypatch.setattr(builtins, "input", lambda: asked.append(1) or "0")
    run, said = play(picking(lambda self, view: input()), compile=False)
    assert not said and len(asked) == len(run.moves.query("strategy == 'it' and action == 'discard'"))


@pytest.mark.parametrize("module", [random, np.random])
def test_the_trial_leaves_the_global_generators_alone(module):
    drawn = []
    module.seed(1)
    run, _ = play(picking(lambda self, view: drawn.append(module.random()) or 0), compile=False)
    module.seed(1)
    assert run.unrepeatable and drawn == [module.random() for _ in drawn]


def test_a_run_in_a_thread_leaves_other_threads_alone():
    def slow(self, view):
        time.sleep(0.001)
        return view.turn

    runs, stdout, names = [], sys.stdout, []
    options = {"seed": 1, "n_jobs": 1, "compile": False}
    thread = threading.Thread(
        target=lambda: runs.append(sim.simulate([picking(slow), "greedy"], 2, **options))
    )
    thread.start()
    while thread.is_alive():
        assert sys.stdout is stdout
        names.append(f"_set_meanwhile_{len(names)}")
        globals()[names[-1]] = random.random()
        time.sleep(0.002)
    assert all(globals().pop(name, None) is not None for name in names)
    assert not runs[0].unrepeatable


def test_finding_why_compiled_code_gives_up_adds_nothing_to_an_opponents_log():
    LOG.clear()
    overflowing = picking(lambda self, view: 3 ** (200 + view.turn) % 7)
    with pytest.warns(sim.CompileWarning) as caught:
        sim.simulate([overflowing, picking(noting)], 3, seed=1, n_jobs=1)
    assert any("gave up" in str(each.message) and "test_preflight.py" in str(each.message) for each in caught)
    logged, LOG[:] = list(LOG), []
    play_chunk(make_plan([overflowing, picking(noting)], seed=1), 0, 3)
    assert logged == LOG


def test_the_trial_of_compiled_code_logs_nothing(caplog, own_cache):
    def number(self, view):
        if view.turn == 3 and view.hand.of_rank(7):
            logging.getLogger(__name__).warning("a seven")
        return 0

    play(picking(number), 6)
    compiled = len(caplog.records)
    play(picking(number), 6, compile=False)
    assert 0 < compiled == len(caplog.records) - compiled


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
