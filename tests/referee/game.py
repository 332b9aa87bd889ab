"""One game, replayed from the text of its moves."""

from tests.referee.melds import (
    as_meld,
    bare,
    deck,
    holds_a_meld,
    is_new_meld,
    is_set,
    points,
    ways_to_lay_off,
)


class Foul(AssertionError):
    """The tables break a rule or disagree with the moves."""


def require(condition, rule):
    if not condition:
        raise Foul(rule)


def deal_size(n_players, rules):
    usual = {"indian": 13, "500": 13 if n_players == 2 else 7}
    return rules.hand_size or usual.get(rules.game, {2: 10, 3: 7, 4: 7, 5: 6, 6: 6}[n_players])


class Replay:
    """The whole state of a game. `apply` takes the next move, and `finish` gives the result."""

    def __init__(self, n_players, rules):
        self.n_players = n_players
        self.rules = rules
        self.hands = [[] for _ in range(n_players)]
        self.stock = deck(rules, n_players)
        self.out_of_play = []
        self.stock_order = None  # Known, next card first, once the pile has been turned over.
        self.pile = []
        self.table = []
        self.has_meld = [False] * n_players
        self.played_before = [False] * n_players
        self.reshuffles = 0
        self.turn = 0
        self.seat = 0
        self.taken = None
        self.melds_now = 0
        self.played_now = False
        self.allowed = {"deal"}
        self.outcome = None

    def apply(self, turn, seat, action, cards, meld):
        """Check one move and make it. `cards` is text or None, and `meld` a number or None."""
        require(self.outcome is None, f"a move after the game ended as {self.outcome}")
        require(action in self.allowed, f"{action} where only {sorted(self.allowed)} may come")
        require((turn, seat) == (self.turn, self.seat), f"it is turn {self.turn}, and seat {self.seat} moves")
        require((meld is not None) == (action in ("meld", "lay_off")), "only melds and lay-offs name a meld")
        if action == "reshuffle" and self.rules.stock_out == "turn_over":
            require(cards is None, "turning the pile over shows no card")
            self._turn_over()
            return
        require((cards is None) == (action == "drop"), "the move has no card")
        if meld is None:
            getattr(self, f"_{action}")(cards)
        else:
            getattr(self, f"_{action}")(cards, meld)
        everywhere = [*self.stock, *self.pile, *self._held(), *(bare(c) for m in self.table for c in m)]
        everywhere += self.out_of_play
        require(sorted(everywhere) == sorted(deck(self.rules, self.n_players)), "cards are conserved")

    def points(self, cards):
        return points(cards, self.rules)

    def is_set(self, cards):
        return is_set(cards)

    def moved_points(self, cards):
        """The `card_points` of the move just made."""
        return self.points(cards)

    def results(self):
        """The winning seat or None, and by seat the `points`, `net_points` and `hand_points`."""
        winner, paid = self.finish()
        scored = [sum(paid) * (seat == winner) for seat in range(self.n_players)]
        nets = [own - lost for own, lost in zip(scored, paid, strict=True)]
        return winner, scored, nets, [self.points(hand) for hand in self.hands]

    def finish(self):
        """The winning seat or None, and what each seat pays it."""
        at_empty_stock = "draw_discard" in self.allowed and not self.stock
        if self.outcome is None and self.rules.stock_out == "block" and at_empty_stock:
            self.outcome = "blocked"
            self.turn -= 1
        require(self.outcome is not None, "the moves stop before the game is over")
        left = [points(hand, self.rules) for hand in self.hands]
        if self.outcome in ("out", "rummy"):
            times = self.rules.rummy_multiplier if self.outcome == "rummy" else 1
            return self.seat, [times * held for held in left]
        if self.rules.stalemate == "lowest_hand" and left.count(min(left)) == 1:
            return left.index(min(left)), [held - min(left) for held in left]
        return None, [0] * self.n_players

    def is_blocked(self):
        aces = self.rules.aces
        loose = (*self.stock, *self.pile, *self._held())
        if any(ways_to_lay_off(card, meld, aces) for meld in self.table for card in loose):
            return False
        too_few = 2 if self.rules.discard_to_go_out else 1
        return all(len(hand) <= too_few for hand in self.hands) or not holds_a_meld(loose, aces)

    def discardable(self):
        hand = self.hands[self.seat]
        is_free = self.rules.allow_rediscard or len(hand) == 1 or list(hand).count(self.taken) == 2
        return set(hand) if is_free else set(hand) - {self.taken}

    def _held(self):
        return [card for hand in self.hands for card in hand]

    def _from_stock(self, card):
        require(card in self.stock, f"{card} is not in the stock")
        self.stock.remove(card)
        if self.stock_order is not None:
            require(card == self.stock_order.pop(0), "a turned-over pile gives its oldest card first")

    def _deal(self, card):
        self._from_stock(card)
        self.hands[self.seat].append(card)
        if len(self.hands[-1]) == deal_size(self.n_players, self.rules):
            self.allowed = {"upcard"}
        else:
            self.seat = (self.seat + 1) % self.n_players

    def _upcard(self, card):
        self._from_stock(card)
        self.pile.append(card)
        self._next_turn()

    def _draw_stock(self, card):
        self._from_stock(card)
        self.hands[self.seat].append(card)
        must_shuffle = not self.stock and self.rules.stock_out == "shuffle"
        self.allowed = {"reshuffle"} if must_shuffle else {"meld", "lay_off", "discard"}

    def _draw_discard(self, card):
        require(self.pile[-1:] == [card], f"{card} is not on top of the discard pile")
        self.taken = self.pile.pop()
        self.hands[self.seat].append(card)
        self.allowed = {"meld", "lay_off", "discard"}

    def _reshuffle(self, upcard):
        require(upcard in self.pile, f"the new upcard {upcard} was not in the discard pile")
        self.pile.remove(upcard)
        self.stock, self.pile = self.pile, [upcard]
        require(self.stock, "a reshuffle leaves a stock")
        self.reshuffles += 1
        self.allowed = {"meld", "lay_off", "discard"}

    def _turn_over(self):
        self.stock, self.stock_order, self.pile = list(self.pile), self.pile, []
        self.reshuffles += 1
        self.allowed = {"draw_stock"}

    def _meld(self, text, number):
        cards = text.split()
        require(number == len(self.table), "melds are numbered in the order they are put down")
        require(is_new_meld(cards, self.rules.aces), f"{text} is not a meld")
        self.table.append(as_meld(cards))
        self.has_meld[self.seat] = True
        self.melds_now += 1
        self._play(cards)

    def _lay_off(self, card, number):
        require(0 <= number < len(self.table), f"there is no meld {number}")
        require(self.has_meld[self.seat] or not self.rules.lay_off_needs_meld, "a lay-off needs an own meld")
        fits = card in ways_to_lay_off(bare(card), self.table[number], self.rules.aces)
        require(fits, f"{card} does not fit {sorted(self.table[number])}")
        self.table[number] = as_meld([*self.table[number], card])
        self._play([card])

    def _play(self, cards):
        hand = self.hands[self.seat]
        for card in cards:
            require(bare(card) in hand, f"{card} is not in the hand")
            hand.remove(bare(card))
        self.played_now = True
        if not hand:
            require(not self.rules.discard_to_go_out, "only a discard may empty the hand")
            self._end_turn()

    def _discard(self, card):
        require(card in self.hands[self.seat], f"{card} is not in the hand")
        require(card in self.discardable(), f"{card} was taken from the pile this turn")
        self.hands[self.seat].remove(card)
        self.pile.append(card)
        self._end_turn()

    def _end_turn(self):
        is_out = not self.hands[self.seat]
        is_rummy = is_out and not self.played_before[self.seat]
        require(self.melds_now <= 1 or self.rules.multiple_melds or is_rummy, "at most one meld a turn")
        if is_out:
            self.outcome = "rummy" if is_rummy else "out"
        elif self.is_blocked():
            self.outcome = "blocked"
        elif self.turn == self.rules.max_turns:
            self.outcome = "turn_limit"
        else:
            self.played_before[self.seat] |= self.played_now
            self._next_turn()

    def _next_turn(self):
        self.seat = self.turn % self.n_players
        self.turn += 1
        self.taken, self.melds_now, self.played_now = None, 0, False
        self.allowed = {"draw_discard"}
        if self.stock:
            self.allowed.add("draw_stock")
        elif self.rules.stock_out == "turn_over":
            self.allowed.add("reshuffle")
