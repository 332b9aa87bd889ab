"""How the result of an analysis shows itself, in a terminal and in a notebook."""

from __future__ import annotations

import math
import textwrap
from abc import ABC, abstractmethod
from typing import Any

import pandas as pd

from sim.stats.intervals import Estimate

_WIDTH = 100


class Result(ABC):
    """A title, some sentences and some tables."""

    table: pd.DataFrame
    seed: int

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _sentences(self) -> list[str]: ...

    @abstractmethod
    def _frames(self) -> dict[str, pd.DataFrame]: ...

    def __repr__(self) -> str:
        sentences = (textwrap.fill(line, _WIDTH, break_on_hyphens=False) for line in self._sentences())
        parts = ["\n".join([self._heading(), *sentences])]
        parts += [f"{caption}\n{self._as_text(frame)}" for caption, frame in self._frames().items()]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        from sim.display.forms import result_html

        return result_html(self._heading(), self._sentences(), self._frames())

    def _heading(self) -> str:
        return f"{self._title()} (seed {self.seed})"

    def _as_text(self, frame: pd.DataFrame) -> str:
        return frame.to_string(index=False, na_rep="-")


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`table` for display: a named index becomes a column, and an estimate with its interval one text."""
    table = table.reset_index(drop=table.index.name is None)
    estimated = [name for name in table if f"{name}_low" in table and f"{name}_high" in table]
    ends = {f"{name}_{end}" for name in estimated for end in ("low", "high")}
    columns: dict[Any, Any] = {}
    for name in table:
        if name in estimated:
            rows = table[[name, f"{name}_low", f"{name}_high"]].itertuples(index=False)
            columns[name] = [with_interval(Estimate(*row), str(name)) for row in rows]
        elif name not in ends:
            columns[name] = table[name]
    return pd.DataFrame(columns)


def with_interval(estimate: Estimate, name: str) -> str:
    """Such as "52.1% (51.3 to 52.9)". The column's `name` says whether it is a rate, or a signed gain."""
    if math.isnan(estimate.value):
        return "-"
    unit = "%" if name.removesuffix("_gain").endswith(("rate", "share")) else ""
    sign = "+" if name.endswith(("_gain", "net_points")) else ""
    value, low, high = figures(estimate, 100 if unit else 1, sign, 0 if name == "rating" else 1)
    return f"{value}{unit} ({low} to {high})"


def figures(estimate: Estimate, factor: float = 1, sign: str = "", decimals: int = 1) -> list[str]:
    """The three numbers times `factor`, with enough decimals to show the interval's width."""
    width = (estimate.high - estimate.low) * factor
    if 0 < width < math.inf:
        decimals = min(max(decimals, math.ceil(math.log10(2 / width))), 4)
    return [f"{number * factor:{sign}.{decimals}f}" for number in estimate]


def listed(words: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
