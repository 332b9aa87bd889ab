import inspect
import re
from pathlib import Path

import sim


def named_in(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return set(re.findall(r"`(?:view\.)?(\w+)", text))


def test_the_reference_names_all_that_a_view_offers_and_position_takes():
    assert {name for name in dir(sim.View) if not name.startswith("_")} - named_in("view.md") == set()
    assert set(inspect.signature(sim.position).parameters) - named_in("advice.md") == set()
