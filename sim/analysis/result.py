"""How the result of an analysis shows itself, in a terminal and in a notebook."""

from __future__ import annotations

import dataclasses
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import pandas as pd

from sim import report
from sim.analysis.stats.intervals import Estimate
from sim.text import one_line, paragraph, table_text

if TYPE_CHECKING:
    from matplotlib.typing import ColorType

#: A column whose name ends so holds shares, which are shown as percentages.
SHARES = ("rate", "share", "share_by_seat")

_INTERVAL = r"\(\S+ to \S+\)$"


class Look(TypedDict, total=False):
    """The keywords that every chart takes."""

    #: False for none. By default there is one, unless another chart of the figure has the same.
    legend: bool | None
    #: Your own title, or False for none.
    title: str | bool | None
    #: A list of colours, a colour map's name, or a dict of label (or player count) to colour.
    palette: str | Sequence[ColorType] | Mapping[Any, ColorType] | None


@dataclasses.dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(ABC):
    """A title, some sentences, some tables, and any text that must keep its lines."""

    table: pd.DataFrame
    seed: int

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _sentences(self) -> list[str]: ...

    def _frames(self) -> dict[str, pd.DataFrame]:
        return {}

    def _verbatim(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        parts = ["\n".join(paragraph(one_line(line)) for line in [self._heading(), *self._sentences()])]
        parts += [f"{paragraph(one_line(name))}\n{_as_text(frame)}" for name, frame in self._frames().items()]
        return "\n\n".join([*parts, *self._verbatim()])

    def _repr_html_(self) -> str:
        return report.result_html(self._heading(), [*self._sentences(), *self._verbatim()], self._frames())

    def _heading(self) -> str:
        return f"{self._title()} (seed {self.seed})"


def _as_text(frame: pd.DataFrame) -> str:
    """`frame` in as many blocks as the width needs. The columns before the first estimate start each one."""
    if frame.empty:
        return "(none)"
    columns, estimates = [], []
    for name, values in frame.items():
        cells = [f"{value:.4g}" if isinstance(value, float) else one_line(value) for value in values]
        estimates.append(any(re.search(_INTERVAL, cell) for cell in cells))
        is_figure = estimates[-1] or all(re.fullmatch(r"[-+\d.e%]+", cell) for cell in cells)
        width = max(map(len, [str(name), *cells]))
        columns.append([(cell.rjust if is_figure else cell.ljust)(width) for cell in [str(name), *cells]])
    return table_text(columns, max(estimates.index(True), 1) if any(estimates) else 1)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`table` for display: a named index becomes a column, and an estimate with its interval one text."""
    table = table.reset_index(drop=table.index.name is None)
    for name in [name for name in table if f"{name}_low" in table and f"{name}_high" in table]:
        rows = zip(table[name], table.pop(f"{name}_low"), table.pop(f"{name}_high"), strict=True)
        table[name] = [with_interval(Estimate(*row), str(name)) for row in rows]
    return table


def with_interval(estimate: Estimate, name: str) -> str:
    """Such as "52.1% (51.3 to 52.9)". The column's `name` says whether it is a rate, or a signed gain."""
    if math.isnan(estimate.value):
        return "-"
    unit = "%" if name.removesuffix("_gain").endswith(SHARES) else ""
    sign = "+" if name.endswith(("_gain", "net_points")) else ""
    value, low, high = figures(estimate, 100 if unit else 1, sign, 0 if name == "rating" else 1)
    return f"{value}{unit} ({low} to {high})"


def figures(estimate: Estimate, factor: float = 1, sign: str = "", decimals: int = 1) -> list[str]:
    """The three numbers times `factor`, with enough decimals to show the interval's width."""
    width = (estimate.high - estimate.low) * factor
    if 0 < width < math.inf:
        decimals = min(max(decimals, math.ceil(math.log10(2 / width))), 4)
    # An interval that excludes zero must not seem to touch it.
    nearest = min(abs(estimate.low), abs(estimate.high)) * factor
    while estimate.sign and decimals < 4 and round(nearest, decimals) == 0:
        decimals += 1
    return [f"{number * factor:{sign}z.{decimals}f}" for number in estimate]


def listed(words: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
