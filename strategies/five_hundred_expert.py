"""The strongest heuristic for Rummy 500."""

from sim import Card, Strategy, View


class FiveHundredExpert(Strategy):
    """For Rummy 500: digs freely while the game is young, and keeps melds out of the pile.

    Cards in hand are a promise while there is time to play them, and a debt as the end nears.
    """

    # A card that it keeps from a dig.
    promise: float = 4.0  # what it is worth, in points, while the game is young
    debt: float = 1.0  # the share of its points that counts against it, times the risk

    # What a discard leaves and gives, in points of the card thrown.
    hope: float = 0.6  # each point of the unseen cards that would meld with the rest
    digging: float = 0.5  # each point in the hand that would meld with cards in the pile
    feeding: float = 0.5  # each point that the pile and the next player's known cards would meld
    exposure: float = 0.1  # each point of the unseen cards that would meld with the pile

    def draw(self, view: View) -> int:
        return max(view.draws, key=lambda depth: self.worth(view, depth))

    def worth(self, view: View, depth: int) -> float:
        """What a draw is likely to bring, in points."""
        pile, risk = view.discard_pile, self.risk(view)
        if not depth:
            return 8.0
        taken = view.points(pile[-depth:])
        played = (taken + view.dig_gain(depth)) / 2
        if played <= 0:
            return 0.0
        return played + self.promise * (1 - risk) * depth - self.debt * risk * (taken - played)

    def risk(self, view: View) -> float:
        """Roughly, the chance that a card in hand is still there at the end."""
        smallest = min(view.hand_sizes[seat] for seat in range(view.n_players) if seat != view.seat)
        return min(2 / smallest + view.n_players / (view.stock_size + 1), 1.0)

    def discard(self, view: View) -> Card:
        cards = view.discardable - view.jokers() or view.discardable
        return max(cards, key=lambda card: self.merit(view, card))

    def merit(self, view: View, card: Card) -> float:
        """How good it is to discard the card."""
        kept, unseen, risk = view.hand - card, view.unseen, self.risk(view)
        pile = view.known[view.next_seat] + view.discard_pile + card
        future = self.hope * view.points(view.outs(kept) & unseen)
        future += self.digging * view.points(view.meldable(kept + view.discard_pile + card) & kept)
        gift = self.feeding * view.points(view.meldable(pile) | view.lay_offs(pile))
        gift += self.exposure * view.points(view.outs(pile) & unseen)
        return (1 - risk) * future + (2 * risk - 1) * view.points(card) - gift
