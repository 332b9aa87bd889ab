import re
from pathlib import Path

import pandas as pd
import pytest

import sim
from sim.cli.app import app
from sim.loading.names import builtins

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = [command.callback.__name__ for command in app.registered_commands]


def test_run_prints_what_simulate_gives_and_writes_nothing(cli, folder):
    code, out, err = cli("run Greedy high_card --games 0.2k --seed 3 --hand-size 7 --rule aces=either")
    rules = sim.Rules(hand_size=7, aces="either")
    assert (code, err) == (0, "")
    assert out == f"{sim.simulate(['greedy', 'high-card'], 200, seed=3, rules=rules)}\n"
    assert [path.name for path in folder.iterdir()] == ["mine.py"]


def test_the_printed_seed_gives_the_same_output(cli):
    first = cli("run greedy random --games 50").out
    assert cli(f"run greedy random --games 50 --seed {re.search(r'seed ([0-9]+)', first)[1]}").out == first


def test_options_reach_the_saved_run(cli):
    Path("house.toml").write_text("jokers = 1\naces = 'wrap'\n")
    options = "--rules house.toml --rule jokers=2 --no-record --no-duplicate --no-compile --jobs 1"
    assert cli(f"run greedy random --games 10 --out saved {options}").code == 0
    run = sim.load("saved")
    assert run.rules == sim.Rules(jokers=2, aces="wrap")
    assert (run.recorded, run.duplicate, any(run.compiled.values())) == (False, False, False)


def test_resume_extends_a_run_and_remembers_its_seed_and_length(cli):
    cli("run greedy random --games 20 --seed 5 --out saved")
    assert cli("run greedy random --games 50 --out saved --resume").code == 0
    assert cli("run greedy random --out saved --resume").code == 0
    pd.testing.assert_frame_equal(
        sim.load("saved").moves, sim.simulate(["greedy", "random"], 50, seed=5).moves
    )


def test_match_options_reach_the_saved_run(cli):
    assert cli("match greedy random --matches 6 --match-games 3 --target 900 --out saved").code == 0
    run = sim.load("saved")
    assert (len(run.matches), run.n_games, run.match_rules.target) == (6, 18, 900)


def test_strategies_lists_every_name_with_its_parameters(cli):
    lines = cli("strategies").out.splitlines()
    assert [re.match(r"[\w-]+", line)[0] for line in lines[:-1] if line[:1].isalpha()] == list(builtins())
    assert any(re.match(r"hoarder\(\w+=", line) for line in lines)


def test_rules_follows_the_options(cli):
    assert cli("rules --rule jokers=2").out == f"{sim.Rules(jokers=2).describe()}\n"


def test_check_fails_with_the_users_traceback(cli):
    code, out, _ = cli("check mine.py:Crashing --games 10")
    assert code == 1
    assert "list(view.discardable)[99]" in out


def test_an_analysis_writes_its_table_and_chart(cli):
    code, out, _ = cli("sweep mine.py:KeepPairs greedy --grid bonus=0..1:0.5 --games 20 --seed 1 --out swept")
    expected = sim.sweep(["mine.py:KeepPairs", "greedy"], {"bonus": [0.0, 0.5, 1.0]}, n_games=20, seed=1)
    assert code == 0
    assert out.startswith(Path("swept/result.txt").read_text())
    assert pd.read_csv("swept/table.csv")["win_rate"].tolist() == pytest.approx(
        list(expected.table["win_rate"])
    )
    assert Path("swept/chart.png").read_bytes().startswith(b"\x89PNG")


def test_replay_plays_only_the_game_that_it_shows(cli):
    first, second = (
        cli(f"replay greedy random --seed 1 --game {2_000_000_000 + n} --record").out for n in (0, 1)
    )
    hands = [
        [line.split(": ")[1] for line in text.splitlines() if line.startswith("hand ")]
        for text in (first, second)
    ]
    assert hands[0] == hands[1] != [] and first != second  # One deal, from both sides.


def test_replay_shows_one_game_from_a_line_up_or_any_saved_run(cli):
    lineup = "mine.py:KeepPairs random"
    expected = f"{sim.simulate(lineup.split(), 8, seed=2).replay(7)}\n"
    cli(f"run {lineup} --games 8 --seed 2 --out whole")
    cli(f"run {lineup} --games 8 --seed 2 --out bare --no-record")
    for source in (f"{lineup} --seed 2 --game 7", "whole --game 7", "whole 7", f"bare {lineup} --game 7"):
        assert cli(f"replay {source} --text").out == expected
    assert not list(Path().glob("*.html"))
    assert "replay-7.html" in cli("replay whole 7").out
    assert "Game 7 of seed 2" in Path("replay-7.html").read_text()


def test_report_passes_on_its_options(cli, monkeypatch):
    calls = []
    monkeypatch.setattr("sim.write_report", lambda *names, **options: calls.append((names, options)))
    cli("report greedy random --out there --full --games 7 --seed 1 --jobs 1 --rule jokers=1")
    options = {
        "out": "there",
        "full": True,
        "n_games": 7,
        "seed": 1,
        "n_jobs": 1,
        "rules": sim.Rules(jokers=1),
    }
    assert calls == [((["greedy", "random"],), options)]


def test_the_manuals_commands_run_and_fit_80_columns(cli):
    manual = (DOCS / "commands.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)).splitlines()
    assert lines
    seeded = [line if " replay " in line else f"{line} --seed 1" for line in lines]
    for line in [*seeded, "strategies", "rules"]:
        code, out, err = cli(line.removeprefix("rummy-sim"))
        assert (code, err) == (0, ""), line
        assert max(map(len, out.splitlines())) <= 80, out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_80_columns_and_the_manual_has_every_option(cli, command):
    code, out, _ = cli(f"{command} --help")
    manual = (DOCS / "commands.md").read_text()
    options = set(re.findall(r"^  (--[\w-]+)", out, re.MULTILINE))
    assert code == 0
    assert max(map(len, out.splitlines())) <= 80
    assert [word for word in (command, *options) if f"`{word}" not in manual] == []
    assert command == "strategies" or {"--rule", "--rules"} <= options
