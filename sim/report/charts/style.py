"""What all charts share: figures, colours, titles, labels and legends.

Nothing here changes matplotlib's settings or the size of a figure that the caller made.
"""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from sim.errors import InputError
from sim.text import chart_text, count

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH = 7.2
HEIGHT = 4.0
NEUTRAL = "#8A8A8A"
#: For bars of what is not a strategy.
PLAIN = "#7189A3"

# The first six are Okabe and Ito's colours for colour-blind readers. The others lie far from those, and from
# each other, in simulated red and green blindness too. None vanishes on white or on black.
_BUILT_IN_COLOURS = {
    "greedy": "#0072B2",
    "hoarder": "#E69F00",
    "counter": "#009E73",
    "expert": "#D55E00",
    "high-card": "#56B4E9",
    "defensive": "#CC79A7",
    "random": "#606060",
    "search": "#779955",
}
_SPARE_COLOURS = ("#7B5CF0", "#993311", "#55DD77", "#DDBBBB", "#1155BB", "#BBDD55")
# After two spare colours, other labels borrow those of absent built-ins, which are easier to tell apart.
_LENDERS = ("high-card", "defensive", "counter", "hoarder", "random", "expert", "greedy", "search")
_MARKERS = "osD^vPX*<>hp"
_LABEL_WIDTH = 24
_LABEL_LINES = 4


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label. A built-in always has its own; the order of the labels does not matter."""
    labels = list(labels)
    unused = [_BUILT_IN_COLOURS[name] for name in _LENDERS if name not in labels]
    free = [*_SPARE_COLOURS[:2], *unused, *_SPARE_COLOURS[2:]]
    others = sorted(set(labels) - set(_BUILT_IN_COLOURS), key=str)
    chosen = _BUILT_IN_COLOURS | dict(zip(others, itertools.cycle(free)))
    return {label: chosen[label] for label in labels}


def markers(labels: Iterable[str]) -> dict[str, str]:
    """A marker for each label, so that lines can be told apart without their colours."""
    return dict(zip(labels, itertools.cycle(_MARKERS)))


def shades(n: int) -> list[tuple[str, str]]:
    """A slate colour and a marker for each of `n` lines that are not strategies, strongest first."""
    from matplotlib.colors import LinearSegmentedColormap, to_hex

    ramp = LinearSegmentedColormap.from_list("", [ink(), "#4F6D8F", "#9DB4CC"])
    return [(to_hex(ramp(0.12 + 0.88 * i / max(n - 1, 1))), _MARKERS[i % len(_MARKERS)]) for i in range(n)]


def ink() -> str:
    """The colour of text in the matplotlib style in force."""
    import matplotlib

    return matplotlib.rcParams["text.color"]


def figure(size: tuple[float, float] = (WIDTH, HEIGHT)) -> Figure:
    """A new pyplot figure. It is opaque, so that its text can be read in a notebook of any theme."""
    import matplotlib
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained", facecolor=matplotlib.rcParams["axes.facecolor"])


def axes(ax: Axes | None = None, size: tuple[float, float] = (WIDTH, HEIGHT), grid: str | None = "y") -> Axes:
    """`ax`, or new axes of `size` inches, with a light frame and grid lines across "x", "y" or neither."""
    from matplotlib.axes import Axes

    if ax is None:
        ax = figure(size).add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(
            f"ax must be one matplotlib Axes, not {type(ax).__name__}: pick one or leave it out."
        )
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(NEUTRAL)
    ax.tick_params(color=NEUTRAL, labelsize=9.5)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(axis=grid, color=NEUTRAL, alpha=0.25, linewidth=0.6)  # type: ignore[arg-type]
    return ax


def title(ax: Axes, text: str, n_games: int | None = None) -> None:
    """Set the title, as typed, followed by the number of games, and wrapped to the width of the axes."""
    if n_games is not None:
        text = f"{text} ({count(n_games)})".replace(f"{n_games:,} game", f"{n_games:,}\0game")
    # Labels at the left may yet take a third of the width.
    width = max(20, int(inches_wide(ax) * 9.5))
    lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, width)]
    ax.set_title(chart_text("\n".join(lines).replace("\0", " ")), fontsize=11, fontweight="bold", pad=9)


def caption(ax: Axes, text: str) -> None:
    """Label the x axis, as typed, wrapped to the width of the axes: if it can be, between its clauses."""
    width = max(24, int(inches_wide(ax) * 12))
    clauses = [text] if len(text) <= width else re.split(r"(?<=\.) " if ". " in text else "(?<=,) ", text)
    ax.set_xlabel(chart_text("\n".join(textwrap.fill(clause, width) for clause in clauses)), fontsize=9.5)


def label(text: object, width: int = _LABEL_WIDTH) -> str:
    """A strategy's label for a tick or a legend: as typed, on up to four lines.

    One that is longer still loses its middle, since labels tend to differ at their ends.
    """
    name, bracket, parameters = str(text).partition("(")
    parts = [name + bracket, parameters] if len(name) < width < len(str(text)) else [str(text)]
    lines = [line for part in parts for line in textwrap.wrap(part, width)]
    if len(lines) > _LABEL_LINES:
        lines = [*lines[: _LABEL_LINES - 1], "…" + " ".join(str(text).split())[1 - width :]]
    return chart_text("\n".join(lines))


def legend(ax: Axes, handles: Sequence[Any], labels: Iterable[object], heading: str | None = None) -> None:
    """A legend that shows labels as typed, `_x` too: beside the axes, unless it would be cut off there."""
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    box = ax.legend(
        handles,
        ["."] * len(handles),
        title=None if heading is None else label(heading),
        frameon=not makes_room(ax),
        fontsize=9,
        title_fontsize=9,
        alignment="left",
        **(beside if makes_room(ax) else {"loc": "best"}),
    )
    for entry, text in zip(box.get_texts(), labels, strict=True):
        entry.set_text(label(text))


def legend_size(labels: Iterable[object], width: float = WIDTH) -> tuple[float, float]:
    """The size of a figure that is tall enough for a legend of `labels` and one entry more."""
    return width, max(HEIGHT, 1.6 + sum(0.15 * label(text).count("\n") + 0.21 for text in labels))


def percent(ax: Axes, which: str = "y") -> None:
    """Show the shares on the "x" or "y" axis as percentages."""
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda share, _: f"{round(share * 100, 6) + 0:g}%".replace("-", "−"))
    )


def makes_room(ax: Axes) -> bool:
    """Whether the figure has a layout that makes room for what is drawn beside the axes."""
    return ax.figure.figure.get_layout_engine() is not None


def inches_wide(ax: Axes) -> float:
    """The width of the axes, before the layout makes room for their labels."""
    return ax.bbox.width / ax.figure.dpi
