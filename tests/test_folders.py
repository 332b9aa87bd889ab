import pytest

from sim import InputError
from sim.folders import check_output_folder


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
