"""Situations written as text: `position` and `deadwood`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from sim.checks import shown, whole_number
from sim.engine import layout as at
from sim.engine.native import K
from sim.engine.native.memory import Block
from sim.errors import InputError
from sim.game.cards import Card, Cards, bits_of, cards_of, read_cards
from sim.game.plays import Meld
from sim.game.rules import MAX_PLAYERS, MIN_PLAYERS, STANDARD_DEAL, Rules, RulesLike, as_rules
from sim.strategy.faults import meld_rule
from sim.strategy.setup import new_block
from sim.strategy.view import View

T = TypeVar("T")
Table = str | Iterable[Cards | Meld]
BySeat = Sequence[T] | Mapping[int, T] | None


def deadwood(hand: Cards, table: Table = (), rules: RulesLike = None) -> int:
    """The fewest points left in `hand` after any number of melds, and of lay-offs on `table`.

    >>> deadwood("Ts 9s 2c", ["Js Qs Ks"])
    2
    """
    return _Layout(as_rules(rules), MIN_PLAYERS, hand, table).view().deadwood()


def position(
    hand: Cards,
    table: Table = (),
    *,
    discard_pile: Cards = (),
    top_discard: Card | str | None = None,
    taken: Card | str | None = None,
    n_players: int = 2,
    seat: int = 0,
    turn: int = 1,
    phase: str | None = None,
    rules: RulesLike = None,
    hand_sizes: BySeat[int] = None,
    known: BySeat[Cards] = None,
    discarded: BySeat[Cards] = None,
    has_played: BySeat[bool] | bool = None,
    has_melded: bool | None = None,
    melded_this_turn: bool = False,
    scores: BySeat[int] = None,
    target: int | None = None,
    seed: int = 0,
) -> View:
    """A View from text, to try a strategy on one situation.

    Args:
        hand: the seat's cards.
        table: the melds, such as ``["4h 5h 6h", "9c 9d 9s"]``.
        discard_pile: its cards, the top last. `top_discard` adds one more on top.
        taken: the card of `hand` that came from the pile this turn.
        phase: ``draw``, ``play`` or ``discard``. If unsaid it reads as ``play``, and suits any method.
        hand_sizes, known, discarded, scores: by seat, as a list or as a dict of seat to value. Other seats
            hold the usual deal, if the cards suffice, and the stock is what remains.
        has_played: who played to the table in an earlier turn: by seat, or True for this seat.
        has_melded: whether this seat has a meld of its own. By default, if it has played.
        melded_this_turn: whether the turn's one meld is spent.
        seed: decides `view.rng`.

    >>> position("7h 8h Kc", ["4h 5h 6h"]).best_play
    LayOff('7h', 0)
    """
    rules = as_rules(rules)
    n_players = whole_number("n_players", n_players, MIN_PLAYERS, MAX_PLAYERS)
    seat = whole_number("seat", seat, 0, n_players - 1)
    if phase not in (None, *at.PHASES[at.DRAW : at.OVER]):
        raise InputError(f"phase must be 'draw', 'play' or 'discard', not {shown(phase)}.")
    layout = _Layout(rules, n_players, hand, table, seat)
    words = layout.block.words
    words[at.PHASE] = at.PHASES.index(phase or "play")
    words[at.ANY_PHASE] = phase is None
    words[at.TURN] = whole_number("turn", turn, 1, rules.max_turns)
    words[at.TARGET] = 0 if target is None else whole_number("target", target, 1, 2**31)
    words[at.SEAT_STREAMS + seat] = whole_number("seed", seed, 0) % 2**63

    for card in read_cards(discard_pile) + ([] if top_discard is None else [Card(top_discard)]):
        K.put_on_pile(layout.block.at, layout.claim(card).bit_length() - 1)
    for other, cards in _by_seat("known", known, n_players).items():
        words[at.KNOWN + other] = layout.in_hand("known", cards) if other == seat else layout.claim(cards)
    if taken is not None:
        words[at.TAKEN] = layout.in_hand("taken", Card(taken))
        words[at.KNOWN + seat] |= words[at.TAKEN]
    for other, cards in _by_seat("discarded", discarded, n_players).items():
        words[at.DISCARDED + other] = bits_of(cards)
    for other, score in _by_seat("scores", scores, n_players).items():
        words[at.SCORES + other] = whole_number("A score", score, 0, 2**31)

    played = (
        {seat: has_played} if isinstance(has_played, bool) else _by_seat("has_played", has_played, n_players)
    )
    words[at.HAS_PLAYED] = words[at.HAS_MELDED] = sum(1 << other for other in played if played[other])
    if has_melded is not None:
        words[at.HAS_MELDED] = words[at.HAS_MELDED] & ~(1 << seat) | bool(has_melded) << seat
    if melded_this_turn:
        words[at.MELDED_NOW] = 1
        words[at.PLAYED_NOW] = 1 << seat
        words[at.HAS_MELDED] |= 1 << seat
    layout.share_out(_by_seat("hand_sizes", hand_sizes, n_players))
    return layout.view()


def _by_seat(name: str, values: BySeat[T], n_players: int) -> dict[int, T]:
    if values is None:
        return {}
    if isinstance(values, Mapping):
        return {whole_number(f"A seat in {name}", seat, 0, n_players - 1): values[seat] for seat in values}
    if isinstance(values, str) or not isinstance(values, Sequence) or len(values) != n_players:
        raise InputError(
            f"{name} needs a value for each of the {n_players} seats, or a dict of seat to value."
        )
    return dict(enumerate(values))


class _Layout:
    """Cards being laid out, each in one place only."""

    def __init__(self, rules: Rules, n_players: int, hand: Cards, table: Table, seat: int = 0) -> None:
        self.rules = rules
        self.block: Block = new_block(rules, n_players)
        words = self.block.words
        self._free = words[at.DECK]
        words[at.SEAT] = seat
        words[at.HAND] = self.claim(hand)
        if isinstance(table, str):
            table = [text for text in table.split("|") if text.strip()]
        for meld in map(Meld, table):
            if K.set_out_meld(self.block.at, self.claim(meld), meld._stands) < 0:
                raise InputError(f"{str(meld)!r} on the table is not a meld. {meld_rule(rules)}")

    def claim(self, cards: Cards | Meld) -> int:
        try:
            bits = bits_of(read_cards(cards))
        except TypeError:
            raise InputError(f"{shown(cards)} is not cards. Write them as text, such as '7h 8h'.") from None
        if strangers := cards_of(bits & ~self.block.words[at.DECK]):
            raise InputError(
                f"The deck has no {strangers}: pass rules=Rules(jokers={1 + ('X2' in strangers)})."
            )
        if twice := cards_of(bits & ~self._free):
            raise InputError(f"{twice} cannot be in two places: the deck has one of each card.")
        self._free ^= bits
        return bits

    def in_hand(self, name: str, cards: Cards) -> int:
        if lacking := cards_of(bits_of(cards) & ~self.block.words[at.HAND]):
            raise InputError(f"{name} lists {lacking}, which must then be in the hand too.")
        return bits_of(cards)

    def share_out(self, sizes: dict[int, int]) -> None:
        """Gives the other seats their hand sizes. The unseen cards that remain are the stock."""
        words = self.block.words
        n_players, own, held = words[at.N_PLAYERS], words[at.SEAT], words[at.HAND].bit_count()
        if sizes.setdefault(own, held) != held:
            raise InputError(f"hand_sizes gives seat {own} {sizes[own]} cards, but its hand holds {held}.")
        unseen = self._free.bit_count()
        usual = self.rules.hand_size or STANDARD_DEAL[n_players]
        for waiting, seat in enumerate(sorted(range(n_players), key=lambda seat: seat not in sizes)):
            known = words[at.KNOWN + seat].bit_count()
            fair = known + max(unseen - 1, 0) // (n_players - waiting)
            size = sizes.get(seat, max(min(usual, fair), known))
            if seat != own:
                unseen -= whole_number(f"The hand size of seat {seat}", size, known, known + unseen) - known
            words[at.HAND_SIZES + seat] = size
            words[at.HELD_POOL + seat] = words[at.DECK]
        words[at.STOCK_SIZE] = unseen
        words[at.STOCK_POOL] = words[at.DECK]

    def view(self) -> View:
        return View(self.block, self.rules)
