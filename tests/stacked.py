"""A game set up card by card."""

from sim.cards.cards import cards_of, read_cards, set_of
from sim.engine import layout as at
from sim.errors import InputError
from sim.play import game


class Game(game.Game):
    """`deck` lists cards in the order they come off the stock, from the deal on; chance supplies the rest."""

    def __init__(self, n_players=2, rules=None, seed=0, deck=()):
        self._deck = deck
        super().__init__(n_players, rules=rules, seed=seed)

    def _deal(self):
        self.stack(self._deck)
        super()._deal()

    def stack(self, cards) -> None:
        """Fixes the next cards to come off the stock, across a reshuffle too."""
        ordered = read_cards(cards)
        if strangers := cards_of(set_of(ordered)._bits & ~self._block.words[at.DECK]):
            raise InputError(f"The deck has no {strangers} under these rules.")
        self._block.words[at.STACKED_SIZE] = len(ordered)
        self._block.write_bytes(at.STACKED, bytes(card._index for card in reversed(ordered)))

    @property
    def winner(self) -> int | None:
        seat = self._block.words[at.WINNER]
        return seat if self.phase == "over" and seat >= 0 else None

    @property
    def points(self) -> int:
        return max(self.net_points)
