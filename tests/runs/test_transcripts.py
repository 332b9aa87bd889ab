import pytest

from tests.runs.transcripts import CASES, FOLDER, played


@pytest.mark.parametrize("name", CASES)
def test_a_seed_gives_the_games_that_it_always_gave(name):
    committed = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    advice = (
        "Play has changed. If that is meant, raise PLAY_VERSION and run: python -m tests.runs.transcripts"
    )
    assert played(name).splitlines() == committed.splitlines(), advice
