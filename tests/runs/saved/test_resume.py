import errno
import os
import random
import re
import signal
import stat

import filelock
import pandas as pd
import pytest

import sim
from tests.runs.parallel.support import (
    LINEUP,
    Fussy,
    Lowest,
    assert_same,
    contents,
    eager_workers,
    manifest,
    script,
    small_parts,
    wait_until,
)

BONUS = 1


class Tunable(sim.Strategy):
    patience: int = 3

    def take_discard(self, view):
        return view.turn < self.patience + BONUS


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    small_parts(monkeypatch)


def load_incomplete(folder):
    with pytest.warns(sim.SimWarning, match="incomplete.*resume=True"):
        run = sim.load(folder)
    assert not run.complete
    assert "Incomplete" in repr(run)
    return run


@pytest.mark.parametrize("play", [sim.simulate, sim.play_matches])
@pytest.mark.parametrize("record", [True, False])
def test_a_finished_run_is_extended_with_its_own_seed(tmp_path, play, record):
    first = play(LINEUP, 31, record=record, out=tmp_path / "run", resume=True)
    run = play(LINEUP, 70, record=record, out=tmp_path / "run", resume=True)
    expected = play(LINEUP, 70, record=record, seed=first.seed)
    assert_same(run, expected)
    assert_same(sim.load(tmp_path / "run"), expected)
    pd.testing.assert_frame_equal(run.summary(), expected.summary(), check_exact=True)
    assert max(part["n_games"] for part in manifest(tmp_path / "run")["parts"]) <= 40


def test_a_match_longer_than_a_part_is_split(tmp_path):
    run = sim.play_matches(LINEUP, 3, match_games=100, seed=1, out=tmp_path)
    expected = sim.play_matches(LINEUP, 3, match_games=100, seed=1)
    assert max(map(len, run.parts("games"))) <= 40
    assert_same(run, expected)
    pd.testing.assert_frame_equal(run.summary(), expected.summary(), check_exact=True)


def test_a_run_saved_from_memory_resumes_and_a_whole_one_is_left_alone(tmp_path):
    sim.simulate(LINEUP, 5, seed=1).save(tmp_path)
    assert_same(sim.simulate(LINEUP, 9, out=tmp_path, resume=True), sim.simulate(LINEUP, 9, seed=1))
    before = contents(tmp_path)
    assert sim.simulate(LINEUP, 9, out=tmp_path, resume=True, compile=False).n_games == 9
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "the seed was 1 and is now 2"),
        ({"rules": {"aces": "wrap"}}, "the rule aces was 'low' and is now 'wrap'"),
        ({"lineup": {"b": "greedy", "a": Tunable}}, r"the line-up was \['a', 'b'\] and is now \['b', 'a'\]"),
        ({"lineup": {"a": Tunable(patience=4), "b": "greedy"}}, "patience of 'a' was 3 and is now 4"),
        ({"lineup": {"a": Lowest, "b": "greedy"}}, "the code of 'a'"),
        ({"duplicate": False}, "duplicate was True"),
        ({"record": False}, "record was True"),
        ({"n_games": 5}, "already holds 10 games"),
        ({"resume": False}, "already holds a saved run"),
    ],
)
def test_resume_names_what_changed_and_touches_nothing(tmp_path, change, message):
    options = {"lineup": {"a": Tunable, "b": "greedy"}, "n_games": 10, "seed": 1, "compile": False}
    sim.simulate(**options, out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(sim.InputError, match=message):
        sim.simulate(**options | {"n_games": 20, "resume": True} | change, out=tmp_path)
    assert contents(tmp_path) == before


def test_a_global_counts_as_it_was_when_the_games_were_played(tmp_path, monkeypatch):
    run = sim.simulate([Tunable, "greedy"], 4, compile=False)
    monkeypatch.setitem(globals(), "BONUS", 2)
    run.save(tmp_path)
    with pytest.raises(sim.InputError, match="or a value that it reads, has changed"):
        sim.simulate([Tunable, "greedy"], 8, compile=False, out=tmp_path, resume=True)


def test_matches_resume_only_as_the_same_matches(tmp_path):
    sim.play_matches(LINEUP, 2, out=tmp_path)
    with pytest.raises(sim.InputError, match="target was 100 and is now 50"):
        sim.play_matches(LINEUP, 4, target=50, out=tmp_path, resume=True)
    with pytest.raises(sim.InputError, match="kind of run was 'matches'"):
        sim.simulate(LINEUP, 400, out=tmp_path, resume=True)


def test_a_strategy_that_fails_at_once_leaves_the_folder_free(tmp_path):
    with pytest.raises(sim.StrategyError):
        sim.simulate([Fussy(odds=1), "greedy"], 10, compile=False, out=tmp_path)
    assert sim.simulate(LINEUP, 10, out=tmp_path).complete


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
@pytest.mark.parametrize("play", [sim.simulate, sim.play_matches])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_all_before_a_fault_is_saved_and_the_mended_strategy_goes_on(tmp_path, monkeypatch, play, n_jobs):
    eager_workers(monkeypatch)
    with pytest.raises(sim.StrategyError) as caught:
        play({"a": Fussy, "b": "random"}, 2000, seed=2, n_jobs=n_jobs, out=tmp_path)
    error = caught.value
    done = error.game if error.match is None else error.match
    assert re.search(f"{done} of 2,000 .* are saved.*resume=True.*same_strategy=True", str(error))

    mended = {"a": "greedy", "b": "random"}
    assert done > 1
    assert_same(load_incomplete(tmp_path), play({"a": Fussy, "b": "random"}, done, seed=2))
    with pytest.raises(sim.InputError, match="same_strategy=True"):
        play(mended, done + 5, out=tmp_path, resume=True)
    play(mended, done + 5, out=tmp_path, resume=True, same_strategy=True)
    assert play(mended, done + 9, out=tmp_path, resume=True).complete


def test_vouching_for_the_code_does_not_cover_a_parameter(tmp_path):
    sim.simulate({"a": Tunable, "b": "greedy"}, 4, out=tmp_path)
    with pytest.raises(sim.InputError, match="patience of 'a' was 3"):
        sim.simulate(
            {"a": Tunable(patience=4), "b": "greedy"}, 8, out=tmp_path, resume=True, same_strategy=True
        )


def test_vouching_covers_a_hash_of_code_in_a_label_but_not_one_of_data(tmp_path):
    class Keyed(sim.Strategy):
        key: object = None
        table: tuple = ()

    def play(n_games, key, last=0, **options):
        lineup = [Keyed(key=key, table=(*range(40), last)), "greedy"]
        return sim.simulate(lineup, n_games, out=tmp_path, compile=False, **options)

    first = play(4, lambda card: card.rank)
    with pytest.raises(sim.InputError, match="the line-up was"):
        play(8, lambda card: card.rank, last=1, resume=True, same_strategy=True)
    assert play(8, lambda card: card.rank + 0, resume=True, same_strategy=True).labels == first.labels


def test_changed_code_replays_an_unrecorded_run_on_the_users_word(tmp_path):
    class Rewritten(sim.Strategy):
        def discard(self, view):
            legal = view.discardable
            return view.lowest(legal)

    run = sim.simulate([Lowest, "greedy"], 4, record=False, out=tmp_path)
    with pytest.raises(sim.InputError, match="same_strategy=True"):
        sim.load(tmp_path, [Rewritten, "greedy"])
    assert (
        sim.load(tmp_path, [Rewritten, "greedy"], same_strategy=True).game_moves(3).equals(run.game_moves(3))
    )


def test_gin_resumes_only_under_its_own_rules(tmp_path):
    lineup, rules = ["gin-seeker", "greedy"], sim.Rules(game="gin", card_points={"Qs": 40, "A": 15})
    first = sim.play_matches(lineup, 3, rules=rules, out=tmp_path)
    with pytest.raises(sim.InputError, match=r"card_points was .*--rule card_points='A=15 Qs=40'"):
        sim.play_matches(lineup, 9, rules="gin", out=tmp_path, resume=True)
    resumed = sim.play_matches(lineup, 9, rules=rules, out=tmp_path, resume=True)
    assert_same(resumed, sim.play_matches(lineup, 9, rules=rules, seed=first.seed))
    assert "wins by undercut" in repr(resumed) and "Gin Rummy" in repr(resumed)


def test_a_saved_run_remembers_that_it_is_unrepeatable(tmp_path):
    class Dicey(sim.Strategy):
        def discard(self, view):
            return random.choice(list(view.discardable))

    with pytest.warns(sim.SimWarning):
        sim.simulate({"a": Dicey, "b": "greedy"}, 4, compile=False, out=tmp_path)
    sim.simulate({"a": Lowest, "b": "greedy"}, 8, out=tmp_path, resume=True, same_strategy=True)
    assert list(sim.load(tmp_path).unrepeatable) == ["a"]
    assert "Unrepeatable" in repr(sim.load(tmp_path))


def test_a_marker_left_on_a_disk_without_locks_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(filelock, "FileLock", filelock.SoftFileLock)
    (tmp_path / ".run.lock").touch()
    with pytest.raises(sim.InputError, match=r"marker .*\.run\.lock': delete it"):
        sim.simulate(LINEUP, 4, out=tmp_path)


def fill_disk(monkeypatch, after):
    """The file after the first `after`, and all later ones, do not reach the disk."""
    fsync, files = os.fsync, []

    def failing(descriptor):
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            files.append(descriptor)
            if len(files) > after:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)


@pytest.mark.parametrize("after", [5, 7, 8, 13])
def test_a_full_disk_loses_no_finished_part(tmp_path, monkeypatch, after):
    expected = sim.simulate(LINEUP, 200, seed=1)
    with monkeypatch.context() as patch:
        fill_disk(patch, after)
        with pytest.raises(sim.StorageError, match=r"No space left.*resume=True"):
            sim.simulate(LINEUP, 200, seed=1, n_jobs=1, out=tmp_path)
    run = load_incomplete(tmp_path)
    assert run.moves.equals(expected.read("moves", range(run.n_games)))
    assert not list(tmp_path.rglob("*.tmp"))
    assert_same(sim.simulate(LINEUP, 200, out=tmp_path, resume=True), expected)


def test_a_failed_save_can_be_tried_again(tmp_path, monkeypatch):
    run = sim.simulate(LINEUP, 100, seed=1)
    with monkeypatch.context() as patch:
        fill_disk(patch, 5)
        with pytest.raises(sim.StorageError, match="No space left"):
            run.save(tmp_path)
    assert_same(sim.load(run.save(tmp_path)), run)


def test_a_slow_run_saves_as_it_goes_and_on_ctrl_c(tmp_path, monkeypatch):
    small_parts(monkeypatch, 200_000)
    monkeypatch.setattr("sim.runs.saved.writer._MIN_WAIT", 0)
    monkeypatch.setattr("sim.runs.parallel.workers._MAX_GAMES", 1)

    def interrupted(chunks, advance):
        for chunk in chunks:
            if chunk.start == 5:
                raise KeyboardInterrupt
            yield chunk

    monkeypatch.setattr("sim.runs.simulation._counted", interrupted)
    with pytest.raises(KeyboardInterrupt, match=r"5 of 100 games are saved.*resume=True"):
        sim.simulate(LINEUP, 100, seed=1, n_jobs=1, out=tmp_path)
    assert_same(load_incomplete(tmp_path), sim.simulate(LINEUP, 5, seed=1))
    assert len(manifest(tmp_path)["parts"]) > 1


# Each child kills itself just before its nth rename. Forking spares it the imports.
KILLED = """
import os, signal
import sim, sim.runs.saved.writer

sim.runs.saved.writer.MAX_PART_GAMES = 40
sim.simulate(["greedy", "random"], 1, seed=1, out="first")
for fatal in range(1, 11):
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    renames = []
    def replace(source, target, replace=os.replace):
        renames.append(target)
        if len(renames) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        replace(source, target)
    os.replace = replace
    sim.simulate(["greedy", "random"], 150, seed=1, n_jobs=2, out=f"run{fatal}")
    os._exit(0)
"""


def test_a_kill_at_every_step_of_a_commit_is_survived(tmp_path):
    with script(tmp_path, KILLED) as process:
        output, errors = process.communicate(timeout=120)
    assert output.split() == [str(-signal.SIGKILL)] * 10, errors
    expected = sim.simulate(LINEUP, 150, seed=1)
    saved = set()
    for fatal in range(1, 11):
        folder = tmp_path / f"run{fatal}"
        assert not list(folder.glob("*/.*")), "Polars refuses a table's folder that holds a draft"
        if fatal > 1:
            run = load_incomplete(folder)
            assert run.moves.equals(expected.read("moves", range(run.n_games)))
            saved.add(run.n_games)
        assert_same(sim.simulate(LINEUP, 150, seed=1, out=folder, resume=True), expected)
        assert len(pd.read_parquet(folder / "moves")) == len(expected.moves)
        assert not list(folder.rglob("*.tmp"))
    assert max(saved) > 0


ENDLESS = """
import sim, sim.runs.parallel.workers, sim.runs.saved.writer
sim.runs.saved.writer.PART_MOVES = 1000
sim.runs.parallel.workers._MAX_GAMES = 50
sim.simulate(["greedy", "random"], 1_000_000_000, seed=1, n_jobs=2, out="run")
"""


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_running_writer_locks_its_folder_until_it_is_stopped(tmp_path, monkeypatch, blow):
    small_parts(monkeypatch, 200_000)
    folder = tmp_path / "run"
    with script(tmp_path, ENDLESS) as process:
        wait_until(lambda: (folder / "run.json").exists() and len(manifest(folder)["parts"]) > 2, process)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(sim.InputError, match="Another run is writing"):
            sim.simulate(LINEUP, 1_000_000, out=folder, resume=True)
        process.send_signal(signal.SIGCONT)
        process.send_signal(blow)
        assert process.wait(timeout=60) == -blow
    total = load_incomplete(folder).n_games + 101
    assert_same(sim.simulate(LINEUP, total, out=folder, resume=True), sim.simulate(LINEUP, total, seed=1))
