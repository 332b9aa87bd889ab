"""Situations written as text: `position` and `deadwood`."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sim.cards.cards import ACES, Card, Cards, CardSet, bits_of, read_cards
from sim.cards.plays import Meld
from sim.engine import layout as at
from sim.errors import InputError, SimWarning, check_flags, shown, users_level, whole_number
from sim.games import GAMES, PHASES
from sim.games.common import describe_melds
from sim.native import K
from sim.native.memory import Block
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
    layout.block.words[at.WILD] = _read_wild(wild, rules)[0]
    return View(layout.block, rules).deadwood()


def _read_wild(wild: Wild, rules: Rules) -> tuple[int, Card | None]:
    """The cards that `wild=` makes wild, and the cut card if it names one. A printed joker makes aces so."""
    game = game_of(rules)
    if not game.cuts and wild is not None:
        raise InputError(f"{game.title} has no wild rank. Leave wild out, or pass the rules that have one.")
    if game.cuts and wild is None:
        raise InputError(
            f"{game.title} needs wild (--wild): the wild rank, such as 9, or the cut card, '9d'."
        )
    if wild is None:
        return 0, None
    rank = rank_named(str(wild).strip().upper())
    if rank < 1 and not isinstance(wild, str | Card):
        raise InputError(
            f"wild must be a rank from 1 (ace) to 13 (king), or the cut card, not {shown(wild)}."
        )
    card = Card(str(wild)) if rank < 0 else None
    return ACES << max(card.rank if card else rank, 1) - 1, card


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
    if moves is not None:
        said: dict[str, object] = {"table": table or None, "discard_pile": discard_pile or None, "turn": turn}
        said |= {"top_discard": top_discard, "taken": taken, "hand_sizes": hand_sizes, "known": known}
        said |= {"discarded": discarded, "has_played": has_played, "has_melded": has_melded}
        said |= {"melded_this_turn": melded_this_turn or None, "wild": wild}
        layout.follow(moves, phase, said_seat, said | own)
    words = layout.block.words
    if words[at.N_MELDS] and not game.has_plays:
        raise InputError(f"{game.title} has no melds on the table until the end. Put them in the hand.")
    words[at.TARGET] = 0 if target is None else whole_number("target", target, 1, 2**31)
    words[at.SEAT_STREAMS + words[at.SEAT]] = whole_number("seed", seed, 0) % 2**63
    for other, score in _by_seat("scores", scores, n_players).items():
        words[at.SCORES + other] = checked_score(score, rules)
    if moves is not None:
        return layout.view()

    for card in read_cards(discard_pile) + ([] if top_discard is None else [Card(top_discard)]):
        K.put_on_pile(layout.block.at, layout.claim(card)._bits.bit_length() - 1)
    for other, cards in _by_seat("known", known, n_players).items():
        put_cards(
            words, at.KNOWN + other, layout.in_hand("known", cards) if other == seat else layout.claim(cards)
        )
    if taken is not None:
        words[at.TAKEN] = layout.in_hand("taken", Card(taken))._bits
        words[at.KNOWN + seat] |= words[at.TAKEN]
    for other, cards in _by_seat("discarded", discarded, n_players).items():
        words[at.DISCARDED + other] = bits_of(cards)
    if melded_this_turn:
        words[at.MELDED_NOW] = 1
        words[at.PLAYED_NOW] = 1 << seat
    layout.cut(wild)
    phase = phase or ("draw" if opening else "play" if owed else None)
    after_draw = next(kind for kind in game.decisions if game.holds_draw(kind))
    words[at.PHASE], words[at.ANY_PHASE] = game.decisions[phase or after_draw].phase, phase is None
    played = (
        {seat: has_played} if isinstance(has_played, bool) else _by_seat("has_played", has_played, n_players)
    )
    sizes = _by_seat("hand_sizes", hand_sizes, n_players)
    adds_up = layout.share_out(sizes, played) or game.digs
    if not game.has_plays:
        layout.check_sizes()
    words[at.HAS_MELDED] = words[at.HAS_PLAYED]
    if has_melded is not None:
        words[at.HAS_MELDED] = words[at.HAS_MELDED] & ~(1 << seat) | bool(has_melded) << seat
    words[at.HAS_MELDED] |= words[at.PLAYED_NOW]
    first_turn = layout.first_turn(opening) if turn is None else turn
    words[at.TURN] = whole_number("turn", first_turn, 1, rules.max_turns)
    layout.assumed += game.set_position(View(layout.block, rules), **own)

    if not adds_up:
        layout.assumed.append(miscount(View(layout.block, rules), layout.drawn))
        if words[at.N_MELDS] and hand_sizes is None:
            warnings.warn(
                f"{layout.assumed[-1]} Check the cards, or give hand_sizes (--holds).",
                SimWarning,
                users_level(),
            )
    return layout.view()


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
        self.rules = rules
        self.assumed: list[str] = []
        self.drawn = True
        sizes = game_of(rules).standard_deal
        deal = (rules.hand_size or sizes[n_players]) if n_players in sizes else rules.deal_size(n_players)
        self.block: Block = new_block(rules, n_players, deal)
        words = self.block.words
        self._free = cards_at(words, at.DECK)
        words[at.SEAT] = seat
        put_cards(words, at.HAND, self.claim(hand))
        if isinstance(table, str):
            table = [text for text in table.split("|") if text.strip()]
        for meld in map(Meld, table):
            self.claim(meld)
            if K.set_out_meld(self.block.at, meld._bits, meld._stands) < 0:
                raise InputError(f"{str(meld)!r} on the table is not a meld. {describe_melds(rules)}")

    def view(self) -> Position:
        view = Position(self.block, self.rules)
        view.assumed = tuple(self.assumed)
        return view

    def follow(
        self, moves: str | Iterable[str], phase: str | None, seat: int | None, said: Mapping[str, object]
    ) -> None:
        """Lays the cards out as the moves leave them. `said` has the arguments that the moves replace."""
        if twice := [name for name, value in said.items() if value is not None]:
            raise InputError(f"The moves already settle {' and '.join(twice)}. Give one or the other.")
        words = self.block.words
        retelling = Retelling(read_moves(moves, self.rules), self.rules, words[at.N_PLAYERS])
        retelling.to_the_end(cards_at(words, at.HAND), phase)
        self.block = retelling.block
        if seat not in (None, mover := self.block.words[at.SEAT]):
            raise InputError(f"seat is {seat}, but after these moves seat {mover} is to move.")
        self.assumed.append("Nothing: the moves say it all.")

    def claim(self, written: Cards | Meld) -> CardSet:
        try:
            cards, deck = CardSet(read_cards(written)), cards_at(self.block.words, at.DECK)
        except TypeError:
            raise InputError(f"{shown(written)} is not cards. Write them as text, such as '7h 8h'.") from None
        if strangers := cards.distinct - deck:
            raise InputError(
                f"The deck has no {strangers}: pass rules=Rules(jokers={1 + ('X2' in strangers)})."
            )
        if twice := cards - self._free:
            if twice.distinct <= deck - deck.distinct:
                raise InputError(f"{twice} cannot be in three places: two decks have two of each card.")
            raise InputError(f"{twice} cannot be in two places: the deck has one of each card.")
        self._free -= cards
        return cards

    def cut(self, wild: Wild) -> None:
        """Sets the wild rank, and leaves a card of it out of play."""
        words = self.block.words
        words[at.WILD], named = _read_wild(wild, self.rules)
        if wild is not None:
            if not (card := named or next(iter(self._free._among(words[at.WILD])), None)):
                raise InputError(f"No card of the wild rank, {wild}, is left to have been cut.")
            words[at.CUT] = self.claim(card)._bits
            self.assumed += [f"The card that was cut is {card}."] * (not named)

    def in_hand(self, name: str, cards: Cards) -> CardSet:
        if lacking := CardSet(cards) - cards_at(self.block.words, at.HAND):
            raise InputError(f"{name} lists {lacking}, which must then be in the hand too.")
        return CardSet(cards)

    def _has_drawn(self, sizes: dict[int, int]) -> bool:
        """Whether the hand holds this turn's draw. If the phase is unsaid, the number of cards may tell."""
        words = self.block.words
        if not words[at.ANY_PHASE]:
            return game_of(self.rules).holds_draw(PHASES[words[at.PHASE]])
        deal, held, melded = words[at.HAND_SIZE], sizes[words[at.SEAT]], len(on_the_table(words))
        # The cards beyond the deal, if the seats whose sizes are unsaid have played none.
        spare = melded + sum(size - deal for size in sizes.values())
        drawn = bool(words[at.TAKEN] or words[at.MELDED_NOW]) or not (spare == 0 or held == deal)
        self.assumed.append(f"This seat has {'already' if drawn else 'not yet'} drawn.")
        return drawn

    def _cards_played(self, sizes: dict[int, int], played: dict[int, bool]) -> dict[int, int]:
        """How many of the table's cards each seat put there. Those of unsaid size share what is left."""
        words = self.block.words
        own, deal, left = words[at.SEAT], words[at.HAND_SIZE], len(on_the_table(words))
        shares = {seat: max(deal + (seat == own and self.drawn) - size, 0) for seat, size in sizes.items()}
        if sum(shares.values()) > left:  # Only part of the hand was given, so its size tells nothing.
            shares[own] = left if played.get(own) or words[at.MELDED_NOW] else 0
        left -= sum(shares.values())
        unsaid = [seat for seat in range(words[at.N_PLAYERS]) if seat not in sizes]
        shares |= dict.fromkeys(unsaid, 0)
        sharing = [seat for seat in unsaid if played.get(seat, True)]
        for waiting, seat in enumerate(sharing if left > 0 else ()):
            most = deal - max(len(cards_at(words, at.KNOWN + seat)), 1)
            shares[seat] = max(min(-(-left // (len(sharing) - waiting)), most), 0)
            left -= shares[seat]
        return shares

    def share_out(self, sizes: dict[int, int], played: dict[int, bool]) -> bool:
        """Sets the hand sizes, who has played, and the stock. Says whether the cards fit the deal."""
        words = self.block.words
        n_players, own, held = words[at.N_PLAYERS], words[at.SEAT], len(cards_at(words, at.HAND))
        sizes = {seat: whole_number(f"The hand size of seat {seat}", n, 0) for seat, n in sizes.items()}
        if sizes.setdefault(own, held) != held:
            raise InputError(f"hand_sizes gives seat {own} {sizes[own]} cards, but its hand holds {held}.")
        self.drawn = self._has_drawn(sizes)
        shares = self._cards_played(sizes, played)
        if words[at.MELDED_NOW] and words[at.N_MELDS]:
            shares[own] -= words[at.MELD_CARDS + words[at.N_MELDS] - 1].bit_count()
        unseen = len(self._free)
        guessed: dict[str, list[str]] = {}
        for waiting, seat in enumerate(sorted(range(n_players), key=lambda seat: (seat not in sizes, seat))):
            known = len(cards_at(words, at.KNOWN + seat))
            fair = known + max(unseen - 1, 0) // (n_players - waiting)
            size = sizes.get(seat, max(min(words[at.HAND_SIZE] - shares[seat], fair), known))
            if seat != own:
                unseen -= whole_number(f"The hand size of seat {seat}", size, known, known + unseen) - known
            has_played = played.get(seat, shares[seat] > 0 and words[at.N_MELDS] > 0)
            words[at.HAND_SIZES + seat] = size
            words[at.HAS_PLAYED] |= bool(has_played) << seat
            words[at.HELD_POOL + seat] = words[at.DECK]
            guesses = [f"holds {count(size, 'card')}"] * (seat not in sizes)
            if seat not in played and game_of(self.rules).has_plays:
                guesses.append(f"has {'' if has_played else 'not '}played in an earlier turn")
            if seat != own and not known:
                guesses.append("has kept nothing from the pile")
            if guesses and seat == own:
                self.assumed.append(f"This seat {guesses[0]}.")
            elif guesses:
                guessed.setdefault(", ".join(guesses), []).append(str(seat))
        for guess, seats in guessed.items():
            self.assumed.append(
                f"{'Seat' if len(seats) == 1 else 'Each of seats'} {', '.join(seats)} {guess}."
            )
        words[at.STOCK_SIZE] = unseen
        put_cards(words, at.STOCK_POOL, cards_at(words, at.DECK))
        self.assumed.append(f"The pile is as given, and the stock holds the other {count(unseen, 'card')}.")
        return not miscount(View(self.block, self.rules), self.drawn)

    def check_sizes(self) -> None:
        """Where no hand grows, the search for its melds has room only for the largest deal and a draw."""
        words, game = self.block.words, game_of(self.rules)
        for seat in range(words[at.N_PLAYERS]):
            size = words[at.HAND_SIZES + seat]
            try:
                dealt = max(size - (self.drawn and seat == words[at.SEAT]), 1)
                Rules(game=game.name, hand_size=dealt).deal_size(MIN_PLAYERS)
            except InputError:
                raise InputError(
                    f"Seat {seat} holds {size} cards, which is more than any deal of {game.title} gives."
                ) from None

    def first_turn(self, is_opening: bool) -> int:
        """The seat's first turn by which the pile, the known cards and the melds can be as they are."""
        view, words = View(self.block, self.rules), self.block.words
        has_discarded = game_of(self.rules).follows(view.phase, "discard")
        past = max(
            # A turn adds a card to the pile or to a hand's known cards. This turn may have moved one already.
            len(view.discard_pile) - 1 + sum(map(len, view.known)) - has_discarded,
            sum(map(len, view.discarded)) - has_discarded,
            len(view.table) - words[at.MELDED_NOW],
            words[at.HAS_PLAYED].bit_length(),
            0,
        )
        turn = 1 if is_opening else min(past + (view.seat - past) % view.n_players + 1, self.rules.max_turns)
        self.assumed.append(f"It is turn {turn}, the earliest that fits.")
        return turn
