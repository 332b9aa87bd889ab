"""How a replay words the end of a game or a match, and a decision's cost."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sim.play.notation import action_text
from sim.rules.rules import game_of
from sim.text import count

if TYPE_CHECKING:
    import pandas as pd

    from sim.rules.rules import Rules


def ending(game: pd.Series[Any], rules: Rules) -> str:
    """Who won and how, from a row of `games`."""
    winner, points = game["winner"], game["points"]
    won = isinstance(winner, str)
    stalemate = f"{winner} has the lowest hand and scores {points}." if won else "Nobody scores."
    sentence = game_of(rules).endings[game["outcome"]].sentence
    return sentence.format(winner=winner, points=points, stalemate=stalemate)


def reckoning(game: pd.Series[Any], players: pd.DataFrame, rules: Rules) -> list[str]:
    """How the winner's score is made, from the game's rows of `games` and `players`."""
    left = dict(zip(players["strategy"], map(int, players["hand_points"]), strict=True))
    if game["winner"] not in left:
        return []
    held = ", ".join(f"{label} {points}" for label, points in left.items())
    own = left.pop(game["winner"])
    terms = [f"({points} − {own})" if own else str(points) for points in left.values()]
    total = sum(left.values()) - own * len(left)
    steps = " + ".join(terms) if len(terms) > 1 else terms[0].strip("()")
    steps += f" = {total}" * (steps != str(total))
    bonus = game_of(rules).endings[game["outcome"]].bonus
    extra = f", {bonus(rules)}, makes {game['points']}" if bonus else ""
    return [f"Points left in hand: {held}.", f"The score: {steps}{extra}."]


def match_ending(match: pd.Series[Any], scores: dict[str, int]) -> str:
    """Who won a match, from its row of `matches` and the final scores."""
    standing = ", ".join(f"{label} {scores[label]}" for label in sorted(scores, key=lambda one: -scores[one]))
    result = f"{match['winner']} wins it" if isinstance(match["winner"], str) else "it is a tie"
    return f"The match is over after {count(int(match['n_games']))}, and {result}: {standing}."


def judgement(cost: Any, write: Callable[[str], str] = str) -> str:
    """What a row of a reviewed replay's `costs` says. `write` turns the cards in a text into their faces."""
    if cost.better == cost.choice or cost.loss_high < 0:
        return "No better choice was found."
    better = write(action_text(cost.better))
    if better.startswith("discard") and action_text(cost.choice) == cost.choice:
        better = f"hold back and {better}"
    size = f"{cost.loss:z.1f} points ({cost.loss_low:z.1f} to {cost.loss_high:z.1f})"
    if cost.loss_low > 0:
        return f"Cost {size}. Better: {better}."
    return f"Too close to call: the other choice, to {better}, would gain {size}."
