"""The parts of a turn that all games share, and the two ways to move a game on.

`step` takes one reply, and `play_on` asks the compiled strategies. A strategy's binding is its function
for each phase, then RESET and SELF.
"""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.log import MELD_SHIFT, NEW_TURN, lay_off_key, meld_key, record
from sim.engine.melds import add_meld, lay
from sim.engine.move_generation import discardable, look_from, seat_after
from sim.engine.piles import peek, put_on_pile, take_from_pile, take_peeked
from sim.native.kernel import Words, exported_routine, kernel, routine
from sim.native.primitives import call, choose, count, first_bit, rarely


@kernel
def hold(game: Words, hand: int) -> None:
    seat = game[at.SEAT]
    game[at.HAND] = hand
    game[at.HANDS + seat] = hand
    game[at.HAND_SIZES + seat] = count(hand)


@kernel
def release(game: Words, cards: int) -> None:
    hand = game[at.HAND] ^ cards
    game[at.KNOWN + game[at.SEAT]] &= hand
    hold(game, hand)


@kernel
def begin_turn(game: Words, seat: int) -> None:
    game[at.HAS_PLAYED] |= game[at.PLAYED_NOW]
    game[at.PLAYED_NOW] = game[at.MELDED_NOW] = game[at.TAKEN] = 0
    game[at.TURN] += 1
    game[at.PHASE] = at.DRAW
    look_from(game, seat)


@kernel
def draw_from_pile(game: Words) -> None:
    index = take_from_pile(game)
    game[at.TAKEN] = 1 << index
    game[at.KNOWN + game[at.SEAT]] |= 1 << index
    hold(game, game[at.HAND] | 1 << index)
    record(game, at.DREW_DISCARD, game[at.SEAT], index | NEW_TURN)


@kernel
def draw_from_stock(game: Words, new_turn: int) -> None:
    """`new_turn` is NEW_TURN, unless the turn already has a row."""
    seat = game[at.SEAT]
    index = take_peeked(game)
    game[at.HELD_POOL + seat] |= game[at.STOCK_POOL]
    hold(game, game[at.HAND] | 1 << index)
    record(game, at.DREW_STOCK, seat, index | new_turn)


@kernel
def meld_from_hand(game: Words, cards: int, stands: int) -> None:
    meld = add_meld(game, cards, stands)
    release(game, cards)
    if game[at.LOG] | game[at.HISTORY_ROOM]:
        record(game, at.MELDED, game[at.SEAT], meld_key(cards, stands) | (meld + 1) << MELD_SHIFT)


@kernel
def lay_off_from_hand(game: Words, meld: int, card: int, stands: int) -> None:
    lay(game, meld, card, stands)
    release(game, card)
    key = lay_off_key(card, stands) if rarely(stands) else first_bit(card)
    record(game, at.LAID_OFF, game[at.SEAT], key | (meld + 1) << MELD_SHIFT)


@kernel
def shed(game: Words, index: int) -> int:
    """Moves a card from the hand to the pile. Returns 0, or the fault if that is not allowed."""
    card, seat = 1 << index, game[at.SEAT]
    if rarely(not card & discardable(game)):
        return choose(card & game[at.HAND], at.JUST_TAKEN, at.NOT_IN_HAND)
    release(game, card)
    game[at.DISCARDED + seat] |= card
    put_on_pile(game, index)
    return 0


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
    while game[at.PHASE] != at.OVER:
        if game[at.PHASE] == at.DRAW:
            binding = binding_at(game, game[at.SEAT])
            game[at.FUEL] -= 1
            if game[at.FUEL] < 0:
                return at.PAUSED
            if is_interpreted(game, binding, at.DRAW):
                return at.WAITING + at.DRAW
            reply = ask(game, binding, at.DRAW)
            fault = at.BAILED_OUT if reply < 0 else take_draw(game, reply)
            if fault:
                return fault
        binding = binding_at(game, game[at.SEAT])  # A draw that is passed up moves on to another seat.
        while game[at.PHASE] == at.PLAY:
            if is_interpreted(game, binding, at.PLAY):
                return at.WAITING + at.PLAY
            reply = ask(game, binding, at.PLAY)
            fault = at.BAILED_OUT if reply < 0 else take_play(game, reply)
            if fault:
                return fault
        if game[at.PHASE] == at.DISCARD:
            if is_interpreted(game, binding, at.DISCARD):
                return at.WAITING + at.DISCARD
            reply = ask(game, binding, at.DISCARD)
            fault = at.BAILED_OUT if reply < 0 else take_discard(game, reply)
            if fault:
                return fault
        if at.DISCARD < game[at.PHASE] < at.OVER:
            binding = binding_at(game, game[at.SEAT])
            if is_interpreted(game, binding, game[at.PHASE]):
                return at.WAITING + game[at.PHASE]
            reply = ask(game, binding, game[at.PHASE])
            fault = at.BAILED_OUT if reply < 0 else take_own(game, reply)
            if fault:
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
    if game[at.PHASE] == at.START:
        greet_next(game)
        return 0
    peek(game)
    if game[at.PHASE] == at.DRAW:
        return take_draw(game, reply)
    if game[at.PHASE] == at.PLAY:
        return take_play(game, reply)
    if game[at.PHASE] == at.DISCARD:
        return take_discard(game, reply)
    return take_own(game, reply) if game[at.PHASE] < at.OVER else at.NO_SUCH_PHASE
