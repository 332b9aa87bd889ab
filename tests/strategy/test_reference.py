import inspect
import re
from pathlib import Path

import sim


def test_the_reference_names_all_that_a_view_offers_and_position_takes():
    page = (Path(__file__).parents[2] / "docs" / "view.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`(?:view\.)?(\w+)", page))
    offered = {name for name in dir(sim.View) if not name.startswith("_")}
    assert (offered | set(inspect.signature(sim.position).parameters)) - named == set()
