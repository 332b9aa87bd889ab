"""Single positions: the costliest, and one to show each rule. Imagined games price them: a fork is luck."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.analysis.decisions.extractors import FeatureReplay
from sim.analysis.equity import Equity
from sim.analysis.positions.determinization import Imagined
from sim.analysis.positions.playouts import Judge, Playouts
from sim.analysis.review.bench import Bench, overruler
from sim.analysis.review.forks import GAIN, GAME, MOVE, Evidence, decisions_in
from sim.analysis.review.rules import Rule
from sim.cards.cards import Card
from sim.engine import layout as at
from sim.errors import StrategyError
from sim.native import K
from sim.rules.rules import game_of
from sim.rules.spec import Choice, Decision, Feature
from sim.runs.replay import record_of
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.strategy.notation import action_text, arranged, choice_text, encode_choice
from sim.strategy.state.copies import Copier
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

#: A decision's game and move, its View, and some choices with the one made first.
_Suspect = tuple[int, int, View, list[Choice]]


class Example(NamedTuple):
    #: The hand's melds, and then its other cards.
    melds: list[str]
    loose: str
    #: What else the seat could see.
    setting: str
    made: str
    better: str

    @classmethod
    def of(cls, view: View, made: Choice, better: Choice, strategy: Strategy | None = None) -> Example:
        """`strategy` is as in `move_text`."""
        game, (melds, loose) = game_of(view.rules), arranged(view)
        facts = [f"turn {view.turn}", *(term.brief for term in game.terms(view) if term.brief)]
        if pile := view.discard_pile[0 if game.digs else -1 :]:
            cards = " ".join(map(str, pile))
            facts.append(f"the pile is {cards}" if game.digs else f"{cards} tops the pile")
        if fitting := view.lay_offs(view.hand.union(pile)):
            facts.append(f"{fitting} can be laid off")
        if any(view.scores):
            others = list(view.scores)
            facts.append(f"the score is {others.pop(view.seat)} against {', '.join(map(str, others))}")
        hand = list(map(str, melds)), " ".join(map(str, sorted(loose)))
        return cls(*hand, "; ".join(facts), move_text(view, made), move_text(view, better, strategy))

    def words(self) -> str:
        hand = " ".join([*(f"[{meld}]" for meld in self.melds), self.loose]).strip()
        return f"With {hand}, {self.better} rather than {self.made} ({self.setting})."


def move_text(view: View, choice: Choice, strategy: Strategy | None = None) -> str:
    """A choice as a verb. Where a decision follows the discard, this adds what `strategy` would do at it."""
    text = "hold back" if choice is None else action_text(choice_text(view, choice))
    game = game_of(view.rules)
    last = list(game.decisions.values())[-1]
    if strategy is None or not isinstance(choice, Card) or last.phase == at.DISCARD:
        return text
    after, answer = view.copy(), False
    after._words[at.PHASE], reply = encode_choice(after, choice)
    K.step(after._at, reply)
    if after.phase == last.name:
        player = Copier(strategy).fresh()
        player.start_game(view.copy())
        answer = getattr(player, last.method)(after)
    return f"{text} and {last.text(after, answer)}"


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
            judged = self._costliest(run, list(_suspects(bench, run, evidence, wanted)), _SIFT)
            for n_kept, n_rivals, n_games in (3 * most, _CONTENDERS, _PICK), (most, 1, _MEASURE):
                worst = [(game, move, one.view, one.contenders(n_rivals)) for game, move, one in judged]
                judged = self._costliest(run, worst[:n_kept], n_games)
        except StrategyError as error:
            bench.notes.append(
                "Single positions are not priced, because a strategy failed when it was started in the "
                f"middle of a game: {' '.join(str(error).splitlines()[:2])}"
            )
            judged = []
        rows, examples = [], []
        for game, move, one in judged:
            view, (made, better), loss = one.view, one.choices, one.loss()
            if loss.low > 0:
                texts = choice_text(view, made), choice_text(view, better)
                link = f"game-{game}.html#move={move - 1}"
                rows.append((game, move, view.phase, *texts, *loss, view.turn, str(view.hand), link))
                examples.append(Example.of(view, made, better, bench.strategy))
        return pd.DataFrame(rows, columns=[*_COLUMNS, "replay"]).astype(_TYPES), examples

    def example(self, rule: Rule, run: Run) -> Example | None:
        """A position of `run` in which the rule, or else its escort, changes the choice, if there is one."""
        found = _changed_by(rule, run, self._bench.label)
        if not found and rule.escort:
            found = _changed_by(Rule(rule.escort), run, self._bench.label)
        if not found:
            return None
        _, _, view, choices = found[0]
        with contextlib.suppress(StrategyError):  # Then the first will do.
            _, _, clearest = self._costliest(run, found, _SIFT)[0]
            view, choices = clearest.view, list(clearest.choices)
        return Example.of(view, *choices)

    def _costliest(self, run: Run, suspects: list[_Suspect], n_games: int) -> list[tuple[int, int, Playouts]]:
        """Plays each out. Gives the game, move and play-outs of each game's costliest, the worst first."""
        seats = run.players["strategy"].to_numpy().reshape(-1, run.n_players)
        judged = []
        for game, move, view, choices in suspects:
            judge = self._judge(tuple(np.roll(seats[game], -view.seat)[1:]))
            seed = self._bench.seed_for(f"{n_games} {game} {move}")
            judged.append((game, move, Playouts(judge, view, choices, n_games, seed)))
        judged.sort(key=lambda one: -one[2].lag())
        games = [game for game, _, _ in judged]
        return [judged[games.index(game)] for game in dict.fromkeys(games)]

    def _judge(self, labels: tuple[str, ...]) -> Judge:
        """For the table at which these opponents follow the reviewed strategy."""
        if labels not in self._judges:
            bench, options = self._bench, self._bench.options
            plan = options.plan([bench.strategy, *(bench.opponents[label] for label in labels)])
            order = [0, *(1 + labels.index(one) for one in bench.opponents)]
            self._judges[labels] = Judge(Imagined(plan, options.n_jobs), bench.aim, self._equity, order)
        return self._judges[labels]


def _suspects(bench: Bench, run: Run, evidence: Sequence[Evidence], wanted: int) -> Iterator[_Suspect]:
    """The decisions whose forks gained most: much was at stake there, and another choice did better."""
    if not evidence:
        return
    frames = {one.kind: one.forks.loc[one.forks[GAME] < run.n_games, [GAME, MOVE, GAIN]] for one in evidence}
    forks = pd.concat(frame[frame[GAIN] > 0].assign(kind=kind) for kind, frame in frames.items())
    forks = forks.sort_values(GAIN, ascending=False, kind="stable").drop_duplicates([GAME, MOVE, "kind"])
    for kind, picked in forks.head(wanted).groupby("kind"):
        decision = game_of(run.rules).decisions[str(kind)]
        positions = _positions(run, np.unique(picked[GAME]), decision, bench.label)
        for game, move in zip(picked[GAME].tolist(), picked[MOVE].tolist(), strict=True):
            view, choice = positions[game, move]
            yield game, move, view, [choice, *(other for other in decision.choices(view) if other != choice)]


def _changed_by(rule: Rule, run: Run, label: str) -> list[_Suspect]:
    """The first decisions at which the rule overrules the strategy. Patience is shown with a meld in hand."""
    decision, follow = game_of(run.rules).decisions[rule.kind], overruler((rule,), rule.kind)
    for start in range(0, run.n_games, _BATCH):
        positions = _positions(run, range(run.n_games)[start : start + _BATCH], decision, label)
        changed = (
            (game, move, view, [made, advised])
            for (game, move), (view, made) in positions.items()
            if (rule.remedy is not decision.patient or view.meldable())
            and (advised := follow(view, made, 1)) != made
        )
        if found := list(itertools.islice(changed, _CANDIDATES)):
            return found
    return []


def _positions(
    run: Run, games: range | np.ndarray, decision: Decision, label: str
) -> dict[tuple[int, int], tuple[View, Choice]]:
    """By game and move, what the seat saw and what it chose."""
    seen: list[tuple[View, Choice]] = []
    keeper = Feature("seen", "", own=lambda view, choice: seen.append((view.copy(), choice)))
    record = record_of(run, games)
    rows = decisions_in(record, label, FeatureReplay(record.variant, decision, (), [keeper], compile=False))
    return dict(zip(zip(rows[GAME], rows[MOVE], strict=True), seen, strict=True))
