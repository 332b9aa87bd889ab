"""Cards and melds as text."""

from functools import cache, lru_cache
from itertools import combinations, permutations

RANKS = "A23456789TJQK"
SUITS = "cdhs"


def deck(rules, n_players=2):
    decks = rules.decks or (1 if n_players <= 4 else 2)
    return [rank + suit for suit in SUITS for rank in RANKS] * decks + ["X1", "X2", "X1", "X2"][
        : rules.jokers
    ]


def as_meld(cards):
    """A frozenset cannot hold a joker twice, so the second copy gets a mark after it."""
    cards = list(cards)
    return frozenset(
        card + "'" * (card in cards[:place] and is_joker(card)) for place, card in enumerate(cards)
    )


def is_joker(card):
    return card[0] == "X"


def bare(card):
    """The card itself: `X1` for `X1=8h`."""
    return card[:2]


def face(card):
    """What the card counts as in a run: `8h` for `X1=8h`."""
    return card[-2:]


def points(cards, rules):
    special = {"X": rules.joker_points, "A": rules.ace_points, "T": 10, "J": 10, "Q": 10, "K": 10}
    special |= rules.card_points or {}
    return sum(
        special.get(bare(card), special[card[0]] if card[0] in special else int(card[0])) for card in cards
    )


@cache
def sequences(aces):
    """Every stretch of 3 to 13 ranks that a run may cover, in order."""
    line = {"low": RANKS, "either": RANKS + "A", "wrap": RANKS + RANKS}[aces]
    return frozenset(line[start : start + n] for n in range(3, 14) for start in range(len(line) - n + 1))


@cache
def _rank_sets(aces):
    return frozenset(frozenset(ranks) for ranks in sequences(aces))


def is_set(cards):
    naturals = [card for card in cards if not is_joker(card)]
    is_one_rank = len({card[0] for card in naturals}) == 1 and len(set(naturals)) == len(naturals)
    return len(cards) in (3, 4) and is_one_rank and not any("=" in card for card in cards)


def is_run(cards, aces):
    faces = [face(card) for card in cards]
    ranks = frozenset(card[0] for card in faces)
    return len({card[1] for card in faces}) == 1 and len(ranks) == len(cards) and ranks in _rank_sets(aces)


def is_new_meld(cards, aces):
    naturals = [card for card in cards if not is_joker(card)]
    return len(naturals) >= 2 and (is_set(cards) or is_run(cards, aces))


@lru_cache(maxsize=100_000)
def ways_to_lay_off(card, meld, aces):
    """Each way to write `card` as a lay-off on `meld`. A joker may fit either end of a run."""
    if is_set(meld):
        return (card,) if is_set([*meld, card]) else ()
    suit = face(min(meld))[1]
    ways = [f"{card}={rank}{suit}" for rank in RANKS] if is_joker(card) else [card]
    return tuple(way for way in ways if is_run([*meld, way], aces))


@lru_cache(maxsize=100_000)
def melds_in(cards, aces):
    """Every new meld in a frozenset or tuple of cards, with every placing of the jokers."""
    return frozenset(_melds(cards, aces))


def holds_a_meld(cards, aces):
    return any(_melds(cards, aces))


def _melds(cards, aces):
    jokers = [card for card in cards if is_joker(card)]
    for rank in RANKS:
        group = [card for card in cards if card[0] == rank] + jokers
        for size in (3, 4):
            yield from (as_meld(meld) for meld in combinations(group, size) if is_new_meld(meld, aces))
    for suit in SUITS:
        held = {card[0] for card in cards if card[1] == suit}
        for ranks in _rank_sets(aces) if len(held) >= 2 else ():
            if len(ranks - held) > len(jokers):
                continue
            for n_wild in range(len(jokers) + 1):
                for wild in combinations(ranks, n_wild):
                    for used in permutations(jokers, n_wild):
                        naturals = ranks - set(wild)
                        if naturals <= held and len(naturals) >= 2:
                            stand_ins = [f"{joker}={r}{suit}" for joker, r in zip(used, wild, strict=True)]
                            yield frozenset([r + suit for r in naturals] + stand_ins)
