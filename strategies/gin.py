"""The simple players of Gin Rummy."""

from sim import Strategy, View


class GinBaseline(Strategy):
    """For Gin: takes the discard if it melds, discards for the least deadwood, and knocks at once.

    These are the defaults of every `Strategy` in Gin, and the baseline of the EAAI 2021 challenge.
    """


class GinSeeker(Strategy):
    """For Gin: holds out for gin, and knocks with deadwood only once the stock is down to `reserve` cards.

    It draws and discards as the baseline does, so its deadwood is low enough to undercut many a knock.
    """

    reserve: int = 3

    def knock(self, view: View) -> bool:
        return view.deadwood() == 0 or view.stock_size <= self.reserve
