"""Who takes part in a study, and how many games each line-up plays."""

import functools
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from types import FunctionType
from typing import Any

from sim.analysis.compare.deal_sizes import even_tables
from sim.analysis.metrics import Measures
from sim.analysis.playing import free_label
from sim.analysis.positions.rollouts import Rollouts
from sim.loading.names import Lineup, resolve, resolve_lineup
from sim.models.model import Model
from sim.rules.rules import can_deal, game_of
from sim.rules.spec import GameSpec
from sim.runs.plan import MatchRules, Options
from sim.runs.run import Run
from sim.runs.runner import Runner
from sim.runs.simulation import play
from sim.strategy.base import Strategy
from sim.strategy.state.code import names_in
from sim.strategy.state.fingerprint import reached

# What a seat adds to a game's cost, in games of compiled heuristics. They are constants, not timings, so
# that a seed gives the same report on every machine.
_HAS_MODEL, _INTERPRETED, _ROLLS_OUT = 35, 50, 1000
_REASONS = {_INTERPRETED: "runs in the interpreter", _ROLLS_OUT: "plays roll-outs"}
_PILOT_GAMES, _USUAL_TURNS = 40, 30
_FULL = 8
_DUEL_BUDGET, _GAMES_A_MATCH = 600_000, 4
# With fewer deals than this a line-up says next to nothing, however slow it is.
_FEWEST_DEALS = 10


class Field:
    """The strategies of a study, and what all its games share. Any other label names a built-in."""

    def __init__(
        self, entries: Lineup, options: Options, full: bool = False, n_games: int | None = None
    ) -> None:
        """Check and compile the strategies. One alone, or none, is joined by the built-ins."""
        self.options, self.full, self.n_games = options.quiet, full, n_games
        self.rules = options.rules
        self.strategies = resolve_lineup(entries) if entries else {}
        #: Those that were asked for.
        self.named = list(self.strategies)
        if len(self.named) < 2:
            others = {name: resolve(name) for name in self.game.field if name not in self.named}
            self.strategies |= {name: one for name, one in others.items() if _seat_cost(one) < _ROLLS_OUT}
        self.costs = {}
        for label, strategy in self.strategies.items():
            plan = options.plan({label: strategy, free_label("greedy", {label}): "greedy"})
            is_compiled = Runner(plan).prepare()[label]
            self.costs[label] = max(_seat_cost(strategy), 0 if is_compiled else _INTERPRETED)
        #: The player counts to which the rules' hand size can be dealt.
        self.table_sizes = [n for n in even_tables(self.game) if can_deal(self.rules, n)]
        #: The games played so far.
        self.n_played = 0

    @property
    def game(self) -> GameSpec:
        return game_of(self.rules)

    def strategy(self, label: str) -> Strategy:
        return self.strategies[label] if label in self.strategies else resolve(label)

    def rivals(self, ranking: Sequence[str]) -> tuple[str, str]:
        """The best of those named, and the best of the others: the stronger first."""
        able = self._able(ranking)
        first = next((label for label in able if label in self.named), able[0])
        a, b = sorted([first, next(label for label in able if label != first)], key=able.index)
        return a, b

    def pair(self, ranking: Sequence[str]) -> tuple[str, str]:
        """The two that play the questions about the game: the best named or heuristic, and a yardstick."""
        able = self._able(ranking)
        wanted = self.named or [label for label in able if not self.costs.get(label)]
        first = next((label for label in able if label in wanted), able[0])
        others = [label for label in able if label != first]
        return first, self.game.baseline if self.game.baseline in others else others[0]

    def size(self, budget: int, lineups: Iterable[Sequence[str]]) -> int:
        """How many games each of `lineups` plays, if together they may cost `budget` compiled games."""
        if self.n_games is not None:
            return self.n_games
        lineups = list(lineups)
        cost = sum(map(self._cost, lineups))
        games = max(budget * (_FULL if self.full else 1) // cost, _FEWEST_DEALS * max(map(len, lineups)))
        # Two leading digits, in whole deals for two, four and six players.
        step = 12 * 10 ** max(len(str(games)) - 3, 0)
        return -(-games // step) * step

    def options_for(self, *purpose: object) -> Options:
        """With a seed for one part of the study, so that no part is judged on the deals of another."""
        digest = hashlib.sha256(repr((self.options.seed, *purpose)).encode()).digest()
        return self.options.but(seed=int.from_bytes(digest[:7]))

    def run(self, lineup: Sequence[str | Strategy], count: int, options: Options, **how: Any) -> Run:
        """So many games or matches, with `how` for their plan. Labels may repeat, and keep their order."""
        seated: dict[str, Strategy] = {}
        for one in lineup:
            label, strategy = (one, self.strategy(one)) if isinstance(one, str) else (type(one).__name__, one)
            seated[free_label(label, set(seated))] = strategy
        is_mixed = any(one is not lineup[0] for one in lineup)
        run = play(options.plan(seated, duplicate=is_mixed, **how), count, options)
        self.n_played += run.n_games
        return run

    def duel(self, pair: Sequence[str | Strategy], like: Sequence[str], target: int | None) -> Run:
        """As many games, or matches, as the pair `like` plays, so that no result is given in two figures."""
        n_games = self.size(_DUEL_BUDGET, [like])
        count = -(-n_games // (2 * _GAMES_A_MATCH)) * 2 if target else n_games
        return self.run(
            pair, count, self.options_for("matches"), match=MatchRules(target) if target else None
        )

    def measure(self, lineup: Sequence[str | Strategy], n_games: int, *purpose: object) -> Measures:
        return Measures(self.run(lineup, n_games, self.options_for(*purpose)))

    @functools.cached_property
    def _lengths(self) -> dict[str, int]:
        """How far each strategy drags its games out, from a few of self-play."""
        options = self.options_for("pilot")
        quick = [one for one in self.strategies if self.costs[one] < _ROLLS_OUT]
        turns = {one: self.run([one, one], _PILOT_GAMES, options).games["turns"].mean() for one in quick}
        return {label: max(int(mean) // _USUAL_TURNS, 1) for label, mean in turns.items()}

    def slow(self) -> Mapping[str, str]:
        """Why each slow strategy is slow."""
        return {label: _REASONS[cost] for label, cost in self.costs.items() if cost in _REASONS}

    def _able(self, ranking: Sequence[str]) -> list[str]:
        """At least two strategies, best first. One that plays roll-outs is too slow: built-ins stand in."""
        quick = [label for label in ranking if self.costs[label] < _ROLLS_OUT]
        stand_ins = (self.game.strongest, self.game.baseline, self.game.holder, "counter")
        return [*quick, *(name for name in stand_ins if name and name not in ranking)][: max(len(quick), 2)]

    def _cost(self, lineup: Sequence[str]) -> int:
        # A game lasts until its quickest player goes out.
        shortest = min(self._lengths.values(), default=1)
        length = min(self._lengths.get(label, shortest) for label in lineup)
        return length * (self.game.effort + sum(self.costs.get(label, 0) for label in lineup))


def _seat_cost(strategy: Strategy) -> int:
    """A seat's cost, by whether its methods can reach `Rollouts` or a `Model`, however they hold it."""
    found = list(reached(strategy))
    names = {name for one in found if isinstance(one, FunctionType) for name in names_in(one)}
    if "Rollouts" in names or any(one is Rollouts for one in found):
        return _ROLLS_OUT
    return _HAS_MODEL if any(one is Model for one in found) else 0
