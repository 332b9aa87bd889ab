import os

import pytest

from sim import InputError, StorageError
from sim.folders import check_output_folder, write_files


def test_a_new_folder_is_accepted_and_not_made(tmp_path):
    assert check_output_folder(str(tmp_path / "a" / "b")) == tmp_path / "a" / "b"
    assert not list(tmp_path.iterdir())


def test_a_folder_with_only_litter_is_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    assert check_output_folder(tmp_path) == tmp_path


@pytest.mark.parametrize("name", ["thesis.txt", ".git"])
@pytest.mark.parametrize("route", [".", "new/.."])
def test_other_files_are_refused_unless_the_folder_is_ours(tmp_path, name, route):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"other files, such as '{name}'"):
        check_output_folder(tmp_path / route, is_ours=lambda folder: False)
    assert check_output_folder(tmp_path / route, is_ours=lambda folder: True) == tmp_path / route


@pytest.mark.parametrize("route", ["file", "file/below", "dangling"])
def test_a_file_in_the_way_is_refused(tmp_path, route):
    (tmp_path / "file").touch()
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    with pytest.raises(InputError, match="is not a folder"):
        check_output_folder(tmp_path / route)


@pytest.mark.parametrize("path", ["", " ", 3, True, b"x", "a\0b", "x" * 5000])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(InputError):
        check_output_folder(path)


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert check_output_folder("~/runs") == tmp_path / "runs"


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def change(tmp_path):
    """Replaces two files, adds one in a new folder and removes one."""
    for name in ("a", "gone", "list"):
        (tmp_path / name).write_bytes(b"old")
    files = {tmp_path / name: b"new" for name in ("a", "new/b", "list")}
    return lambda: write_files(files, remove=[tmp_path / "gone"])


def test_files_are_written_together(tmp_path, change):
    change()
    assert contents(tmp_path) == {"a": b"new", "new": False, "new/b": b"new", "list": b"new"}


@pytest.mark.parametrize(
    ("step", "failing"), [*(("fsync", n) for n in range(3)), *(("replace", n) for n in range(5))]
)
def test_a_failure_at_any_step_changes_nothing_and_names_a_file(tmp_path, change, monkeypatch, step, failing):
    before, real, calls = contents(tmp_path), getattr(os, step), iter(range(99))

    def fail_once(*arguments):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, step, fail_once)
    with pytest.raises(StorageError, match=r"/(a|b|gone|list)': No space left"):
        change()
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows writes in place where a reader holds the file")
def test_a_file_that_may_not_be_replaced_is_not_written_over(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(StorageError, match="not permitted"):
        write_files({tmp_path / "a": b"new"})
    assert contents(tmp_path) == {"a": b"old"}


def test_a_link_and_permissions_outlast_a_write(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_files({tmp_path / "link": b"new"})
    assert (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
