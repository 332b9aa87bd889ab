"""A net under the compiler: new machine code must first play some games as the interpreter does."""

from __future__ import annotations

from sim.compiler import Program
from sim.compiler.refusals import Unsupported, fallback_of
from sim.native import cache
from sim.native.library import engine
from sim.runs.plan import Plan
from sim.runs.trial import FAILED, SEED, Trial, first_difference
from sim.strategy.state.fingerprint import digest

# Each mode stops at whichever comes first. Running out of time is a pass, so a slow strategy stays compiled.
_GAMES, _SECONDS = 24, 0.15
OUR_FAULT = "write it in a plainer way. The fault is the compiler's, so please report it"


def try_both_ways(plan: Plan, number: int, program: Program) -> None:
    """Withdraw the code of strategy `number` if it plays otherwise. A pass is remembered, on disk too."""
    translation, strategy = program.translation, plan.strategies[number]
    if translation.is_tried:
        return
    key = "pass-" + digest((engine().key, translation.text, type(strategy)))[:32]
    if cache.read(key) is None:
        expected = list(Trial(plan, number, compile=False).games(_GAMES, _SECONDS))
        native = Trial(plan, number, compile=True)
        game = first_difference(expected, native.games(len(expected), _SECONDS))
        if game is not None:
            difference = Unsupported(
                f"a difference between compiled and interpreted play in {'match' if plan.match else 'game'} "
                f"{game} of a trial against greedy, with seed={SEED} and duplicate=False",
                OUR_FAULT,
            )
            translation.fallback = fallback_of(strategy, None, difference)
        elif FAILED in expected[-1] and len(expected) == 1:
            return  # The run will raise the error. With other values the code may yet be tried.
        elif native.n_native:
            cache.write(key, b"")
    translation.is_tried = True
