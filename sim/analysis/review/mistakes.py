"""The costliest single positions. Each is priced in imagined games, since one fork is mostly luck."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import FeatureReplay
from sim.analysis.positions.determinization import Imagined
from sim.analysis.review.bench import Bench
from sim.analysis.review.forks import GAIN, GAME, MOVE, Evidence
from sim.analysis.stats.intervals import Estimate, mean_interval
from sim.errors import StrategyError
from sim.play.notation import choice_text, legal_choices
from sim.rules.decision import Choice, Feature
from sim.rules.rules import game_of
from sim.runs.replay import Record, record_of
from sim.runs.run import Run
from sim.strategy.view import View

#: One position is looked at for this many games of the review, up to a limit.
_GAMES_A_SUSPECT, _MOST_SUSPECTS = 150, 300
#: The imagined games for each choice: to sift all the suspects, to pick among the best, and to measure again.
_SIFT, _PICK, _MEASURE = 24, 200, 2000
#: Of each position's choices, this many go on after the sifting.
_CONTENDERS = 3
COLUMNS = [
    "game",
    "move",
    "decision",
    "choice",
    "better",
    "loss",
    "loss_low",
    "loss_high",
    "turn",
    "hand",
    "replay",
]


@dataclass
class _Suspect:
    game: int
    move: int
    view: View
    choice: Choice
    #: The other choices, the best so far first, and what that one gains.
    others: list[Choice]
    loss: Estimate


def mistakes(bench: Bench, run: Run, evidence: Sequence[Evidence], n_mistakes: int) -> pd.DataFrame:
    """Up to `n_mistakes` positions of `run`, each from another game."""
    wanted = max(min(bench.n_games // _GAMES_A_SUSPECT, _MOST_SUSPECTS), 4 * n_mistakes) if n_mistakes else 0
    suspects = list(_suspects(bench, run, evidence, wanted))
    judge = _Judge(bench, run)
    try:
        suspects = judge.keep(suspects, _SIFT, 3 * n_mistakes, _CONTENDERS)
        suspects = judge.keep(suspects, _PICK, n_mistakes, 1)
        suspects = judge.keep(suspects, _MEASURE, n_mistakes, 1)
    except StrategyError as error:
        bench.notes.append(
            "Single positions are not priced, because a strategy failed when it was started in the middle of "
            f"a game: {' '.join(str(error).splitlines()[:2])}"
        )
        suspects = []
    rows = [
        (
            *(one.game, one.move, one.view.phase),
            *(choice_text(one.view, choice) for choice in (one.choice, one.others[0])),
            *(*one.loss, one.view.turn, str(one.view.hand), f"game-{one.game}.html#move={one.move}"),
        )
        for one in suspects
        if one.loss.low > 0
    ]
    kinds = dict.fromkeys(["game", "move", "turn"], int) | dict.fromkeys(
        ["loss", "loss_low", "loss_high"], float
    )
    return pd.DataFrame(rows, columns=COLUMNS).astype(kinds)


def _suspects(bench: Bench, run: Run, evidence: Sequence[Evidence], wanted: int) -> Iterator[_Suspect]:
    """The decisions whose forks gained most: much was at stake there, and another choice did better."""
    frames = [
        one.forks.loc[one.forks[GAME] < run.n_games, [GAME, MOVE, GAIN]].assign(kind=one.kind)
        for one in evidence
    ]
    if not frames:
        return
    forks = pd.concat(frames).sort_values(GAIN, ascending=False, kind="stable")
    forks = forks[forks[GAIN] > 0].drop_duplicates([GAME, MOVE, "kind"]).head(wanted)
    for kind, picked in forks.groupby("kind"):
        positions = _positions(record_of(run, np.unique(picked[GAME])), str(kind), bench.label)
        for game, move in zip(picked[GAME].tolist(), picked[MOVE].tolist(), strict=True):
            view, choice = positions[game, move]
            legal = [*view.plays, None] if kind == "play" else legal_choices(view)
            yield _Suspect(
                game, move, view, choice, [other for other in legal if other != choice], Estimate(0, 0, 0)
            )


def _positions(record: Record, kind: str, label: str) -> dict[tuple[int, int], tuple[View, Choice]]:
    """By game and move, what the seat saw and what it chose."""
    seen: list[tuple[View, Choice]] = []
    keeper = Feature("seen", "", own=lambda view, choice: seen.append((view.copy(), choice)))
    games = record.games["game"].tolist()
    places = [
        (games[place], int(move))
        for rows in FeatureReplay(game_of(record.rules).decisions[kind], (), [keeper], compile=False).through(
            record, label
        )
        for place, move in zip(rows["place"], rows["move"], strict=True)
    ]
    return dict(zip(places, seen, strict=True))


class _Judge:
    """Plays on from a position with the reviewed strategy and its real opponents."""

    def __init__(self, bench: Bench, run: Run) -> None:
        self._bench = bench
        self._seats = run.players["strategy"].to_numpy().reshape(-1, run.n_players)
        self._tables: dict[tuple[str, ...], Imagined] = {}

    def keep(self, suspects: list[_Suspect], n_games: int, most: int, n_others: int) -> list[_Suspect]:
        """Prices each on imagined games that are new to it, and keeps the costliest of each game."""
        for one in suspects:
            seed = self._bench.seed_for(f"{n_games} {one.game} {one.move}")
            outcomes = self._table(one).play(one.view, [one.choice, *one.others], n_games, seed)
            gains = outcomes.net_points[1:] - outcomes.net_points[0]
            order = np.argsort(-gains.mean(axis=1), kind="stable")
            one.others = [one.others[place] for place in order[:n_others]]
            one.loss = mean_interval(gains[order[0]], outcomes.units)
        by_game: dict[int, _Suspect] = {}
        for one in sorted(suspects, key=lambda one: -one.loss.value):
            by_game.setdefault(one.game, one)
        return list(by_game.values())[:most]

    def _table(self, suspect: _Suspect) -> Imagined:
        bench, labels = self._bench, tuple(np.roll(self._seats[suspect.game], -suspect.view.seat)[1:])
        if labels not in self._tables:
            opponents = [bench.opponents[label] for label in labels]
            self._tables[labels] = Imagined(
                bench.strategy, opponents, bench.options.rules, bench.options.compile
            )
        return self._tables[labels]
