import subprocess
import sys
import textwrap

import cloudpickle
import pytest

import sim
from sim.loading.names import resolve

MINE = """
import sim
{imports}

class Mine(sim.Strategy):
    def answer(self):
        return {answer}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return f"{path}:Mine"


def python(folder, script):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_file_runs_again_only_when_it_or_its_neighbour_is_edited(tmp_path):
    write(tmp_path / "helper.py", "VALUE = 1")
    name = write(tmp_path / "mine.py", MINE.format(imports="import helper", answer="helper.VALUE + 10"))
    assert type(resolve(name)) is type(resolve(name))
    assert resolve(name).answer() == 11
    write(tmp_path / "helper.py", "VALUE = 2")
    assert resolve(name).answer() == 12
    write(tmp_path / "mine.py", MINE.format(imports="import helper", answer="helper.VALUE + 20"))
    assert resolve(name).answer() == 22
    assert sorted(path.name for path in tmp_path.iterdir()) == ["helper.py", "mine.py"]
    assert str(tmp_path) not in sys.path


def test_files_and_neighbours_of_one_name_do_not_clash(tmp_path):
    names = []
    for value in (1, 2):
        write(tmp_path / str(value) / "helper.py", f"VALUE = {value}")
        source = MINE.format(imports="from helper import VALUE", answer="VALUE")
        names.append(write(tmp_path / str(value) / "random.py", source))
    assert [resolve(name).answer() for name in names] == [1, 2]
    assert hasattr(sys.modules["random"], "shuffle")


@pytest.mark.parametrize("line", ["from .helper import VALUE", "from bots.helper import VALUE"])
def test_a_file_in_a_package_imports_from_it(tmp_path, line):
    write(tmp_path / "bots" / "__init__.py", "")
    write(tmp_path / "bots" / "helper.py", "VALUE = 3")
    assert (
        resolve(write(tmp_path / "bots" / "mine.py", MINE.format(imports=line, answer="VALUE"))).answer() == 3
    )


def test_a_class_reaches_a_process_that_cannot_see_its_files(tmp_path):
    write(tmp_path / "far" / "helper.py", "def one():\n    return 1")
    write(tmp_path / "far" / "tools" / "more.py", "def two():\n    return 2")
    imports = "import helper\nfrom tools.more import two"
    name = write(tmp_path / "far" / "mine.py", MINE.format(imports=imports, answer="helper.one() + two()"))
    (tmp_path / "shipped").write_bytes(cloudpickle.dumps(resolve(name)))
    (tmp_path / "far").rename(tmp_path / "gone")
    assert python(tmp_path, "import pickle; print(pickle.load(open('shipped', 'rb')).answer())") == ["3"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef (", "mine.py, line 2: SyntaxError"),
        ("x = 1\n\nimport no_such_module", "mine.py, line 3: ModuleNotFoundError"),
        ("import helper", "helper.py, line 1: ZeroDivisionError"),
        ("raise SystemExit('two\\nlines')", "SystemExit: two lines"),
        ("x = 1", "has no strategy"),
        ("class Mine: ...", "class Mine(sim.Strategy)"),
    ],
)
def test_a_broken_file_gets_one_line_and_loads_once_mended(tmp_path, source, message):
    write(tmp_path / "helper.py", "1 / 0")
    with pytest.raises(sim.InputError) as caught:
        resolve(write(tmp_path / "mine.py", source))
    assert message in str(caught.value)
    assert resolve(write(tmp_path / "mine.py", MINE.format(imports="", answer=1))).answer() == 1


@pytest.mark.parametrize("own", ["strategies.py", "strategies/__init__.py", "strategies/mine.py"])
def test_a_users_own_strategies_hides_nothing(tmp_path, own):
    write(tmp_path / own, MINE.format(imports="", answer=7))
    module = "strategies.mine" if "mine" in own else "strategies"
    script = f"""
        import cloudpickle
        from sim.loading.names import label, resolve
        lineup = [resolve(name) for name in ("high-card", "{module}:Mine", "{own}:Mine")]
        print(*map(label, lineup))
        open("shipped", "wb").write(cloudpickle.dumps(lineup))
    """
    assert python(tmp_path, script) == ["high-card", "Mine", "Mine"]
    worker = (
        "import pickle; a, b, c = pickle.load(open('shipped', 'rb')); print(type(a).__name__, b.answer())"
    )
    assert python(tmp_path, worker) == ["HighCard", "7"]


def test_the_users_strategies_is_found_after_ours_was_imported(tmp_path, monkeypatch):
    import strategies

    monkeypatch.chdir(tmp_path)
    write(tmp_path / "strategies.py", MINE.format(imports="", answer=7))
    write(
        tmp_path / "other.py",
        MINE.format(imports="from strategies import Mine as Own", answer="Own().answer()"),
    )
    assert resolve("strategies:Mine").answer() == resolve("other.py:Mine").answer() == 7
    assert sys.modules["strategies"] is strategies
    assert type(resolve("greedy")) is strategies.Greedy
