"""The README and the manual: their examples run, and their links lead somewhere."""

import doctest
import importlib
import itertools
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sim

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def printed_samples(page):
    """A text block straight after an example shows what that prints."""
    return re.findall(
        r"^```\n\n```text\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for sample in printed_samples(page):
        assert sample.rstrip() in done.stdout


def test_the_tutorial_has_a_sample_to_compare():
    assert printed_samples(ROOT / "docs/tutorial.md")


@pytest.mark.parametrize("table", ["games", "players", "moves", "matches"])
def test_the_tables_page_gives_every_column_its_dtype(table):
    section = (ROOT / "docs/tables.md").read_text(encoding="utf-8").split(f"### {table}\n")[1].split("###")[0]
    stated = {}
    for cells in re.findall(r"^\| (`.*?) \| (`.*?) \| .* \|$", section, re.MULTILINE):
        names, dtypes = (re.findall(r"`(.*?)`", cell) for cell in cells)
        stated |= zip(names, itertools.cycle(dtypes))
    real = sim.play_matches(["greedy", "random"], 1, seed=1).read(table).dtypes
    assert stated == real.map(str).to_dict()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def modules_with_examples():
    paths = sorted([*ROOT.glob("sim/**/*.py"), *ROOT.glob("strategies/*.py")])
    with_examples = [path for path in paths if ">>> " in path.read_text(encoding="utf-8")]
    return [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in with_examples]


@pytest.mark.parametrize("name", modules_with_examples())
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert results.attempted and not results.failed


def test_the_api_page_lists_exactly_what_is_exported():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    listed = [name for row in rows for name in re.findall(r"`(\w+)[(`]", row)]
    assert sorted(listed) == sorted(sim.__all__)
    assert all(getattr(sim, name) for name in listed)
