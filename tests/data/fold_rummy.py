"""Fold Rummy: Basic Rummy in which, after each discard, a player may fold and pay a point a card.

`tests/games/test_new_game.py` puts this file in a copy of `sim/games`, and changes nothing else.
"""

from __future__ import annotations

import dataclasses
import sys

from sim.engine import layout as at
from sim.engine import loop, replay
from sim.engine.log import NO_CARDS, record
from sim.engine.loop import begin_turn
from sim.engine.move_generation import look_from, seat_after
from sim.games import basic, common
from sim.games.basic.turn import discard
from sim.native.kernel import Words, kernel, overrides_in
from sim.native.primitives import choose, count
from sim.rules.spec import Action, Ending, Remedy

FOLD, FOLDS, FOLDED = at.own_phase(), at.OWN_ACTION, len(basic.GAME.endings)


@kernel.instead_of(loop.take_discard)
def discard_and_ask(game: Words, index: int) -> int:
    seat = game[at.SEAT]
    fault = discard(game, index)
    if game[at.PHASE] == at.DRAW:  # The next turn must wait.
        game[at.TURN] -= 1
        game[at.PHASE] = FOLD
        look_from(game, seat)
    return fault


@kernel.instead_of(loop.take_own)
def fold(game: Words, reply: int) -> int:
    seat = game[at.SEAT]
    if not reply:
        begin_turn(game, seat_after(game, seat))
        return 0
    record(game, FOLDS, seat, NO_CARDS)
    for other in range(game[at.N_PLAYERS]):
        game[at.HAND_POINTS + other] = choose(other == seat, count(game[at.HAND]), 0)
        game[at.NET_POINTS + other] = choose(other == seat, -1, 1) * count(game[at.HAND])
    loop.end_with(game, FOLDED, seat_after(game, seat))
    return 0


@kernel.instead_of(replay.recorded_reply)
def recorded_fold(game: Words, log: Words) -> int:
    return (
        replay.next_action(log) == FOLDS if game[at.PHASE] == FOLD else replay.usual_recorded_reply(game, log)
    )


_FOLD = common.yes_or_no(
    FOLD,
    ("stay in", "fold"),
    name="fold",
    method="fold",
    default=lambda strategy, view: False,
    actions=("fold",),
    flag="folded",
    remedies=(Remedy("fold", "fold", "True"), Remedy("fold", "stay in", "False")),
)

GAME = dataclasses.replace(
    basic.GAME,
    name="fold",
    title="Fold Rummy",
    standard_deal={2: 7},
    presets={"fold": {"game": "fold"}},
    kernels={**basic.GAME.kernels, **overrides_in(sys.modules[__name__])},
    decisions=common.in_order(*basic.GAME.decisions.values(), _FOLD),
    actions={**basic.GAME.actions, "fold": Action(0, "folds")},
    endings={**basic.GAME.endings, "folded": Ending("saw a fold", "{winner} scores {points} for the fold.")},
    encoding=common.usual_encoding("stay in", "fold"),
)
