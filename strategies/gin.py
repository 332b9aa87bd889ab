"""The simple players of Gin Rummy."""

from sim import Strategy, View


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
