"""The costliest single positions. Each is priced in imagined games, since one fork is mostly luck."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import FeatureReplay
from sim.analysis.equity import Equity
from sim.analysis.positions.determinization import Imagined
from sim.analysis.positions.playouts import Judge, Playouts
from sim.analysis.review.bench import Bench
from sim.analysis.review.forks import GAIN, GAME, MOVE, Evidence
from sim.errors import StrategyError
from sim.rules.rules import game_of
from sim.rules.spec import Choice, Decision, Feature
from sim.runs.replay import Record, record_of
from sim.runs.run import Run
from sim.strategy.notation import choice_text
from sim.strategy.view import View

#: One position is looked at for this many games of the review, up to a limit.
_GAMES_A_SUSPECT, _MOST_SUSPECTS = 150, 300
#: The imagined games for each choice: to sift all the suspects, to pick among the best, and to measure again.
_SIFT, _PICK, _MEASURE = 24, 200, 2000
#: Of each position's choices, this many go on after the sifting.
_CONTENDERS = 3
_COLUMNS = ["game", "move", "decision", "choice", "better", "loss", "loss_low", "loss_high", "turn", "hand"]
#: An empty table has these types too.
_TYPES = {"game": int, "move": int, "turn": int, "loss": float, "loss_low": float, "loss_high": float}

#: A decision's game and move, then its View and its choices with the one made first, or their play-outs.
_Suspect = tuple[int, int, View, list[Choice]]
_Judged = tuple[int, int, Playouts]


def mistakes(
    bench: Bench, run: Run, equity: Equity | None, evidence: Sequence[Evidence], n_mistakes: int
) -> pd.DataFrame:
    """Up to `n_mistakes` positions of `run`, each from another game."""
    wanted = max(min(bench.n_games // _GAMES_A_SUSPECT, _MOST_SUSPECTS), 4 * n_mistakes) if n_mistakes else 0
    suspects = list(_suspects(bench, run, evidence, wanted))
    try:
        worst = _judge(bench, run, equity, suspects, n_mistakes)
    except StrategyError as error:
        bench.note(
            "Single positions are not priced, because a strategy failed when it was started in the middle of "
            f"a game: {' '.join(str(error).splitlines()[:2])}"
        )
        worst = []
    rows = [
        (
            *(game, move, one.view.phase, *(choice_text(one.view, choice) for choice in one.choices)),
            *(*one.loss(), one.view.turn, str(one.view.hand), f"game-{game}.html#move={move}"),
        )
        for game, move, one in worst
        if one.loss().low > 0
    ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "replay"]).astype(_TYPES)


def _judge(
    bench: Bench, run: Run, equity: Equity | None, suspects: Sequence[_Suspect], most: int
) -> list[_Judged]:
    """The costliest suspects, when the reviewed strategy and its real opponents play on."""
    seats = run.players["strategy"].to_numpy().reshape(-1, run.n_players)

    @functools.cache
    def table(*labels: str) -> Judge:
        opponents = [bench.opponents[label] for label in labels]
        options = bench.options
        imagined = Imagined(bench.strategy, opponents, options.rules, options.compile, options.n_jobs)
        return Judge(imagined, bench.aim, equity, [0, *(1 + labels.index(one) for one in bench.opponents)])

    judged = []
    for game, move, view, choices in suspects:
        its_table = table(*np.roll(seats[game], -view.seat)[1:])
        seed = bench.seed_for(f"{_SIFT} {game} {move}")
        judged.append((game, move, Playouts(its_table, view, choices, _SIFT, seed)))
    for n_kept, n_rivals, n_games in (3 * most, _CONTENDERS, _PICK), (most, 1, _MEASURE):
        judged = [
            (game, move, one.retest(n_rivals, n_games, bench.seed_for(f"{n_games} {game} {move}")))
            for game, move, one in _costliest(judged)[:n_kept]
        ]
    return _costliest(judged)


def _costliest(judged: Sequence[_Judged]) -> list[_Judged]:
    """The costliest decision of each game, the worst first."""
    by_game: dict[int, _Judged] = {}
    for game, move, played in sorted(judged, key=lambda one: -one[2].lag()):
        by_game.setdefault(game, (game, move, played))
    return list(by_game.values())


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
        decision = game_of(run.rules).decisions[str(kind)]
        positions = _positions(record_of(run, np.unique(picked[GAME])), decision, bench.label)
        for game, move in zip(picked[GAME].tolist(), picked[MOVE].tolist(), strict=True):
            view, choice = positions[game, move]
            yield game, move, view, [choice, *(other for other in decision.choices(view) if other != choice)]


def _positions(record: Record, decision: Decision, label: str) -> dict[tuple[int, int], tuple[View, Choice]]:
    """By game and move, what the seat saw and what it chose."""
    seen: list[tuple[View, Choice]] = []
    keeper = Feature("seen", "", own=lambda view, choice: seen.append((view.copy(), choice)))
    games = record.games["game"].tolist()
    places = [
        (games[place], int(move))
        for rows in FeatureReplay(record.variant, decision, (), [keeper], compile=False).through(
            record, label
        )
        for place, move in zip(rows["place"], rows["move"], strict=True)
    ]
    return dict(zip(places, seen, strict=True))
