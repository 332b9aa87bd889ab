"""Seeded games as text, committed in tests/data/transcripts/ so that any change in play shows.

If play is meant to change, raise `sim.version.PLAY_VERSION` and rewrite them:

    python -m tests.runs.transcripts

That refuses to change a transcript under the same version, unless it is given `--same-version`.
"""

import sys
from itertools import groupby
from pathlib import Path

from sim import Rules
from sim.games.basic import GAME as BASIC
from sim.runs.plan import MatchRules
from sim.version import PLAY_VERSION
from tests.referee import rows_by_game
from tests.runs.support import refereed

FOLDER = Path(__file__).parents[1] / "data" / "transcripts"
HEADING = f"play version {PLAY_VERSION}\n"

# Named, not discovered: a strategy of your own in strategies/ needs no transcript.
BUILT_INS = ["counter", "defensive", "expert", "greedy", "high-card", "hoarder", "random", "search"]
EVERYTHING = Rules(jokers=2, aces="wrap", lay_off_needs_meld=True, discard_to_go_out=True, hand_size=12)

#: name -> line-up, number of games or matches, options
CASES = {
    **{f"strategy-{name}": ([name, "greedy"], 4, {"duplicate": False}) for name in BUILT_INS},
    **{
        f"preset-{name}": (["greedy", "random", "hoarder"], 2, {"rules": Rules.preset(name)})
        for name in BASIC.presets
    },
    "preset-gin": (["gin-baseline", "random"], 4, {"rules": Rules.preset("gin"), "duplicate": False}),
    "preset-oklahoma": (["gin-baseline", "counter"], 4, {"rules": Rules.preset("oklahoma")}),
    "gin-match": (["gin-expert", "gin-seeker"], 2, {"rules": Rules.preset("gin"), "match": MatchRules(100)}),
    "two-decks": (["expert", "random", "greedy"], 3, {"rules": Rules(decks=2, jokers=4, max_turns=45)}),
    "preset-500": (["five-hundred-expert", "greedy"], 2, {"rules": Rules.preset("500")}),
    "500-for-five": (["greedy", "random", "counter", "greedy", "hoarder"], 1, {"rules": Rules.preset("500")}),
    "preset-indian": (["indian-expert", "greedy", "greedy"], 3, {"rules": Rules.preset("indian")}),
    "card-points": (["expert", "high-card"], 2, {"rules": Rules(card_points={"2-9": 5, "Qs": 40})}),
    "six-players": (["counter", "defensive", "expert", "greedy", "hoarder", "random"], 2, {}),
    "house-rules": (["expert", "counter", "defensive", "random"], 3, {"rules": EVERYTHING}),
    "reshuffles": (["random"] * 2, 1, {"rules": Rules(hand_size=23, max_turns=40)}),
    "turn-over": (["random"] * 2, 1, {"rules": Rules(hand_size=23, max_turns=40, stock_out="turn_over")}),
    "match": (["greedy", "random", "counter"], 2, {"match": MatchRules(target=60)}),
}


def transcript(tables):
    """A line for each game, then one for each of its turns."""
    lines = []
    seats, moves = rows_by_game(tables["players"]), rows_by_game(tables["moves"])
    for number, (game,) in rows_by_game(tables["games"]).items():
        players = ", ".join(f"{row['strategy']} {row['net_points']:+}" for row in seats[number])
        lines += ["", f"game {number}: {game['outcome']}; {players}"]
        for turn, rows in groupby(moves[number], lambda row: row["turn"]):
            lines.append(f"{turn}. " + (", " if turn else " ").join(map(_move, rows)))
    return "\n".join(lines) + "\n"


def _move(row):
    if row["action"] == "deal":
        return row["cards"]
    onto = f"on {row['meld']}" if row["action"] == "lay_off" else None
    return " ".join(filter(None, [row["action"], row["cards"], onto]))


def played(name):
    """The transcript that a case gives today, once the referee has passed it."""
    lineup, n, options = CASES[name]
    seed = sum(name.encode())
    return HEADING + transcript(refereed(lineup, n, seed=seed, compile=True, **options))


def rewrite(same_version):
    texts = {FOLDER / f"{name}.txt": played(name) for name in CASES}
    for path, text in texts.items():
        old = path.read_text(encoding="utf-8") if path.exists() else ""
        if old.startswith(HEADING) and old != text and not same_version:
            sys.exit(
                f"{path.name} would change. Raise PLAY_VERSION, or pass --same-version if it is unreleased."
            )
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    rewrite(same_version=sys.argv[1:] == ["--same-version"])
