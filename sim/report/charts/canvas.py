"""What all charts share: the colours, the axes with their title and legend, and the caller's options.

Fonts, sizes and line widths come from matplotlib's rcParams. Nothing here changes those, or the size of a
figure that the caller made.
"""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Final, Literal, TypeVar

import numpy as np
from matplotlib import colormaps, rcParams, rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import offset_copy

from sim.analysis.result import Look
from sim.errors import InputError, shown, suggestion
from sim.text import chart_text, count

Key = TypeVar("Key", bound=Hashable)

NEUTRAL = "#8A8A8A"
#: Okabe and Ito's colours for colour-blind readers. None vanishes on white or on black.
BLUE, RED, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
# These lie far from those, and from each other, in simulated red and green blindness too.
_SPARE = ("#7B5CF0", "#55DD77", "#DDBBBB", "#1155BB", "#BBDD55")
# Other strategies borrow the colours of the built-ins that are absent, in this order.
_BUILT_IN = {
    "hoarder": ORANGE,
    "counter": GREEN,
    "defensive": PINK,
    "high-card": SKY,
    "expert": RED,
    "greedy": BLUE,
    "master": "#882233",
    "random": "#606060",
    "search": "#779955",
}
_PLAYER_COUNTS = {2: BLUE, 3: SKY, 4: ORANGE, 5: PINK, 6: GREEN}
# A map with more colours than this is a gradient, to be sampled evenly.
_MOST_DISTINCT = 20

#: The `gid` of a figure whose height a chart may set to fit.
FITTED = "rummy-sim"
# If the caller has changed any of these rcParams, we leave the frame and the grid alone.
_FRAME: Final = ("axes.spines.top", "axes.spines.right", "axes.spines.left", "axes.edgecolor", "axes.grid")
# In inches. A narrower chart has its legend below it, as has one with notes at its side.
_WIDE = 6.0
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
_LABEL_LINES = 4
# The mean width of a letter, as a share of the font's size. It errs on the wide side.
_LETTER = 0.56


def strategy_colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label. A built-in always has its own; the order of the labels does not matter."""
    labels = list(labels)
    free = [*(_BUILT_IN[name] for name in _BUILT_IN if name not in labels), *_SPARE]
    chosen = _BUILT_IN | dict(zip(sorted(set(labels) - set(_BUILT_IN), key=str), itertools.cycle(free)))
    return {label: chosen[label] for label in labels}


class Palette:
    """The caller's `palette=`, or else a colour cycle that the caller set in rcParams, or else ours."""

    def __init__(self, choice: Any = None) -> None:
        self._named: dict[object, str] = {}
        self._listed: list[str] = []
        self._map: Colormap | None = None
        try:
            if isinstance(choice, Mapping):
                self._named = {key: to_hex(colour) for key, colour in choice.items()}
            elif isinstance(choice, str | Colormap):
                self._map = colormaps.get_cmap(choice)
            elif choice is not None:
                first, *others = choice
                self._listed = [to_hex(colour) for colour in (first, *others)]
        except (TypeError, ValueError):
            raise InputError(
                "palette must be a list of colours, a dict of label to colour, or the name of a matplotlib "
                f"colour map such as 'Dark2', not {shown(choice)}."
            ) from None

    def strategies(self, labels: Iterable[str]) -> dict[str, str]:
        return self._over(strategy_colours(labels))

    def player_counts(self, counts: Iterable[int]) -> dict[int, str]:
        return self._over({n: _PLAYER_COUNTS[n] for n in counts})

    def series(self, names: Iterable[Key]) -> dict[Key, str]:
        """Colours for anything else, in order."""
        ours = itertools.cycle((BLUE, ORANGE, GREEN, PINK, SKY, RED, *_SPARE))
        return self._over(dict(zip(dict.fromkeys(names), ours, strict=False)))

    @property
    def main(self) -> str:
        """The colour of a chart that needs only one."""
        return self.series([""])[""]

    def gradient(self, default: str) -> Colormap:
        """The colours of a heat map."""
        if len(self._listed) > 1:
            return LinearSegmentedColormap.from_list("", self._listed)
        return self._map or colormaps[default]

    def _over(self, ours: dict[Key, str]) -> dict[Key, str]:
        listed, cycle = self._listed, rcParams["axes.prop_cycle"]
        if self._map is not None:
            is_gradient = self._map.N > _MOST_DISTINCT
            places = np.linspace(0.1, 0.9, len(ours)) if is_gradient else np.arange(self._map.N)
            listed = [to_hex(colour) for colour in self._map(places)]
        elif not listed and cycle != rcParamsDefault["axes.prop_cycle"]:
            listed = [to_hex(colour) for colour in cycle.by_key().get("color", [])]
        colours = ours | dict(zip(ours, itertools.cycle(listed), strict=False))
        return {key: self._named.get(key, colour) for key, colour in colours.items()}


def new_figure() -> Figure:
    """A pyplot figure of the size in rcParams. It is opaque, so it can be read in a notebook of any theme."""
    from matplotlib import pyplot

    figure = pyplot.figure(layout="constrained")
    if not figure.patch.get_facecolor()[3]:  # type: ignore[misc]
        figure.set_facecolor(rcParams["axes.facecolor"])
    return figure


def check_look(look: Look) -> Palette:
    """Refuse a keyword that no chart takes, or a wrong value. Returns the palette."""
    for name in look.keys() - Look.__annotations__.keys():
        hint = suggestion(name, Look.__annotations__)
        raise InputError(f"This chart takes no {name!r}.{hint} All take ax, legend, title and palette.")
    if look.get("legend") not in (None, True, False):
        raise InputError(f"legend must be True or False, not {shown(look['legend'])}.")
    if not isinstance(look.get("title"), str | bool | None):
        raise InputError(f"title must be text, or False for none, not {shown(look['title'])}.")
    return Palette(look.get("palette"))


class Canvas:
    """One chart, on `ax` or on a new figure. Draw on it with `marks`, then return `finish(...)`."""

    def __init__(self, ax: Axes | None, look: Look, grid: Literal["x", "y"] | None = "y") -> None:
        self.palette = check_look(look)
        if ax is None:
            ax = new_figure().add_subplot()
            ax.figure.set_gid(FITTED)
        elif not isinstance(ax, Axes):
            raise InputError(f"ax must be one matplotlib Axes, or left out, not {type(ax).__name__}.")
        self.ax = ax
        self.ink: str = rcParams["text.color"]
        #: The legend: each name, with what it stands for.
        self.keys: dict[str, Artist] = {}
        #: In inches, the height that the axes should have. None leaves it to the figure.
        self.height: float | None = None
        self._look = look
        self._figure = ax.figure.figure
        self._has_layout = self._figure.get_layout_engine() is not None
        #: In inches, the width of the chart with its labels.
        self.width = ax.bbox.width / self._figure.dpi
        if self._has_layout and (cell := ax.get_subplotspec()):
            self.width = ax.figure.bbox.width / self._figure.dpi * len(cell.colspan) / cell.get_geometry()[1]
        ax.set_axisbelow(True)
        if all(rcParams[key] == rcParamsDefault[key] for key in _FRAME):
            ax.spines[["top", "right"]].set_visible(False)
            ax.spines[:].set_color(NEUTRAL)
            ax.tick_params(color=NEUTRAL)
            if grid:
                ax.grid(axis=grid, color=NEUTRAL, alpha=0.25, linewidth=0.6)
        elif grid is None:
            ax.grid(False)

    def rows(self, names: Iterable[object], lines: float = 1.0) -> None:
        """Name the rows 0, 1, 2... from the top down. Each has room for `lines` lines of text."""
        size = rcParams["ytick.labelsize"]
        texts = [label(name, min(letters(0.42 * self.width, size), 32)) for name in names]
        lines = max([lines, *(text.count("\n") + 1 for text in texts)])
        self.height = (max(len(texts), 1) + 0.2) * (1.2 * lines + 0.8) * inches(size)
        self.ax.set_yticks(range(len(texts)), texts)
        self.ax.set_ylim(len(texts) - 0.4, -0.6)
        self.ax.tick_params(axis="y", length=0)
        self.ax.grid(False, axis="y")

    def percent(self, which: Literal["x", "y"] = "y") -> None:
        """Show the shares that are drawn on this axis as percentages, and end it by 100%."""
        axis = self.ax.xaxis if which == "x" else self.ax.yaxis
        low, high = axis.get_view_interval()
        floor = 0.0 if axis.get_data_interval()[0] >= 0 else -1.0
        self.ax.set(**{f"{which}lim": (max(low, floor), min(high, 1.0))})
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda x, _: f"{round(x * 100, 6) + 0:g}%".replace("-", "−")))

    def finish(self, title: str, n_games: int | None = None, *, x: str = "", y: str = "") -> Axes:
        """Add the title with its number of games, the labels of the axes and the legend, all as typed."""
        ax, dpi, size = self.ax, self._figure.dpi, rcParams["axes.labelsize"]
        chosen = self._look.get("title")
        if isinstance(chosen, str) or chosen is False:
            title = chosen or ""
        elif n_games is not None:
            title = f"{title} ({count(n_games)})"
        is_fitted = self._figure.get_gid() == FITTED and len(self._figure.axes) == 1
        if is_fitted and self.height is None:
            self.height = min(0.77 * rcParams["figure.figsize"][1], max(0.5 * self.width, 1.9))
        ax.set_ylabel(wrapped(y, letters(self.height or 0.85 * ax.bbox.height / dpi, size)))
        has_legend, beside = self._wants_legend(), None
        is_below = self._has_layout and (self.width < _WIDE or bool(ax.texts))
        if has_legend and not is_below:  # Without a layout, nothing would make room for it outside the axes.
            beside = self._legend(frameon=False, **_BESIDE) if self._has_layout else self._legend()
        room = self.width
        if self._has_layout:
            left, right, _ = self._margins()
            room -= abs(left - right) + 0.15  # Titles are centred on the axes.
        ax.set_title(wrapped(title, letters(room, rcParams["axes.titlesize"])))
        ax.set_xlabel(wrapped(x, letters(room, size)))
        if has_legend and is_below:
            self._legend_below(room)
        if is_fitted and self.height:
            tallest = max(self.height, beside.get_window_extent().height / dpi if beside else 0)
            self._figure.set_figheight(tallest + self._margins([] if beside else None)[2] + 0.15)
        return ax

    def _margins(self, others: list[Artist] | None = None) -> tuple[float, ...]:
        """In inches, the room that labels and `others` (by default all) take: left, right, and in height."""
        inner = self.ax.bbox
        whole = self.ax.get_tightbbox(bbox_extra_artists=others, for_layout_only=True) or inner
        pixels = (inner.x0 - whole.x0, whole.x1 - inner.x1, whole.height - inner.height)
        return tuple(margin / self._figure.dpi for margin in pixels)

    def _wants_legend(self) -> bool:
        if (wanted := self._look.get("legend")) is None:
            others = [other.get_legend() for other in self._figure.axes if other is not self.ax]
            wanted = not any(legend and legend.get_label() == self._legend_id() for legend in others)
        return bool(wanted and self.keys)

    def _legend_id(self) -> str:
        """Equal for two legends that say the same."""
        return repr({name: getattr(key, "get_color", key.get_alpha)() for name, key in self.keys.items()})

    def _legend_below(self, room: float) -> None:
        """Under the label of the x axis, in as many columns as fit."""
        ax, dpi, width = self.ax, self._figure.dpi, min(letters(room - 0.4, rcParams["legend.fontsize"]), 24)
        drop = (ax.bbox.y0 - (ax.xaxis.get_tightbbox() or ax.bbox).y0) / dpi
        anchor = offset_copy(ax.transAxes, self._figure, y=-drop)
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor}
        style = {"borderaxespad": 0.2, "columnspacing": 1, "frameon": False}
        for ncols in range(min(len(self.keys), 4), 0, -1):
            if self._legend(width, ncols=ncols, **place, **style).get_window_extent().width / dpi <= room:
                break

    def _legend(self, width: int = 24, **place: Any) -> Legend:
        # matplotlib drops a label that starts with "_", so the texts are set afterwards.
        legend = self.ax.legend(self.keys.values(), ["."] * len(self.keys), handlelength=1.5, **place)
        for entry, name in zip(legend.get_texts(), self.keys, strict=True):
            entry.set_text(label(name, width))
        legend.set_label(self._legend_id())
        return legend


def inches(size: float | str) -> float:
    """The height of a font, whose `size` is in points or a word such as "small"."""
    return FontProperties(size=size).get_size_in_points() / 72


def letters(room: float, size: float | str) -> int:
    """How many letters of this size fit in `room` inches."""
    return max(int(room / (_LETTER * inches(size))), 8)


def wrapped(text: str, width: int) -> str:
    """`text` as typed, in lines of `width` letters, broken between sentences or clauses if that suffices."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        # A number stays with the noun that it counts.
        paragraph = re.sub(r"(?<=\d) (?=(games?|players)\b)", "\0", paragraph)
        filled = textwrap.wrap(paragraph, width, break_on_hyphens=False)
        clauses = re.split(r"(?<=[.,:]) | (?=\()", paragraph)
        lines += clauses if len(clauses) == len(filled) and max(map(len, clauses)) <= width else filled
    return chart_text("\n".join(lines).replace("\0", " "))


def label(text: object, width: int = 24) -> str:
    """A strategy's label for a tick or a legend: as typed, on up to four lines.

    One that is longer still loses its middle, since labels tend to differ at their ends.
    """
    name, bracket, parameters = str(text).partition("(")
    # After a space, brackets hold a remark and not a call's parameters.
    is_long_call = len(name) < width < len(str(text)) and not name.endswith(" ")
    parts = [name + bracket, parameters] if is_long_call else [str(text)]
    lines = [line for part in parts for line in textwrap.wrap(part, width)]
    if len(lines) > _LABEL_LINES:
        lines = [*lines[: _LABEL_LINES - 1], "…" + " ".join(str(text).split())[1 - width :]]
    return chart_text("\n".join(lines))
