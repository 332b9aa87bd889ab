"""Seeded games of Gin, replayed move by move in OpenSpiel."""

import sys
from collections import Counter

import pytest

from sim import Rules
from tests.referee import Foul, rows_by_game
from tests.runs.support import AnyKnock, play

if sys.version_info >= (3, 15):
    pytest.importorskip("pyspiel", reason="OpenSpiel has no wheel for this Python")

from tests.referee import spiel

GIN = Rules(game="gin")


def replayed(lineup, n, rules, judged=None):
    """How often each kind of event came up in `n` games that OpenSpiel accepted."""
    tables = play(lineup, n, rules=rules, duplicate=False, compile=True)
    players, game = rows_by_game(tables["players"]), spiel.load(judged or rules)
    games = rows_by_game(tables["moves"]).items()
    unscored = sum(not spiel.check_game(game, players[number], moves) for number, moves in games)
    moves = tables["moves"]
    long_runs = (moves.cards.astype(str).str.count(" ") >= 5).sum()
    ties = sum(rows[0]["hand_points"] == rows[1]["hand_points"] for rows in players.values())
    return Counter([*tables["games"].outcome, *moves.action]) + Counter(
        long_run=long_runs, tie=ties, unscored=unscored
    )


def test_it_accepts_every_move_and_gives_the_same_score():
    seen = replayed(["gin-baseline"] * 2, 80, GIN)
    seen += replayed(["gin-expert", "gin-seeker"], 80, GIN)
    seen += replayed([AnyKnock] * 2, 50, GIN)
    seen += replayed(["gin-baseline", AnyKnock], 40, Rules.preset("oklahoma"))
    seen += replayed(
        ["counter", "high-card"], 20, GIN.replace(knock_limit=5, gin_bonus=20, undercut_bonus=10)
    )
    events = ["gin", "knock", "undercut", "wall", "pass", "lay_off", "long_run", "tie"]
    assert min(seen[event] for event in events) >= 3, seen
    assert seen["unscored"] == 0


@pytest.mark.parametrize(
    ("judged", "foul"),
    [({"knock_limit": 5}, "Knock is illegal"), ({"undercut_bonus": 10}, "OpenSpiel scores")],
)
def test_it_objects_to_games_under_other_rules(judged, foul):
    with pytest.raises(Foul, match=foul):
        replayed(["gin-baseline", "gin-seeker"], 100, GIN, GIN.replace(**judged))
