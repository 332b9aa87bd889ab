"""Finds figures in a study's sentences that its charts do not draw, or that its tables do not hold."""

import re

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure

_NUMBER = r"[+−]?\d[\d,]*(?:\.\d+)?"
_ESTIMATE = rf"({_NUMBER})(?:%|[a-z ]*) \(({_NUMBER}) to ({_NUMBER})\)"


def _value(text):
    return float(text.replace(",", "").replace("−", "-"))


def _rounds_to(numbers, text):
    """Which of the numbers are written so, as they are or in percent."""
    slack = 0.5001 * 10 ** -len(text.partition(".")[2])
    return (abs(numbers - _value(text)) <= slack) | (abs(100 * numbers - _value(text)) <= slack)


def _drawn(ax):
    """The lengths of the bars, the points of the lines, and the ends of the whiskers and the bands."""
    bars = [bar.get_width() for one in ax.containers if isinstance(one, BarContainer) for bar in one]
    points = [line.get_xydata().ravel() for line in ax.lines if line.get_transform() is ax.transData]
    ends = [
        path.vertices[:, 0 if isinstance(one, LineCollection) else 1]
        for one in ax.collections
        for path in one.get_paths()
    ]
    return np.concatenate([bars, *points, *ends])


def unfounded(sections, labels=()):
    """What is wrong, in words. A number may also name a row of the chart, or stand in its axis's label."""
    faults, titles = [], []
    for section in sections:
        tables = [table.data.reset_index().select_dtypes("number") for table in section.tables]
        held = np.concatenate([table.to_numpy(float).ravel() for table in tables])
        estimates = np.concatenate(
            [
                table[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
                for table in tables
                for name in table
                if f"{name}_low" in table
            ]
        )
        for text, chart in section.findings:
            drawn, named = held, re.findall(r"matches to (\d+)", text)
            if chart:
                chart.draw(ax := Figure().add_subplot())
                titles.append(ax.get_title())
                rows = [] if ax.get_ylabel() else [tick.get_text() for tick in ax.get_yticklabels()]
                drawn, named = _drawn(ax), re.findall(_NUMBER, " ".join([*rows, ax.get_xlabel()]))
            for label in sorted(labels, key=len, reverse=True):
                text = text.replace(label, "it")
            for figure in re.findall(_NUMBER, re.sub("“.*?”", "", text)):
                figure = figure.rstrip(",")
                if figure not in named and not all(_rounds_to(one, figure).any() for one in (drawn, held)):
                    faults.append(f"{figure} in {text!r}")
            for three in re.findall(_ESTIMATE, text):
                if not np.all(list(map(_rounds_to, estimates.T, three)), axis=0).any():
                    faults.append(f"{three} in {text!r}")
    return faults + [f"two charts are titled {title!r}" for title in titles if titles.count(title) > 1]
