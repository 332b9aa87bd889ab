from pathlib import Path

import pytest

from sim.cli.options import read_grid, read_space


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu", "No such command 'rnu'"),
        ("--", "Missing command"),
        ("run", "Missing argument"),
        ("run greedy random --gmes 3", "--games"),
        ("run greedy random --games", "requires an argument"),
        ("run gredy random --out new", "Did you mean 'greedy'?"),
        ("run 'hoarder(x=1)' random --out new", "no parameter 'x'"),
        ("run absent.py:A random --out new", "There is no file absent.py"),
        ("run mine.py:Misspelt random --out new", "Did you mean 'discard'?"),
        ("run greedy random --out new.csv", "games.to_csv"),
        ("compare greedy random --out new.CSV", "the output is a folder"),
        ("report --out new.html", "the output is a folder"),
        ("sweep greedy random --grid hand_size=5-8", "two dots: 5..8"),
        ("sweep greedy random --grid hand_size=3,5:8", "two dots: 5..8"),
        ("tune hoarder --space patience=0...8", "two dots: 0..8"),
        ("run greedy --out new", "2 to 6 players"),
        ("run" + " greedy" * 7, "2 to 6 players"),
        ("run greedy random --games 0 --out new", "--games must be a whole number"),
        ("run greedy random --games 1.5", "not '1.5'"),
        ("run greedy random --games 1,5", "not '1,5'"),
        ("run greedy random --games 1e30", "--games must be"),
        ("run greedy random --games 2e9", "with --out, or"),
        ("run greedy random --seed -1", "--seed must be"),
        ("run greedy random --jobs 0", "--jobs must be"),
        ("run greedy random --jobs many", "--jobs must be"),
        ("run greedy random --hand-size 30 --out new", "30"),
        ("run greedy random --hand-size 7 --rule hand_size=8", "twice"),
        ("run greedy random --rule ace=either", "Did you mean 'aces'?"),
        ("run greedy random --rules absent.toml", "absent.toml"),
        ("run greedy random --out theirs", "notes.txt"),
        ("run greedy random --out mine.py", "not a folder"),
        ("run greedy random --resume", "--out"),
        ("run greedy random --resume --out theirs", "notes.txt"),
        ("match greedy random --target 0", "--target must be"),
        ("check mine.py", "several strategies"),
        ("compare greedy random --metric luck --out new", "luck"),
        ("compare greedy random --out theirs", "notes.txt"),
        ("tournament greedy random --players 7", "--players must be"),
        ("sweep greedy random --grid hand_size", "NAME=VALUES"),
        ("sweep greedy random --grid hand_size=9..5", "LOW..HIGH"),
        ("sweep greedy random --grid hand_size=1..9:0", "step"),
        ("sweep greedy random --grid jokers=1 --grid jokers=2", "twice"),
        ("sweep greedy random --grid hand_sise=5,6 --out new", "hand_size"),
        ("explain greedy gredy", "Did you mean 'greedy'?"),
        ("tune mine.py:KeepPairs --space bonsu=0..1", "bonus"),
        ("replay absent", "There is no 'absent'"),
        ("replay theirs", "theirs"),
        ("replay theirs --seed 1", "keeps its own seed"),
        ("replay greedy random --game 2147483647", "from 0 to 2,147,483,646"),
        ("replay greedy random --seat 2", "--seat must be"),
        ("replay greedy random --out mine.py", "mine.py"),
        ("report gredy --out new", "Did you mean 'greedy'?"),
        ("report --out theirs", "notes.txt"),
        ("report --run absent", "absent"),
    ],
)
def test_bad_input_gets_one_line_and_touches_nothing(cli, folder, line, message):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    Path("theirs").mkdir()
    Path("theirs/notes.txt").write_text("keep")
    before = contents()
    code, out, err = cli(line)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert contents() == before


def test_a_strategys_error_shows_only_its_own_frames(cli):
    code, out, err = cli("run mine.py:Crashing greedy --games 10 --seed 4")
    frames = [line for line in err.splitlines() if line.startswith("  File ")]
    assert (code, out) == (1, "")
    assert "'Crashing' failed in game 0" in err
    assert [("mine.py" in frame, frame.split()[-1]) for frame in frames] == [
        (True, "discard"),
        (True, "pick"),
    ]


@pytest.mark.filterwarnings("always::sim.CompileWarning")
def test_a_warning_is_short_and_no_compile_silences_it(cli):
    line = "run mine.py:Textual greedy --games 4 --seed 1 --jobs 1"
    warned, silent = cli(line), cli(f"{line} --no-compile")
    assert warned.err.startswith("Warning: ")
    assert "CompileWarning" not in warned.err
    assert "mine.py" in warned.err
    assert silent == (0, warned.out, "")


def test_a_full_disk_names_the_folder_and_leaves_it_free(cli, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    command = "compare greedy random --games 20 --out result"
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        code, _, err = cli(command)
    assert (code, err) == (1, "Error: Cannot write 'result': No space left on device.\n")
    assert cli(command).code == 0


@pytest.mark.parametrize(
    ("pair", "grid", "space"),
    [
        ("x=5..7", [5, 6, 7], (5, 7)),
        ("x=-1.0..1", [-1.0, 0.0, 1.0], (-1.0, 1)),
        ("x=0..0.3:0.1", [0.0, 0.1, 0.2, 0.3], [0.0, 0.1, 0.2, 0.3]),
        ("x=5..7,", [5, 6, 7], [5, 6, 7]),
        ("x = 1..2, 10", [1, 2, 10], [1, 2, 10]),
        ("x=low,True,(1, 2)", ["low", True, (1, 2)], ["low", True, (1, 2)]),
    ],
)
def test_values_of_a_grid_and_a_space(pair, grid, space):
    assert repr(read_grid([pair])) == repr({"x": grid})
    assert repr(read_space([pair])) == repr({"x": space})


def test_a_grids_name_may_be_a_label_with_parameters():
    assert read_grid(["Mine(a=1).b=2,3"]) == {"Mine(a=1).b": [2, 3]}


@pytest.mark.parametrize(
    ("first", "then", "remedy"),
    [
        ("--no-record", "", "with --no-record"),
        ("", "--no-record", "without --no-record"),
        ("--no-duplicate --target 30", "", "with --no-duplicate and with --target 30"),
        ("--seed 1", "--seed 2", "with --seed 1"),
        ("--rule multiple_melds=true", "", "with --rule multiple_melds=true"),
        ("", "--hand-size 5", "with --rule hand_size=none"),
        ("--target 30", "--target 30 --match-games 2", "without --match-games 2"),
    ],
)
def test_a_refused_resume_names_the_option_that_cures_it(cli, first, then, remedy):
    line = "match greedy random --matches 2 --out saved"
    assert cli(f"{line} {first}").code == 0
    assert f"Resume it {remedy}, or" in cli(f"{line} --resume {then}").err
    if remedy.startswith("with "):
        assert cli(f"{line} --resume {remedy.replace('and ', '').replace('with ', '')}").code == 0
