"""The players of Gin Rummy. tests/benchmarks/gin.py tunes the parameters of the strongest."""

from sim import Card, CardSet, Strategy, View


class GinBaseline(Strategy):
    """For Gin: takes the discard if it melds, discards for the least deadwood, and knocks at once.

    These are the defaults of every `Strategy` in Gin. It is modelled on the baseline of the EAAI 2021
    challenge, but breaks ties otherwise, shedding the highest card, and beats that player by about 54 to 46.
    """


class GinSeeker(Strategy):
    """For Gin: holds out for gin, and knocks with deadwood only once the stock is down to `reserve` cards.

    It draws and discards as the baseline does, so its deadwood is low enough to undercut many a knock.
    """

    reserve: int = 3

    def knock(self, view: View) -> bool:
        return view.deadwood() == 0 or view.stock_size <= self.reserve


class GinExpert(Strategy):
    """For Gin: counts outs, discards what the opponent is unlikely to want, and times its knock.

    It judges a hand by its deadwood, less what its outs promise. An out is an unseen card that would meld.
    All weights are in points of deadwood.
    """

    # What a hand promises.
    hope: float = 5.5  # each out of its loose cards
    borrowing: float = 0.7  # each other out, which lengthens a meld or takes a card from one
    tidiness: float = 5.2  # against each loose card
    fading: float = 0.05  # the share of the promise that is lost with each turn

    # What a discard gives away.
    feeding: float = 3.8  # it goes with a card that the opponent took
    exposure: float = 1.3  # each unseen partner, which the opponent may hold
    safety: float = 0.4  # it goes with a card that the opponent threw away

    # The gain for which it takes a discard, and so gives up a draw from the stock.
    speculation: float = 8.1

    # When it holds out for gin, or for an undercut, though it may knock.
    nearness: int = 3  # with at most this many loose cards
    reserve: int = 3  # until the stock is down to this many

    def take_discard(self, view: View) -> bool:
        top = view.top_discard
        if top is None:
            return False
        hand = view.hand
        spare = view.unmatched(hand | top) - top or hand
        best = max(self.worth(view, (hand | top) - card) for card in spare)
        return best > self.worth(view, hand) + (0.0 if view.fits(top) else self.speculation)

    def discard(self, view: View) -> Card:
        hand, plain = view.hand, view.best_discard
        if view.deadwood(hand - plain) <= view.knock_limit and self.dares(view, hand - plain):
            return plain
        spare = view.unmatched() & view.discardable | plain
        return max(spare, key=lambda card: self.worth(view, hand - card) - self.danger(view, card))

    def knock(self, view: View) -> bool:
        return self.dares(view, view.hand)

    def worth(self, view: View, hand: CardSet) -> float:
        """What the hand promises, less its deadwood."""
        loose = view.unmatched(hand)
        outs = view.outs(loose) & view.unseen
        promise = self.hope * len(outs) + self.borrowing * len(view.outs(hand) & view.unseen - outs)
        promise *= max(1 - self.fading * view.turn, 0.0)
        return promise - self.tidiness * len(loose) - view.points(loose)

    def danger(self, view: View, card: Card) -> float:
        """How much the card is likely to help the opponent."""
        partners = view.partners(card)
        return (
            self.feeding * bool(partners & view.known[view.next_seat])
            + self.exposure * len(partners & view.unseen)
            - self.safety * len(partners & view.discarded[view.next_seat])
        )

    def dares(self, view: View, hand: CardSet) -> bool:
        """Whether to knock with a hand that may."""
        is_near = len(view.unmatched(hand)) <= self.nearness
        return view.deadwood(hand) == 0 or not is_near or view.stock_size <= self.reserve
