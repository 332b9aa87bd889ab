"""The README and the manual: their examples run, and their links lead somewhere."""

import doctest
import importlib
import itertools
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import sim
from tests.benchmarks import strength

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
@pytest.mark.filterwarnings("error::sim.SimWarning")
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    """In this process, so that the pages share the imports and the compiled built-ins."""
    monkeypatch.chdir(tmp_path)
    Path("page.py").write_text("\n".join(examples(page)), encoding="utf-8")
    try:
        runpy.run_path("page.py", run_name="__main__")
    finally:
        plt.close("all")
    printed = capsys.readouterr().out
    for sample in printed_samples(page):
        assert sample.rstrip() in printed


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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("notebooks/*.*"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\[[^]\n]+\]\((?!http)([\w./#-]+)\)", re.sub("`[^`]*`", "code", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("sim/**/*.py"), *ROOT.glob("strategies/**/*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_results_page_has_every_section_and_what_the_players_do_today():
    page = strength.PAGE.read_text(encoding="utf-8")
    assert re.findall("^## .*", page, re.MULTILINE) == list(map(strength.heading, strength.PARTS.values()))
    for row in strength.row("expert", "greedy"), strength.row("gin-seeker", "gin-baseline", rules="gin"):
        assert f"| {' | '.join(row)} |" in page


def test_the_readmes_figures_of_strength_are_those_of_the_results_page():
    results = " ".join(strength.PAGE.read_text(encoding="utf-8").split())
    measured = re.search(r"`master` \| `expert` \| ([\d.]+)%.*? wins only ([\d.]+)%", results).groups()
    assert re.findall(r"(\d+)%", prose(PAGES[0])) == [f"{float(figure):.0f}" for figure in measured]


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
    listed = [name for row in rows for name in re.findall(r"`(\w+)`", row)]
    assert sorted(listed) == sorted(sim.__all__)
    assert all(getattr(sim, name) for name in listed)
