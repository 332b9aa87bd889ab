"""The simple players of Gin Rummy."""

from sim import Card, Strategy, View


class GinBaseline(Strategy):
    """For Gin: takes the discard if it melds, discards for the least deadwood, and knocks at once.

    These are the defaults of every `Strategy` in Gin, and the baseline of the EAAI 2021 challenge.
    """


class GinSeeker(Strategy):
    """For Gin: holds out for gin, and knocks with deadwood only when the stock is down to `reserve` cards.

    It keeps the loose cards with the most outs, however many points they count.
    """

    reserve: int = 4

    def take_discard(self, view: View) -> bool:
        top = view.top_discard
        return top is not None and len(view.unmatched(view.hand | top)) <= len(view.unmatched())

    def discard(self, view: View) -> Card:
        hand, loose = view.hand, view.unmatched() & view.discardable
        if len(loose) < 2 or view.stock_size <= self.reserve:
            return view.best_discard
        return max(loose, key=lambda card: (len(view.outs(hand - card) & view.unseen), view.points(card)))

    def knock(self, view: View) -> bool:
        return view.deadwood() == 0 or view.stock_size <= self.reserve
