"""Single positions: the costliest, and one to show each rule. Imagined games price them: a fork is luck."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import FeatureReplay
from sim.analysis.equity import Equity
from sim.analysis.positions.determinization import Imagined
from sim.analysis.positions.playouts import Judge, Playouts
from sim.analysis.review.bench import Bench
from sim.analysis.review.examples import Example
from sim.analysis.review.forks import GAIN, GAME, MOVE, Evidence
from sim.analysis.review.players import overruler
from sim.analysis.review.rules import Rule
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
#: A rule's example is the clearest of this many. They are looked for in batches of that many games.
_CANDIDATES, _BATCH = 12, 40
_COLUMNS = ["game", "move", "decision", "choice", "better", "loss", "loss_low", "loss_high", "turn", "hand"]
#: An empty table has these types too.
_TYPES = {"game": int, "move": int, "turn": int, "loss": float, "loss_low": float, "loss_high": float}

#: A decision's game and move, then its View and its choices with the one made first, or their play-outs.
_Suspect = tuple[int, int, View, list[Choice]]
_Judged = tuple[int, int, Playouts]


class Pricer:
    """Plays choices out, with the reviewed strategy and its real opponents playing on."""

    def __init__(self, bench: Bench, equity: Equity | None) -> None:
        self._bench, self._equity = bench, equity
        self._judges: dict[tuple[str, ...], Judge] = {}

    def mistakes(
        self, run: Run, evidence: Sequence[Evidence], most: int
    ) -> tuple[pd.DataFrame, list[Example]]:
        """Up to `most` positions of `run`, each from another game: as a table, and in words."""
        bench = self._bench
        wanted = max(min(bench.n_games // _GAMES_A_SUSPECT, _MOST_SUSPECTS), 4 * most) if most else 0
        try:
            judged = self._sifted(run, list(_suspects(bench, run, evidence, wanted)))
            for n_kept, n_rivals, n_games in (3 * most, _CONTENDERS, _PICK), (most, 1, _MEASURE):
                judged = [
                    (game, move, one.retest(n_rivals, n_games, bench.seed_for(f"{n_games} {game} {move}")))
                    for game, move, one in _costliest(judged)[:n_kept]
                ]
        except StrategyError as error:
            bench.note(
                "Single positions are not priced, because a strategy failed when it was started in the "
                f"middle of a game: {' '.join(str(error).splitlines()[:2])}"
            )
            judged = []
        rows, examples = [], []
        for game, move, one in _costliest(judged):
            view, (made, better), loss = one.view, one.choices, one.loss()
            if loss.low > 0:
                texts, link = (
                    (choice_text(view, each) for each in one.choices),
                    f"game-{game}.html#move={move - 1}",
                )
                rows.append((game, move, view.phase, *texts, *loss, view.turn, str(view.hand), link))
                examples.append(Example.of(view, made, better, bench.strategy))
        return pd.DataFrame(rows, columns=[*_COLUMNS, "replay"]).astype(_TYPES), examples

    def example(self, rule: Rule, run: Run) -> Example | None:
        """A position of `run` in which the rule, or else its escort, changes the choice, if there is one."""
        found = _changed_by(rule, run, self._bench.label)
        if not found and rule.escorted and rule.remedy.escort:
            found = _changed_by(Rule(rule.remedy.escort), run, self._bench.label)
        if not found:
            return None
        _, _, view, choices = found[0]
        with contextlib.suppress(StrategyError):  # Then the first will do.
            clearest = _costliest(self._sifted(run, found))[0][2]
            view, choices = clearest.view, list(clearest.choices)
        return Example.of(view, *choices)

    def _sifted(self, run: Run, suspects: Sequence[_Suspect]) -> list[_Judged]:
        bench, seats = self._bench, run.players["strategy"].to_numpy().reshape(-1, run.n_players)
        judged = []
        for game, move, view, choices in suspects:
            judge = self._judge(tuple(np.roll(seats[game], -view.seat)[1:]))
            seed = bench.seed_for(f"{_SIFT} {game} {move}")
            judged.append((game, move, Playouts(judge, view, choices, _SIFT, seed)))
        return judged

    def _judge(self, labels: tuple[str, ...]) -> Judge:
        """For the table at which these opponents follow the reviewed strategy."""
        if labels not in self._judges:
            bench, options = self._bench, self._bench.options
            opponents = [bench.opponents[label] for label in labels]
            imagined = Imagined(bench.strategy, opponents, options.rules, options.compile, options.n_jobs)
            order = [0, *(1 + labels.index(one) for one in bench.opponents)]
            self._judges[labels] = Judge(imagined, bench.aim, self._equity, order)
        return self._judges[labels]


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


def _changed_by(rule: Rule, run: Run, label: str) -> list[_Suspect]:
    """The first decisions at which the rule overrules the strategy. Patience is shown with a meld in hand."""
    decision, follow = game_of(run.rules).decisions[rule.kind], overruler((rule,), rule.kind)
    for start in range(0, run.n_games, _BATCH):
        positions = _positions(
            record_of(run, range(start, min(start + _BATCH, run.n_games))), decision, label
        )
        changed = (
            (game, move, view, [made, advised])
            for (game, move), (view, made) in positions.items()
            if (rule.remedy is not decision.patient or view.meldable())
            and (advised := follow(view, made, 1)) != made
        )
        if found := list(itertools.islice(changed, _CANDIDATES)):
            return found
    return []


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
