"""What is checked of a plan's strategies before, during and after a run, and what the user is told of it."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import platform
import statistics
import warnings

from sim.compiler import compile_strategy
from sim.compiler.opcodes import IS_KNOWN_PYTHON
from sim.compiler.program import is_never_compiled, traced_seat
from sim.compiler.refusals import Unsupported, fallback_of
from sim.errors import CompileWarning, SimWarning, StrategyError, users_level
from sim.loading.methods import warn_of_uncalled
from sim.native.library import engine
from sim.rules.rules import game_of
from sim.runs import repeatability
from sim.runs.chunks import Chunk
from sim.runs.differential import OUR_FAULT, try_both_ways
from sim.runs.driver import Player
from sim.runs.plan import Plan
from sim.strategy.state.isolation import without_trace

#: This many replays, if they are also one game in twenty, cost enough to warn of.
_MANY_REPLAYS = 20
_EXAMPLES = 3


def prepare(plan: Plan) -> None:
    """Compile the strategies. Try new code against the interpreter, and an interpreted one against itself."""
    warn_of_uncalled(plan.strategies, game_of(plan.rules))
    engine()
    if plan.compile and not IS_KNOWN_PYTHON:
        _warn_of_this_python()
    for number, label in enumerate(plan.labels):
        if plan.compile and _compiles(plan, number):
            plan.findings.compiled.add(label)
        else:
            fault, suspect_games = repeatability.examine(plan, number)
            if suspect_games:
                plan.findings.suspects[number] = suspect_games
            if fault:
                _note_fault(plan, label, fault)


def note(plan: Plan, chunk: Chunk) -> None:
    """Count the games of the chunk that compiled code gave up."""
    findings = plan.findings
    findings.n_games += chunk.n_games
    for number, units in chunk.replays.items():
        findings.n_replays[number] += len(units)
        findings.replayed_units.setdefault(number, units[:_EXAMPLES])
        if findings.n_replays[number] >= max(_MANY_REPLAYS, findings.n_games // _MANY_REPLAYS):
            _warn_of_replays(plan, number)


def conclude(plan: Plan) -> None:
    """Warn of what only the games of the run could show."""
    findings = plan.findings
    for number in filter(findings.is_mostly_replayed, findings.n_replays):
        _warn_of_replays(plan, number)
    for number, games in findings.suspects.items():
        if plan.labels[number] not in findings.faults and repeatability.has_drifted(plan, number, games):
            _note_fault(plan, plan.labels[number], repeatability.UNREPEATABLE)


def _compiles(plan: Plan, number: int) -> bool:
    strategy, label = plan.strategies[number], plan.labels[number]
    program = compile_strategy(strategy, plan.methods)
    if not program.fallback:
        try_both_ways(plan, number, program)
    fallback = program.fallback or program.translation.fallback
    if fallback and not is_never_compiled(strategy):
        _warn(f"{label}: {fallback}", CompileWarning)
    if fallback and fallback.rewrite == OUR_FAULT:  # A worker's own compiler would not refuse it.
        plan.interpreted.add(label)
    return not fallback


def _note_fault(plan: Plan, label: str, fault: str) -> None:
    plan.findings.faults[label] = fault
    if fault != repeatability.REWOUND:
        plan.unrepeatable[label] = fault
    _warn(f"{label}: {fault}", SimWarning)


def _warn_of_replays(plan: Plan, number: int) -> None:
    if number not in plan.findings.replay_warnings:
        text = plan.findings.replay_warnings[number] = (
            f"Compiled code gave up in many games, because of {_cause_of_replays(plan, number)}. Those were "
            "played again in the interpreter: they are right, but roughly 100 times slower."
        )
        _warn(f"{plan.labels[number]}: {text}", CompileWarning)


def _cause_of_replays(plan: Plan, number: int) -> str:
    """Play a few of those games once more, with code that notes where it gives up, and name the commonest."""
    player = Player(dataclasses.replace(plan, record=False))
    player.seats[number].native, take_exit = traced_seat(plan.strategies[number], plan.methods)
    exits = []
    with contextlib.suppress(StrategyError), without_trace(plan.strategies):
        for unit in plan.findings.replayed_units[number]:
            player.play(unit, unit + 1, None)
            exits.append(take_exit())
    place, why = statistics.mode(exits or [(None, None)])
    refusal = Unsupported(why or "an error that `try` catches, or another case left to Python")
    refusal.place = place
    return fallback_of(plan.strategies[number], None, refusal).cause


@functools.cache
def _warn_of_this_python() -> None:
    _warn(
        f"This rummy-sim cannot compile strategies on {platform.python_implementation()} "
        f"{platform.python_version()}, so all are interpreted: the same games, roughly 100 times slower. "
        "Upgrade rummy-sim, or use an older Python.",
        CompileWarning,
    )


def _warn(text: str, category: type[Warning]) -> None:
    warnings.warn(text, category, stacklevel=users_level())
