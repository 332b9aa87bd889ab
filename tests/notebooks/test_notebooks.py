import itertools
import json
import re

import nbformat
import pytest

from tests.notebooks.execute import NOTEBOOKS, execute

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def figures(notebook):
    """The decimal numbers in the text outputs. Unlike their layout, these depend on the seed alone."""
    texts = (
        output.get("text") or output.data["text/plain"]
        for output in outputs(notebook)
        if "image/png" not in output.get("data", {})
    )
    return [float(number) for text in texts for number in re.findall(r"-?\d+\.\d+", text)]


def test_the_index_lists_every_notebook():
    index = (NOTEBOOKS[0].parent / "README.md").read_text(encoding="utf-8")
    assert re.findall(r"\((\S+\.ipynb)\)", index) == [path.name for path in NOTEBOOKS]


@each_notebook
def test_it_is_stored_executed_in_order_with_a_chart_and_no_warnings(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert any([output.get("data", {}).pop("image/png", None) for output in outputs(notebook)])
    assert not [output for output in outputs(notebook) if output.get("name") == "stderr"]
    assert not re.search(r"site-packages|ipykernel_\d|\.py:\d", json.dumps(notebook))


@pytest.fixture(scope="module")
def executed():
    """Each notebook with fresh outputs. They share a kernel, for its imports, but no variables."""
    notebooks = {path: nbformat.read(path, as_version=4) for path in NOTEBOOKS}
    joined = nbformat.v4.new_notebook()
    for notebook in notebooks.values():
        joined.cells += [nbformat.v4.new_code_cell("%reset -f"), *notebook.cells]
    fresh = iter(execute(joined).cells)
    for notebook in notebooks.values():
        _, *notebook.cells = itertools.islice(fresh, 1 + len(notebook.cells))
    return notebooks


@each_notebook
def test_it_runs_without_warnings_and_gives_the_figures_that_its_text_was_written_for(executed, path):
    fresh = executed[path]
    assert [output.text for output in outputs(fresh) if output.get("name") == "stderr"] == []
    stale = "The stored outputs are out of date: see notebooks/README.md."
    assert figures(fresh) == figures(nbformat.read(path, as_version=4)) != [], stale
