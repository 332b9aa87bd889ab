import sys
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.loading import shipped
from sim.loading.names import builtins, label, resolve, resolve_lineup
from sim.text import read_value

MINE = """
import sim

class KeepPairs(sim.Strategy):
    bonus: float = 5.0
    give_up: bool = False
    style: str = "shy"
    weights: tuple = ()
"""


class Anything(sim.Strategy):
    def __init__(self, value=None):
        self.value = value


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    return tmp_path


def test_every_built_in_is_labelled_with_its_name():
    known = builtins()
    assert {"random", "greedy", "high-card", "counter", "defensive", "hoarder"} <= set(known)
    for name, cls in known.items():
        assert label(resolve(name)) == label(resolve(cls)) == name


def test_the_built_ins_are_the_classes_that_a_user_imports():
    from strategies import Greedy

    assert type(resolve("greedy")) is type(resolve("strategies:Greedy")) is Greedy


@pytest.mark.parametrize("typed", ["High-Card", "high_card", " high card ", "HighCard", "high-card ( )"])
def test_a_name_is_read_kindly(typed):
    assert label(resolve(typed)) == "high-card"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("mine.py:KeepPairs", "KeepPairs"),
        ("mine.py", "KeepPairs"),
        ("mine:KeepPairs", "KeepPairs"),
        ("./mine.py : keep-pairs (bonus = 5)", "KeepPairs"),
        ("mine.py:KeepPairs(Give-Up=TRUE, bonus=2,)", "KeepPairs(bonus=2, give_up=True)"),
        ("mine.py(style=very-bold)", "KeepPairs(style='very-bold')"),
        ("mine.py:KeepPairs(style='a.py:B, c=(')", "KeepPairs(style='a.py:B, c=(')"),
        ("mine.py:KeepPairs(weights=[1, -2.5, yes])", "KeepPairs(weights=(1, -2.5, True))"),
    ],
)
def test_a_file_and_parameters_are_read_kindly(folder, typed, expected):
    assert label(resolve(typed)) == expected


def test_a_path_may_hold_spaces_brackets_and_signs(folder):
    file = folder / "k=2 (old)" / "my-bot (1).py"
    file.parent.mkdir()
    file.write_text(MINE)
    assert label(resolve(f"{file}:KeepPairs(bonus=1)")) == "KeepPairs(bonus=1)"
    assert label(resolve(file)) == "KeepPairs"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("gredy", "Unknown strategy 'gredy'. Did you mean 'greedy'?"),
        ("", "Unknown strategy ''"),
        ("greedy(", "Cannot read the strategy"),
        ("greedy(1)", "Write it as name=value"),
        ("greedy(nonsense=1)", "no parameter 'nonsense'"),
        ("mine.py:KeepPairs(bonsu=1)", "Did you mean 'bonus'?"),
        ("mine.py:KeepPairs(bonus=1, Bonus=2)", "twice"),
        ("mine.py:KeepPairs(bonus=lots)", "must be a number, not 'lots'"),
        ("mine.py:KeepPairs(bonus=1+1)", "Cannot read the value '1+1'"),
        ("mine.py:KeepPair", "Did you mean 'KeepPairs'?"),
        ("mine.py:sim", "is no strategy"),
        ("mien.py:KeepPairs", "There is no file mien.py. Did you mean 'mine.py'?"),
        ("no/such.py:A", "There is no file"),
        ("no_such.module:A", "There is no module"),
        (":A", "is no module or file"),
        ("json:JSONDecoder", "class JSONDecoder(sim.Strategy)"),
        (None, "None is no strategy"),
        (dict, "class dict(sim.Strategy)"),
    ],
)
def test_a_bad_name_gets_one_clear_line(folder, entry, message):
    with pytest.raises(sim.InputError) as caught:
        resolve(entry)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "text", ["open('made', 'w')", "[open('made', 'w')]", "(" * 500 + ")" * 500, "9**9**9"]
)
def test_a_value_is_never_run(folder, text):
    with pytest.raises(sim.InputError):
        read_value(text)
    assert not Path("made").exists()


def test_a_label_names_the_same_strategy_again(folder):
    first = resolve("mine.py:KeepPairs(bonus=0.1, style='ü', weights=(1,))")
    assert vars(resolve(f"mine.py:{label(first)}")) == vars(first)


@pytest.mark.parametrize(
    "make",
    [
        lambda n: np.arange(10_000) + n,
        lambda n: [n] * 1000,
        lambda n: "x" * 100 + str(n),
        lambda n: {str(key) for key in range(50 + n)},
        lambda n: lambda card: card.rank + n,
        lambda n: type("Model", (), {"depth": n})(),
        lambda n: Anything(n),
    ],
)
def test_a_label_is_short_and_follows_the_value_not_its_address(make):
    values = [make(1), make(1), make(2)]
    first, again, other = (label(Anything(value)) for value in values)
    assert first == again != other
    assert len(first) < 40


def test_repeats_are_numbered_and_given_labels_are_kept():
    assert list(resolve_lineup(["greedy", Anything, "Greedy", Anything(1)])) == [
        "greedy#1",
        "Anything",
        "greedy#2",
        "Anything(value=1)",
    ]
    assert list(resolve_lineup({"<b>x</b>": "greedy", " ü": Anything})) == ["<b>x</b>", " ü"]


@pytest.mark.parametrize(
    "lineup", ["greedy", Anything, Anything(), None, {"greedy", "random"}, {1: "greedy"}]
)
def test_a_line_up_of_the_wrong_kind_is_refused(lineup):
    with pytest.raises(sim.InputError, match=r"list|label"):
        resolve_lineup(lineup)


def test_a_new_file_in_the_package_gets_names_and_a_broken_one_harms_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "__path__", [str(tmp_path)])
    for module in ("sim.loading.names", "sim.strategy.base"):
        monkeypatch.setattr(f"{module}.is_builtin_file", lambda file: tmp_path in Path(file).parents)
    (tmp_path / "novel.py").write_text(MINE + "class MCTSBot2(KeepPairs): ...\nclass _Base(KeepPairs): ...\n")
    (tmp_path / "draft.py").write_text("def (")
    with pytest.warns(sim.SimWarning, match="draft.py, line 1: SyntaxError"):
        assert list(builtins()) == ["keep-pairs", "mcts-bot2"]
    del sys.modules["sim.loading.shipped.novel"]
