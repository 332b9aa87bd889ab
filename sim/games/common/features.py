"""What the analyses measure at the decisions that games share, and the remedies that a review tries there."""

from __future__ import annotations

from sim.cards.cards import SUITS
from sim.rules.spec import FEWER, LESS, LOWER, Feature, Remedy

_RANKS = ("a joker", "an ace", "a 2", "a 3", "a 4", "a 5", "a 6", "a 7", "an 8", "a 9", "a 10")
_RANK_WORDS = dict(enumerate((*_RANKS, "a jack", "a queen", "a king")))
_SUIT_WORDS = dict(zip((*SUITS, ""), ("a club", "a diamond", "a heart", "a spade", "a joker"), strict=True))


def card_features(prefix: str, card: str, subject: str) -> tuple[Feature, ...]:
    return (
        Feature(f"{prefix}_suit", f"{card}.suit", subject, "is {}", "is not {}", (), _SUIT_WORDS),
        Feature(f"{prefix}_rank", f"{card}.rank", subject, "is {}", "is not {}", LOWER, _RANK_WORDS),
        Feature(f"{prefix}_points", f"view.points({card})", subject, "has {} points", "", FEWER),
    )


_OTHERS = "for seat in range(view.n_players) if seat != view.seat"
_SAVED = "view.deadwood() - min(view.deadwood((view.hand | view.top_discard) - card) for card in view.hand)"
_TOP, _OWN = "the top discard", "the card that you would discard"

# Where two features tell the same, a rule takes the earlier.
# fmt: off
POSITION_FEATURES = (
    Feature("held", "len(view.hand)", "you", "hold {} cards", "", FEWER),
    Feature("held_points", "view.points()", "you", "hold {} points", "", FEWER),
    Feature("deadwood", "view.deadwood()", "your deadwood", "is {}", "", LESS),
    Feature("n_unmatched", "len(view.unmatched())", "you", "have {} unmatched cards", "", FEWER),
    Feature("n_outs", "len(view.outs() & view.unseen)", "you", "have {} outs", "", FEWER),
    Feature("stock_size", "view.stock_size", "the stock", "has {} cards", "", FEWER),
    Feature("top_discard", "view.top_discard"),
    Feature("has_played", "view.has_played[view.seat]",
            "you", "have played to the table before", "have not played to the table before"),
    Feature("opponent_has_played", f"any(view.has_played[seat] {_OTHERS})",
            "", "an opponent has played to the table", "no opponent has played to the table"),
    Feature("opponent_held", f"min(view.hand_sizes[seat] {_OTHERS})",
            "the smallest other hand", "has {} cards", "", FEWER),
    Feature("next_known", "len(view.known[view.next_seat])",
            "the next player", "holds {} cards from the pile", "", FEWER),
)
DRAW_FEATURES = (
    Feature("top_fits", "view.fits(view.top_discard)",
            _TOP, "would make or extend a meld", "would neither make nor extend a meld"),
    Feature("top_lays_off", "view.can_lay_off(view.top_discard)",
            _TOP, "can be laid off", "cannot be laid off"),
    Feature("top_pairs", "view.top_discard in view.near_melds(view.unmatched() | view.top_discard)",
            _TOP, "makes a near-meld with your unmatched cards", "has no unmatched partner in your hand"),
    *card_features("top", "view.top_discard", _TOP),
    Feature("top_helps", f"({_SAVED} > 0)",
            _TOP, "would cut your deadwood", "would not cut your deadwood"),
    Feature("top_hurts", f"({_SAVED} < 0)",
            _TOP, "would add to your deadwood", "would not add to your deadwood"),
    Feature("top_saves", f"max({_SAVED}, 0)", _TOP, "would cut your deadwood by {}", "", LESS),
)
PLAY_FEATURES = (
    Feature("can_go_rummy", "view.can_go_rummy", "you", "can go rummy", "cannot go rummy"),
    Feature("can_meld", "bool(view.meldable())", "you", "hold a meld", "hold no meld"),
    Feature("can_lay_off", "bool(view.lay_offs())",
            "you", "hold a card that can be laid off", "hold no card that can be laid off"),
    Feature("played_this_turn", "view.played_this_turn",
            "you", "have played in this turn", "have not played in this turn"),
    Feature("playable_points", "view.points() - view.deadwood()",
            "your melds and lay-offs", "come to {} points", "", FEWER),
)
DISCARD_FEATURES = (
    Feature("in_meld", "choice in view.meldable()", _OWN, "is in a meld", "is in no meld"),
    Feature("in_near_meld", "choice in view.near_melds()",
            _OWN, "is in a near-meld", "is in no near-meld"),
    Feature("lays_off", "choice in view.lay_offs()", _OWN, "can be laid off", "cannot be laid off"),
    Feature("feeds_next", "bool(view.partners(choice) & view.known[view.next_seat])",
            _OWN, "goes with a card that the next player took",
            "goes with no card that the next player took"),
    *card_features("card", "choice", _OWN),
    Feature("deadwood_after", "view.deadwood(view.hand - choice)",
            _OWN, "leaves deadwood of {}", "", LESS),
    Feature("outs_after", "len(view.outs(view.hand - choice) & view.unseen)",
            _OWN, "leaves {} outs", "", FEWER),
)
# fmt: on

DRAW_REMEDIES = (
    Remedy("draw", "take the top discard", "True"),
    Remedy("draw", "leave the top discard", "False"),
)
PLAY_REMEDIES = (
    Remedy("play", "put down all that you can", "view.best_play"),
    Remedy("play", "hold your cards back unless you can go rummy", "choice if view.can_go_rummy else None"),
)
_LOOSE = "view.discardable & view.unmatched() or view.discardable"
_UNMELDED = "view.discardable - view.meldable()"
DISCARD_REMEDIES = (
    Remedy("discard", "discard the card that leaves the least deadwood", "view.best_discard"),
    Remedy(
        "discard",
        "discard your highest card that is in no meld or near-meld",
        f"view.highest({_UNMELDED} - view.near_melds() or {_UNMELDED} or view.discardable)",
    ),
    Remedy(
        "discard",
        "discard your lowest card that is in no meld or near-meld",
        f"view.lowest({_UNMELDED} - view.near_melds() or {_UNMELDED} or view.discardable)",
    ),
    Remedy(
        "discard",
        "discard the unmatched card that leaves the most outs",
        f"max({_LOOSE}, key=lambda card: (len(view.outs(view.unmatched() - card) & view.unseen), "
        "view.points(card)))",
    ),
    Remedy(
        "discard",
        "discard for low deadwood and many outs, with an out worth 3 points",
        "min(view.discardable, key=lambda card: view.deadwood(view.hand - card) "
        "- 3 * len(view.outs(view.unmatched() - card) & view.unseen))",
    ),
    Remedy(
        "discard",
        "discard the unmatched card that the next player is least likely to want",
        f"min({_LOOSE}, key=lambda card: (card in view.lay_offs(), len(view.partners(card) & view.known"
        "[view.next_seat]), len(view.partners(card) & view.unseen), -view.points(card)))",
    ),
)
