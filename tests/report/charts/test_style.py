import pytest

from sim import InputError
from sim.report.charts import style
from tests.report.charts.layout import LONG_LABELS, new_axes


def test_a_strategy_keeps_its_colour():
    assert style.colours(["greedy", "a"])["greedy"] == style.colours(["b", "random", "greedy"])["greedy"]
    assert style.colours(["greedy", "a"])["a"] == style.colours(["a", "expert", "random"])["a"]
    assert style.colours(["a", "b"]) == style.colours(["b", "a"])


@pytest.mark.parametrize("built_ins", [[], ["greedy", "expert"], ["greedy", "random", "search", "hoarder"]])
def test_fourteen_strategies_get_fourteen_colours(built_ins):
    labels = built_ins + [f"mine {i}" for i in range(14 - len(built_ins))]
    assert len(set(style.colours(labels).values())) == 14


def test_long_labels_are_wrapped_and_stay_distinct():
    shown = [style.label(text) for text in LONG_LABELS]
    assert len(set(shown)) == len(shown)
    assert all(len(text.splitlines()) <= 4 and max(map(len, text.splitlines())) <= 24 for text in shown)
    assert style.label("high-card") == "high-card"


def test_a_legend_shows_a_label_that_starts_with_an_underscore():
    ax = new_axes()
    style.legend(ax, ax.plot([1, 2]), ["_hidden"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_hidden"]


def test_several_axes_are_refused():
    with pytest.raises(InputError, match="one matplotlib Axes"):
        style.axes([new_axes(), new_axes()])
