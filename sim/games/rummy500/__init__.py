"""Rummy 500."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.cards.cards import Card
from sim.engine import layout as at
from sim.errors import InputError, whole_number
from sim.games import common
from sim.games.rummy500 import planner, turn, tutor
from sim.native import K
from sim.native.kernel import overrides_in
from sim.rules import spec
from sim.rules.spec import Choice, Ending, Feature, GameSpec, Question, Remedy, Term
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules
    from sim.strategy.view import View


def _sections(rules: Rules) -> dict[str, str]:
    hands = common.describe_hands(rules, "13 cards each to two players, 7 to more")
    top = "may be kept, but not discarded in that turn unless no other card is left"
    top = "must be played at once too" if rules.top_card_must_play else top
    return {
        "Cards": common.describe_cards(rules) + " Five or six players use two." * (rules.decks is None),
        "Deal": f"{hands}. The next card starts the discard pile, which is spread out.",
        "Draw": "The top of the stock, or any number of cards from the top of the pile. Of two or more, the "
        f"deepest must be in the turn's first play. The top card alone {top}.",
        "Plays": f"Any number of melds, and of lay-offs on anyone's melds. {common.describe_melds(rules)}",
        "Discard": "One card"
        + (". No play may empty the hand." if rules.discard_to_go_out else ", unless the hand is empty."),
        "The end": "The game ends when a hand is empty, when a turn would begin with an empty stock, or "
        f"after {count(rules.max_turns, 'turn')}.",
        "Scoring": "Every player scores the cards that they put down, less those in hand. An ace that is put "
        "down below a two counts 1. The single highest score wins the game.",
    }


def draw(strategy: Any, view: View) -> int:
    """How many cards to take from the pile in Rummy 500: one of `view.draws`, where 0 is the stock.

    By default it digs where that puts down more points than it adds to the hand, and else asks
    `take_discard`.
    """
    depth: int = K.best_dig(view._at, 1)
    if depth:
        return depth
    takes = common.encode_flag(view, strategy.take_discard(view))
    return 1 if takes and K.next_reply(view._at, at.DRAW, 1) == 1 else 0


def _encode_depth(view: View, reply: object) -> int:
    if isinstance(reply, (int, np.integer, np.bool_)) and int(reply) >= 0:
        return min(int(reply), turn.DEEPEST + 1)
    raise spec.WrongReply("one of view.draws: the number of cards to take from the pile, or 0 for the stock")


def _draw_text(view: View, depth: Choice) -> str:
    if 1 < depth <= len(view.discard_pile):
        return f"take {depth} cards down to {view.discard_pile[-depth]}"
    return f"take {depth} cards" if depth > 1 else common.DRAW.text(view, depth)


def _no_play(view: View, depth: Choice) -> str:
    return (
        "The deepest card taken must be in the turn's first play, and no legal play has "
        f"{view.discard_pile[-depth]}. The legal draws are {list(view.draws)}."
    )


def _set_position(
    view: View, owed: Card | str | None = None, table_points: Mapping[int, int] = {}
) -> list[str]:
    words = view._words
    if owed is not None:
        words[planner.OWED], words[at.TAKEN] = 1 << Card(owed)._index, 0
        words[at.KNOWN + view.seat] |= words[planner.OWED]
        if view.phase != "play" or not view.plays:
            raise InputError(f"{Card(owed)} can be owed only in the play phase, by a hand that can play it.")
    # What is not said of the table's points is shared among the other seats that have played.
    said = {seat: whole_number("table_points", points, 0, 10_000) for seat, points in table_points.items()}
    unsaid = [seat for seat in range(view.n_players) if seat not in said]
    sharing = [seat for seat in unsaid if view.has_played[seat]] or unsaid
    points = [K.points_played(view._at, meld._bits, meld._stands, n) for n, meld in enumerate(view.table)]
    rest = sum(points) - sum(said.values())
    shares = {seat: max(rest + place, 0) // len(sharing) for place, seat in enumerate(sharing)}
    for seat, share in (said | shares).items():
        words[turn.PUT_DOWN + seat] = share
    return [f"The seats have put down {_put_down(view)} points."] if any(shares.values()) else []


def _put_down(view: View) -> str:
    return ", ".join(map(str, view.table_points))


def _reckoning(label: str, scored: int, held: int) -> str:
    return f"{label} put down {count(scored + held, 'point')} and holds {held}, which makes {scored}."


def _progress(view: View) -> tuple[str, str]:
    melds = " | ".join(map(str, view.table)) or "empty"
    owed = f"; {view.owed} must be played first" * bool(view.owed)
    return "table", f"{melds} (points by seat: {_put_down(view)}){owed}"


_BEST = "the best dig"
_DIG_FEATURES = (
    Feature("depth", "int(choice)"),
    Feature("can_dig", "(view.best_dig > 0)", "you", "can dig into the pile", "cannot dig into the pile"),
    common.amount("dig_depth", "view.best_dig", _BEST, "takes {} cards"),
    common.amount(
        "dig_gain",
        "view.dig_gain(view.best_dig)",
        _BEST,
        "puts down {} points more than it adds to your hand",
    ),
    common.amount("pile_size", "len(view.discard_pile)", "the pile", "has {} cards"),
)
_AHEAD = f"view.table_points[view.seat] - max(view.table_points[seat] {common.OTHERS})"
_LEAD = common.amount("table_lead", _AHEAD, "your lead in points put down", "is {}", spec.LESS)
_STOCK = Remedy("draw", "draw from the stock", "0")
_DIG = Remedy("draw", "make your best dig into the pile", "view.best_dig or choice")
_DRAW = dataclasses.replace(
    common.DRAW,
    method="draw",
    other_names=("dig", "choosedraw", "drawcard", "drawcards"),
    default=draw,
    relies_on=("take_discard",),
    types=(int, np.integer),
    encode=_encode_depth,
    decode=lambda view, reply: reply,
    choices=lambda view: list(view.draws),
    text=_draw_text,
    labels=(*common.DRAW.labels, *(f"take {depth}" for depth in range(2, turn.DEEPEST + 1))),
    features=(*common.DRAW.features, *_DIG_FEATURES, _LEAD),
    remedies=(
        Remedy("draw", "take the top discard alone", "1 if 1 in view.draws else choice"),
        _STOCK,
        _DIG,
        Remedy("draw", "dig as deep as you may", "max(view.draws) if max(view.draws) > 1 else choice"),
    ),
)
_PLAY = dataclasses.replace(
    common.PLAY,
    features=(*common.without(common.PLAY.features, "can_go_rummy"), _LEAD),
    remedies=(
        common.PLAY_REMEDIES[0],
        Remedy("play", "hold your cards back", "choice if view.owed else None"),
    ),
    patient=None,
)
_DISCARD = dataclasses.replace(
    common.DISCARD,
    features=(
        *common.DISCARD.features,
        Feature(
            "melds_in_pile",
            "choice in view.meldable([choice, *view.discard_pile])",
            "the card that you would discard",
            "makes a meld in the pile",
            "makes no meld in the pile",
        ),
        _LEAD,
    ),
)

GAME = GameSpec(
    name="500",
    title="Rummy 500",
    standard_deal={2: 13, 3: 7, 4: 7, 5: 7, 6: 7},
    options=common.options(
        "discard_to_go_out top_card_must_play ace_points decks jokers joker_points card_points"
    ),
    defaults={"decks": None, "aces": "either", "ace_points": 15, "multiple_melds": True},
    presets={"500": {"game": "500"}},
    one_deck_for=4,
    digs=True,
    all_score=True,
    kernels=overrides_in(turn, planner),
    decisions=common.in_order(_DRAW, _PLAY, _DISCARD),
    actions=common.ACTIONS,
    endings={
        "out": Ending("won when a player went out", "A hand is empty. {verdict}", by="a player going out"),
        "stock": Ending(
            "won when the stock ran out", "The stock is empty. {verdict}", by="the stock running out"
        ),
        "turn_limit": common.TURN_LIMIT,
    },
    faults={
        **common.FAULTS,
        turn.TOO_DEEP: lambda view, depth: f"The pile has only {count(len(view.discard_pile), 'card')}.",
        turn.DEEPEST_HAS_NO_PLAY: _no_play,
        turn.CARD_IS_OWED: lambda view, choice: (
            f"{view.owed} came from the pile, and must be in the turn's first play."
        ),
        turn.NO_RUMMY: "Rummy 500 has no going rummy. Any number of melds may be put down in a turn.",
    },
    set_position=_set_position,
    own_view=("owed", "table_points"),
    encoding=common.usual_encoding(
        more_numbers=turn.MORE_NUMBERS,
        more_actions=(f"take {depth} cards" for depth in range(2, turn.DEEPEST + 1)),
    ),
    tutor=tutor.TUTOR,
    sections=_sections,
    progress=_progress,
    terms=lambda view: (
        [Term("Owed", f"{view.owed} must be played first", "")] * bool(view.owed)
        + [Term("Put down", f"{_put_down(view)} points, by seat", "")] * bool(view.table)
    ),
    reckoning=_reckoning,
    target=500,
    win_kinds=("out",),
    bonus="out",
    questions=(
        Question(
            "digging",
            "When does digging into the pile pay?",
            "The best dig, in place of a draw from the stock,",
            "draw",
            {
                "dig_gain": "Points of profit (put down, less kept in hand)",
                "dig_depth": "Cards taken",
                "stock_size": "Cards in the stock",
                "opponent_held": "Cards in the other hand",
            },
            "can_dig",
            (_DIG, _STOCK),
        ),
    ),
    house_rules={
        "jokers": (2,),
        "decks": (2,),
        "ace_points": (1,),
        "discard_to_go_out": (True,),
        "top_card_must_play": (True,),
    },
    field=("five-hundred-expert", "counter", "defensive", "greedy", "high-card", "master", "random"),
    guests=("expert", "hoarder", "search"),
    effort=4,
    strongest="five-hundred-expert",
    plain_play="dig when that puts down more points than it adds to your hand, put down all that you can, "
    "and discard your highest card that has no partner.",
)
