"""Roll-outs: games played on from a View, with the unseen cards imagined.

They run in a game of their own, into which only the View's visible words are copied.
"""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.bits import lowest_card, nth_card, or_else
from sim.engine.information_set import hidden_in_hand, look_from, maybe_held, maybe_in_stock, unseen
from sim.engine.loop import ask, binding_at, play_on, reset_strategy, step
from sim.engine.melds import meldable, near_melds
from sim.engine.rng import below, next_word, seed_seats, stream_for
from sim.native.kernel import Words, exported_routine, kernel, routine
from sim.native.primitives import byte_field, choose, count, first_bit

#: The fault when the unseen cards cannot be shared out as the View says.
NO_WORLD = -100


@routine
def place_card(game: Words, card: int, tried: int) -> bool:
    """Puts a card in a hand or the stock, by chance in proportion to their room.

    If every place that it could be in is full, a card there makes way. `tried` has a bit for each place
    that is already being searched.
    """
    n_places = game[at.N_PLAYERS] + 1
    room = 0
    for place in range(n_places):
        room += choose(card & game[at.PLACE_POOL + place], game[at.PLACE_ROOM + place], 0)
    if room:
        pick, chosen = below(game, at.CARD_STREAM, room), 0
        for place in range(n_places):
            pick -= choose(card & game[at.PLACE_POOL + place], game[at.PLACE_ROOM + place], 0)
            chosen += pick >= 0
        game[at.PLACE_CARDS + chosen] |= card
        game[at.PLACE_ROOM + chosen] -= 1
        return True
    for place in range(n_places):
        if card & game[at.PLACE_POOL + place] and not tried >> place & 1:
            tried |= 1 << place
            others = game[at.PLACE_CARDS + place]
            while others:
                other = lowest_card(others)
                if place_card(game, other, tried):
                    game[at.PLACE_CARDS + place] ^= other | card
                    return True
                others ^= other
    return False


@kernel
def place_cards(game: Words, cards: int) -> bool:
    while cards:
        if not place_card(game, lowest_card(cards), 0):
            return False
        cards &= cards - 1
    return True


@kernel
def deal_places(game: Words) -> None:
    """Makes the cards that were shared out into the hands and the stock."""
    n_players = game[at.N_PLAYERS]
    for seat in range(n_players):
        game[at.HANDS + seat] = game[at.PLACE_CARDS + seat] | game[at.KNOWN + seat]
    game[at.HANDS + game[at.SEAT]] = game[at.HAND]
    stock = game[at.PLACE_CARDS + n_players]
    for place in range(game[at.STOCK_SIZE]):
        byte_field(game, at.STOCK)[place] = first_bit(stock)
        stock &= stock - 1


@routine
def imagine_world(game: Words, view: Words, seed: int, number: int) -> bool:
    """Copies the View and shares out its unseen cards by chance, first those that cannot be in the stock."""
    for word in range(at.VISIBLE):
        game[word] = view[word]
    game[at.CARD_STREAM] = stream_for(stream_for(seed, 0), number)
    game[at.SHUFFLE_STREAM] = next_word(game, at.CARD_STREAM)
    seed_seats(game, next_word(game, at.CARD_STREAM))
    game[at.STOCK_IN_ORDER] = 0
    n_players = game[at.N_PLAYERS]
    for seat in range(n_players):
        game[at.PLACE_CARDS + seat] = 0
        game[at.PLACE_ROOM + seat] = hidden_in_hand(game, seat)
        game[at.PLACE_POOL + seat] = maybe_held(game, seat)
    pool = maybe_in_stock(game)
    game[at.PLACE_CARDS + n_players] = 0
    game[at.PLACE_ROOM + n_players] = game[at.STOCK_SIZE]
    game[at.PLACE_POOL + n_players] = pool
    return place_cards(game, unseen(game) & ~pool) and place_cards(game, pool)


@routine
def improve_hand(game: Words, seat: int, draws: int) -> None:
    """Lets an imagined hand draw from the stock and put a useless card back, as its owner has been doing."""
    stock = byte_field(game, at.STOCK)
    may_draw = maybe_held(game, seat)
    may_return = maybe_in_stock(game)
    plays_at_once = game[at.HAS_PLAYED] >> seat & 1
    for _ in range(choose(may_return, draws, 0)):
        place = below(game, at.CARD_STREAM, game[at.STOCK_SIZE])
        card = 1 << stock[place]
        hand = game[at.HANDS + seat] | card
        loose = hand & ~meldable(game, hand)
        would_be_seen = (count(loose) <= 1) | plays_at_once & (card & (~loose | game[at.TABLE_OPEN]) != 0)
        spare = loose & may_return
        if card & may_draw and spare and not would_be_seen:
            spare = or_else(spare & ~near_melds(game, loose), spare)
            index = nth_card(spare, below(game, at.CARD_STREAM, count(spare)))
            stock[place] = index
            game[at.HANDS + seat] = hand ^ 1 << index


@routine
def greet_seats(game: Words) -> bool:
    """Readies each compiled strategy as at the start of a game. False if one bailed out."""
    own = game[at.SEAT]
    for seat in range(game[at.N_PLAYERS]):
        look_from(game, seat)
        binding = binding_at(game, seat)
        if reset_strategy(game, seat) < 0:
            return False
        if game[binding + at.START] > at.SKIPPED and ask(game, binding, at.START) < 0:
            return False
    look_from(game, own)
    return True


@exported_routine
def roll_out(
    game: Words, view: Words, phase: int, reply: int, first: int, stop: int, seed: int, draws: int
) -> int:
    """Makes the reply in a range of imagined games and plays each out. Returns 0, or the first fault.

    Binding 0 plays for the View's seat. The totals are of all games since number 0.
    """
    if first == 0:
        game[at.ROLLOUT_WINS] = game[at.ROLLOUT_NET] = 0
    own = view[at.SEAT]
    for seat in range(view[at.N_PLAYERS]):
        game[at.STRATEGY_AT + seat] = choose(seat == own, 0, seat + (seat < own))
    for number in range(first, stop):
        if not imagine_world(game, view, seed, number):
            return NO_WORLD
        deal_places(game)
        for seat in range(game[at.N_PLAYERS]):
            improve_hand(game, seat, choose(hidden_in_hand(game, seat), draws, 0))
        if not greet_seats(game):
            return at.BAILED_OUT
        for word in range(at.PLAY_CARDS, at.VISIBLE):
            game[word] = view[word]
        game[at.PHASE] = phase
        game[at.FUEL] = game[at.MAX_TURNS] + 1
        fault = step(game, reply)
        if fault:
            return fault
        if play_on(game) != at.FINISHED:
            return at.BAILED_OUT
        game[at.ROLLOUT_WINS] += game[at.WINNER] == own
        game[at.ROLLOUT_NET] += game[at.NET_POINTS + own]
    return 0


@exported_routine
def rollout_total(game: Words, word: int) -> int:
    return game[word]
