"""The strongest heuristic for Indian Rummy."""

from sim import Card, CardSet, Strategy, View


class IndianExpert(Strategy):
    """For Indian Rummy: lowers its distance from declaring, and drops a hand that starts too far off.

    Of the discards that leave it equally near, it keeps what has the most outs, and sheds points.
    """

    # What a discard leaves, in points of the card thrown.
    hope: float = 1.5  # each unseen card that would meld with the rest
    purity: float = 1.5  # and again if it makes the pure sequence that the hand lacks
    caution: float = 0.15  # against each point that the hand would pay now

    # It drops at once if it is this far from declaring, with no pure sequence and at most so many jokers.
    hopeless: int = 6
    few_jokers: int = 0

    def drop(self, view: View) -> bool:
        if view.discarded[view.seat] or view.has_pure_sequence() or self.take_discard(view):
            return False
        rivals = view.n_players - sum(view.dropped) - 1
        return view.distance() + (rivals > 1) >= self.hopeless and len(view.jokers()) <= self.few_jokers + (
            rivals > 2
        )

    def take_discard(self, view: View) -> bool:
        top = view.top_discard
        if top is None or 1 not in view.draws:
            return False
        return bool(view.jokers(top)) or (
            view.distance(view.hand + top) < view.distance() and self.is_solid(view, top)
        )

    def is_solid(self, view: View, card: Card) -> bool:
        """Whether the card is worth more than a draw that may be a joker: it does more than make a pair."""
        naturals = view.hand - view.jokers()
        return (
            card in view.outs(naturals)
            or view.distance() <= 2
            or view.has_pure_sequence(view.hand + card) > view.has_pure_sequence()
        )

    def discard(self, view: View) -> Card:
        hand = view.hand
        cards = view.discardable - view.jokers() or view.discardable
        if not view.distance():
            return view.best_discard
        return min(cards, key=lambda card: (view.distance(hand - card), -self.worth(view, hand - card)))

    def worth(self, view: View, hand: CardSet) -> float:
        """What the hand promises, less what it may cost."""
        naturals = hand - view.jokers(hand)
        outs = view.outs(naturals - view.meldable(naturals)) & view.unseen
        for_pure = (
            0 if view.has_pure_sequence(hand) else sum(view.has_pure_sequence(hand + card) for card in outs)
        )
        promise = (
            self.hope * len(outs) + self.purity * for_pure + 0.3 * len(view.partners(naturals) & view.unseen)
        )
        return promise - self.caution * (view.deadwood(hand) + view.points(hand))
