"""One game of Rummy 500, replayed from the text of its moves."""

from tests.referee.game import Replay, require
from tests.referee.melds import bare, face, is_set, melds_in, ways_to_lay_off


def plays_of(card, hand, table, rules):
    """Whether the card is in some legal play of this hand."""
    spare = len(hand) - rules.discard_to_go_out
    if spare and any(ways_to_lay_off(card, meld, "either") for meld in table):
        return True
    return any(len(meld) <= spare and card in map(bare, meld) for meld in melds_in(tuple(hand), "either"))


class Replay500(Replay):
    def __init__(self, n_players, rules):
        super().__init__(n_players, rules)
        self.put_down = [0] * n_players
        self.dug = []  # The cards taken from the pile in this turn, the deepest last.
        self.scored = None  # What the play just made scores.

    def legal_draws(self):
        hand, depths = self.hands[self.seat], [0]
        for depth in range(1, len(self.pile) + 1):
            is_free = depth == 1 and not self.rules.top_card_must_play
            if is_free or plays_of(self.pile[-depth], [*hand, *self.pile[-depth:]], self.table, self.rules):
                depths.append(depth)
        return depths

    def owed(self):
        must_play = len(self.dug) > 1 or (self.dug and self.rules.top_card_must_play)
        return self.dug[-1] if must_play and not self.played_now else None

    def moved_points(self, cards):
        scored, self.scored = self.scored, None
        return self.points(cards) if scored is None else scored

    def results(self):
        require(self.outcome is not None, "the moves stop before the game is over")
        left = [self.points(hand) for hand in self.hands]
        scores = [down - held for down, held in zip(self.put_down, left, strict=True)]
        nets = [sum(own - other for other in scores) for own in scores]
        return scores.index(max(scores)) if scores.count(max(scores)) == 1 else None, scores, nets, left

    def _draw_stock(self, card):
        self._from_stock(card)
        self.hands[self.seat].append(card)
        self.allowed = {"meld", "lay_off", "discard"}

    def _draw_discard(self, card):
        super()._draw_discard(card)
        self.dug.append(card)
        self.taken = card if len(self.dug) == 1 and not self.rules.top_card_must_play else None
        self.allowed.add("draw_discard")

    def _meld(self, text, number):
        self.number = number
        super()._meld(text, number)

    def _lay_off(self, card, number):
        self.number = number
        super()._lay_off(card, number)

    def _play(self, cards):
        require(self.owed() in (None, *map(bare, cards)), f"{self.owed()} must be in the first play")
        meld, self.scored = self.table[self.number], self.points(cards)
        is_below_a_two = not is_set(meld) and len(meld) < 13 and any(face(card)[0] == "2" for card in meld)
        for ace in (card for card in cards if card[0] == "A" and is_below_a_two):
            self.scored += 1 - self.points([ace])
        self.put_down[self.seat] += self.scored
        self.allowed = {"meld", "lay_off", "discard"}
        super()._play(cards)

    def _discard(self, card):
        require(self.owed() is None, f"{self.owed()} must be played")
        super()._discard(card)

    def _end_turn(self):
        if not self.hands[self.seat]:
            self.outcome = "out"
        elif not self.stock:
            self.outcome = "stock"
        elif self.turn == self.rules.max_turns:
            self.outcome = "turn_limit"
        else:
            self._next_turn()

    def _next_turn(self):
        super()._next_turn()
        self.dug = []
