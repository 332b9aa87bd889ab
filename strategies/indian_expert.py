"""The strongest heuristic for Indian Rummy."""

from sim import Card, CardSet, Strategy, View


class IndianExpert(Strategy):
    """For Indian Rummy: lowers its distance from declaring, and drops a hand that starts too far off.

    A pure sequence comes first, since no joker helps with it and every card counts without it.
    All weights are in points.
    """

    # What a hand is worth.
    haste: float = 18.0  # against each card of its distance
    purity: float = 40.0  # its pure sequence
    seeking: float = 0.8  # until then, each unseen card that would make one
    hope: float = 0.4  # each unseen card that would meld with its natural ones
    caution: float = 0.8  # against each point that it would pay now
    lightness: float = 0.3  # against each point that it holds

    # The gain for which it takes a discard, and so gives up a draw that may be a joker.
    speculation: float = 10.0

    # It drops at once if it has no pure sequence, and its distance less its jokers is this much or more.
    hopeless: int = 4

    def drop(self, view: View) -> bool:
        if view.discarded[view.seat] or view.has_pure_sequence():
            return False
        is_crowded = view.n_players - sum(view.dropped) > 2
        return view.distance() - len(
            view.jokers()
        ) + 2 * is_crowded >= self.hopeless and not self.take_discard(view)

    def take_discard(self, view: View) -> bool:
        top, hand = view.top_discard, view.hand
        if top is None or 1 not in view.draws:
            return False
        if view.jokers(top) or not view.distance(hand + top):
            return True
        if not view.fits(top):
            return False
        best = max(self.worth(view, hand + top - card) for card in hand)
        return best > self.worth(view, hand) + self.speculation

    def discard(self, view: View) -> Card:
        if not view.distance():
            return view.best_discard
        cards = view.discardable - view.jokers() or view.discardable
        return max(cards, key=lambda card: self.worth(view, view.hand - card))

    def worth(self, view: View, hand: CardSet) -> float:
        """What the hand promises, less what it may cost."""
        naturals, unseen = hand - view.jokers(hand), view.unseen
        promise = self.hope * len(view.outs(naturals) & unseen)
        if view.has_pure_sequence(hand):
            promise += self.purity
        else:
            near = view.partners(hand) & unseen
            promise += self.seeking * sum(view.has_pure_sequence(hand + card) for card in near)
        cost = self.caution * view.deadwood(hand) + self.lightness * view.points(hand)
        return promise - cost - self.haste * view.distance(hand)
