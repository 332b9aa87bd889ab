"""`sweep`: how results change with a rule, the number of players or a strategy's parameter."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from sim import report
from sim.analysis.aim import Aim, AimedResult
from sim.analysis.metrics import Measures, win_kind_rates
from sim.analysis.playing import SCORE_BYTES, free_label, warn_once
from sim.analysis.result import Look, listed, readable
from sim.analysis.stats.intervals import columns_of, pooled
from sim.errors import InputError, check_flags, shown, suggestion
from sim.loading.names import Lineup, resolve_lineup
from sim.rules.options import plain_word
from sim.rules.rules import OPTIONS, Rules, game_of, refuse_if_lacking
from sim.runs.budget import fitting, game_bytes
from sim.runs.plan import DealLike, Options, Shared, deal_words, plays
from sim.runs.run import Run
from sim.runs.simulation import play_games, progress_bar
from sim.strategy.base import Strategy
from sim.strategy.base import label as label_of
from sim.strategy.parameters import parameters, refuse_unannotated, with_parameters
from sim.strategy.state.fingerprint import fingerprint
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The most cells in a grid, and the most values or trials in a search.
MOST_VALUES = 100_000
_Grid = dict[str, list[Any]]
#: What a key of the grid names: a rule or "n_players", or a parameter and the label of its strategy.
_Target = tuple[str, str | None]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Sweep(AimedResult):
    """The result of `sweep`.

    `table` has a row for each cell and strategy, and `cells` one for each cell, with the measures of the
    game as a whole. `skipped` lists the impossible cells, each with its `reason`.
    """

    grid: _Grid
    _deal: str
    n_games: int
    cells: pd.DataFrame
    skipped: pd.DataFrame

    def plot(
        self,
        ax: Axes | None = None,
        metric: str | None = None,
        strategy: str | None = None,
        kind: str | None = None,
        **look: Unpack[Look],
    ) -> Axes:
        """A column of `table` over the grid: by default the sweep's metric, or the game length in self-play.

        `kind` is "line" or "heatmap". With two or more keys, a strategy's measure is that of `strategy`, by
        default the first.
        """
        return report.plot_sweep(self, ax, metric, strategy, kind, look)

    def _title(self) -> str:
        return f"Sweep of {listed(list(self.grid))}"

    def _sentences(self) -> list[str]:
        each = count(self.n_games) + (f" in {self._aim.matches}" if self.target else "")
        lines = [*self._finding(), f"{count(len(self.cells), 'cell')} of {each}, all with the same seed."]
        lines += [f"In these games {self._deal}."] * bool(self._deal)
        for row in self.skipped.to_dict("records"):
            lines.append(f"Skipped {', '.join(f'{key}={row[key]}' for key in self.grid)}: {row['reason']}")
        if self.cells["winner_points"].isna().any():
            lines.append("A dash marks a mean of no games: nobody won, or every game hit the turn limit.")
        return lines

    def _finding(self) -> list[str]:
        """The range of the first strategy's results. No cell is named, since luck helps to pick the best."""
        aim, needed = self._aim, {"strategy", *(one.name for one in self._aim.metrics)}
        if not needed <= set(self.table) or self.table["strategy"].nunique() < 2:
            return []
        first, *others = map(str, self.table["strategy"].unique())
        own = self.table[self.table["strategy"] == first]

        def span(name: str, style: str) -> str:
            return " to ".join(dict.fromkeys(f"{end:{style}}" for end in (own[name].min(), own[name].max())))

        wins, points = span("win_rate", ".0%"), f"nets {span('net_points', '+z.1f')} points a game"
        lead = f"Over the grid, against {listed(others)}, {first}"
        if not aim.is_match:
            parts = [f"wins {wins} of the games", points][:: -1 if aim.metric.unit else 1]
            return [f"{lead} {listed(parts)}."]
        matches = f"{lead} wins {span(self.metric, '.0%')} of the {aim.matches}."
        return [f"{matches} {aim.of_games}, it wins {wins} and {points}."]

    def _frames(self) -> dict[str, pd.DataFrame]:
        of_cells = [name for name in self.cells if name not in self.grid]
        own = readable(self.table).drop(columns=["points", *of_cells], errors="ignore")
        whole = readable(self.cells).drop(columns=["n_games", "first_seat_win_rate"])
        return {"The strategies, with 95% intervals": own, "The game": whole}


@plays()
@warn_once()
def sweep(
    lineup: Lineup,
    grid: Mapping[str, Any],
    *,
    n_games: int = 10_000,
    metric: str | None = None,
    target: int | None = None,
    deal: DealLike = None,
    duplicate: bool | None = None,
    measure: Callable[[Run], pd.DataFrame] | None = None,
    **shared: Unpack[Shared],
) -> Sweep:
    """Play `n_games` for each combination of the values in `grid`, all with the same seed.

    A key is a rule, "n_players", or a parameter, as "label.name" or by its name alone. With more seats than
    strategies the line-up repeats round the table, and a strategy's numbers are those of one of its seats.
    Deals are duplicated except in self-play, unless `duplicate` says otherwise. `measure(run)` can give your
    own rows for each cell. `metric` and `target` are as in `compare`: by default the games are played in
    whole matches. `deal` is as in `play_matches`, and goes to a strategy's first seat.

    >>> len(sweep(["greedy", "random"], {"hand_size": [5, 7]}, n_games=100, seed=1).table)
    4
    """
    options = Options(**shared)
    aim, strategies = Aim.of(metric, target, options.rules), resolve_lineup(lineup)
    grid, targets = _read_grid(grid, strategies, options.rules)
    if not isinstance(lineup, Mapping):
        labels = _shorter_labels(targets, strategies)
        targets = [(name, label and labels[label]) for name, label in targets]
        strategies = {labels[label]: strategy for label, strategy in strategies.items()}
        deal = {labels.get(key, key): deal[key] for key in deal} if isinstance(deal, Mapping) else deal
    check_flags(duplicate=False if duplicate is None else duplicate)
    if measure is not None and not callable(measure):
        raise InputError(f"measure must be a function from a Run to a DataFrame, not {shown(measure)}.")

    cells, skipped = [], []
    for point in itertools.product(*grid.values()):
        where = dict(zip(grid, map(_cell_value, point), strict=True))
        try:
            rules, changed, owners = _make_cell(targets, point, strategies, options.rules)
            is_mixed = len(set(map(fingerprint, changed.values()))) > 1 if duplicate is None else duplicate
            seats = {seated: changed[label] for seated, label in owners.items()}
            plan = aim.plan(options.but(rules=rules), seats, duplicate=is_mixed, deal=deal)
            cells.append((where, owners, plan))
        except InputError as error:
            skipped.append({**where, "reason": str(error)})
    if not cells:
        raise InputError(f"No cell of the grid can be played. {skipped[0]['reason']}")
    n_games = fitting("n_games", n_games, max(game_bytes(plan) for *_, plan in cells) + SCORE_BYTES)

    rows, wholes = [], []
    with progress_bar(len(cells) * n_games, "games", options.progress) as advance:
        for where, owners, plan in cells:
            run = play_games(plan, n_games, options.quiet)
            measures = Measures(run)
            whole = _measure_game(measures)
            wholes.append({**where, "n_games": run.n_games, **whole})
            if measure is None:
                rows += [{**where, **own, **whole} for own in _measure_strategies(measures, owners, aim)]
            else:
                rows += [{**where, **own} for own in _records(measure(run))]
            advance(n_games)
    return Sweep(
        grid={key: list(map(_cell_value, values)) for key, values in grid.items()},
        _aim=aim,
        _deal=deal_words(plan.deal, bool(aim.target)) if plan.deal else "",
        n_games=n_games,
        table=_frame(rows, grid),
        cells=_frame(wholes, grid),
        skipped=_frame(skipped, grid).reindex(columns=[*grid, "reason"]),
        seed=options.seed,
    )


def _read_grid(grid: object, lineup: dict[str, Strategy], rules: Rules) -> tuple[_Grid, list[_Target]]:
    """The grid with distinct values, and what each of its keys names."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(f"grid must be a dict such as {{'hand_size': [5, 7, 10]}}, not {shown(grid)}.")
    read, targets = {}, []
    for key, values in grid.items():
        name, label = _target(str(key), lineup, rules)
        if (name, label) in targets:
            raise InputError(f"The grid names {name} twice: put all its values in one list.")
        targets.append((name, label))
        distinct = {repr(value): value for value in listed_values(key, values, "give a list of values")}
        read[name if label is None else str(key)] = list(distinct.values())
    fitting("The number of cells in the grid", math.prod(map(len, read.values())), most=MOST_VALUES)
    return read, targets


def listed_values(key: object, values: object, advice: str) -> list[Any]:
    """The values to try, with NumPy's scalars as Python's. None, too many or endless ones are refused."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"Cannot try {shown(values)} for {shown(key)}: {advice}.")
    first = list(itertools.islice(values, MOST_VALUES + 1))
    if not first:
        raise InputError(f"There are no values for {shown(key)}: {advice}.")
    if len(first) > MOST_VALUES:
        raise InputError(f"There are too many values for {shown(key)}: the limit is {MOST_VALUES:,}.")
    plain = [value.item() if isinstance(value, np.generic) else value for value in first]
    if isinstance(values, set | frozenset):
        plain.sort(key=lambda value: (str(type(value)), value))
    return plain


def _shorter_labels(targets: list[_Target], lineup: dict[str, Strategy]) -> dict[str, str]:
    """For each generated label, one without the swept parameters, as those values are not played."""
    labels = {label: label for label in lineup}
    for label, strategy in lineup.items():
        swept = [name for name, owner in targets if owner == label]
        shorter = label_of(strategy, without=swept) + label.removeprefix(label_of(strategy))
        if shorter != label:
            labels[label] = free_label(shorter, set(labels.values()))
    return labels


def _make_cell(
    targets: list[_Target], point: tuple[Any, ...], lineup: dict[str, Strategy], rules: Rules
) -> tuple[Rules, dict[str, Strategy], dict[str, str]]:
    """The rules and the line-up at a point, and whose each seated label is. May raise InputError."""
    changes: dict[str | None, dict[str, Any]] = {label: {} for label in (None, *lineup)}
    for (name, owner), value in zip(targets, point, strict=True):
        changes[owner][name] = value
    n_players = changes[None].pop("n_players", len(lineup))
    rules = rules.replace(**changes[None])
    rules.deal_size(n_players)
    if n_players < len(lineup):
        raise InputError(f"{len(lineup)} strategies do not fit {n_players} seats: shorten the line-up.")

    changed = {
        label: with_parameters(strategy, **changes[label]) if changes[label] else strategy
        for label, strategy in lineup.items()
    }
    owners: dict[str, str] = {}
    for label in itertools.islice(itertools.cycle(lineup), n_players):
        owners[free_label(label, set(owners))] = label
    return rules, changed, owners


def _target(key: str, lineup: dict[str, Strategy], rules: Rules) -> _Target:
    if plain_word(key) in (*OPTIONS, "n_players"):
        return plain_word(key), None
    full = {f"{label}.{name}": (name, label) for label, one in lineup.items() for name in parameters(one)}
    if key in full:
        return full[key]
    # "hoarder.patience" also finds the parameter of a strategy labelled "hoarder(patience=3)" or "hoarder#1".
    matches = [spelt for spelt, (name, label) in full.items() if key in (name, f"{_stem(label)}.{name}")]
    if len(matches) == 1:
        return full[matches[0]]
    if matches:
        raise InputError(f"Several strategies have {shown(key)}: write {' or '.join(map(repr, matches))}.")
    owner, _, attribute = key.rpartition(".")
    for label, strategy in lineup.items():
        if owner in ("", label, _stem(label)):
            refuse_unannotated(type(strategy), attribute)
    refuse_if_lacking(key)
    names = ["n_players", *game_of(rules).options, *full]
    nearest = suggestion(key, [*names, *(name for name, _ in full.values())])
    raise InputError(f"Cannot sweep {shown(key)}.{nearest} The grid takes {', '.join(names)}.")


def _stem(label: str) -> str:
    return label.partition("(")[0].partition("#")[0]


def _measure_strategies(measures: Measures, owners: dict[str, str], aim: Aim) -> list[dict[str, Any]]:
    names = ["match_win_rate"] * bool(aim.target) + ["win_rate", "points", "net_points"]
    names += win_kind_rates(measures.game)
    found, rows = {name: measures.by_strategy(name) for name in names}, []
    for label in dict.fromkeys(owners.values()):
        seats = [seated for seated in owners if owners[seated] == label]
        own = {name: pooled(found[name][seated] for seated in seats) for name in names}
        rows.append({"strategy": label, "n_games": measures.n_games, **columns_of(own)})
    return rows


def _measure_game(measures: Measures) -> dict[str, float]:
    columns = {
        "turns": measures.whole("turns_before_limit"),
        "winner_points": measures.whole("winner_points"),
        **{f"any_{name}": measures.whole(name) for name in win_kind_rates(measures.game)},
        "stalemate_rate": measures.whole("stalemate_rate"),
        "first_seat_win_rate": measures.by_seat("win_rate")[0],
    }
    return columns_of(columns)


def _records(frame: object) -> list[dict[Any, Any]]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"measure must return a DataFrame, as run.summary() does, not {shown(frame)}.")
    return frame.reset_index(drop=frame.index.names == [None]).to_dict("records")


def _cell_value(value: Any) -> Any:
    """A grid value as the table shows it: one that cannot be grouped by, such as an array, as its text."""
    return value if value is None or isinstance(value, int | float | str) else " ".join(str(value).split())


def _frame(rows: list[dict[Any, Any]], keys: Iterable[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    for key in keys:
        values = [row[key] for row in rows]
        if None in values:  # hand_size=None is a value: pandas would make it NaN, and the others floats.
            frame[key] = pd.Series(values, dtype=object)
    return frame
