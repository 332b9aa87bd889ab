"""No position reaches the engine unless it fits the engine's limits."""

import subprocess
import sys
from pathlib import Path

import pytest

import sim

DECK = [rank + suit for suit in "cdhs" for rank in "A23456789TJQK"]


def test_odd_positions_get_an_answer_or_an_input_error():
    command = [sys.executable, "-m", "tests.analysis.odd_positions", "1", "140"]
    child = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr[-5000:]
    kinds_answered, fewest_answers = map(int, child.stdout.split())
    assert kinds_answered == 4 * 3 and fewest_answers >= 3


@pytest.mark.parametrize(
    ("hand", "said", "message"),
    [
        (DECK[:10], {"top_discard": "Ks", "hand_sizes": [10, 41]}, "leave 1 card for the stock and the pile"),
        (DECK[:11], {"hand_sizes": [11, 0]}, "seat 1 is empty"),
        (DECK[:30], {"rules": "gin"}, "Seat 0 holds 30 cards, which is more than any deal of Gin"),
        (DECK[:14], {"rules": "indian", "wild": 9, "hand_sizes": [14, 22]}, "Seat 1 holds 22 cards"),
        (DECK[:31], {"n_players": 6, "phase": "draw", "hand_sizes": [31, *[1] * 5]}, "as many cards"),
    ],
)
def test_the_refusal_names_the_limit(hand, said, message):
    with pytest.raises(sim.InputError, match=message):
        sim.what_if(sim.position(hand, **said), strategy="greedy")
