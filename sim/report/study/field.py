"""Who takes part in a study, and how many games each line-up plays."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sim.analysis.measures import Measures
from sim.analysis.seating import free_label
from sim.compiler.reach import Reach
from sim.errors import InputError
from sim.game.rules import Rules
from sim.report.charts.palette import strategy_colours
from sim.runs.plan import checked_seed, make_plan
from sim.runs.rollouts import Rollouts
from sim.runs.run import Run
from sim.runs.simulation import simulate
from sim.strategy.base import METHODS, Strategy
from sim.strategy.lineup import resolve_lineup
from sim.strategy.names import builtins, resolve
from sim.strategy.parameters import REQUIRED, parameters

TABLE_SIZES = (2, 4, 6)

# What a seat adds to a game's cost, in games of compiled heuristics. They are constants, not timings, so
# that a seed gives the same report on every machine.
_INTERPRETED, _ROLLS_OUT = 50, 1000
_PILOT_GAMES, _USUAL_TURNS = 40, 30
_FULL = 8
# With fewer deals than this a line-up says next to nothing, however slow it is.
_FEWEST_DEALS = 10


@dataclasses.dataclass(frozen=True)
class Field:
    """The strategies of a study, and what all its games share. `named` are those that were asked for."""

    strategies: dict[str, Strategy]
    named: list[str]
    costs: dict[str, int]
    rules: Rules
    seed: int
    full: bool
    n_games: int | None
    n_jobs: int
    #: How many times longer than usual each strategy's games are.
    lengths: dict[str, int] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls, entries: Any, rules: Rules, seed: int | None, full: bool, n_games: int | None, n_jobs: int
    ) -> Field:
        """Check and compile the strategies. One alone is joined by the built-in heuristics."""
        strategies = resolve_lineup(entries) if entries else _heuristics()
        named = list(strategies)
        if len(named) == 1:
            strategies |= {name: other for name, other in _heuristics().items() if name not in strategies}
        seed, costs = checked_seed(seed), {}
        for label, strategy in strategies.items():
            lineup = {label: strategy, free_label("greedy", {label}): "greedy"}
            plan = make_plan(lineup, seed=seed, rules=rules, duplicate=True, compile=True, record=False)
            is_compiled = plan.prepare()[label]
            costs[label] = _ROLLS_OUT if _rolls_out(strategy) else 0 if is_compiled else _INTERPRETED
        return cls(strategies, named, costs, rules, seed, full, n_games, n_jobs)

    def of_built_ins(self) -> Field:
        """The same study with no strategies of its own, so that a label means the built-in of that name."""
        return dataclasses.replace(self, strategies={}, named=[], costs={})

    @property
    def colours(self) -> dict[str, str]:
        return strategy_colours(self.strategies)

    @property
    def table_sizes(self) -> list[int]:
        """The player counts to which the rules' hand size can be dealt."""
        return [n for n in TABLE_SIZES if can_deal(self.rules, n)]

    def strategy(self, label: str) -> Strategy:
        """The strategy of this label: one of the field, or else a built-in."""
        return self.strategies[label] if label in self.strategies else resolve(label)

    def pair(self, ranking: Sequence[str]) -> tuple[str, str]:
        """The two that play the questions about the game: the best of those named, and a yardstick.

        A strategy that plays roll-outs is too slow to answer them.
        """
        quick = [label for label in ranking if self.costs[label] < _ROLLS_OUT]
        stand_ins = [name for name in ("expert", "greedy", "counter", "high-card") if name not in ranking]
        first = next(iter([label for label in quick if label in self.named] or quick or stand_ins))
        others = [label for label in (*quick, *stand_ins) if label != first]
        return first, "greedy" if "greedy" in others[: len(quick)] else others[0]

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

    def seed_for(self, *purpose: object) -> int:
        """A seed for one part of the study, so that no part is judged on the deals of another."""
        return int.from_bytes(hashlib.sha256(repr((self.seed, *purpose)).encode()).digest()[:7])

    def play(self, lineup: Sequence[str], n_games: int, seed: int, rules: Rules | None = None) -> Measures:
        """Play a line-up in which a label may repeat. The result's labels are in the same order."""
        return Measures(self._run(lineup, n_games, seed, rules))

    def with_lengths(self) -> Field:
        """This field, knowing from a few games of self-play which strategies drag their games out."""
        seed, lengths = self.seed_for("pilot"), {}
        for label in self.strategies:
            if self.n_games is None and self.costs[label] < _ROLLS_OUT:
                turns = self._run([label, label], _PILOT_GAMES, seed).games["turns"]
                lengths[label] = max(int(turns.sum()) // (_PILOT_GAMES * _USUAL_TURNS), 1)
        return dataclasses.replace(self, lengths=lengths)

    def _cost(self, lineup: Sequence[str]) -> int:
        # A game lasts until its quickest player goes out.
        shortest = min(self.lengths.values(), default=1)
        length = min(self.lengths.get(label, shortest) for label in lineup)
        return length * (1 + sum(self.costs.get(label, 0) for label in lineup))

    def _run(self, lineup: Sequence[str], n_games: int, seed: int, rules: Rules | None = None) -> Run:
        seated: dict[str, Strategy] = {}
        for label in lineup:
            seated[free_label(label, set(seated))] = self.strategy(label)
        return simulate(
            seated,
            n_games,
            seed=seed,
            rules=rules or self.rules,
            n_jobs=self.n_jobs,
            record=False,
            duplicate=len(set(lineup)) > 1,
            progress=False,
        )

    def slow(self) -> Mapping[str, str]:
        """Why each slow strategy is slow."""
        reasons = {_INTERPRETED: "runs in the interpreter", _ROLLS_OUT: "plays roll-outs"}
        return {label: reasons[cost] for label, cost in self.costs.items() if cost}


def can_deal(rules: Rules, n_players: int) -> bool:
    try:
        rules.deal_size(n_players)
    except InputError:
        return False
    return True


def _heuristics() -> dict[str, Strategy]:
    """The built-ins, less those that are too slow to play unasked or that need a parameter."""
    ready = {name: resolve(cls) for name, cls in builtins().items() if not _needs_values(cls)}
    return {name: strategy for name, strategy in ready.items() if not _rolls_out(strategy)}


def _needs_values(cls: type[Strategy]) -> bool:
    return any(default is REQUIRED for default in parameters(cls).values())


def _rolls_out(strategy: Strategy) -> bool:
    """Whether its methods can reach a `Rollouts`: on `self`, in a global, or made on the spot."""
    reached = Reach(strategy, METHODS).values.values()
    return any(value is Rollouts or isinstance(value, Rollouts) for value in reached)
