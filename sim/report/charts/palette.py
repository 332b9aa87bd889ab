"""Which colour each line and bar gets."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

import matplotlib
import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex

from sim.checks import shown
from sim.errors import InputError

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


def strategy_colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label. A built-in always has its own; the order of the labels does not matter."""
    labels = list(labels)
    free = [*(_BUILT_IN[name] for name in _BUILT_IN if name not in labels), *_SPARE]
    chosen = _BUILT_IN | dict(zip(sorted(set(labels) - set(_BUILT_IN), key=str), itertools.cycle(free)))
    return {label: chosen[label] for label in labels}


class Palette:
    """The caller's `palette=`, or else a colour cycle that the caller set in rcParams, or else ours."""

    def __init__(self, choice: object = None) -> None:
        self._named: dict[object, str] = {}
        self._listed: list[str] = []
        self._map: Colormap | None = None
        self._gradient: Colormap | None = None
        cycle = matplotlib.rcParams["axes.prop_cycle"]
        try:
            if isinstance(choice, Mapping):
                self._named = {key: to_hex(colour) for key, colour in choice.items()}
            elif isinstance(choice, str | Colormap):
                self._map = matplotlib.colormaps.get_cmap(choice)
            elif choice is not None:
                first, *others = choice  # type: ignore[misc]
                self._listed = [to_hex(colour) for colour in (first, *others)]  # type: ignore[has-type]
        except (TypeError, ValueError):
            raise InputError(
                "palette must be a list of colours, a dict of label to colour, or the name of a matplotlib "
                f"colour map such as 'Dark2', not {shown(choice)}."
            ) from None
        if self._map is None and len(self._listed) > 1:
            self._gradient = LinearSegmentedColormap.from_list("", self._listed)
        if not self._listed and cycle != matplotlib.rcParamsDefault["axes.prop_cycle"]:
            self._listed = [to_hex(colour) for colour in cycle.by_key().get("color", [])]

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
        return self._map or self._gradient or matplotlib.colormaps[default]

    def _over(self, ours: dict[Key, str]) -> dict[Key, str]:
        listed = self._listed
        if self._map is not None:
            is_gradient = self._map.N > _MOST_DISTINCT
            places = np.linspace(0.1, 0.9, len(ours)) if is_gradient else np.arange(self._map.N)
            listed = [to_hex(colour) for colour in self._map(places)]
        colours = ours | dict(zip(ours, itertools.cycle(listed), strict=False))
        return {key: self._named.get(key, colour) for key, colour in colours.items()}
