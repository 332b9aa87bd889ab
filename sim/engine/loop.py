"""The parts of a turn that all games share, and the two ways to move a game on.

`step` takes one reply, and `play_on` asks the compiled strategies. A strategy's binding is its function
for each phase, then RESET and SELF.
"""

from sim.cards.cards import JOKERS, SECOND, SECOND_JOKERS
from sim.engine import layout as at
from sim.engine.bits import add_twins, take_twins
from sim.engine.log import MELD_SHIFT, lay_off_key, record, record_meld
from sim.engine.melds import add_meld, lay, place_joker, settle_meld
from sim.engine.move_generation import (
    discardable,
    hand_twins,
    look_from,
    may_lay_off,
    seat_after,
    spare_cards,
    whole_hand,
)
from sim.engine.piles import peek, put_on_pile, take_from_pile, take_peeked
from sim.native.kernel import Words, exported_routine, kernel, routine
from sim.native.primitives import call, choose, count, first_bit, rarely


@kernel
def hold(game: Words, hand: int) -> None:
    """Any change to HAND_TWINS comes first."""
    seat = game[at.SEAT]
    game[at.HAND] = hand
    game[at.HANDS + seat] = hand
    game[at.HAND_SIZES + seat] = count(hand) + count(hand_twins(game))
    if rarely(game[at.DECK_TWINS]):
        game[at.HANDS_TWINS + seat] = game[at.HAND_TWINS]


@kernel
def receive(game: Words, card: int) -> None:
    add_twins(game, at.HAND_TWINS, game[at.HAND] & card)
    hold(game, game[at.HAND] | card)


@kernel
def release_one(game: Words, cards: int) -> None:
    """One copy of each. The others cannot tell which copy went, so they know of one fewer."""
    seat = game[at.SEAT]
    game[at.KNOWN + seat] &= ~take_twins(game, at.KNOWN_TWINS + seat, cards)
    hold(game, game[at.HAND] ^ take_twins(game, at.HAND_TWINS, cards))


@kernel
def release(game: Words, cards: int) -> None:
    if rarely(game[at.DECK_TWINS] & JOKERS):
        release_one(game, (cards & SECOND_JOKERS) << SECOND)
        cards &= ~SECOND_JOKERS
    release_one(game, cards)


@kernel
def first_phase(game: Words) -> int:
    """A hook: the one that a turn begins with."""
    return at.DRAW


@kernel
def begin_turn(game: Words, seat: int) -> None:
    game[at.HAS_PLAYED] |= game[at.PLAYED_NOW]
    game[at.PLAYED_NOW] = game[at.MELDED_NOW] = game[at.TAKEN] = 0
    game[at.TURN] += 1
    game[at.PHASE] = first_phase(game)
    look_from(game, seat)


@kernel
def draw_from_pile(game: Words, new_turn: int) -> None:
    """`new_turn` is NEW_TURN, unless the turn already has a row."""
    index, seat = take_from_pile(game), game[at.SEAT]
    game[at.TAKEN] = 1 << index
    add_twins(game, at.KNOWN_TWINS + seat, game[at.KNOWN + seat] & 1 << index)
    game[at.KNOWN + seat] |= 1 << index
    receive(game, 1 << index)
    record(game, at.DREW_DISCARD, seat, index | new_turn)


@kernel
def draw_from_stock(game: Words, new_turn: int) -> None:
    seat = game[at.SEAT]
    index = take_peeked(game)
    game[at.HELD_POOL + seat] |= game[at.STOCK_POOL]
    receive(game, 1 << index)
    record(game, at.DREW_STOCK, seat, index | new_turn)


@kernel
def after_play(game: Words, cards: int, stands: int, meld: int) -> None:
    """A hook for what else a meld or a lay-off changes."""


@kernel
def meld_from_hand(game: Words, cards: int, stands: int) -> None:
    meld = add_meld(game, cards, stands)
    release(game, cards)
    after_play(game, cards, stands, meld)
    record_meld(game, meld)


@kernel
def lay_off_from_hand(game: Words, meld: int, card: int, stands: int) -> None:
    lay(game, meld, card, stands)
    release_one(game, card)
    after_play(game, card, stands, meld)
    key = lay_off_key(card, stands) if rarely(stands) else first_bit(card)
    record(game, at.LAID_OFF, game[at.SEAT], key | (meld + 1) << MELD_SHIFT)


@kernel
def put_meld(game: Words, objection: int) -> int:
    """Puts down the meld that is proposed. Returns 0, or the fault in it, or else the game's `objection`."""
    cards = game[at.PLAY_CARDS]
    if cards & ~whole_hand(game):
        return at.NOT_IN_HAND
    stands = settle_meld(game, cards, game[at.PLAY_STANDS])
    if stands < 0:
        return at.NOT_A_MELD
    if objection:
        return objection
    if count(cards) > spare_cards(game):
        return at.MUST_KEEP_A_CARD
    game[at.HAS_MELDED] |= 1 << game[at.SEAT]
    game[at.MELDED_NOW], game[at.PLAYED_NOW] = 1, 1 << game[at.SEAT]
    meld_from_hand(game, cards, stands)
    return 0


@kernel
def put_lay_off(game: Words, objection: int) -> int:
    card, meld = game[at.PLAY_CARDS], game[at.PLAY_MELD]
    if not card & game[at.HAND]:
        return at.NOT_IN_HAND
    if not 0 <= meld < game[at.N_MELDS]:
        return at.NO_SUCH_MELD
    if not may_lay_off(game):
        return at.NO_MELD_YET
    if not card & game[at.MELD_OPEN + meld]:
        return at.DOES_NOT_FIT
    stands = place_joker(game, meld, card, game[at.PLAY_STANDS]) if rarely(card & JOKERS) else 0
    if stands < 0:
        return at.DOES_NOT_FIT
    if objection:
        return objection
    if not spare_cards(game):
        return at.MUST_KEEP_A_CARD
    game[at.PLAYED_NOW] = 1 << game[at.SEAT]
    lay_off_from_hand(game, meld, card, stands)
    return 0


@kernel
def shed(game: Words, index: int) -> int:
    """Moves a card from the hand to the pile. Returns 0, or the fault if that is not allowed."""
    card, seat = 1 << index, game[at.SEAT]
    if rarely(not card & discardable(game)):
        return choose(card & game[at.HAND], at.JUST_TAKEN, at.NOT_IN_HAND)
    release_one(game, card)
    game[at.DISCARDED + seat] |= card
    put_on_pile(game, index)
    return 0


@kernel
def end_with(game: Words, outcome: int, winner: int) -> None:
    """Ends a game whose NET_POINTS are set, and in which only the winner scores."""
    for seat in range(game[at.N_PLAYERS]):
        game[at.SCORED + seat] = choose(seat == winner, game[at.NET_POINTS + seat], 0)
    game[at.WINNER], game[at.OUTCOME], game[at.PHASE] = winner, outcome, at.OVER


@kernel
def greet_next(game: Words) -> None:
    """Moves on from one seat's `start_game` to the next seat's, or to the first turn."""
    seat = seat_after(game, game[at.SEAT])
    if seat:
        look_from(game, seat)
    else:
        begin_turn(game, 0)


@kernel
def binding_at(game: Words, seat: int) -> int:
    return at.BINDINGS + at.BINDING_WORDS * game[at.STRATEGY_AT + seat]


@kernel
def is_interpreted(game: Words, binding: int, slot: int) -> bool:
    return game[binding + slot] == at.INTERPRETED


@kernel
def ask(game: Words, binding: int, slot: int) -> int:
    """The reply of the function in a binding's slot. Negative if it bailed out."""
    return call(game[binding + slot], game, game[binding + at.SELF])


@kernel
def reset_strategy(game: Words, seat: int) -> int:
    """Restores what a compiled strategy keeps on `self`. Negative if it bailed out."""
    binding = binding_at(game, seat)
    return ask(game, binding, at.RESET) if game[binding + at.RESET] else 0


# The four hooks that hold a game's rules. Each carries out a phase's reply, and returns 0 or the fault in it.


@kernel
def take_draw(game: Words, reply: int) -> int:
    return at.NO_SUCH_PHASE


@kernel
def take_play(game: Words, reply: int) -> int:
    return at.NO_SUCH_PHASE


@kernel
def take_discard(game: Words, reply: int) -> int:
    return at.NO_SUCH_PHASE


@kernel
def take_own(game: Words, reply: int) -> int:
    return at.NO_SUCH_PHASE


@kernel
def play_turns(game: Words) -> int:
    """The shared phases are spelt out, so that the strategies can be inlined in each."""
    phase = game[at.PHASE]
    while phase != at.OVER:
        if phase == at.DRAW:
            binding = binding_at(game, game[at.SEAT])
            game[at.FUEL] -= 1
            if rarely(game[at.FUEL] < 0):
                return at.PAUSED
            if is_interpreted(game, binding, at.DRAW):
                return at.WAITING + at.DRAW
            reply = ask(game, binding, at.DRAW)
            fault = at.BAILED_OUT if reply < 0 else take_draw(game, reply)
            phase = game[at.PHASE]
            if rarely(fault):
                return fault
        binding = binding_at(game, game[at.SEAT])  # A draw that is passed up moves on to another seat.
        while phase == at.PLAY:
            if is_interpreted(game, binding, at.PLAY):
                return at.WAITING + at.PLAY
            reply = ask(game, binding, at.PLAY)
            fault = at.BAILED_OUT if reply < 0 else take_play(game, reply)
            phase = game[at.PHASE]
            if rarely(fault):
                return fault
        if phase == at.DISCARD:
            if is_interpreted(game, binding, at.DISCARD):
                return at.WAITING + at.DISCARD
            reply = ask(game, binding, at.DISCARD)
            fault = at.BAILED_OUT if reply < 0 else take_discard(game, reply)
            phase = game[at.PHASE]
            if rarely(fault):
                return fault
        if at.DISCARD < phase < at.OVER:
            binding = binding_at(game, game[at.SEAT])
            if is_interpreted(game, binding, phase):
                return at.WAITING + phase
            reply = ask(game, binding, phase)
            fault = at.BAILED_OUT if reply < 0 else take_own(game, reply)
            phase = game[at.PHASE]
            if rarely(fault):
                return fault
    return at.FINISHED


@routine
def play_on(game: Words) -> int:
    """Plays until the game is FINISHED, fuel runs out, a reply is at fault, or an interpreted one is due."""
    while game[at.PHASE] == at.START:
        binding = binding_at(game, game[at.SEAT])
        if is_interpreted(game, binding, at.START):
            return at.WAITING + at.START
        if game[binding + at.START] != at.SKIPPED and ask(game, binding, at.START) < 0:
            return at.BAILED_OUT
        greet_next(game)
    peek(game)
    return play_turns(game)


@exported_routine
def step(game: Words, reply: int) -> int:
    """Takes the reply that the phase waits for. Returns 0, or the fault in it."""
    phase = game[at.PHASE]
    if phase == at.START:
        greet_next(game)
        return 0
    peek(game)
    if phase == at.DRAW:
        return take_draw(game, reply)
    if phase == at.PLAY:
        return take_play(game, reply)
    if phase == at.DISCARD:
        return take_discard(game, reply)
    return take_own(game, reply) if phase < at.OVER else at.NO_SUCH_PHASE
