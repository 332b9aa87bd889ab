import functools
from pathlib import Path

import pytest

import sim
from sim.cli import sitting
from sim.report import Replay

pytestmark = pytest.mark.usefixtures("small_samples")


@pytest.fixture
def person(monkeypatch):
    """Types the given lines, then the first choice on offer until `patience` runs out, and then Ctrl-C."""

    def sit(*lines, patience=10_000):
        left, real = [*lines, *[None] * patience], sitting.Sitting._ask

        def ask(self):
            def typed(prompt):
                if not left:
                    raise KeyboardInterrupt
                game, line = self._game, left.pop(0)
                view = game.view()
                choice = getattr(sim.Strategy(), "take_discard" if view.phase == "draw" else view.phase)(view)
                return line or game.text(view.best_discard if choice is None else choice)

            monkeypatch.setattr("builtins.input", typed)
            real(self)

        monkeypatch.setattr(sitting.Sitting, "_ask", ask)
        return lambda: monkeypatch.setattr(sitting.Sitting, "_ask", real)

    monkeypatch.setattr(sitting, "_REVIEW_GAMES", 20)
    return sit


def test_a_game_with_a_slip_a_hint_and_a_review(cli, person):
    person("fold", "hint", "cards", "TAKE", "7♦")
    code, out, _ = cli("play greedy --seed 1")
    words = " ".join(out.split())
    assert code == 0 and "[K♣ K♥ K♠]" in out and "\033" not in out
    for part in ("does not name one of", "Best: ", "unseen cards", "in the same turn", "and luck"):
        assert part in words
    assert "Turn 1: to meld K♣ K♥ K♠ cost" in words
    assert "hand greedy" not in Path("rummy-game-1/game-1.txt").read_text()
    assert "rummy-game-1/game-1.html" in out and "Cost" in Path("rummy-game-1/game-1.html").read_text()


@pytest.mark.parametrize("line", ["random greedy --seat 1", "gin-baseline --rules gin --target 40"])
def test_ctrl_c_keeps_the_record_and_the_game_goes_on_from_it(cli, person, line, monkeypatch):
    monkeypatch.setattr(sitting, "DEFAULT_STRATEGY", "greedy")
    undo = person()
    assert cli(f"play {line} --seed 4 --out whole").code == 0
    undo()
    monkeypatch.setattr(sitting.Sitting, "_review", lambda *_: None)  # It does not change the records.
    undo = person(patience=5)
    stopped = cli(f"play {line} --seed 4 --out parts")
    assert stopped.code == 130
    last = max(Path("parts").glob("*.txt"))
    last.write_text(last.read_text().replace("\nupcard", "  # my note\nupcard"))
    undo()
    person()
    assert cli(stopped.out.rpartition("To go on: rummy-sim ")[2]).code == 0
    whole, parts = (
        {one.name: one.read_text() for one in Path(name).glob("*.txt")} for name in ("whole", "parts")
    )
    assert whole | {last.name: "# my note\n" + whole[last.name]} == parts


def test_a_pile_that_is_turned_over_is_not_said_to_be_shuffled(cli, person):
    person("stock", patience=25)
    out = cli("play random --rule stock_out=turn_over --hand-size 24 --seed 1 --out game").out
    assert "the discard pile over" in " ".join(out.split()) and "shuffle" not in out


def test_a_record_is_replayed_and_reviewed(cli, monkeypatch):
    monkeypatch.setattr(Replay, "reviewed", functools.partialmethod(Replay.reviewed, n_games=10))
    Path("game.txt").write_text(cli("replay greedy expert --seed 1 --record --seat 0").out)
    assert cli("replay game.txt --review --beliefs").out == "The game of game.txt is in game.html\n"
    assert "Each choice was played out" in Path("game.html").read_text()
    assert "not known" in cli("replay game.txt --text").out


def test_a_folder_that_play_did_not_write_is_refused(cli):
    Path("game-1.txt").write_text(sim.Game(["greedy", "greedy"]).replay().record())
    assert "did not write it" in cli("play --resume .").err
    assert "no game-1.txt" in cli("play --resume nowhere").err


@pytest.mark.parametrize("rules", ["basic", "gin", "500", "indian"])
def test_a_card_or_a_play_typed_before_the_draw_gets_the_choices_in_words(cli, person, rules):
    slips = "7h", "discard 7h", "7h 8h 9h", "lay off 7h", "go rummy", "knock 7h"
    person(*slips, patience=0)
    words = " ".join(cli(f"play greedy --rules {rules} --seed 1").out.split())
    assert words.count("does not name one of the choices here") == len(slips)
