"""Twenty strategies in twenty styles, none written with the compiler in mind."""

# ruff: noqa: RUF012, SIM102, E731, B905, UP008, RUF015

import math
import operator
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import combinations

import numpy as np

import sim
from sim import Card, CardSet, GoRummy, LayOff, Meld, Strategy


class Beginner(Strategy):
    def discard(self, view):
        worst = None
        worst_points = -1
        for card in view.discardable:
            friends = 0
            for other in view.hand:
                if other != card:
                    if other.rank == card.rank or (
                        other.suit == card.suit and abs(other.rank - card.rank) == 1
                    ):
                        friends = friends + 1
            if friends == 0 and card.points > worst_points:
                worst = card
                worst_points = card.points
        if worst == None:  # noqa: E711
            worst = list(view.discardable)[0]
        return worst


class Golfer(Strategy):
    take_discard = lambda s, v: bool(v.top_discard) and v.deadwood(v.hand | {v.top_discard}) < v.deadwood()
    discard = lambda s, v: min(v.discardable, key=lambda c: (v.deadwood(v.hand - {c}), -c.rank))


class Tally(Strategy):
    def discard(self, view):
        ranks = Counter(card.rank for card in view.hand)
        suits = Counter(card.suit for card in view.hand)
        rarest, _ = suits.most_common()[-1]
        loners = [c for c in view.discardable if ranks[c.rank] == 1 and c not in view.meldable()]
        in_rarest = [c for c in loners if c.suit == rarest]
        return sorted(in_rarest or loners or view.discardable, key=operator.attrgetter("rank"))[-1]


class RunBuilder(Strategy):
    min_length = 2

    def runs(self, hand):
        by_suit = defaultdict(list)
        for card in sorted(hand, key=lambda c: c.rank):
            by_suit[card.suit].append(card)
        for cards in by_suit.values():
            current = [cards[0]]
            for previous, card in zip(cards, cards[1:]):  # noqa: RUF007
                if card.rank - previous.rank <= 2:
                    current.append(card)
                else:
                    yield current
                    current = [card]
            yield current

    def discard(self, view):
        keep = set()
        for run in self.runs(view.hand):
            if len(run) >= self.min_length:
                keep.update(run)
        spare = [c for c in view.discardable if c not in keep]
        return max(spare or view.discardable, key=view.points)


class Linear(Strategy):
    def __init__(self, weights=None):
        self.weights = np.array([1.0, -4.0, -2.5, 0.3]) if weights is None else np.asarray(weights)

    def features(self, view, card):
        rest = view.hand - CardSet([card])
        near = sum(1 for c in rest.of_suit(card.suit) if abs(c.rank - card.rank) <= 2)
        return [view.points(card), len(rest.of_rank(card.rank)), near, view.turn / 10]

    def discard(self, view):
        cards = list(view.discardable)
        scores = [sum(w * f for w, f in zip(self.weights, self.features(view, c))) for c in cards]
        return cards[int(np.argmax(scores))]


class Softmax(Strategy):
    temperature: float = 2.0

    def discard(self, view):
        cards = list(view.discardable)
        logits = [-view.deadwood(view.hand - {card}) / self.temperature for card in cards]
        top = max(logits)
        weights = [math.exp(x - top) for x in logits]
        threshold = view.rng.random() * sum(weights)
        for card, weight in zip(cards, weights):
            threshold -= weight
            if threshold <= 0:
                return card
        return cards[-1]


def chance_of_any(outs, unseen, draws):
    if unseen < draws or unseen == 0:
        return 1.0
    return 1 - math.comb(unseen - outs, draws) / math.comb(unseen, draws)


class Statistician(Strategy):
    horizon: int = 3

    def discard(self, view):
        def expected_loss(card):
            rest = view.hand - {card}
            outs = len(view.outs(rest) & view.unseen)
            return round(
                view.deadwood(rest) * (1 - 0.5 * chance_of_any(outs, len(view.unseen), self.horizon)), 3
            )

        return min(view.discardable, key=expected_loss)


class Spy(Strategy):
    def start_game(self, view):
        self.wanted = {seat: set() for seat in range(view.n_players)}
        self.history = []

    def take_discard(self, view):
        for seat, cards in enumerate(view.known):
            for card in cards:
                self.wanted[seat].add(card.rank)
        self.history.append((view.turn, view.hand_sizes))
        return super().take_discard(view)

    def discard(self, view):
        hurried = len(self.history) > 2 and min(self.history[-1][1]) < min(self.history[-3][1])
        safe = [c for c in view.unmatched() & view.discardable if c.rank not in self.wanted[view.next_seat]]
        if safe and not hurried:
            return max(safe)
        return super(Spy, self).discard(view)


class Phase(Enum):
    EARLY = auto()
    MIDDLE = auto()
    LATE = auto()


class StateMachine(Strategy):
    def __init__(self, late_after=12):
        super().__init__()
        self.late_after = late_after
        self.phase = Phase.EARLY

    def take_discard(self, view):
        if view.turn > self.late_after or min(view.hand_sizes) <= 3:
            self.phase = Phase.LATE
        elif view.table:
            self.phase = Phase.MIDDLE
        return super().take_discard(view)

    def play(self, view):
        if self.phase is Phase.EARLY and not view.can_go_rummy:
            return None
        return view.best_play

    def discard(self, view):
        handlers = {Phase.EARLY: self.shed_low, Phase.MIDDLE: super().discard, Phase.LATE: self.shed_high}
        return handlers[self.phase](view)

    @staticmethod
    def shed_low(view):
        return view.lowest(view.discardable - view.near_melds() or view.discardable)

    @classmethod
    def shed_high(cls, view):
        return view.highest(view.discardable)


@dataclass
class Candidate:
    card: Card
    score: float = 0.0
    reasons: list[str] = field(default_factory=list)

    def penalise(self, amount: float, reason: str) -> None:
        self.score -= amount
        self.reasons.append(reason)


@dataclass
class Enterprise(Strategy):
    pair_weight: float = 6.0
    feed_weight: float = 4.0

    def _evaluate(self, view: sim.View, card: Card) -> Candidate:
        candidate = Candidate(card, score=view.points(card))
        if card in view.meldable():
            candidate.penalise(100, "is part of a meld")
        if len(view.hand.of_rank(card.rank)) > 1:
            candidate.penalise(self.pair_weight, "has a partner")
        if view.can_lay_off(card):
            candidate.penalise(self.feed_weight, "feeds the table")
        return candidate

    def discard(self, view: sim.View) -> Card:
        candidates: list[Candidate] = [self._evaluate(view, card) for card in view.discardable]
        candidates.sort(key=lambda c: (-c.score, len(c.reasons)))
        return candidates[0].card


def is_meld(cards):
    ranks = sorted(c.rank for c in cards)
    if 0 in ranks:
        return False
    if len(set(ranks)) == 1:
        return len(cards) <= 4
    return len({c.suit for c in cards}) == 1 and ranks == list(range(ranks[0], ranks[0] + len(cards)))


class DoItYourself(Strategy):
    def take_discard(self, view):
        top = view.top_discard
        return top is not None and any(is_meld([a, b, top]) for a, b in combinations(view.hand, 2))

    def play(self, view):
        if any(isinstance(p, Meld) for p in view.plays):
            for size in (4, 3):
                for cards in combinations(view.hand, size):
                    if is_meld(cards) and size < len(view.hand):
                        return Meld(cards)
        for play in view.plays:
            if isinstance(play, LayOff):
                return play
        return None


class BigMeldsFirst(Strategy):
    def play(self, view):
        plays = view.plays
        if GoRummy() in plays:
            return GoRummy()
        melds = [p for p in plays if isinstance(p, Meld)]
        if melds:
            return max(melds, key=lambda m: (len(m), view.points(m.cards)))
        lay_offs = sorted((p for p in plays if type(p) is LayOff), key=lambda p: -p.card.points)
        return lay_offs[0] if lay_offs else None


RANK_VALUE = dict(zip("A23456789TJQK", [3, 4, 5, 6, 7, 8, 9, 8, 7, 5, 4, 3, 1]))
RED = ("h", "d")
LUCKY = CardSet("7h 7d Qs")


class Superstitious(Strategy):
    colour: str = "red"

    def likes(self, card):
        if self.colour == "red":
            return card.suit in RED
        if self.colour == "black":
            return card.suit not in RED
        raise ValueError(f"unknown colour {self.colour!r}")

    def discard(self, view):
        options = (view.discardable - LUCKY - view.meldable()) or view.discardable
        return min(options, key=lambda c: RANK_VALUE.get(str(c)[0], 20) + 2 * self.likes(c))


class Grid(Strategy):
    SUITS = {"c": 0, "d": 1, "h": 2, "s": 3}

    def discard(self, view):
        held = np.zeros((4, 16), dtype=np.int8)
        for card in view.hand:
            if not card.is_joker:
                held[self.SUITS[card.suit], card.rank] = 1
        best, best_value = view.highest(view.discardable), float("inf")
        for card in view.discardable:
            if card.is_joker:
                continue
            s, r = self.SUITS[card.suit], card.rank
            value = 2 * held[:, r].sum() + held[s, r - 1 : r + 2].sum() - card.points / 10
            if value < best_value:
                best, best_value = card, value
        return best


class Learner(Strategy):
    def __init__(self, epsilon=0.1):
        self.epsilon = epsilon
        self.q = {
            (r, n, late): math.sin(r * n + late) for r in range(14) for n in range(5) for late in (0, 1)
        }

    def state(self, view, card):
        return card.rank, len(view.hand.of_rank(card.rank)), view.stock_size < 10

    def discard(self, view):
        if view.rng.random() < self.epsilon:
            return view.rng.choice(view.discardable)
        values = {card: self.q.get(self.state(view, card), 0.0) for card in view.discardable}
        return max(values, key=values.get)


class Memory:
    def __init__(self, span):
        self.recent = deque(maxlen=span)
        self.counts = [0] * 14

    def see(self, card):
        if card is not None and card not in self.recent:
            self.recent.append(card)
            self.counts[card.rank] += 1

    def __contains__(self, rank):
        return any(card.rank == rank for card in self.recent)


class Forgetful(Strategy):
    span: int = 4

    def start_game(self, view):
        self.memory = Memory(self.span)

    def take_discard(self, view):
        self.memory.see(view.top_discard)
        return Strategy.take_discard(self, view)

    def discard(self, view):
        loose = view.discardable - view.meldable() or view.discardable
        return max(loose, key=lambda c: (c.rank in self.memory, self.memory.counts[c.rank], c.points))


class Committee(Strategy):
    def __init__(self):
        self.members = [Beginner(), Tally(), Golfer()]

    def discard(self, view):
        votes = Counter(member.discard(view) for member in self.members)
        card, count = votes.most_common(1)[0]
        return card if count > 1 else self.members[-1].discard(view)


def not_melded(view, cards):
    return [c for c in cards if c not in view.meldable()]


def not_useful_to_next(view, cards):
    return list(filter(lambda c: c not in view.outs(view.known[view.next_seat]), cards))


def not_paired(view, cards):
    return [c for c in cards if len(view.hand.of_rank(c.rank)) < 2]


class Pipeline(Strategy):
    FILTERS = [not_melded, not_useful_to_next, not_paired]

    def discard(self, view):
        cards = list(view.discardable)
        for keep in self.FILTERS:
            cards = keep(view, cards) or cards
        return max(cards, key=view.points)


Style = namedtuple("Style", "patience greed")


class Patient:
    def play(self, view):
        self.waited = getattr(self, "waited", 0) + 1
        behind = max(view.scores) - view.scores[view.seat]
        if self.waited <= self.style.patience + behind // 20 and not view.can_go_rummy:
            return None
        return super().play(view)


class Mixed(Patient, Strategy):
    nerve: float = 0.5

    @cached_property
    def style(self):
        return Style(patience=int(6 * self.nerve), greed=1 - self.nerve)

    @property
    def cheap(self):
        return 4 * self.style.greed

    def take_discard(self, view):
        if (top := view.top_discard) is None:
            return False
        return view.fits(top) or (top.points <= self.cheap and view.turn < 9)


class SetThinker(Strategy):
    def discard(self, view):
        hand = set(view.hand)
        useful = set()
        for a, b in combinations(hand, 2):
            if a.rank == b.rank or (a.suit == b.suit and abs(a.rank - b.rank) == 1):
                useful |= {a, b}
        junk = (hand - useful) & set(view.discardable)
        if not junk:
            junk = set(view.discardable)
        return max(junk, key=lambda card: card.points)


USERS = (
    *(Beginner, Golfer, Tally, RunBuilder, Linear, Softmax, Statistician, Spy, StateMachine, Enterprise),
    *(DoItYourself, BigMeldsFirst, Superstitious, Grid, Learner, Forgetful, Committee, Pipeline, Mixed),
    SetThinker,
)
