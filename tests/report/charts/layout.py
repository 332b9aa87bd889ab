"""Finds text that is cut off or drawn over other text."""

import itertools

from matplotlib.figure import Figure

LONG_LABELS = [
    "greedy",
    "MyVeryOwnStrategy(bonus=2.5, patience=12, memory=30, weights=(1, 2, 3), careful=True, n=1)",
    "MyVeryOwnStrategy(bonus=2.5, patience=12, memory=30, weights=(1, 2, 3), careful=True, n=2)",
    r"$\frac$ <b>x</b>",
    "_hidden",
    "=1+1 ../ü",
]


def new_axes(size=(7, 5)):
    return Figure(size, layout="constrained").add_subplot()


def texts(ax):
    """Every text that is drawn, after the layout."""
    ax.figure.draw_without_rendering()
    found = [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for axis in ax.xaxis, ax.yaxis:
        low, high = sorted(axis.get_view_interval())
        found += [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    if ax.get_legend():
        found += ax.get_legend().get_texts()
    return [text for text in found if text.get_text() and text.get_visible()]


def faults(*axes):
    boxes = [(text.get_text(), text.get_window_extent()) for ax in axes for text in texts(ax)]
    page = axes[0].figure.bbox.padded(1)
    cut = [f"cut off: {text!r}" for text, box in boxes if not all(page.contains(*at) for at in box.corners())]
    return cut + [
        f"{first!r} overlaps {second!r}"
        for (first, a), (second, b) in itertools.combinations(boxes, 2)
        if a.padded(-1).overlaps(b.padded(-1))
    ]
