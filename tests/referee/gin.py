"""One game of Gin, replayed from the text of its moves. The showdown is checked by trying everything."""

from tests.referee.game import Replay, require
from tests.referee.melds import deck, melds_in, points, ways_to_lay_off
from tests.referee.search import deadwood


def arrangements(cards, aces):
    """Every way to put some of a frozenset of cards into melds, as a frozenset of melds."""
    melds = melds_in(cards, aces)
    if not melds:
        return {frozenset()}
    first = min(map(min, melds))
    with_it = {rest | {meld} for meld in melds if first in meld for rest in arrangements(cards - meld, aces)}
    return with_it | arrangements(cards - {first}, aces)


def left_by(melds, hand):
    return set(hand).difference(*melds)


def least_deadwood(hand, rules):
    return min(points(left_by(way, hand), rules) for way in arrangements(frozenset(hand), rules.aces))


class GinReplay(Replay):
    def __init__(self, n_players, rules):
        require(n_players == 2, "Gin is for two players")
        super().__init__(n_players, rules)
        self.limit = rules.knock_limit
        self.passes = 0
        self.knocker = None
        self.dealt = None  # Both hands at the knock.
        self.knocker_melds = ()

    def apply(self, turn, seat, action, cards, meld):
        if action == "pass":
            require(turn == 0, "a pass is no turn")
            turn = self.turn
        if self.knocker is not None and seat != self.knocker:
            self.seat = seat
        super().apply(turn, seat, action, cards, meld)

    def finish(self):
        if self.knocker is None:
            require(self.outcome is not None, "the moves stop before the game is over")
            return None, [0, 0]
        knocker, defender, rules = self.knocker, 1 - self.knocker, self.rules
        own, other = points(self.hands[knocker], rules), points(self.hands[defender], rules)
        require(own == least_deadwood(self.dealt[knocker], rules), "the knocker has the least deadwood")
        melds = self.knocker_melds
        hand = self.dealt[knocker]
        equals = [way for way in arrangements(hand, rules.aces) if points(left_by(way, hand), rules) == own]
        require(self._exposed(melds) == min(map(self._exposed, equals)), "the knocker exposes the least")
        best = deadwood(self.dealt[defender], melds if own else (), rules)
        require(other == best, "the defender has the least deadwood")
        if own == 0:
            self.outcome, winner, score = "gin", knocker, other + rules.gin_bonus
        elif own < other:
            self.outcome, winner, score = "knock", knocker, other - own
        else:
            self.outcome, winner, score = "undercut", defender, own - other + rules.undercut_bonus
        return winner, [0 if seat == winner else score for seat in range(2)]

    def _exposed(self, melds):
        hidden = set(deck(self.rules)) - self.dealt[self.knocker] - set(self.pile)
        return sum(any(ways_to_lay_off(card, meld, self.rules.aces) for meld in melds) for card in hidden)

    def _upcard(self, card):
        super()._upcard(card)
        self.allowed = {"draw_discard", "pass"}
        if self.limit == "upcard":
            self.limit = 0 if card[0] == "A" else points([card], self.rules)

    def _pass(self, card):
        require(self.pile == [card], "a pass names the upcard")
        self.passes += 1
        self.seat = 1 - self.seat
        if self.passes == 2:
            self.allowed = {"draw_stock"}

    def _draw_stock(self, card):
        super()._draw_stock(card)
        self.allowed = {"discard", "knock"}

    def _draw_discard(self, card):
        super()._draw_discard(card)
        self.allowed = {"discard", "knock"}

    def _end_turn(self):
        if self.knocker is not None:
            return
        if len(self.stock) <= 2:
            self.outcome = "wall"
        elif self.turn == self.rules.max_turns:
            self.outcome = "turn_limit"
        else:
            following = 1 - self.seat
            self._next_turn()
            self.seat = following

    def _knock(self, card):
        self.knocker = self.seat
        self._discard(card)
        self.dealt = [frozenset(hand) for hand in self.hands]
        require(least_deadwood(self.hands[self.seat], self.rules) <= self.limit, "too much deadwood to knock")
        self.allowed = {"meld", "lay_off"}

    def _meld(self, text, number):
        super()._meld(text, number)
        if self.seat == self.knocker:
            self.knocker_melds = tuple(self.table)

    def _lay_off(self, card, number):
        require(self.seat != self.knocker, "only the defender lays off")
        require(number < len(self.knocker_melds), "a lay-off goes on a meld of the knocker")
        require(points(self.hands[self.knocker], self.rules) > 0, "there are no lay-offs on gin")
        super()._lay_off(card, number)
        self.allowed = {"lay_off"}
