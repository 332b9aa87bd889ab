"""Indian Rummy: 13-card points rummy."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING

from sim.cards.cards import RANKS, card_at
from sim.cards.plays import Meld
from sim.engine import layout as at
from sim.errors import InputError
from sim.games import common
from sim.games.indian import groups, hands, turn, tutor
from sim.games.indian import layout as own
from sim.native import K
from sim.native.kernel import overrides_in
from sim.rules.rules import Rules, card_values
from sim.rules.spec import Action, Ending, Feature, GameSpec, Question, Remedy, Term
from sim.text import count

if TYPE_CHECKING:
    from sim.strategy.view import View


def _sections(rules: Rules) -> dict[str, str]:
    drop = "Nobody may drop."
    if rules.drops:
        drop = (
            f"A turn begins with the choice to drop, which costs {rules.drops[0]} before one's first draw "
            f"and {rules.drops[1]} later. The last player left wins."
        )
    lone = "all but those of one pure sequence count" if rules.lone_sequence_free else "every card counts"
    return {
        "Cards": common.describe_cards(rules),
        "Deal": f"{count(rules.hand_size or 13, 'card')} to each player. One card starts the pile. Another "
        "is cut and left out of play, and every card of its rank is a joker too. If it is a printed joker, "
        "the aces are.",
        "Drop": drop,
        "Turn": "Draw from the stock or the pile, then discard. A joker that a player discarded may not be "
        "taken, and the card just taken may not be discarded. The pile is shuffled into a new stock when "
        "that runs out.",
        "Groups": "A sequence is three or more cards in order in one suit, with the ace low or high, and a "
        "set is three or four of one rank in different suits. Jokers stand in, but one card must be no "
        "joker. A sequence is pure if no joker stands in.",
        "Points": "With a pure sequence and a second sequence, only the cards in no group count. Without "
        f"both, {lone}. Jokers count 0, and the most is {rules.max_points}.",
        "Scoring": "A hand with no points is declared at once. Each other player still in pays their points, "
        f"and the winner scores all that is paid. Nobody pays after {count(rules.max_turns, 'turn')}.",
    }


def _check(rules: Rules) -> None:
    if (rules.hand_size or 0) > own.MOST_CARDS:
        raise InputError(
            f"hand_size must be from 1 to {own.MOST_CARDS} in Indian Rummy, not {rules.hand_size}."
        )
    if any(points for card, points in card_values(rules).items() if card.is_joker):
        raise InputError("In Indian Rummy jokers count 0. Leave them out of card_points.")


def drop(strategy: object, view: View) -> bool:
    """True to leave a game of Indian Rummy and pay for that. Asked as each turn begins. By default: never."""
    return False


def _set_position(view: View, dropped: Mapping[int, bool] = {}) -> list[str]:
    words, gone = view._words, [seat for seat in dropped if dropped[seat]]
    if view.seat in gone or len(gone) + 1 == view.n_players or (gone and not view.rules.drops):
        raise InputError(
            "dropped must leave this seat and one more in the game, under rules that allow a drop."
        )
    # A seat that has dropped is taken to have done so at once.
    had_turn = [seat for seat in range(view.n_players) if seat not in gone and seat + 1 < view.turn]
    words[own.DROPPED] = sum(1 << seat for seat in gone)
    has_drawn = view.phase == "discard" and not words[at.ANY_PHASE]
    words[own.HAS_DRAWN] = sum(1 << seat for seat in had_turn) | has_drawn << view.seat
    return []


def _arrange(view: View) -> list[Meld]:
    """The groups of a copy's hand, laid down."""
    copy = view.copy()
    K.show_groups(copy._at)
    return list(copy.table[len(view.table) :])


def _terms(view: View) -> list[Term]:
    wild = f"{RANKS[(view.wild or 1) - 1]} is wild".replace("T ", "10 ")
    return [Term("Jokers", f"{view.cut} was cut, so {wild}", wild)]


def _progress(view: View) -> tuple[str, str]:
    return "points", f"{view.deadwood()}, and {view.distance()} from declaring ({_terms(view)[0].text})"


_POSITION = (
    common.amount("distance", "view.distance()", "you", "are {} cards from declaring"),
    common.amount("jokers", "len(view.jokers())", "you", "hold {} jokers"),
    Feature("has_pure", "view.has_pure_sequence()", "you", "have a pure sequence", "have no pure sequence"),
    Feature("has_drawn", "bool(view.discarded[view.seat])", "you", "have had a turn", "have not had a turn"),
    common.amount("players_in", "view.n_players - sum(view.dropped)", "", "{} players are in the game"),
    *common.without(common.POSITION_FEATURES, "has_played", "opponent_has_played", "opponent_held"),
)
_TOP = "the top discard"
_DROP_OUT, _STAY = Remedy("drop", "drop", "True"), Remedy("drop", "stay in", "False")
_DROP = common.yes_or_no(
    turn.DROP_PHASE,
    ("stay in", "drop"),
    name="drop",
    method="drop",
    other_names=("shoulddrop", "fold", "dropout", "willdrop"),
    default=drop,
    actions=("drop",),
    flag="dropped",
    features=_POSITION,
    remedies=(_DROP_OUT, _STAY),
)
_DRAW = dataclasses.replace(
    common.DRAW,
    default=lambda strategy, view: K.plain_take(view._at) != 0,
    features=(
        *_POSITION,
        Feature("top_nears", "(view.distance(view.hand + view.top_discard) < view.distance())",
                _TOP, "would bring you nearer to declaring", "would not bring you nearer to declaring"),
        *(one for one in common.DRAW_FEATURES if one.name[4:] in ("fits", "suit", "rank", "points")),
    ),
    remedies=(
        Remedy("draw", "take the top discard", "1 in view.draws"),
        common.DRAW_REMEDIES[1],
        Remedy("draw", "take the top discard only if it brings you nearer to declaring",
               "1 in view.draws and view.distance(view.hand + view.top_discard) < view.distance()"),
    ),
)  # fmt: skip
_DISCARD = dataclasses.replace(
    common.DISCARD,
    default=lambda strategy, view: card_at(K.plain_discard(view._at)),
    actions=("discard", "declare"),
    features=(
        *_POSITION,
        Feature("sets_back", "(view.distance(view.hand - choice) > view.distance())",
                "the card that you would discard", "sets you further from declaring",
                "leaves you as near to declaring"),
        *common.without(common.DISCARD_FEATURES, "lays_off"),
    ),
    remedies=(
        Remedy("discard", "discard your highest card among those that keep you nearest to declaring",
               "min(view.discardable, key=lambda card: "
               "(view.distance(view.hand - card), -view.points(card)))"),
        Remedy("discard", "stay as near to declaring as you can, and discard the card with fewest partners",
               "min(view.discardable, key=lambda card: (view.distance(view.hand - card), "
               "card in view.jokers(), len(view.partners(card) & view.hand), -view.points(card)))"),
        *common.DISCARD_REMEDIES[:2],
    ),
)  # fmt: skip

GAME = GameSpec(
    name="indian",
    title="Indian Rummy",
    standard_deal=dict.fromkeys(range(2, 7), 13),
    options=common.options("decks jokers card_points drops max_points lone_sequence_free"),
    defaults={"decks": 2, "jokers": 2, "aces": "either", "ace_points": 10, "joker_points": 0},
    check=_check,
    presets={"indian": {"game": "indian"}},
    cuts=True,
    kernels=overrides_in(turn, hands, groups),
    decisions=common.in_order(_DROP, _DRAW, _DISCARD),
    actions={
        **common.ACTIONS,
        "cut": Action(0, "cuts {cards} for the wild rank"),
        "drop": Action(0, "drops"),
        "declare": Action(-1, "discards {cards} and declares"),
    },
    endings={
        "declared": Ending("declared", "{winner} declares and scores {points}.", by="a declaration"),
        "dropped": Ending(
            "outlasted those who dropped",
            "{winner} is the last one left in, and scores {points}.",
            by="a drop",
        ),
        "turn_limit": common.TURN_LIMIT,
    },
    open_endings=("dropped",),
    faults={
        **common.FAULTS,
        at.NO_SUCH_PHASE: "In Indian Rummy nothing is put on the table: the engine declares a hand with no "
        "points.",
        at.NOT_A_MELD: lambda view, meld: f"{meld} is no sequence or set.",
        turn.JOKER_WAS_DISCARDED: "A joker that a player discarded may not be taken. `1 in view.draws` says "
        "whether the top discard may.",
        turn.NO_DROPPING: "With drops=None, nobody may drop.",
    },
    set_position=_set_position,
    own_view=("wild", "cut", "dropped"),
    encoding=common.usual_encoding("stay in", "drop", turn.MORE_NUMBERS),
    tutor=tutor.TUTOR,
    sections=_sections,
    worth=lambda view, cards: count(view.deadwood(cards), "point"),
    progress=_progress,
    terms=_terms,
    reckoning=lambda label, scored, paid: f"{label} pays {paid}." if paid else "",
    arrange=_arrange,
    aim="net_points",
    win_kinds=("declared", "dropped"),
    bonus="dropped",
    questions=(
        Question(
            "dropping",
            "Which hands should drop?",
            "Dropping at once",
            "drop",
            {"distance": "Cards from declaring", "jokers": "Jokers dealt", "has_pure": "Pure sequence dealt"},
            "not has_drawn",
            (_DROP_OUT, _STAY),
        ),
        Question(
            "jokers",
            "What is a joker worth?",
            "Each joker dealt",
            "draw",
            {"jokers": "Jokers dealt"},
            "not has_drawn",
        ),
    ),
    hand_sizes=range(7, 17),
    house_rules={
        "drops": (None, (25, 50)),
        "max_points": (130,),
        "lone_sequence_free": (True,),
        "jokers": (0, 4),
        "decks": (1,),
    },
    # Against `random`, never to drop is best, and that would decide the study's standings.
    field=("greedy", "indian-expert", "master"),
    guests=("counter", "defensive", "high-card", "random"),
    effort=24,
    strongest="indian-expert",
    plain_play="never drop, work towards a pure sequence, then a second sequence, and then group the rest.",
)
