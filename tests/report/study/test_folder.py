import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from sim import InputError, StorageError
from sim.folders import check_output_folder, write_folder
from sim.report.study.content import LISTING

OLD = {"index.html": b"old\n", "README.md": b"old\n", "charts/a.png": b"a", "tables/gone.csv": b"x"}
NEW = {"index.html": b"new\n", "README.md": b"new\n", "charts/a.png": b"b", "tables/b.csv": b"y"}


def publish(files, out):
    write_folder(out, files, LISTING)


def contents(path):
    return {p.relative_to(path).as_posix(): p.is_file() and p.read_bytes() for p in path.rglob("*")}


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def out(tmp_path):
    publish(OLD, tmp_path / "reports" / "latest")
    return tmp_path / "reports" / "latest"


def test_a_report_replaces_the_one_before_whole(out):
    publish(NEW, out)
    found = contents(out)
    assert found.pop("report.json")
    assert found == NEW | {"charts": False, "tables": False}


@pytest.mark.parametrize("name", ["notes.txt", "charts/mine.png", "README.md", "tables/gone.csv"])
def test_a_file_that_was_added_or_edited_is_kept(out, name):
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(InputError, match=Path(name).name):
        publish(NEW, out)
    assert contents(out) == before


@pytest.mark.parametrize("name", ["index.html", "report.json", "charts/a.png"])
@pytest.mark.parametrize("text", ["mine", "[]", '{"kind": "theirs", "files": {}}'])
def test_someone_elses_folder_is_refused(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="holds other files"):
        check_output_folder(tmp_path, listing=LISTING)


def test_a_report_is_still_ours_after_git_and_a_file_manager(out):
    (out / "README.md").write_bytes(b"old\r\n")
    (out / "charts" / ".DS_Store").write_text("")
    (out / "index.html").unlink()
    publish(NEW, out)
    assert (out / "README.md").read_bytes() == b"new\n"


def test_the_manifest_picks_no_path(out):
    (out.parent / "outside").write_bytes(b"a")
    manifest = json.loads((out / "report.json").read_text())
    manifest["files"]["../outside"] = manifest["files"]["charts/a.png"]
    (out / "report.json").write_text(json.dumps(manifest))
    publish(NEW, out)
    assert (out.parent / "outside").read_bytes() == b"a"


@pytest.mark.parametrize("after", range(10))
@pytest.mark.parametrize("error, seen", [(OSError(28, "Disk full"), StorageError), (KeyboardInterrupt,) * 2])
def test_a_failure_at_any_step_leaves_the_old_report(out, monkeypatch, after, error, seen):
    before, real, calls = contents(out), os.replace, itertools.count()

    def failing(*args):
        if next(calls) == after:
            raise error
        return real(*args)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(seen):
        publish(NEW, out)
    assert contents(out) == before


def kills(write, out, monkeypatch):
    """Copies of `out` as a kill would leave it, before each step of `write`."""
    copies = []

    def watched(real):
        def step(*args):
            copies.append(shutil.copytree(out, out.with_name(f"{out.name}-{len(copies)}")))
            return real(*args)

        return step

    with monkeypatch.context() as patch:
        for name in "fsync", "replace", "unlink":
            patch.setattr(os, name, watched(getattr(os, name)))
        write(out)
    assert len(copies) > 10
    return copies


@pytest.mark.parametrize("listing, before", [("report.json", OLD), ("report.json", {}), ("", {})])
def test_a_kill_at_any_step_blocks_nothing_and_leaves_nothing(tmp_path, monkeypatch, listing, before):
    if before:
        write_folder(tmp_path / "out", before, listing)
    killed = kills(lambda out: write_folder(out, NEW, listing), tmp_path / "out", monkeypatch)
    # The second attempt is killed too.
    killed += kills(lambda out: write_folder(out, OLD, listing), killed.pop(len(killed) // 2), monkeypatch)
    for out in killed:
        write_folder(out, {"index.html": b"last"}, listing)
        assert set(contents(out)) - {listing} == {"index.html"}


@pytest.mark.parametrize("name", ["notes.txt", "charts/a.png", "charts/mine.png"])
def test_a_file_of_the_users_among_what_a_kill_left_is_kept(out, monkeypatch, name):
    for killed in kills(lambda out: publish(NEW, out), out, monkeypatch):
        (killed / name).write_text("mine")
        before = contents(killed)
        with pytest.raises(InputError, match=name):
            publish(NEW, killed)
        assert contents(killed) == before
