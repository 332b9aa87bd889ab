"""One game of Indian Rummy, replayed from the text of its moves. Hands are valued by trying every group."""

from functools import cache
from itertools import combinations

from tests.referee.game import Replay, require
from tests.referee.melds import RANKS, SUITS, bare, face, points, sequences

SET, SEQUENCE, PURE = range(3)


def is_wild(card, wild):
    return card[0] in ("X", wild)


@cache
def kind_of(cards, wild):
    """The best that these cards can be as one group, or None."""
    naturals = [card for card in cards if not is_wild(card, wild)]
    if len(cards) < 3 or not naturals or len(set(naturals)) < len(naturals):
        return None
    suit = naturals[0][1]
    is_one_suit = all(card[1] == suit for card in naturals)
    rows = [ranks for ranks in sequences("either") if len(ranks) == len(cards)] if is_one_suit else []
    if any(sorted(cards) == sorted(rank + suit for rank in ranks) for ranks in rows):
        return PURE
    if any(set(naturals) <= {rank + suit for rank in ranks} for ranks in rows):
        return SEQUENCE
    return SET if len(cards) <= 4 and len({card[0] for card in naturals}) == 1 else None


def hand_points(hand, wild, rules):
    def value(cards):
        return points([card for card in cards if not is_wild(card, wild)], rules)

    @cache
    def least(cards, needs_pure, needs_sequences):
        """The first card that is no joker is in a group, or counts."""
        first = next((card for card in cards if not is_wild(card, wild)), None)
        if first is None:
            return float("inf") if needs_pure or needs_sequences else 0
        rest = without(cards, [first])
        best = value([first]) + least(rest, needs_pure, needs_sequences)
        near = [card for card in rest if is_wild(card, wild) or card[0] == first[0] or card[1] == first[1]]
        for others in {some for size in range(2, len(near) + 1) for some in combinations(near, size)}:
            if (kind := kind_of((first, *others), wild)) is not None:
                needs = needs_pure and kind != PURE, max(needs_sequences - (kind != SET), 0)
                best = min(best, least(without(rest, others), *needs))
        return best

    hand = tuple(sorted(hand))
    best = min(value(hand), least(hand, True, 2))
    for suit in SUITS if rules.lone_sequence_free else ():
        runs = ([rank + suit for rank in ranks] for ranks in sequences("either"))
        best = min([best, *(value(without(hand, run)) for run in runs if set(run) <= set(hand))])
    return min(best, rules.max_points)


def without(cards, gone):
    left = list(cards)
    for card in gone:
        left.remove(card)
    return tuple(left)


@cache
def companions(cards):
    """Each choice of the other cards that all have the first one's rank, or all its suit."""
    first, *rest = cards
    alike = ([card for card in rest if card[part] == first[part]] for part in (0, 1))
    return {some for near in alike for n in range(len(near) + 1) for some in combinations(near, n)}


def distance(hand, wild, size, rules):
    """Every way to part a finished hand into groups, and the most of these cards that it can keep."""
    naturals = tuple(sorted(card for card in hand if not is_wild(card, wild)))
    jokers, wilds = len(hand) - len(naturals), {card for card in hand if card[0] == wild}

    @cache
    def most_kept(cards, slots, needs_sequence):
        """The most natural cards in groups that fill the slots, and whether each group then has one."""
        if not slots:
            return (-99, 0) if needs_sequence else (0, 0)
        ways = [(-99, 0)]
        if slots >= 3:
            ways.append((0, -1))  # One sequence of new cards, of which one must be no joker.
        for place, first in enumerate(cards):
            for others in companions(cards[place:]):
                for length in range(max(3, len(others) + 1), slots + 1):
                    group = (first, *others, *["X1"] * (length - len(others) - 1))
                    if (kind := kind_of(group, wild)) is not None:
                        rest = without(cards[place + 1 :], others)
                        kept, new = most_kept(rest, slots - length, needs_sequence and kind == SET)
                        ways.append((kept + 1 + len(others), new))
        return max(ways)

    best = max(size - jokers, 0)
    for run in ([rank + suit for rank in ranks] for suit in SUITS for ranks in sequences("either")):
        if len(run) <= min(size, 5):
            held, own = [card for card in run if card in naturals], len(wilds.intersection(run))
            lacking, slots = len(run) - len(held) - own, size - len(run)
            kept, new = most_kept(without(naturals, held), slots, True)
            best = min(best, lacking + max(slots - kept - (jokers - own), -new))
            if rules.lone_sequence_free:
                best = min(best, lacking + max(slots - (jokers - own), 0))
    return best


class IndianReplay(Replay):
    """`cut` is set before the first move, since it decides what the cards of the deal count."""

    def __init__(self, n_players, rules):
        super().__init__(n_players, rules)
        self.paid = {}  # By the seats that dropped.
        self.has_drawn = set()
        self.is_declared = False

    @property
    def wild(self):
        return "A" if self.cut[0] == "X" else self.cut[0]

    def points(self, cards):
        return points([card for card in cards if not is_wild(card, self.wild)], self.rules)

    def is_set(self, cards):
        return not any("=" in card for card in cards) and kind_of(tuple(cards), self.wild) != PURE

    def results(self):
        if self.is_declared:
            kinds = [kind_of(tuple(map(bare, group)), self.wild) for group in self.table]
            has_sequences = (
                PURE in kinds and len(kinds) - kinds.count(SET) >= 2 - self.rules.lone_sequence_free
            )
            require(has_sequences or not self.points(self.declared), "the groups lack their sequences")
            require(not self.points(self.hands[self.seat]), "a card that counts is in no group")
            self.outcome = "declared"
        require(self.outcome is not None, "the moves stop before the game is over")
        if self.outcome == "turn_limit":
            return None, *[[0] * self.n_players] * 3
        seats, winner = range(self.n_players), self.seat
        paid = [
            self.paid.get(seat, 0 if seat == winner else hand_points(self.hands[seat], self.wild, self.rules))
            for seat in seats
        ]
        scored = [sum(paid) * (seat == winner) for seat in seats]
        return winner, scored, [own - lost for own, lost in zip(scored, paid, strict=True)], paid

    def _upcard(self, card):
        self._from_stock(card)
        self.pile.append(card)
        self.allowed = {"cut"}

    def _cut(self, card):
        self._from_stock(card)
        self.out_of_play.append(card)
        self._next_turn()

    def _drop(self, _):
        self.paid[self.seat] = self.rules.drops[self.seat in self.has_drawn]
        if len(self.paid) == self.n_players - 1:
            self.outcome, self.seat = "dropped", min(set(range(self.n_players)) - set(self.paid))
        else:
            self._end_turn()

    def _draw_stock(self, card):
        super()._draw_stock(card)
        self._drew()

    def _draw_discard(self, card):
        require(not (self.has_drawn and is_wild(card, self.wild)), "a discarded joker may not be taken")
        super()._draw_discard(card)
        self._drew()

    def _reshuffle(self, upcard):
        super()._reshuffle(upcard)
        self._drew()

    def _drew(self):
        self.has_drawn.add(self.seat)
        self.allowed = {"reshuffle"} if "reshuffle" in self.allowed else {"discard", "declare"}

    def _shed(self, card):
        require(card in self.discardable(), f"{card} may not be discarded")
        self.hands[self.seat].remove(card)
        self.pile.append(card)
        return hand_points(self.hands[self.seat], self.wild, self.rules)

    def _discard(self, card):
        require(self._shed(card) > 0, "a hand with no points is declared")
        self._end_turn()

    def _declare(self, card):
        require(self._shed(card) == 0, "a hand with points is declared")
        self.is_declared, self.declared, self.allowed = True, list(self.hands[self.seat]), {"meld"}

    def _meld(self, text, number):
        cards = text.split()
        require(number == len(self.table), "groups are numbered in the order they are put down")
        require(kind_of(tuple(map(bare, cards)), self.wild) is not None, f"{text} is no group")
        for card in cards:
            require(card == bare(card) or is_wild(card, self.wild), f"{card} is no joker")
            require(self.is_set(cards) or face(card)[0] in RANKS, f"{card} stands for no card")
            require(bare(card) in self.hands[self.seat], f"{card} is not in the hand")
            self.hands[self.seat].remove(bare(card))
        self.table.append(cards)

    def _end_turn(self):
        if self.turn == self.rules.max_turns:
            self.outcome = "turn_limit"
        else:
            self._next_turn()

    def _next_turn(self):
        self.seat = (self.seat + 1) % self.n_players
        while self.seat in self.paid:
            self.seat = (self.seat + 1) % self.n_players
        self.turn, self.taken = self.turn + 1, None
        self.allowed = {"draw_stock", "draw_discard"} | ({"drop"} if self.rules.drops else set())
