"""`Rollouts`: what a choice is worth, found by playing imagined games to their end."""

from __future__ import annotations

import contextlib
import threading
from typing import Any, NamedTuple

import numpy as np

from sim.cards.cards import Card
from sim.compiler import Program, compile_strategy
from sim.compiler.registry import replaces
from sim.engine import layout as at
from sim.engine.determinization import NO_WORLD, NOTE_BYTES, ROLLOUT_NOTES, SPARE_NOTES
from sim.errors import InputError, whole_number
from sim.loading.names import StrategyLike, label, resolve
from sim.native import K
from sim.native.memory import address
from sim.play.driver import Seat
from sim.rules.rules import MOST_TURNS, Rules, variant_of
from sim.rules.spec import Choice, Variant
from sim.runs.plan import Options
from sim.strategy.notation import NO_WAY, check_playable, encode_choice, illegal
from sim.strategy.setup import most_moves, new_block, with_history
from sim.strategy.view import View

#: Python sees Ctrl-C only between calls to the engine.
_GAMES_A_CALL, _MOST_DRAWS = 16, 100_000


class Value(NamedTuple):
    """The means over the imagined games, for the seat that chose."""

    win_rate: float
    net_points: float


class Rollouts:
    """Plays out imagined games on the real engine. Keep one on `self`, or as a class attribute.

    After the choice, `policy` plays this seat and `opponents` (by default `policy`) the others. Each is a
    name, class or instance, and must compile.

    >>> import sim
    >>> view = sim.position("7h 8h 9h Kc 2d")
    >>> Rollouts("greedy").value(view, sim.Meld("7h 8h 9h"), n=1000, seed=1).win_rate > 0.5
    True
    """

    _NATIVE_HANDLE = True
    _FIELDS = ("_at",)

    def __init__(self, policy: StrategyLike = "greedy", opponents: StrategyLike | None = None) -> None:
        self._given = (policy, policy if opponents is None else opponents)
        # By thread and game. Compiled code may hold the address of any table made so far, so none is dropped.
        self._tables: dict[tuple[int, Variant], list[_Table]] = {}

    def value(self, view: View, choice: Choice | str, n: int, seed: int, draws: int | None = None) -> Value:
        """Makes `choice` in each of `n` games that agree with all that the seat knows.

        The choice is what a method would return: a bool or a number draws, knocks or drops, a card (or its
        text) is discarded, a play is made, and None stops playing. One `seed` gives the same games for every
        choice, so compare choices under one seed.

        The hidden hands are as good as the opponents' are by then in some sample games. `draws` is quicker
        and rougher: each opponent gets cards by chance, then draws that many more and keeps what helps.
        """
        if n < 1:
            raise ValueError("Roll-outs need n of 1 or more.")
        if draws is not None and not 0 <= draws <= _MOST_DRAWS:
            raise ValueError("Roll-outs need draws from 0 to 100,000.")
        n_draws = -1 if draws is None else draws
        if isinstance(choice, str):
            return _value(self, view, Card(choice), n, seed, n_draws)
        return _value(self, view, choice, n, seed, n_draws)

    def _table_at(self, variant: Variant) -> int:
        return self._table(variant).block.at

    def _table(self, variant: Variant) -> _Table:
        """This thread's table, made anew if a policy's code has changed."""
        tables = self._tables.setdefault((threading.get_ident(), variant), [])
        strategies = tables[-1].strategies if tables else [resolve(given) for given in self._given]
        programs = [compile_strategy(strategy, variant) for strategy in strategies]
        if not tables or tables[-1].programs != programs:
            tables.append(_Table(strategies, programs, variant))
        return tables[-1]

    def __getstate__(self) -> tuple[Any, Any]:
        policy, opponents = map(resolve, self._given)
        return policy, opponents

    def __setstate__(self, given: tuple[Any, Any]) -> None:
        self._given, self._tables = given, {}

    def __repr__(self) -> str:
        return f"Rollouts({', '.join(label(resolve(given)) for given in self._given)})"


class _GaveUp(Exception):
    """A policy's compiled code could not finish a game."""


def _natively(game: int, view: View, choice: Choice, n: int, seed: int, draws: int) -> Value:
    phase, reply = encode_choice(view, choice)
    for first in range(0, n, _GAMES_A_CALL):
        fault = K.roll_out(game, view._at, phase, reply, first, min(first + _GAMES_A_CALL, n), seed, draws)
        if fault == at.BAILED_OUT:
            raise _GaveUp
        if fault:
            raise InputError(NO_WAY if fault == NO_WORLD else illegal(fault, choice, view))
    return Value(K.rollout_total(game, at.ROLLOUT_WINS) / n, K.rollout_total(game, at.ROLLOUT_NET) / n)


def _value(rollouts: Rollouts, view: View, choice: Choice, n: int, seed: int, draws: int) -> Value:
    """If a policy's compiled code gives up, the same games are played with the interpreter's help."""
    check_playable(view)
    for name, number in {"n": n, "seed": seed, "draws": draws}.items():
        whole_number(name, number, -(2**63), 2**63 - 1)
    table = rollouts._table(variant_of(view.rules, view.n_players))
    with contextlib.suppress(_GaveUp):
        return _natively(table.block.at, view, choice, n, seed, draws)
    from sim.analysis.positions.determinization import Imagined  # It is slow to import, and seldom needed.

    policy, opponent = table.strategies
    plan = Options(seed=0, rules=view.rules).plan([policy, *[opponent] * (view.n_players - 1)])
    winners, nets, *_ = Imagined(plan).roll_out(view, choice, n, seed, draws)
    return Value(int((winners == view.seat).sum()) / n, int(nets[..., view.seat].sum()) / n)


# A compiled strategy has only real positions, and was given its table with its seat.
replaces(_value)(lambda rollouts, *question: _natively(rollouts._at, *question))


class _Table:
    """A game of its own, with the policy in binding 0 and an opponent in each of the others."""

    def __init__(self, strategies: list[Any], programs: list[Program], variant: Variant) -> None:
        for strategy, program in zip(strategies, programs, strict=True):
            if program.fallback:
                raise InputError(
                    f"A roll-out policy must compile, and {label(strategy)} does not. "
                    "sim.check_strategy shows why."
                )
        self.strategies, self.programs = strategies, programs
        sides = [0] + [1] * (at.MAX_PLAYERS - 1)
        self._seats = [Seat(strategies[side], True, variant) for side in sides]
        room = most_moves(MOST_TURNS) if any(seat.needs_history for seat in self._seats) else 0
        self.block = with_history(new_block(Rules(decks=variant.decks), at.MAX_PLAYERS), room)
        self._notes = np.empty((ROLLOUT_NOTES + SPARE_NOTES, at.MAX_PLAYERS, NOTE_BYTES), np.int8)
        self.block.words[at.NOTES] = address(self._notes)
        for number, seat in enumerate(self._seats):
            seat.bind(self.block.words, number)
