import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from sim.cli import main

MINE = """
import sim


class KeepPairs(sim.Strategy):
    bonus: float = 5.0

    def discard(self, view):
        return max(
            view.discardable,
            key=lambda card: view.points(card) - self.bonus * len(view.hand.of_rank(card.rank)),
        )


class Textual(sim.Strategy):
    def discard(self, view):
        return sim.Card(eval(repr(str(view.highest(view.discardable)))))


class Crashing(sim.Strategy):
    def discard(self, view):
        return self.pick(view)

    def pick(self, view):
        return list(view.discardable)[99]


class Misspelt(sim.Strategy):
    def discrad(self, view):
        return view.highest()
"""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, which holds mine.py."""
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    return tmp_path


@pytest.fixture
def cli(folder, capsys, monkeypatch):
    """Runs a command, given as a shell would split it, in this process."""
    monkeypatch.setenv("COLUMNS", "80")

    def run(line):
        code = main(shlex.split(line))
        return Outcome(code, *capsys.readouterr())

    return run
