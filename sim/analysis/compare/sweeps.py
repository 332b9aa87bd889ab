"""`sweep`: how results change with a rule, the number of players or a strategy's parameter."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from sim import report
from sim.analysis.compare.sweep_grid import Cell, make_cell, read_grid, relabelled
from sim.analysis.measures import Measures, feat_rates
from sim.analysis.result import Look, Result, listed, readable
from sim.analysis.seating import SCORE_BYTES
from sim.analysis.stats.sums import pooled
from sim.analysis.warning import warn_once
from sim.checks import check_flags, shown
from sim.errors import InputError
from sim.loading.lineup import Lineup, resolve_lineup
from sim.runs.budget import fitting, game_bytes
from sim.runs.options import Options, Shared, plays
from sim.runs.progress import progress_bar
from sim.runs.run import Run
from sim.runs.simulation import play
from sim.strategy.state.fingerprint import fingerprint
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """The result of `sweep`.

    `table` has a row for each cell and strategy, and `cells` one for each cell, with the measures of the
    game as a whole. `skipped` lists the impossible cells, each with its `reason`.
    """

    grid: dict[str, list[Any]]
    n_games: int
    table: pd.DataFrame
    cells: pd.DataFrame
    skipped: pd.DataFrame
    seed: int

    def plot(
        self,
        ax: Axes | None = None,
        metric: str | None = None,
        strategy: str | None = None,
        kind: str | None = None,
        **look: Unpack[Look],
    ) -> Axes:
        """A column of `table` over the grid: by default the win rate, or the game length in self-play.

        `kind` is "line" or "heatmap". With two or more keys, a strategy's measure is that of `strategy`, by
        default the first.
        """
        return report.plot_sweep(self, ax, metric, strategy, kind, **look)

    def _title(self) -> str:
        return f"Sweep of {listed(list(self.grid))}"

    def _sentences(self) -> list[str]:
        lines = [f"{count(len(self.cells), 'cell')} of {count(self.n_games)}, all with the same seed."]
        for row in self.skipped.to_dict("records"):
            lines.append(f"Skipped {', '.join(f'{key}={row[key]}' for key in self.grid)}: {row['reason']}")
        if self.cells["winner_points"].isna().any():
            lines.append("A dash marks a mean of no games: nobody won, or every game hit the turn limit.")
        return lines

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
    duplicate: bool | None = None,
    measure: Callable[[Run], pd.DataFrame] | None = None,
    **shared: Unpack[Shared],
) -> Sweep:
    """Play `n_games` for each combination of the values in `grid`, all with the same seed.

    A key is a rule, "n_players", or a parameter, as "label.name" or by its name alone. With more seats than
    strategies the line-up repeats round the table, and a strategy's numbers are those of one of its seats.
    Deals are duplicated except in self-play, unless `duplicate` says otherwise. `measure(run)` can give your
    own rows for each cell.

    >>> len(sweep(["greedy", "random"], {"hand_size": [5, 7]}, n_games=100, seed=1).table)
    4
    """
    options = Options.of(**shared)
    strategies = resolve_lineup(lineup)
    axes = read_grid(grid, strategies, options.rules)
    if not isinstance(lineup, Mapping):
        axes, strategies = relabelled(axes, strategies)
    check_flags(duplicate=False if duplicate is None else duplicate)
    if measure is not None and not callable(measure):
        raise InputError(f"measure must be a function from a Run to a DataFrame, not {shown(measure)}.")

    keys = [axis.key for axis in axes]
    cells, skipped, most_bytes = [], [], 0.0
    for point in itertools.product(*(axis.values for axis in axes)):
        where = dict(zip(keys, map(_cell_value, point), strict=True))
        try:
            cell = make_cell(axes, point, strategies, options.rules)
            most_bytes = max(most_bytes, game_bytes(options.but(rules=cell.rules).plan(cell.lineup)))
            cells.append((where, cell))
        except InputError as error:
            skipped.append({**where, "reason": str(error)})
    if not cells:
        raise InputError(f"No cell of the grid can be played. {skipped[0]['reason']}")
    n_games = fitting("n_games", n_games, most_bytes + SCORE_BYTES)

    rows, wholes = [], []
    with progress_bar(len(cells) * n_games, "games", options.progress) as advance:
        for where, cell in cells:
            is_duplicate = not _is_self_play(cell) if duplicate is None else duplicate
            plan = options.but(rules=cell.rules).plan(cell.lineup, duplicate=is_duplicate)
            run = play(plan, n_games, options.quiet)
            measures = Measures(run)
            whole = _measure_game(measures)
            wholes.append({**where, "n_games": n_games, **whole})
            if measure is None:
                rows += [{**where, **own, **whole} for own in _measure_strategies(measures, cell.owners)]
            else:
                rows += [{**where, **own} for own in _records(measure(run))]
            advance(n_games)
    return Sweep(
        grid={axis.key: [_cell_value(value) for value in axis.values] for axis in axes},
        n_games=n_games,
        table=_frame(rows, keys),
        cells=_frame(wholes, keys),
        skipped=_frame(skipped, keys).reindex(columns=[*keys, "reason"]),
        seed=options.seed,
    )


def _is_self_play(cell: Cell) -> bool:
    return len({fingerprint(strategy) for strategy in cell.lineup.values()}) == 1


def _measure_strategies(measures: Measures, owners: dict[str, str]) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {
        label: {"strategy": label, "n_games": measures.n_games} for label in owners.values()
    }
    for name in ("win_rate", "points", "net_points", *feat_rates(measures.game)):
        seats = measures.by_strategy(name)
        for label, row in rows.items():
            row |= (
                pooled(seats[seated] for seated in owners if owners[seated] == label).estimate().columns(name)
            )
    return list(rows.values())


def _measure_game(measures: Measures) -> dict[str, float]:
    columns = {
        "turns": measures.whole("turns_before_limit"),
        "winner_points": measures.whole("winner_points"),
        **{f"any_{name}": measures.whole(name) for name in feat_rates(measures.game)},
        "stalemate_rate": measures.whole("stalemate_rate"),
        "first_seat_win_rate": measures.by_seat("win_rate")[0],
    }
    return {end: x for name, sums in columns.items() for end, x in sums.estimate().columns(name).items()}


def _records(frame: object) -> list[dict[Any, Any]]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"measure must return a DataFrame, as run.summary() does, not {shown(frame)}.")
    return frame.reset_index(drop=frame.index.names == [None]).to_dict("records")


def _cell_value(value: Any) -> Any:
    """A grid value as the table shows it: one that cannot be grouped by, such as an array, as its text."""
    return value if value is None or isinstance(value, int | float | str) else " ".join(str(value).split())


def _frame(rows: list[dict[Any, Any]], keys: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    for key in keys:
        values = [row[key] for row in rows]
        if None in values:  # hand_size=None is a value: pandas would make it NaN, and the others floats.
            frame[key] = pd.Series(values, dtype=object)
    return frame
