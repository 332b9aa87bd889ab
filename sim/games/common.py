"""What the games are built from: the decisions, features, actions, faults and encoding that they share.

Compiled and interpreted strategies both pass through these encoders.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.cards.cards import JOKERS, NATURALS, SUITS, Card, card_at, cards_of
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.engine import layout as at
from sim.engine.encoding import OBSERVATION_SIZE
from sim.native import K
from sim.rules import spec
from sim.text import count

if TYPE_CHECKING:
    from sim.rules.rules import Rules
    from sim.strategy.view import View

# What the analyses measure at the shared decisions, and the remedies that a review tries there.
_RANKS = ("a joker", "an ace", "a 2", "a 3", "a 4", "a 5", "a 6", "a 7", "an 8", "a 9", "a 10")
_RANK_WORDS = dict(enumerate((*_RANKS, "a jack", "a queen", "a king")))
_SUIT_WORDS = dict(zip((*SUITS, ""), ("a club", "a diamond", "a heart", "a spade", "a joker"), strict=True))


def amount(name: str, code: str, subject: str, verb: str, ends: tuple[str, str] = spec.FEWER) -> spec.Feature:
    """A feature that is a number."""
    return spec.Feature(name, code, subject, verb, ends=ends)


def without(features: Iterable[spec.Feature], *names: str) -> list[spec.Feature]:
    return [feature for feature in features if feature.name not in names]


def card_features(prefix: str, card: str, subject: str) -> tuple[spec.Feature, ...]:
    return (
        spec.Feature(f"{prefix}_suit", f"{card}.suit", subject, "is {}", "is not {}", (), _SUIT_WORDS),
        spec.Feature(
            f"{prefix}_rank", f"{card}.rank", subject, "is {}", "is not {}", spec.LOWER, _RANK_WORDS
        ),
        amount(f"{prefix}_points", f"view.points({card})", subject, "has {} points"),
    )


OTHERS = "for seat in range(view.n_players) if seat != view.seat"
_SAVED = "view.deadwood() - min(view.deadwood(view.hand + view.top_discard - card) for card in view.hand)"
_TOP, _OWN = "the top discard", "the card that you would discard"

# Where two features tell the same, a rule takes the earlier.
# fmt: off
POSITION_FEATURES = (
    amount("held", "len(view.hand)", "you", "hold {} cards"),
    amount("held_points", "view.points()", "you", "hold {} points"),
    amount("deadwood", "view.deadwood()", "your loose cards", "come to {} points"),
    amount("n_unmatched", "len(view.unmatched())", "you", "have {} loose cards"),
    amount("n_outs", "len(view.outs() & view.unseen)", "", "{} unseen cards would meld with your hand"),
    amount("stock_size", "view.stock_size", "the stock", "has {} cards"),
    spec.Feature("top_discard", "view.top_discard"),
    spec.Feature("has_played", "view.has_played[view.seat]",
            "you", "have put cards down before", "have not put cards down before"),
    spec.Feature("opponent_has_played", f"any(view.has_played[seat] {OTHERS})",
            "", "an opponent has put cards down", "no opponent has put cards down"),
    amount("opponent_held", f"min(view.hand_sizes[seat] {OTHERS})",
           "the smallest other hand", "has {} cards"),
    amount("next_known", "len(view.known[view.next_seat])",
           "the next player", "holds {} cards from the pile"),
)
#: In a match, every decision has these too.
SCORE_FEATURES = (
    amount("score", "view.scores[view.seat]", "your score", "is {}", spec.LESS),
    amount("opponent_score", f"max(view.scores[seat] {OTHERS})",
           "the leading opponent's score", "is {}", spec.LESS),
)
DRAW_FEATURES = (
    spec.Feature("top_fits", "view.fits(view.top_discard)",
            _TOP, "would make or extend a meld", "would neither make nor extend a meld"),
    spec.Feature("top_lays_off", "view.can_lay_off(view.top_discard)",
            _TOP, "can be laid off", "cannot be laid off"),
    spec.Feature("top_pairs", "view.top_discard in view.near_melds(view.unmatched() | view.top_discard)",
            _TOP, "has a partner among your loose cards", "has no partner among your loose cards"),
    *card_features("top", "view.top_discard", _TOP),
    spec.Feature("top_helps", f"({_SAVED} > 0)",
            _TOP, "would save you points", "would save you no points"),
    spec.Feature("top_hurts", f"({_SAVED} < 0)",
            _TOP, "would cost you points", "would cost you no points"),
    amount("top_saves", f"max({_SAVED}, 0)", _TOP, "would save you {} points"),
)
PLAY_FEATURES = (
    spec.Feature("can_go_rummy", "view.can_go_rummy", "you", "can go rummy", "cannot go rummy"),
    spec.Feature("can_meld", "bool(view.meldable())", "you", "hold a meld", "hold no meld"),
    spec.Feature("can_lay_off", "bool(view.lay_offs())",
            "you", "hold a card that can be laid off", "hold no card that can be laid off"),
    spec.Feature("played_this_turn", "view.played_this_turn",
            "you", "have put cards down in this turn", "have put nothing down in this turn"),
    amount("playable_points", "view.points() - view.deadwood()",
           "your melds and lay-offs", "come to {} points"),
)
DISCARD_FEATURES = (
    spec.Feature("in_meld", "choice in view.meldable()", _OWN, "is in a meld", "is in no meld"),
    spec.Feature("in_near_meld", "choice in view.near_melds()",
            _OWN, "has a partner in your hand", "has no partner in your hand"),
    spec.Feature("lays_off", "choice in view.lay_offs()", _OWN, "can be laid off", "cannot be laid off"),
    spec.Feature("feeds_next", "bool(view.partners(choice) & view.known[view.next_seat])",
            _OWN, "goes with a card that the next player took",
            "goes with no card that the next player took"),
    *card_features("card", "choice", _OWN),
    amount("deadwood_after", "view.deadwood(view.hand - choice)", _OWN, "leaves {} points in loose cards"),
    amount("outs_after", "len(view.outs(view.hand - choice) & view.unseen)",
           _OWN, "leaves {} unseen cards that would meld with your hand"),
)
# fmt: on

DRAW_REMEDIES = (
    spec.Remedy("draw", "take the top discard", "True"),
    spec.Remedy("draw", "leave the top discard", "False"),
)
PLAY_REMEDIES = (
    spec.Remedy("play", "put down all that you can", "view.best_play"),
    spec.Remedy(
        "play", "hold your cards back unless you can go rummy", "choice if view.can_go_rummy else None"
    ),
)
_LOOSE = "view.discardable & view.unmatched() or view.discardable"
_UNMELDED = "view.discardable - view.meldable()"
_LONE = f"{_UNMELDED} - view.near_melds() or {_UNMELDED} or view.discardable"
PATIENT_PLAY = spec.Remedy(
    "play",
    "keep your melds in hand until you can go rummy",
    "(\n    view.best_play if view.can_go_rummy\n"
    "    else choice if view.has_played[view.seat] or view.played_this_turn\n    else None\n)",
    escort=spec.Remedy(
        "discard",
        "never discard from a meld",
        "view.best_discard if view.deadwood(view.hand - choice) > view.deadwood() else choice",
    ),
)
DISCARD_REMEDIES = (
    spec.Remedy("discard", "discard so as to keep the fewest points in loose cards", "view.best_discard"),
    spec.Remedy("discard", "discard your highest card that has no partner", f"view.highest({_LONE})"),
    spec.Remedy("discard", "discard your lowest card that has no partner", f"view.lowest({_LONE})"),
    spec.Remedy(
        "discard",
        "discard the loose card that you are least likely to meld",
        f"max({_LOOSE}, key=lambda card: (len(view.outs(view.unmatched() - card) & view.unseen), "
        "view.points(card)))",
    ),
    spec.Remedy(
        "discard",
        "get rid of high loose cards, but hang on to those that are one card short of a meld",
        "min(view.discardable, key=lambda card: view.deadwood(view.hand - card) "
        "- 3 * len(view.outs(view.unmatched() - card) & view.unseen))",
        how="To choose, take 3 off a card's points for each unseen card that would make a meld with it.",
    ),
    spec.Remedy(
        "discard",
        "discard the loose card that the next player is least likely to want",
        f"min({_LOOSE}, key=lambda card: (card in view.lay_offs(), len(view.partners(card) & view.known"
        "[view.next_seat]), len(view.partners(card) & view.unseen), -view.points(card)))",
    ),
)


class Consideration(NamedTuple):
    """What may count for or against a discard, beside its points. A review learns how much."""

    #: The cards that have much of it, and how often it counts for one of them.
    cards: str
    times: str
    code: str


CONSIDERATIONS = (
    Consideration(
        "cards that are one short of a meld",
        "for each unseen card that would make a meld with it",
        "len(view.outs(view.unmatched()) - view.outs(view.unmatched() - choice) & view.unseen)",
    ),
    Consideration(
        "cards that go together",
        "if another loose card is its partner",
        "(choice in view.near_melds(view.unmatched()))",
    ),
    Consideration(
        "cards whose partners may still come",
        "for each unseen partner",
        "len(view.partners(choice) & view.unseen)",
    ),
    Consideration(
        "ranks that you have seen little of",
        "for each unseen card of its rank",
        "len(view.unseen.of_rank(choice.rank))",
    ),
    Consideration(
        "cards that the next player is collecting",
        "for each partner that the next player picked up",
        "len(view.partners(choice) & view.known[view.next_seat])",
    ),
    Consideration(
        "cards like those that the next player threw away",
        "for each partner that the next player threw away",
        "len(view.partners(choice) & view.discarded[view.next_seat])",
    ),
)
_SPARE = "view.discardable & view.unmatched() | view.best_discard"
#: Whether a weighted discard looks at a card, and then what it starts from.
WEIGHED = f"choice in ({_SPARE})", "view.points(choice)"


def weighted_discard(weights: Mapping[Consideration, int]) -> spec.Remedy:
    """Discards the unmatched card with the most points, once some CONSIDERATIONS have added their weights."""
    words, terms, steps = "discard your highest loose card", "", []
    for one, weight in weights.items():
        terms += f"\n    {'-' if weight < 0 else '+'} {abs(weight)} * {one.code.replace('choice', 'card')}"
        steps.append(f"{'take off' if weight < 0 else 'add'} {abs(weight)} {one.times}")
    if weights:
        main = max(weights, key=lambda one: abs(weights[one]))
        words += f", but {'hang on to' if weights[main] < 0 else 'be quicker to let go of'} {main.cards}"
    how = f"To choose, start from each card's points: {'; '.join(steps)}." if steps else ""
    code = f"max(\n    {_SPARE},\n    key=lambda card: view.points(card){terms},\n)"
    return spec.Remedy("discard", words, code, how=how)


#: For each term that the features and remedies of any game use, as a pattern, what it means.
TERMS = {
    "loose": "Loose cards are those that would still count against you if you put down all that you could.",
    "partner": "Two cards are partners if one more would make a meld of them.",
    "unseen": "An unseen card is one that may be in the stock, or hidden in another hand.",
    "(save|cost) you": "A card saves you points if, after taking it and discarding, your hand counts less.",
    "go rummy": "To go rummy is to put down your whole hand in one turn, with nothing put down before.",
    r"\bdig\b": "To dig is to take several cards from the pile. The best dig puts down the most points, less "
    "those that it adds to your hand.",
    "for gin": "Gin is a hand whose cards are all in melds.",
    "pure sequence": "A pure sequence is a run in which no joker stands in.",
    "declaring": "You are two cards from declaring if changing two would give you a winning hand.",
    r"\bturn \d": "Turns count those of all players.",
}


def encode_nothing(view: View, reply: object) -> int:
    return 0


def encode_flag(view: View, reply: object) -> int:
    if isinstance(reply, (bool, np.bool_)):
        return 1 if reply else 0
    raise spec.WrongReply("True or False")


def _encode_play(view: View, reply: object) -> int:
    if reply is None:
        return at.STOP
    if isinstance(reply, Meld):
        K.propose(view._at, reply._bits, reply._stands, -1)
        return at.PUT_MELD
    if isinstance(reply, LayOff):
        number = reply._number if reply._number >= 0 else K.find_meld(view._at, reply._meld_bits)
        K.propose(view._at, 1 << reply._index, reply._stands, number)
        return at.PUT_LAY_OFF
    if isinstance(reply, GoRummy):
        return at.DECLARE_RUMMY
    raise spec.WrongReply("Meld(cards), LayOff(card, meld), GoRummy() or None")


def _encode_discard(view: View, reply: object) -> int:
    if isinstance(reply, Card):
        return reply._index
    raise spec.WrongReply("a Card, such as one of view.discardable")


def _play_text(view: View, play: spec.Choice) -> str:
    if isinstance(play, LayOff):
        card = play.card if play.stands_for is play.card else f"{play.card}={play.stands_for}"
        return f"lay off {card} on {view.table[play.meld] if isinstance(play.meld, int) else play.meld}"
    return f"meld {play}" if isinstance(play, Meld) else "stop playing" if play is None else "go rummy"


def yes_or_no(phase: int, labels: tuple[str, str], **fields: Any) -> spec.Decision:
    """A decision that is answered with a bool. `labels` are the words for False and True."""
    usual: dict[str, Any] = {
        "types": (bool, np.bool_),
        "encode": encode_flag,
        "decode": lambda view, reply: reply == 1,
        "choices": lambda view: [True, False] if K.next_reply(view._at, phase, 1) == 1 else [False],
        "text": lambda view, yes: labels[bool(yes)],
        "features": POSITION_FEATURES,
    }
    return spec.Decision(phase=phase, labels=labels, **usual | fields)


DRAW = yes_or_no(
    at.DRAW,
    ("stock", "take"),
    name="draw",
    method="take_discard",
    other_names=("draw", "choosedraw", "drawcard", "drawdiscard", "shouldtakediscard", "take"),
    text=lambda view, takes: f"take {view.top_discard}" if takes else "draw from the stock",
    actions=("draw_stock", "draw_discard"),
    flag="took",
    features=(*POSITION_FEATURES, *DRAW_FEATURES),
    remedies=DRAW_REMEDIES,
)
PLAY = spec.Decision(
    name="play",
    phase=at.PLAY,
    method="play",
    other_names=("meld", "chooseplay", "choosemeld", "playcards", "playturn"),
    types=(Meld, LayOff, GoRummy, type(None)),
    encode=_encode_play,
    decode=lambda view, reply: view._offered(reply),
    choices=lambda view: [*view.plays, None] if K.may_stop(view._at) else list(view.plays),
    text=_play_text,
    actions=("meld", "lay_off"),
    flag="played",
    features=(*POSITION_FEATURES, *PLAY_FEATURES),
    remedies=PLAY_REMEDIES,
    patient=PATIENT_PLAY,
)
DISCARD = spec.Decision(
    name="discard",
    phase=at.DISCARD,
    method="discard",
    other_names=("choosediscard", "selectdiscard", "discardcard"),
    types=(Card,),
    encode=_encode_discard,
    decode=lambda view, reply: card_at(reply),
    choices=lambda view: list(view.discardable),
    text=lambda view, card: str(card),
    actions=("discard",),
    features=(*POSITION_FEATURES, *DISCARD_FEATURES),
    remedies=DISCARD_REMEDIES,
)


def options(names: str) -> tuple[str, ...]:
    """The fields of `Rules` that apply to every game, and then these."""
    return ("hand_size", "max_turns", *names.split())


def in_order(*decisions: spec.Decision) -> dict[str, spec.Decision]:
    return {decision.name: decision for decision in decisions}


ACTIONS = {
    "deal": spec.Action(1, "is dealt {cards}"),
    "upcard": spec.Action(0, "deals and turns up {cards}"),
    "draw_stock": spec.Action(1, "draws {cards} from the stock"),
    "draw_discard": spec.Action(1, "takes {cards} from the discard pile"),
    "meld": spec.Action(-1, "melds {cards}"),
    "lay_off": spec.Action(-1, "lays off {cards} on meld {meld}"),
    "discard": spec.Action(-1, "discards {cards}"),
    "reshuffle": spec.Action(0, "shuffles the discard pile into a new stock and turns up {cards}"),
}
TURN_LIMIT = spec.Ending("the turn limit was reached", "The turn limit is reached. {verdict}")

_ACES = {
    "low": "Aces are low: A-2-3 is a run, but Q-K-A is not.",
    "either": "Aces are low or high: A-2-3 and Q-K-A are runs, but K-A-2 is not.",
    "wrap": "Runs go round the corner: A-2-3, Q-K-A and K-A-2 are all runs.",
}


def describe_cards(rules: Rules) -> str:
    cards = {1: "52 cards", 2: "Two decks of 52 cards", None: "One or two decks of 52 cards"}[rules.decks]
    deck = f"{cards} and {count(rules.jokers, 'joker')}" if rules.jokers else f"{cards}, no jokers"
    joker = f", a joker {rules.joker_points}" if rules.jokers else ""
    ace = count(rules.ace_points, "point")
    text = f"{deck}. An ace counts {ace}{joker}, a face card 10, any other card its number."
    exceptions = str(rules.card_points).replace(" ", ", ").replace("=", ": ")
    return f"{text} The exceptions are {exceptions}." if rules.card_points else text


def describe_hands(rules: Rules, standard: str) -> str:
    return f"{count(rules.hand_size, 'card')} to each player" if rules.hand_size else standard


def describe_melds(rules: Rules) -> str:
    twice = " No meld holds a natural card twice." * (rules.decks != 1)
    jokers = " A joker is wild and is never swapped out; a new meld needs two natural cards."
    return (
        "A meld is a set (three or four cards of one rank) or a run (three or more cards in sequence in one "
        f"suit). {_ACES[rules.aces]}{twice}{jokers if rules.jokers else ''}"
    )


def _not_in_hand(view: View, choice: Card | Meld | LayOff) -> str:
    lacking = (choice if isinstance(choice, Card) else choice.cards) - view.hand
    if lacking <= view.hand:
        return f"The hand holds only one {lacking}."
    return f"Only cards in the hand may be played or discarded, and {lacking} is not in the hand."


FAULTS: Mapping[int, str | Callable[[View, spec.Choice], str]] = {
    at.PILE_IS_EMPTY: "The discard pile is empty, so there is nothing to take.",
    at.NOT_IN_HAND: _not_in_hand,
    at.JUST_TAKEN: lambda view, card: (
        "The card taken from the discard pile may not be discarded in the same turn, unless it is the last "
        "in hand" + (", or the hand holds its other copy." if view._words[at.DECK_TWINS] else ".")
    ),
    at.NOT_A_MELD: lambda view, meld: f"{meld} is not a meld. {describe_melds(view.rules)}",
    at.NO_SUCH_PHASE: "This game has no such choice.",
    at.NO_SUCH_MELD: lambda view, play: (
        f"There is no such meld on the table. It holds {len(view.table)}, numbered from 0."
    ),
    at.DOES_NOT_FIT: "The card does not fit that meld. A lay-off is the missing card of a set, or either end "
    "of a run.",
    at.NO_MELD_YET: "With lay_off_needs_meld, a player may lay off only after a meld of their own.",
    at.MUST_KEEP_A_CARD: "With discard_to_go_out, a meld or lay-off may not empty the hand.",
}


def usual_encoding(
    no: str = "unused", yes: str = "unused", more_numbers: int = 0, more_actions: Iterable[str] = ()
) -> spec.Encoding:
    """That of `sim.engine.encoding`, with the two actions for the game's own decision, and what it adds."""
    plain = ("draw from the stock", "take the discard", "stop playing", "make the best play", "go rummy")
    by_card = (
        "discard {}",
        "meld the run from {}",
        "meld the set without {}",
        "lay off {} on a run",
        "lay off {} on a set",
    )
    deck = cards_of(NATURALS | JOKERS)
    return spec.Encoding(
        OBSERVATION_SIZE + more_numbers,
        (*plain, no, yes, *(one.format(card) for one in by_card for card in deck), *more_actions),
    )
