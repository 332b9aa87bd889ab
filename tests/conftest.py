import gc
import os
import sys

import pytest

# Charts are drawn without a screen, here and in the processes that tests start.
os.environ["MPLBACKEND"] = "Agg"
# Each core has a worker already, and the idle threads of these libraries would spin on the others'.
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_name, "1")
# Containers often set this. Each process that a test starts would then compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# As in the command line: the compiler makes many objects that last.
gc.set_threshold(50_000)

#: These are begun first, so that the workers finish together.
LONGEST = (
    "games/test_every_game.py",
    "games/test_new_game.py",
    "learning/test_learn.py",
    "analysis/test_review.py",
    "notebooks/test_notebooks.py",
    "report/study/test_report.py",
    "report/replay/test_page.py",
    "test_manual.py",
)


def pytest_configure(config):
    """Builds the engine once, before any test or worker can race to."""
    from sim.compiler import program
    from sim.native.library import engine

    engine()
    program._MOST_CLASSES = 10_000  # Or the tests' own classes would push the built-ins out, again and again.


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    places = {f"tests/{name}": place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))
    gc.freeze()  # All that has been imported stays, so the collector need not look at it again.


@pytest.fixture(autouse=True, scope="module")
def no_figure_is_left_open():
    """Or a later test would get Matplotlib's warning that there are too many."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="module")
def quick_to_compile():
    """For a module that compiles many classes, and is not about the compiler."""
    from tests.compiling import unoptimised

    with unoptimised(level=1):
        yield


@pytest.fixture
def small_samples(monkeypatch):
    """For a test that asks for advice or beliefs, and does not look at how good they are."""
    monkeypatch.setattr("sim.analysis.positions.determinization._FEWEST_NOTES", 2**12)
    monkeypatch.setattr("sim.analysis.positions.beliefs._GAMES_TO_READ", 2**8)
