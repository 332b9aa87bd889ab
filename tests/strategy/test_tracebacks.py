import traceback

import pytest

import sim
from tests.runs.parallel.support import Fussy


@pytest.mark.parametrize(
    "call",
    [
        lambda bad: sim.simulate([bad, "greedy"], 2, compile=False),
        lambda bad: sim.compare(bad, "greedy", compile=False),
        lambda bad: sim.tournament([bad, "greedy"], compile=False),
    ],
)
def test_a_strategy_error_comes_straight_from_the_users_line(call):
    with pytest.raises(sim.StrategyError) as caught:
        call(Fussy(odds=1))
    assert {frame.filename for frame in traceback.extract_tb(caught.tb)} == {__file__}
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "start_game"
