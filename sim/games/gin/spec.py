"""Gin Rummy: its description. `sim.games.gin` plays it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.rules import phrases
from sim.rules.spec import ACTIONS, GameSpec
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules


def _sections(rules: Rules) -> dict[str, str]:
    return {
        "Cards": phrases.cards(rules),
        "Deal": f"{count(rules.deal_size(2), 'card')} to each of two players. The next card is turned up, "
        "and is offered to the dealer's opponent and then to the dealer. If both pass, the dealer's "
        "opponent draws from the stock.",
        "Turn": "Draw from the stock or the discard pile, then discard any card but the one just taken from "
        "the pile. Nothing is put on the table until the end.",
        "Melds": f"{phrases.melds(rules)} The points of the cards in no meld are the deadwood.",
        "Knocking": f"After discarding, a player may knock with {_limit(rules)}.",
        "Showdown": "The knocker's melds are laid down. The defender then melds and, unless it is gin, lays "
        "off on the knocker's melds.",
        "Scoring": f"For gin, the knocker scores the defender's deadwood{_bonus(rules.gin_bonus)}. "
        "Otherwise a knocker with less deadwood scores the difference. A defender with as little or less "
        f"undercuts, and scores the difference{_bonus(rules.undercut_bonus)}.",
        "Stalemate": "Nobody scores if a discard without a knock leaves two cards in the stock (the wall), "
        f"or after {count(rules.max_turns, 'turn')}.",
    }


def _limit(rules: Rules) -> str:
    if rules.knock_limit == "upcard":
        return "as much deadwood as the first upcard counts, or only with none (gin) if that is an ace"
    if rules.knock_limit == 0:
        return "no deadwood, which is gin"
    return f"at most {count(int(rules.knock_limit), 'point')} of deadwood. No deadwood is gin"


def _bonus(points: int) -> str:
    return f" and {points} more" if points else ""


GIN = GameSpec(
    name="gin",
    title="Gin Rummy",
    standard_deal={2: 10},
    decisions={"draw": "take_discard", "discard": "discard", "knock": "knock"},
    actions=(*ACTIONS, "pass", "knock"),
    endings={
        "gin": "went gin",
        "knock": "knocked and won",
        "undercut": "undercut the knock",
        "wall": "the stock ran down to two cards",
        "turn_limit": "the turn limit was reached",
    },
    stalemates=("wall", "turn_limit"),
    feats=("gin", "knock", "undercut"),
    bonus="gin",
    options=(
        "hand_size", "max_turns", "aces", "ace_points", "card_points", "knock_limit", "gin_bonus",
        "undercut_bonus",
    ),
    presets={"gin": {"game": "gin"}, "oklahoma": {"game": "gin", "knock_limit": "upcard"}},
    house_rules={
        "knock_limit": ("upcard", 5, 0),
        "gin_bonus": (50,),
        "undercut_bonus": (10,),
        "aces": ("either", "wrap"),
        "ace_points": (15,),
    },
    sections=_sections,
    field=(
        "counter", "defensive", "gin-baseline", "gin-expert", "gin-seeker", "high-card", "master", "random",
    ),
    baseline="gin-baseline",
    holder="gin-seeker",
    strongest="gin-expert",
    instead={"hoarder": "gin-seeker", "expert": "gin-expert", "search": "gin-expert"},
)  # fmt: skip
