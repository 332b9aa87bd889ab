"""Situations written as text: `position` and `deadwood`."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sim.cards.cards import ACES, Card, Cards, CardSet, read_cards
from sim.cards.plays import Meld
from sim.engine import layout as at
from sim.errors import InputError, SimWarning, check_flags, shown, users_level, whole_number
from sim.games import GAMES
from sim.games.common import describe_melds
from sim.native import K
from sim.rules.options import rank_named
from sim.rules.rules import MAX_PLAYERS, MIN_PLAYERS, Rules, RulesLike, as_rules, game_of
from sim.strategy.moves import Retelling, read_moves
from sim.strategy.setup import cards_at, checked_score, new_block, on_the_table, put_cards
from sim.strategy.view import View
from sim.text import count

T = TypeVar("T")
Table = str | Iterable[Cards | Meld]
Wild = int | str | Card | None
BySeat = Sequence[T] | Mapping[int, T] | None


def deadwood(hand: Cards, table: Table = (), rules: RulesLike = None, *, wild: Wild = None) -> int:
    """The fewest points left in `hand` after any number of melds, and of lay-offs on `table`.

    Indian Rummy needs `wild`: the wild rank, or the card that was cut.

    >>> deadwood("Ts 9s 2c", ["Js Qs Ks"])
    2
    """
    rules = as_rules(rules)
    layout = _Layout(rules, MIN_PLAYERS if rules.decks else MAX_PLAYERS, hand, table)
    layout.set_wild(wild)
    return layout.view.deadwood()


class Position(View):
    """A made-up View. `assumed` has a sentence for each thing that was not said, and is printed with it."""

    __slots__ = ("assumed",)
    assumed: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), "assumed:", *(f"  {line}" for line in self.assumed)])


def position(
    hand: Cards,
    table: Table = (),
    *,
    moves: str | Iterable[str] | None = None,
    discard_pile: Cards = (),
    top_discard: Card | str | None = None,
    taken: Card | str | None = None,
    n_players: int = 2,
    seat: int | None = None,
    turn: int | None = None,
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
    opening: bool = False,
    knock_limit: int | None = None,
    owed: Card | str | None = None,
    table_points: BySeat[int] = None,
    wild: Wild = None,
    dropped: BySeat[bool] = None,
) -> Position:
    """A View from text, to try a strategy or `what_if` on one situation.

    What is left unsaid is worked out from the cards, and printing the View lists it. If no real game could
    have left these melds beside this hand, there is a warning, unless `hand_sizes` is given.

    Args:
        hand: the seat's cards.
        table: the melds, such as ``["4h 5h 6h", "9c 9d 9s"]``.
        moves: the game so far, as a list of turns or one text with a line or a semicolon for each:
            ``"upcard 6d; stock 4d, discard Qs; take Qs, discard 9s"``. The View is of the seat that is then
            to move, and all about the cards but its `hand` is worked out.
        discard_pile: its cards, the top last. `top_discard` adds one more on top.
        taken: the card of `hand` that came from the pile this turn.
        turn: by default, the seat's first turn by which the pile and the melds could be there.
        phase: ``draw``, ``play``, ``discard``, ``knock`` or ``drop``, as the game has them. If unsaid it
            reads as the one after the draw, and suits any method.
        hand_sizes, known, discarded, scores: by seat, as a list or as a dict of seat to value. Other seats
            hold the deal, less their share of the melds, and the stock is what remains.
        has_played: who played to the table in an earlier turn: by seat, or True for this seat. By default,
            whoever must have put the melds there.
        has_melded: whether this seat has a meld of its own. By default, if it has played.
        melded_this_turn: whether the turn's one meld is spent.
        seed: decides `view.rng`.
        opening: in Gin, whether the first upcard is on offer.
        knock_limit: in Gin, the limit in this game, if the upcard sets it.
        owed, table_points: in Rummy 500, the card that must be played first, and what each seat has put down.
        wild, dropped: in Indian Rummy, the wild rank or the card that was cut, and by seat who has dropped.

    >>> position("7h 8h Kc 2c 2d 9s Js Qd", ["4h 5h 6h"]).best_play
    LayOff('7h', 0)
    """
    rules = as_rules(rules)
    n_players = whole_number("n_players", n_players, MIN_PLAYERS, MAX_PLAYERS)
    said_seat, seat = seat, whole_number("seat", 0 if seat is None else seat, 0, n_players - 1)
    game = game_of(rules)
    if phase not in (None, *game.decisions):
        *some, last = map(repr, game.decisions)
        raise InputError(f"phase must be {', '.join(some)} or {last}, not {shown(phase)}.")
    check_flags(opening=opening)
    own: dict[str, Any] = {"opening": opening or None, "knock_limit": knock_limit, "owed": owed}
    for name, values in (("table_points", table_points), ("dropped", dropped)):
        own[name] = _by_seat(name, values, n_players) or None
    own = {name: value for name, value in own.items() if value is not None}
    for name in own.keys() - inspect.signature(game.set_position).parameters:
        owner = next(one for one in GAMES.values() if name in inspect.signature(one.set_position).parameters)
        raise InputError(f"{name} is for {owner.title} (rules={owner.name!r}), and not for {game.title}.")
    layout = _Layout(rules, n_players, hand, table, seat)
    view = layout.view
    if moves is not None:
        said: dict[str, object] = {"table": table or None, "discard_pile": discard_pile or None, "turn": turn}
        said |= {"top_discard": top_discard, "taken": taken, "hand_sizes": hand_sizes, "known": known}
        said |= {"discarded": discarded, "has_played": has_played, "has_melded": has_melded}
        said |= {"melded_this_turn": melded_this_turn or None, "wild": wild, **own}
        if twice := [name for name, value in said.items() if value is not None]:
            raise InputError(f"The moves already settle {' and '.join(twice)}. Give one or the other.")
        retelling = Retelling(read_moves(moves, rules), rules, n_players)
        retelling.to_the_end(view.hand, phase)
        view._attach(retelling.block)
        if said_seat not in (None, view.seat):
            raise InputError(f"seat is {said_seat}, but after these moves seat {view.seat} is to move.")
    words = view._block.words
    if words[at.N_MELDS] and not game.has_plays:
        raise InputError(f"{game.title} has no melds on the table until the end. Put them in the hand.")
    words[at.TARGET] = 0 if target is None else whole_number("target", target, 1, 2**31)
    words[at.SEAT_STREAMS + view.seat] = whole_number("seed", seed, 0) % 2**63
    for other, score in _by_seat("scores", scores, n_players).items():
        words[at.SCORES + other] = checked_score(score, rules)
    if moves is not None:
        layout.assume("Nothing: the moves say it all.")
        return view

    for card in read_cards(discard_pile) + ([] if top_discard is None else [Card(top_discard)]):
        K.put_on_pile(view._at, layout.claim(card)._bits.bit_length() - 1)
    for other, cards in _by_seat("known", known, n_players).items():
        held = layout.in_hand("known", cards) if other == seat else layout.claim(cards)
        put_cards(words, at.KNOWN + other, held)
    if taken is not None:
        words[at.TAKEN] = layout.in_hand("taken", Card(taken))._bits
        words[at.KNOWN + seat] |= words[at.TAKEN]
    for other, cards in _by_seat("discarded", discarded, n_players).items():
        words[at.DISCARDED + other] = CardSet(cards)._bits
    if melded_this_turn:
        words[at.MELDED_NOW], words[at.PLAYED_NOW] = 1, 1 << seat
    layout.cut(layout.set_wild(wild))
    phase = phase or ("draw" if opening else "play" if owed else None)
    after_draw = next(kind for kind in game.decisions if game.holds_draw(kind))
    words[at.PHASE], words[at.ANY_PHASE] = game.decisions[phase or after_draw].phase, phase is None
    played = {seat: has_played} if isinstance(has_played, bool) else has_played
    drawn = layout.share_out(
        _by_seat("hand_sizes", hand_sizes, n_players), _by_seat("has_played", played, n_players)
    )
    words[at.HAS_MELDED] = words[at.HAS_PLAYED]
    if has_melded is not None:
        words[at.HAS_MELDED] = words[at.HAS_MELDED] & ~(1 << seat) | bool(has_melded) << seat
    words[at.HAS_MELDED] |= words[at.PLAYED_NOW]
    first_turn = layout.first_turn(opening) if turn is None else turn
    words[at.TURN] = whole_number("turn", first_turn, 1, rules.max_turns)
    layout.assume(*game.set_position(view, **own))

    if not game.digs and (fault := miscount(view, drawn)):
        layout.assume(fault)
        if view.table and hand_sizes is None:
            advice = "Check the cards, or give hand_sizes (--holds)."
            warnings.warn(f"{fault} {advice}", SimWarning, users_level())
    return view


def miscount(view: View, drawn: bool) -> str:
    """Why the cards of this View cannot come from the deal, before or after the draw. Empty if they can."""
    deal = view._words[at.HAND_SIZE]
    found, wanted = sum(view.hand_sizes) + sum(map(len, view.table)), view.n_players * deal + drawn
    if found == wanted:
        return ""
    return (
        f"No real game has this position: the hands and melds hold {count(found, 'card')}, but a deal of "
        f"{deal} each{' and the draw' * drawn} would give {wanted}."
    )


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
        self._game = game_of(rules)
        sizes = self._game.standard_deal
        deal = (rules.hand_size or sizes[n_players]) if n_players in sizes else rules.deal_size(n_players)
        self.view = Position(new_block(rules, n_players, deal), rules)
        self.view.assumed = ()
        words = self._words = self.view._block.words
        self._free = self._deck = cards_at(words, at.DECK)
        words[at.SEAT] = seat
        put_cards(words, at.HAND, self.claim(hand))
        if isinstance(table, str):
            table = [text for text in table.split("|") if text.strip()]
        for meld in map(Meld, table):
            self.claim(meld)
            if K.set_out_meld(self.view._at, meld._bits, meld._stands) < 0:
                raise InputError(f"{str(meld)!r} on the table is not a meld. {describe_melds(rules)}")

    def assume(self, *sentences: str) -> None:
        self.view.assumed += sentences

    def claim(self, written: Cards | Meld) -> CardSet:
        try:
            cards, deck = CardSet(read_cards(written)), self._deck
        except TypeError:
            raise InputError(f"{shown(written)} is not cards. Write them as text, such as '7h 8h'.") from None
        if strangers := cards.distinct - deck:
            jokers = 1 + ("X2" in strangers)
            raise InputError(f"The deck has no {strangers}: pass rules=Rules(jokers={jokers}).")
        if twice := cards - self._free:
            if twice.distinct <= deck - deck.distinct:
                raise InputError(f"{twice} cannot be in three places: two decks have two of each card.")
            raise InputError(f"{twice} cannot be in two places: the deck has one of each card.")
        self._free -= cards
        return cards

    def set_wild(self, wild: Wild) -> Card | None:
        """Returns the cut card, if `wild` is one and not just a rank. A printed joker makes aces wild."""
        title = self._game.title
        if wild is None:
            if self._game.cuts:
                raise InputError(
                    f"{title} needs wild (--wild): the wild rank, such as 9, or the cut card, '9d'."
                )
            return None
        if not self._game.cuts:
            raise InputError(f"{title} has no wild rank. Leave wild out, or pass the rules that have one.")
        rank = rank_named(str(wild).strip().upper())
        if rank < 1 and not isinstance(wild, str | Card):
            raise InputError(f"wild must be a rank from 1 (ace) to 13 (king), or a card, not {shown(wild)}.")
        card = Card(str(wild)) if rank < 0 else None
        self._words[at.WILD] = ACES << max(card.rank if card else rank, 1) - 1
        return card

    def cut(self, named: Card | None) -> None:
        """Leaves this card out of play, or else one of the wild rank, if there is such a rank."""
        if self.view.wild:
            if not (card := named or next(iter(self._free.of_rank(self.view.wild)), None)):
                raise InputError(f"No card of the wild rank, {self.view.wild}, is left to have been cut.")
            self._words[at.CUT] = self.claim(card)._bits
            if not named:
                self.assume(f"The card that was cut is {card}.")

    def in_hand(self, name: str, cards: Cards) -> CardSet:
        if lacking := CardSet(cards) - self.view.hand:
            raise InputError(f"{name} lists {lacking}, which must then be in the hand too.")
        return CardSet(cards)

    def _has_drawn(self, sizes: dict[int, int]) -> bool:
        """Whether the hand holds this turn's draw. If the phase is unsaid, the number of cards may tell."""
        words, deal = self._words, self._words[at.HAND_SIZE]
        if not words[at.ANY_PHASE]:
            return self._game.holds_draw(self.view.phase)
        # The cards beyond the deal, if the seats whose sizes are unsaid have played none.
        spare = len(on_the_table(words)) + sum(size - deal for size in sizes.values())
        drawn = bool(words[at.TAKEN] or words[at.MELDED_NOW]) or (spare != 0 and len(self.view.hand) != deal)
        self.assume(f"This seat has {'already' if drawn else 'not yet'} drawn.")
        return drawn

    def _cards_played(self, sizes: dict[int, int], played: dict[int, bool], drawn: bool) -> dict[int, int]:
        """How many of the table's cards each seat put there. Those of unsaid size share what is left."""
        words = self._words
        own, deal, left = words[at.SEAT], words[at.HAND_SIZE], len(on_the_table(words))
        shares = {seat: max(deal + (seat == own and drawn) - size, 0) for seat, size in sizes.items()}
        if sum(shares.values()) > left:  # Only part of the hand was given, so its size tells nothing.
            shares[own] = left if played.get(own) or words[at.MELDED_NOW] else 0
        left -= sum(shares.values())
        unsaid = [seat for seat in range(words[at.N_PLAYERS]) if seat not in sizes]
        shares |= dict.fromkeys(unsaid, 0)
        sharing = [seat for seat in unsaid if played.get(seat, True)]
        for waiting, seat in enumerate(sharing if left > 0 else ()):
            most = deal - max(len(self.view.known[seat]), 1)
            shares[seat] = max(min(-(-left // (len(sharing) - waiting)), most), 0)
            left -= shares[seat]
        return shares

    def share_out(self, sizes: dict[int, int], played: dict[int, bool]) -> bool:
        """Sets the hand sizes, who has played, and the stock. Says whether this seat has drawn."""
        view, words = self.view, self._words
        n_players, own, held = view.n_players, view.seat, len(view.hand)
        sizes = {seat: whole_number(f"The hand size of seat {seat}", n, 0) for seat, n in sizes.items()}
        if sizes.setdefault(own, held) != held:
            raise InputError(f"hand_sizes gives seat {own} {sizes[own]} cards, but its hand holds {held}.")
        drawn = self._has_drawn(sizes)
        shares = self._cards_played(sizes, played, drawn)
        if words[at.MELDED_NOW] and words[at.N_MELDS]:
            shares[own] -= words[at.MELD_CARDS + words[at.N_MELDS] - 1].bit_count()
        unseen = len(self._free)
        guessed: dict[str, list[str]] = {}
        for waiting, seat in enumerate(sorted(range(n_players), key=lambda seat: (seat not in sizes, seat))):
            known = len(view.known[seat])
            fair = known + max(unseen - 1, 0) // (n_players - waiting)
            size = sizes.get(seat, max(min(words[at.HAND_SIZE] - shares[seat], fair), known))
            if seat != own:
                unseen -= whole_number(f"The hand size of seat {seat}", size, known, known + unseen) - known
            has_played = played.get(seat, shares[seat] > 0 and words[at.N_MELDS] > 0)
            words[at.HAND_SIZES + seat] = size
            words[at.HAS_PLAYED] |= bool(has_played) << seat
            words[at.HELD_POOL + seat] = words[at.DECK]
            guesses = [f"holds {count(size, 'card')}"] * (seat not in sizes)
            if seat not in played and self._game.has_plays:
                guesses.append(f"has {'' if has_played else 'not '}played in an earlier turn")
            if seat != own and not known:
                guesses.append("has kept nothing from the pile")
            if guesses and seat == own:
                self.assume(f"This seat {guesses[0]}.")
            elif guesses:
                guessed.setdefault(", ".join(guesses), []).append(str(seat))
        for guess, seats in guessed.items():
            self.assume(f"{'Seat' if len(seats) == 1 else 'Each of seats'} {', '.join(seats)} {guess}.")
        words[at.STOCK_SIZE] = unseen
        put_cards(words, at.STOCK_POOL, self._deck)
        self.assume(f"The pile is as given, and the stock holds the other {count(unseen, 'card')}.")
        if not self._game.has_plays:  # The search for melds has room only for the largest deal and a draw.
            dealt, seat = max((size - (drawn and n == own), n) for n, size in enumerate(view.hand_sizes))
            try:
                Rules(game=self._game.name, hand_size=max(dealt, 1)).deal_size(MIN_PLAYERS)
            except InputError:
                holds = f"Seat {seat} holds {view.hand_sizes[seat]} cards"
                raise InputError(
                    f"{holds}, which is more than any deal of {self._game.title} gives."
                ) from None
        return drawn

    def first_turn(self, is_opening: bool) -> int:
        """The seat's first turn by which the pile, the known cards and the melds can be as they are."""
        view, words = self.view, self._words
        has_discarded = self._game.follows(view.phase, "discard")
        past = max(
            # A turn adds a card to the pile or to a hand's known cards. This turn may have moved one already.
            len(view.discard_pile) - 1 + sum(map(len, view.known)) - has_discarded,
            sum(map(len, view.discarded)) - has_discarded,
            len(view.table) - words[at.MELDED_NOW],
            words[at.HAS_PLAYED].bit_length(),
            0,
        )
        turn = 1 if is_opening else min(past + (view.seat - past) % view.n_players + 1, view.rules.max_turns)
        self.assume(f"It is turn {turn}, the earliest that fits.")
        return turn
