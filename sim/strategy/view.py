"""What one seat may know.

The strategy compiler reads these definitions, so a compiled strategy and an interpreted one run the same
code. Each is a load from the game's words or a call to a kernel of the engine.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from sim import report
from sim.cards.cards import JOKERS, NATURALS, SECOND, Card, Cards, CardSet, card_at, cards_of, set_of
from sim.cards.plays import GoRummy, Meld, Play, lay_off_of, meld_of
from sim.engine import layout as at
from sim.engine.log import ACTION_MASK, ACTION_SHIFT, SEAT_SHIFT, TURN_SHIFT
from sim.games import ACTIONS, GAMES, PHASES
from sim.games.gin.turn import KNOCKS_BELOW, OFFERS
from sim.games.indian.layout import DROPPED, MOST_CARDS
from sim.games.rummy500.planner import OWED
from sim.games.rummy500.turn import PUT_DOWN
from sim.native import K
from sim.native.memory import Block
from sim.rules.rules import Rules, game_of
from sim.strategy.setup import with_history

T = TypeVar("T")
_INDIAN = list(GAMES).index("indian")


class Event(NamedTuple):
    """A row of `moves`, as one seat saw it."""

    turn: int
    seat: int
    action: str
    cards: CardSet


def event_of(game: int, seat: int, move: int, block_at: int = 0) -> Event:
    """What a seat saw of a word of the history, in the game with this number. A wide log needs its block."""
    action = ACTIONS[game * (ACTION_MASK + 1) + (move >> ACTION_SHIFT & ACTION_MASK)]
    seen = K.seen_by(move, seat)
    cards = meld_of(K.cards_moved(block_at, seen), K.stands_moved(block_at, seen)).cards
    return Event(move >> TURN_SHIFT, move >> SEAT_SHIFT & 7, action, cards)


_cached_event = functools.lru_cache(maxsize=2**14)(event_of)


class View:
    """All that a seat may know and nothing else. `sim.position` makes one from text.

    Values by seat are tuples. Where a helper takes `cards`, the default is the hand.
    """

    # Compiled code has only `_at`, where it finds the words and the rules.
    __slots__ = ("_at", "_block", "_rules", "_words")
    _FIELDS = ("_at",)

    def __init__(self, block: Block, rules: Rules) -> None:
        self._rules = rules
        self._attach(block)

    def _attach(self, block: Block) -> None:
        self._block = block
        self._at: int = block.at
        self._words: memoryview = block.words[: at.VISIBLE]

    def _detach(self) -> None:
        """Moves to a copy of the game without the hidden cards, so that later play leaves it alone."""
        block = with_history(self._block, 0)
        K.forget_hidden(block.at)
        self._attach(block)

    def copy(self) -> View:
        """An independent copy. Its `rng` gives the same numbers as this one's would."""
        view = View(self._block, self._rules)
        view._detach()
        return view

    def _by_place(self, length_word: int, read: Callable[[View, int], T]) -> tuple[T, ...]:
        """Compiled code does not build this tuple, but reads each item when it is wanted."""
        return tuple([read(self, place) for place in range(self._words[length_word])])

    # The seat's own cards

    @property
    def hand(self) -> CardSet:
        return cards_of(self._words[at.HAND], self._words[at.HAND_TWINS])

    @property
    def discardable(self) -> CardSet:
        """The cards that may be discarded now, each once."""
        return cards_of(K.discardable(self._at))

    @property
    def best_discard(self) -> Card:
        """The legal discard that leaves the least deadwood; of equals, the highest."""
        if not self._words[at.HAND]:
            raise ValueError("There is no discard from an empty hand.")
        return card_at(K.best_discard(self._at))

    @property
    def taken(self) -> Card | None:
        """The card taken from the discard pile this turn."""
        bits = self._words[at.TAKEN]
        return card_at(bits.bit_length() - 1) if bits else None

    @property
    def draws(self) -> tuple[int, ...]:
        """The legal numbers of cards to take from the pile, with 0 for the stock."""
        return tuple(self._each_draw())

    def _each_draw(self) -> Iterator[int]:
        depth = 0
        while depth >= 0:
            yield depth
            depth = K.next_reply(self._at, at.DRAW, depth + 1)

    @property
    def played_this_turn(self) -> bool:
        """Whether the seat has put a card on the table in this turn."""
        return self._words[at.PLAYED_NOW] != 0

    # The table

    @property
    def top_discard(self) -> Card | None:
        size = self._words[at.PILE_SIZE]
        return card_at(K.pile_card(self._at, size - 1)) if size else None

    @property
    def discard_pile(self) -> tuple[Card, ...]:
        """The whole pile, with its top card last."""
        return self._by_place(at.PILE_SIZE, lambda view, place: card_at(K.pile_card(view._at, place)))

    @property
    def table(self) -> tuple[Meld, ...]:
        """The melds, in the order they were put down."""
        return self._by_place(at.N_MELDS, View._meld_at)

    def _meld_at(self, number: int) -> Meld:
        return meld_of(self._words[at.MELD_CARDS + number], self._words[at.MELD_STANDS + number])

    @property
    def stock_size(self) -> int:
        return self._words[at.STOCK_SIZE]

    @property
    def reshuffles(self) -> int:
        return self._words[at.RESHUFFLES]

    @property
    def history(self) -> tuple[Event, ...]:
        """The moves from the upcard on. `cards` is empty for another seat's draw from the stock."""
        return self._history_from(0)

    def _history_from(self, first: int) -> tuple[Event, ...]:
        moves = self._block.words[at.HISTORY + first : at.HISTORY + self._words[at.HISTORY_SIZE]]
        if self._words[at.WIDE_LOG]:
            return tuple(event_of(self._words[at.GAME], self.seat, move, self._at) for move in moves)
        return tuple(map(functools.partial(_cached_event, self._words[at.GAME], self.seat), moves))

    # The game and the match

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def n_players(self) -> int:
        return self._words[at.N_PLAYERS]

    @property
    def seat(self) -> int:
        return self._words[at.SEAT]

    @property
    def next_seat(self) -> int:
        return K.next_seat(self._at)

    @property
    def turn(self) -> int:
        """The turns of all seats, counted from 1. It is 0 in `start_game`."""
        return self._words[at.TURN]

    @property
    def phase(self) -> str:
        """``start``, ``draw``, ``play``, ``discard``, ``knock``, ``drop`` or ``over``."""
        return PHASES[self._words[at.PHASE]]

    @property
    def target(self) -> int | None:
        """The score that ends the match, if there is one."""
        return self._words[at.TARGET] or None

    @property
    def games_left(self) -> int | None:
        """The games after this one, in a match of fixed length."""
        games = self._words[at.GAMES_LEFT]
        return games if games >= 0 else None

    @property
    def rng(self) -> Rng:
        """The seat's own random numbers, fixed by the seed."""
        return Rng(self)

    # Gin

    @property
    def opening(self) -> bool:
        """Whether the first upcard is on offer, so that not taking it is a pass and draws nothing."""
        return self._words[OFFERS] != 0

    @property
    def knock_limit(self) -> int:
        """The most deadwood that may knock in this game. It is -1 in the games without a knock."""
        return self._words[KNOCKS_BELOW] - 1

    # Rummy 500

    @property
    def owed(self) -> Card | None:
        """The card from the pile that must be in this turn's first play, until it has been."""
        bits = self._words[OWED]
        return card_at(bits.bit_length() - 1) if bits else None

    @property
    def best_dig(self) -> int:
        """The legal draw of two or more cards with the highest `dig_gain`, or 0 if there is none."""
        return K.best_dig(self._at, -(1 << 30))

    def dig_gain(self, depth: int) -> int:
        """The points that so many cards from the pile would put down, less those they add to the hand."""
        if not 0 <= depth <= self._words[at.PILE_SIZE]:
            raise ValueError("dig_gain needs a number from 0 to the size of the pile.")
        return K.dig_gain(self._at, depth)

    @property
    def table_points(self) -> tuple[int, ...]:
        """By seat, what the cards that it has put down score. All are 0 in the other games."""
        return self._by_place(at.N_PLAYERS, lambda view, seat: view._words[PUT_DOWN + seat])

    # Indian Rummy

    @property
    def cut(self) -> Card | None:
        """The card that was cut, and is out of play."""
        bits = self._words[at.CUT]
        return card_at(bits.bit_length() - 1) if bits else None

    @property
    def wild(self) -> int | None:
        """The rank whose cards are jokers too, from 1 to 13."""
        return (self._words[at.WILD] & 0xFFFF).bit_length() or None

    def jokers(self, cards: Cards | None = None) -> CardSet:
        """The printed jokers among the cards, and those of the wild rank."""
        return self._given(cards)._among(self._words[at.WILD] | JOKERS)

    @property
    def dropped(self) -> tuple[bool, ...]:
        """Whether each seat has dropped out of this game."""
        return self._by_place(at.N_PLAYERS, lambda view, seat: view._words[DROPPED] >> seat & 1 == 1)

    def has_pure_sequence(self, cards: Cards | None = None) -> bool:
        """Whether three of the cards are in sequence in one suit as themselves, with the ace low or high."""
        return K.pure_lacks(self._bits(cards)) == 0

    def distance(self, cards: Cards | None = None) -> int:
        """The fewest cards that must be exchanged before these can be declared."""
        if self._words[at.GAME] != _INDIAN:
            raise ValueError("Only a hand of Indian Rummy has a distance. In other games, try deadwood.")
        given = self._solvable(cards)
        return K.distance_of(self._at, given._bits, given._twins)

    # By seat

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return self._by_place(at.N_PLAYERS, lambda view, seat: view._words[at.HAND_SIZES + seat])

    @property
    def known(self) -> tuple[CardSet, ...]:
        """The cards that each seat took from the pile and still holds."""
        return self._by_place(at.N_PLAYERS, View._known_of)

    def _known_of(self, seat: int) -> CardSet:
        return cards_of(
            self._words[at.KNOWN + seat], self._words[at.DECK_TWINS] and self._words[at.KNOWN_TWINS + seat]
        )

    @property
    def discarded(self) -> tuple[CardSet, ...]:
        """Every card that each seat has discarded in this game, once, wherever it is now."""
        return self._by_place(at.N_PLAYERS, lambda view, seat: cards_of(view._words[at.DISCARDED + seat]))

    @property
    def scores(self) -> tuple[int, ...]:
        """The match scores before this game; all 0 outside a match."""
        return self._by_place(at.N_PLAYERS, lambda view, seat: view._words[at.SCORES + seat])

    @property
    def has_played(self) -> tuple[bool, ...]:
        """Whether each seat put a card on the table in an earlier turn, and so cannot go rummy."""
        return self._by_place(at.N_PLAYERS, lambda view, seat: view._words[at.HAS_PLAYED] >> seat & 1 == 1)

    # The cards out of sight

    @property
    def unseen(self) -> CardSet:
        """The cards whose place the seat cannot see: not in its hand, the pile, the table or `known`."""
        return cards_of(K.unseen(self._at), self._words[at.DECK_TWINS] and K.unseen_twins(self._at))

    @property
    def maybe_in_stock(self) -> CardSet:
        """The unseen cards that can be in the stock. Until a reshuffle, that is all of them."""
        return self.unseen & cards_of(K.maybe_in_stock(self._at), self._words[at.STOCK_POOL_TWINS])

    @property
    def maybe_held(self) -> tuple[CardSet, ...]:
        """The unseen cards that each seat can be holding."""
        return self._by_place(at.N_PLAYERS, View._maybe_held_by)

    def _maybe_held_by(self, seat: int) -> CardSet:
        bits = K.maybe_held(self._at, seat)
        return cards_of(bits, self._words[at.DECK_TWINS] and bits & K.unseen_twins(self._at))

    # Plays

    @property
    def plays(self) -> tuple[Play, ...]:
        """Every legal play: melds, then lay-offs, then `GoRummy()`."""
        return tuple(self._each_play())

    def _each_play(self) -> Iterator[Play]:
        cursor = K.next_legal_meld(self._at, 0)
        while cursor:
            yield self._offered_meld()
            cursor = K.next_legal_meld(self._at, cursor)
        cursor = K.next_legal_lay_off(self._at, 0)
        while cursor:
            yield self._offered_lay_off()
            cursor = K.next_legal_lay_off(self._at, cursor)
        if self.can_go_rummy:
            yield GoRummy()

    def _offered_meld(self) -> Meld:
        return meld_of(self._words[at.PLAY_CARDS], self._words[at.PLAY_STANDS])

    def _offered_lay_off(self) -> Play:
        words = self._words
        index, meld = words[at.PLAY_CARDS].bit_length() - 1, words[at.PLAY_MELD]
        return lay_off_of(index, words[at.PLAY_STANDS], meld, words[at.MELD_CARDS + meld])

    @property
    def best_play(self) -> Play | None:
        """The next play of a turn that goes out if it can, and else leaves the fewest points."""
        return self._offered(K.best_play(self._at))

    def _offered(self, kind: int) -> Play | None:
        """The play that the engine has proposed with this reply."""
        if kind == at.PUT_MELD:
            return self._offered_meld()
        if kind == at.PUT_LAY_OFF:
            return self._offered_lay_off()
        return GoRummy() if kind == at.DECLARE_RUMMY else None

    @property
    def can_go_rummy(self) -> bool:
        """Whether `GoRummy()` is legal with this hand."""
        return K.can_go_rummy(self._at) != 0

    # Helpers that follow the rules in force

    def _given(self, cards: Cards | None) -> CardSet:
        """With one deck, a card that is given twice counts once."""
        if cards is None:
            return self.hand
        given = cards if isinstance(cards, CardSet) else set_of(cards)
        return given.distinct if given._twins and not self._words[at.DECK_TWINS] else given

    def _solvable(self, cards: Cards | None) -> CardSet:
        given = self._given(cards)
        if self._words[at.GAME] == _INDIAN and len(given) > MOST_CARDS + 1:
            raise ValueError(f"In Indian Rummy, the most cards that can be arranged are {MOST_CARDS + 1}.")
        return given

    def _bits(self, cards: Cards | None) -> int:
        if isinstance(cards, CardSet):
            return cards._bits
        return self._words[at.HAND] if cards is None else set_of(cards)._bits

    def points(self, cards: Cards | None = None) -> int:
        """The points of a card, or the total of some cards."""
        if isinstance(cards, Card):
            return K.card_points(self._at, cards._index)
        given = self._given(cards)
        return K.points_with(self._at, given._bits, given._twins)

    def melds(self, cards: Cards | None = None) -> tuple[Meld, ...]:
        """Every set and run among the cards, overlapping ones included. Wild cards count as themselves."""
        given = self._given(cards)
        return tuple(self._each_meld(given._bits | (given._twins & JOKERS) >> SECOND))

    def _each_meld(self, bits: int) -> Iterator[Meld]:
        cursor = K.next_meld(self._at, bits, 0)
        while cursor:
            yield self._offered_meld()
            cursor = K.next_meld(self._at, bits, cursor)

    def meldable(self, cards: Cards | None = None) -> CardSet:
        """The cards that are in at least one meld among them."""
        given = self._given(cards)
        bits = K.meldable(self._at, given._bits, given._twins)
        return cards_of(bits, given._twins & bits)

    def near_melds(self, cards: Cards | None = None) -> CardSet:
        """The cards with a partner, so that one more card makes a meld (7h 7s, 7h 8h, 7h 9h), and jokers."""
        given = self._given(cards)
        bits = K.near_melds(self._at, given._bits)
        return cards_of(bits, given._twins & bits)

    def partners(self, cards: Cards | None = None) -> CardSet:
        """The other natural cards that would make a near-meld with one of these, wherever they are."""
        naturals = self._bits(cards) & NATURALS
        bits = K.partners(self._at, naturals) & ~naturals
        return cards_of(bits, bits & self._words[at.DECK_TWINS])

    def outs(self, cards: Cards | None = None) -> CardSet:
        """The other cards off the table that would be in a meld with these. Add ``& view.unseen``."""
        given = self._given(cards)
        bits = K.outs(self._at, given._bits, given._twins)
        return cards_of(bits, self._words[at.DECK_TWINS] and bits & K.off_table_twins(self._at))

    def lay_offs(self, cards: Cards | None = None) -> CardSet:
        """The cards that a meld on the table accepts as it lies, whoever holds them."""
        return self._given(cards)._among(self._words[at.TABLE_OPEN])

    def can_lay_off(self, card: Card | str) -> bool:
        """Whether a meld on the table accepts the card, and this seat may lay off."""
        return K.can_lay_off(self._at, 1 << Card(card)._index) != 0

    def fits(self, card: Card | str) -> bool:
        """Whether the card would be in a meld with the hand, or could be laid off."""
        return K.fits(self._at, 1 << Card(card)._index) != 0

    def unmatched(self, cards: Cards | None = None) -> CardSet:
        """The cards left by the melds and lay-offs, any number of each, that leave the fewest points."""
        given = self._solvable(cards)
        bits = K.unmatched(self._at, given._bits, given._twins)
        return cards_of(bits, self._words[at.LEFT_TWINS])

    def deadwood(self, cards: Cards | None = None) -> int:
        """The points of `unmatched`, up to any limit that the game has."""
        given = self._solvable(cards)
        return K.deadwood(self._at, given._bits, given._twins)

    def highest(self, cards: Cards | None = None) -> Card:
        """The card with the most points; of equals, the last by rank and then suit."""
        return card_at(K.highest(self._at, self._some_bits(cards)))

    def lowest(self, cards: Cards | None = None) -> Card:
        """The card with the fewest points; of equals, the first by rank and then suit."""
        return card_at(K.lowest(self._at, self._some_bits(cards)))

    def _some_bits(self, cards: Cards | None) -> int:
        bits = self._bits(cards)
        if not bits:
            raise ValueError("There is no highest or lowest of no cards.")
        return bits

    # Copying and showing

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self.copy()._block, self._rules)

    def __repr__(self) -> str:
        lines = [
            f"Seat {self.seat} of {self.n_players}, turn {self.turn} ({self.phase})",
            f"hand:  {self.hand}" + (f" (took {self.taken})" if self.taken else ""),
            ": ".join(game_of(self._rules).progress(self)),
            f"pile:  {' '.join(map(str, self.discard_pile)) or 'empty'}",
            f"stock: {self.stock_size} cards; hands: {', '.join(map(str, self.hand_sizes))}",
        ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return report.view_html(self)


class Rng:
    """A seat's stream of random numbers. It is independent of the cards and of the other seats."""

    # It holds the game and not the View, so that one kept on `self` goes on with the same stream.
    __slots__ = ("_at", "_block")
    _FIELDS = ("_at",)

    def __init__(self, view: View) -> None:
        self._at = view._at
        self._block = view._block

    def random(self) -> float:
        """A number from 0 up to, but not including, 1."""
        return K.seat_random(self._at) * 2.0**-53

    def randrange(self, n: int) -> int:
        """A whole number from 0 to ``n - 1``."""
        if n < 1:
            raise ValueError("randrange(n) needs n of 1 or more.")
        return K.seat_below(self._at, n)

    def choice(self, items: Iterable[T]) -> T:
        """One of the cards, or of any other items, each as likely as the next."""
        if isinstance(items, CardSet) and items and not items._twins:
            card: Any = card_at(K.nth_card(items._bits, self.randrange(len(items))))
            return card
        listed = items if isinstance(items, (list, tuple)) else list(items)
        if not listed:
            raise IndexError("Cannot choose from nothing.")
        return listed[self.randrange(len(listed))]
