"""Gin Rummy."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from sim.engine import layout as at
from sim.errors import InputError, whole_number
from sim.games import common
from sim.games.gin import turn
from sim.native import K
from sim.native.kernel import overrides_in
from sim.rules.spec import Action, Ending, GameSpec, Holding, Remedy, Term
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules
    from sim.strategy.view import View


def _sections(rules: Rules) -> dict[str, str]:
    if rules.knock_limit == "upcard":
        limit = "as much deadwood as the first upcard counts, or only with none (gin) if that is an ace"
    elif rules.knock_limit == 0:
        limit = "no deadwood, which is gin"
    else:
        limit = f"at most {count(int(rules.knock_limit), 'point')} of deadwood. No deadwood is gin"
    gin, undercut = (f" and {n} more" if n else "" for n in (rules.gin_bonus, rules.undercut_bonus))
    return {
        "Cards": common.describe_cards(rules),
        "Deal": f"{count(rules.deal_size(2), 'card')} to each of two players. The next card is turned up, "
        "and is offered to the dealer's opponent and then to the dealer. If both pass, the dealer's "
        "opponent draws from the stock.",
        "Turn": "Draw from the stock or the discard pile, then discard any card but the one just taken from "
        "the pile. Nothing is put on the table until the end.",
        "Melds": f"{common.describe_melds(rules)} The points of the cards in no meld are the deadwood.",
        "Knocking": f"After discarding, a player may knock with {limit}.",
        "Showdown": "The knocker's melds are laid down. The defender then melds and, unless it is gin, lays "
        "off on the knocker's melds.",
        "Scoring": f"For gin, the knocker scores the defender's deadwood{gin}. "
        "Otherwise a knocker with less deadwood scores the difference. A defender with as little or less "
        f"undercuts, and scores the difference{undercut}.",
        "Stalemate": "Nobody scores if a discard without a knock leaves two cards in the stock (the wall), "
        f"or after {count(rules.max_turns, 'turn')}.",
    }


def _terms(view: View) -> list[Term]:
    limit = view.knock_limit
    text = f"with deadwood of {limit} or less" if limit else "only with gin"
    return [Term("Knock", text, f"knock limit {limit}")]


def _set_position(view: View, opening: bool = False, knock_limit: int | None = None) -> list[str]:
    words, pile = view._words, view.discard_pile
    if opening and (len(pile) != 1 or view.phase != "draw"):
        raise InputError("The opening offer is a draw, with the upcard alone in the pile as top_discard.")
    by_upcard = knock_limit is None and view.rules.knock_limit == "upcard"
    if by_upcard and not pile:
        raise InputError(
            "Under these rules the first upcard sets the limit. Give knock_limit (--knock-limit)."
        )
    K.offer_upcard(view._at, pile[0]._index if pile else 0)
    words[turn.OFFERS] = opening * (view.n_players - view.seat)
    if knock_limit is not None:
        words[turn.KNOCKS_BELOW] = whole_number("knock_limit", knock_limit, 0, 100) + 1
    return [f"{pile[0]} was the upcard, so the knock limit is {view.knock_limit}."] if by_upcard else []


def knock(strategy: object, view: View) -> bool:
    """True to end a game of Gin. Called after `discard`, if a knock is legal. By default: at once."""
    return True


def _hold_for_gin(view: View, choice: bool, holds: int) -> bool:
    return view.deadwood() == 0 or not holds


_DRAW = dataclasses.replace(
    common.DRAW,
    text=lambda view, takes: "pass" if view.opening and not takes else common.DRAW.text(view, takes),
    actions=(*common.DRAW.actions, "pass"),
    labels=(*common.DRAW.labels, "pass"),
)
_DISCARD = dataclasses.replace(common.DISCARD, default=lambda strategy, view: view.best_discard)
_KNOCK = common.yes_or_no(
    turn.KNOCK_PHASE,
    ("play on", "knock"),
    name="knock",
    method="knock",
    other_names=("shouldknock", "willknock", "chooseknock", "decideknock", "wanttoknock"),
    default=knock,
    actions=("knock",),
    flag="knocked",
    remedies=(Remedy("knock", "knock", "True"), Remedy("knock", "play on without knocking", "False")),
    patient=Remedy("knock", "play on for gin", "view.deadwood() == 0"),
)

GAME = GameSpec(
    name="gin",
    title="Gin Rummy",
    standard_deal={2: 10},
    options=common.options("aces ace_points card_points knock_limit gin_bonus undercut_bonus"),
    presets={"gin": {"game": "gin"}, "oklahoma": {"game": "gin", "knock_limit": "upcard"}},
    kernels=overrides_in(turn),
    decisions=common.in_order(_DRAW, _DISCARD, _KNOCK),
    actions={
        **common.ACTIONS,
        "pass": Action(0, "passes {cards}"),
        "knock": Action(-1, "discards {cards} and knocks"),
    },
    endings={
        "gin": Ending(
            "went gin",
            "{winner} goes gin and scores {points}.",
            lambda rules: f"plus {rules.gin_bonus} for gin"
        ),
        "knock": Ending("knocked and won", "{winner} knocks and scores {points}."),
        "undercut": Ending(
            "undercut the knock",
            "{winner} undercuts the knock and scores {points}.",
            lambda rules: f"plus {rules.undercut_bonus} for the undercut",
        ),
        "wall": Ending(
            "the stock ran down to two cards", "Only two cards are left in the stock. {verdict}"
        ),
        "turn_limit": common.TURN_LIMIT,
    },
    faults={
        **common.FAULTS,
        at.NO_SUCH_PHASE: "In Gin nothing is put on the table: the engine lays both hands down after a "
        "knock.",
        turn.TOO_MUCH_DEADWOOD: lambda view, knocks: (
            f"A knock needs deadwood of at most {view.knock_limit}, and this hand has {view.deadwood()}."
        ),
    },
    set_position=_set_position,
    own_view=("knock_limit",),
    encoding=common.usual_encoding("do not knock", "knock"),
    sections=_sections,
    worth=lambda view, cards: f"deadwood {view.deadwood(cards)}",
    progress=lambda view: ("deadwood", f"{view.deadwood()} (knock limit {view.knock_limit})"),
    terms=_terms,
    stalemates=("wall", "turn_limit"),
    win_kinds=("gin", "knock", "undercut"),
    bonus="gin",
    holding=Holding("knock", "knock", "deadwood > 0", _hold_for_gin),
    house_rules={
        "knock_limit": ("upcard", 5, 0),
        "gin_bonus": (50,),
        "undercut_bonus": (10,),
        "aces": ("either", "wrap"),
        "ace_points": (15,),
    },
    field=(
        "counter", "defensive", "gin-baseline", "gin-expert", "gin-seeker", "high-card", "master", "random",
    ),
    guests=("greedy",),
    baseline="gin-baseline",
    holder="gin-seeker",
    strongest="gin-expert",
    plain_play="take the discard if it melds, keep the fewest points in loose cards, and knock as soon "
    "as you may.",
)  # fmt: skip
