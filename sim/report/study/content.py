"""What a report says, apart from how it is written out. All text here is plain text."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: In inches. Two charts stand side by side on a wide page, and one fills a narrow one.
CHART_WIDTH = 6.0


class Chart(NamedTuple):
    """`name` is its file's stem, and never comes from a label."""

    name: str
    draw: Callable[[Axes], object]
    height: float = 3.8


class Table(NamedTuple):
    """`data` goes to a CSV file, and `shown`, if given, on the page under `caption`."""

    name: str
    data: pd.DataFrame
    caption: str = ""
    shown: pd.DataFrame | None = None


@dataclasses.dataclass(frozen=True)
class Section:
    """A question, its short answer, the findings behind that, and how they were measured."""

    name: str
    question: str
    answer: str
    findings: Sequence[str]
    method: str
    charts: Sequence[Chart]
    tables: Sequence[Table]
    #: The games that were played for this section, and not for an earlier one.
    n_games: int = 0


@dataclasses.dataclass(frozen=True)
class Study:
    """A whole report. `players` gives a line on each strategy, and `rules` one on each topic."""

    title: str
    introduction: str
    sections: Sequence[Section]
    players: dict[str, str]
    colours: dict[str, str]
    rules: dict[str, str]
    limits: Sequence[str]
    seed: int
    command: str
