"""What a reviewed replay says of each move."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from sim.analysis.aim import Aim
from sim.analysis.review.mistakes import move_text
from sim.analysis.stats.intervals import Estimate
from sim.cards.cards import Card
from sim.runs.replay import Made
from sim.strategy.base import Strategy
from sim.strategy.notation import action_text


class Verdict(NamedTuple):
    seat: int
    #: The seat's chance to win after the move, with its interval.
    chance: list[float]
    #: What the move clearly cost, or else 0.
    loss: float
    words: str


def verdicts(decisions: Sequence[Made], costs: pd.DataFrame, aim: Aim, judge: Strategy) -> dict[int, Verdict]:
    """By move. Several decisions may share one: their mistakes add up, and the last has the chance."""
    found: dict[int, Verdict] = {}
    row: Any
    for (move, view, made), row in zip(decisions, costs.to_dict("records"), strict=True):
        earlier = found.get(move, Verdict(view.seat, [], 0, ""))
        chance = Estimate.read(row, "match_win_rate" if aim.is_match else "win_rate")
        loss, better = round(row["loss"] * aim.metric.factor, 1), row["better"]
        if loss > 0 and action_text(better) != better:
            better = "hold back and " * (not isinstance(made, Card)) + move_text(view, Card(better), judge)
        if loss > 0 and row["loss_low"] > 0:
            cost = aim.loss(Estimate.read(row, "loss"), brief=True)
            words = f"To {action_text(row['choice'])} cost {cost}. Better: {better}."
            loss, words = earlier.loss + loss, f"{earlier.words} {words}" if earlier.loss else words
        elif earlier.loss:
            loss, words = earlier.loss, earlier.words
        else:
            unsure = f"Too close to call. Perhaps better: {better}."
            loss, words = 0, unsure if loss > 0 else earlier.words or "No better choice was found."
        found[move] = Verdict(view.seat, [round(end, 3) for end in chance], loss, words)
    return found
